"""The links in a post's text."""

import re

_LINK = re.compile(r"\[([^\[\]\n]{0,200})\]\((?:https?://|/)[^\s)]*\)")
URL = re.compile(r"https?://[^\s<>`\"\])]*[^\s<>`\"\]).,;:!?]")


def without_links(text: str) -> str:
    if "/" in text:
        text = URL.sub("", _LINK.sub(r"\1", text))
    return " ".join(text.split())
