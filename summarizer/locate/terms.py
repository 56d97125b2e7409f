"""The words of a text that carry its meaning, reduced so that their forms compare equal."""

import re

from summarizer.words import STOP_WORDS, TOKEN, stem

# Inline code, or a word that looks like an identifier.
NAME = re.compile(
    r"`[^`\n]+`|\b(?![a-z]++[ ,])"  # Plain words are ruled out first, for speed.
    r"(?:\w+(?:_|::|\.(?=[a-zA-Z_]\w))\w+|[A-Za-z][a-z]+[A-Z]\w*|\w++\(\))"
)
_TYPOGRAPHIC_MARKS = "’‘“”…–—\xa0"
_ASCII_WORDS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ASCII_NAMES = bytes(code if TOKEN.match(chr(code)) else ord(" ") for code in range(256))
_LINK = re.compile(r"\[([^\[\]\n]{0,200})\]\((?:https?://|/)[^\s)]*\)")
URL = re.compile(r"https?://[^\s<>`\"\])]*[^\s<>`\"\]).,;:!?]")


def lowered(text: str) -> str:
    """Typographic marks become spaces, so that most English text is left for `ascii_words`."""
    text = text.lower()
    if not text.isascii():
        for mark in _TYPOGRAPHIC_MARKS:
            text = text.replace(mark, " ")
    return text


def ascii_words(text: str, *, split_names: bool = False) -> list[str]:
    """The runs of letters and digits in ASCII text, found several times quicker than by a pattern.

    A name such as `no_grad` stays one word, unless `split_names` is set.
    """
    return text.encode().translate(_ASCII_WORDS if split_names else _ASCII_NAMES).decode().split()


def tokens_of(text: str) -> list[str]:
    text = lowered(text)
    return ascii_words(text) if text.isascii() else TOKEN.findall(text)


def content_words(text: str) -> frozenset[str]:
    return frozenset(tokens_of(text)) - STOP_WORDS


def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def without_links(text: str) -> str:
    if "/" in text:
        text = URL.sub("", _LINK.sub(r"\1", text))
    return " ".join(text.split())
