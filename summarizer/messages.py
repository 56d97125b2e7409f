"""What messages are made of: counts, faults in a file, and text that is safe to print."""

import re

from pydantic import ValidationError

# Text from a forum or a server could drive a terminal with the control characters. The rest are
# code points that UTF-8 or XML cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def without_controls(text: str, replacement: str = "") -> str:
    """Tabs and line feeds stay."""
    return _CONTROL.sub(replacement, text)


def printable(text: str) -> str:
    """Whatever cannot be printed becomes a space, line breaks included."""
    return "".join(character if character.isprintable() else " " for character in text)


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def counted(count: int, one: str, several: str = "") -> str:
    """`several` is needed only where the plural is not made with an "s"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


def first_fault(error: ValidationError) -> str:
    """The place and the fault, such as "max_tokens: Input should be a valid integer"."""
    first = error.errors()[0]
    place, fault = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{place}: {fault}" if place else fault
