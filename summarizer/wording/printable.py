"""Text from a forum or a server, without the control codes by which it could drive a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_controls(text: str, replacement: str = "") -> str:
    """Tabs and line feeds stay."""
    return _CONTROL.sub(replacement, text)


def printable(text: str) -> str:
    """Whatever cannot be printed becomes a space, line breaks included."""
    return "".join(character if character.isprintable() else " " for character in text)


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
