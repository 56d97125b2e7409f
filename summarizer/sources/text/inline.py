"""Markup within a line, where dropping the tags would change what the line says."""

import re

from bs4.element import PageElement, Tag

from summarizer.sources.masking import clean

SIMPLE_INDEX = re.compile(r"[-−–+]?(?:\d++(?:\.\d++)?|[^\W\d_]++)|[*'†+-]|\([^()]*+\)")
NO_EXPONENT = re.compile(r"st|nd|rd|th|TM|[®™°]|\[.*\]")
# Outside code, Markdown reads `__init__` as a bold "init" and `2*x*y` as "2xy" with an italic "x".
SPECIAL_NAMES = frozenset(
    {"init", "getitem", "setitem", "getattr", "setattr", "iter", "len", "repr", "pycache"}
)
BEFORE_SPECIAL_NAME = re.compile(r"(?:[\w)]\.|\bdef |== ?[\"'“‘])\Z")
AFTER_SPECIAL_NAME = re.compile(r"\.py|\(\)|\(self| ?== ?[\"'“‘]| void\b")
OPERAND_END = re.compile(r"[A-Za-z0-9)\]]\Z")
OPERAND_START = re.compile(r"[A-Za-z0-9(]")
NEIGHBOUR_SIZE = 12


def decorated(tag: Tag, classes: list[str], text: str) -> str:
    """`text` is what the tag holds, already rendered."""
    name = tag.name
    if name in ("s", "del", "strike") or "bbcode-s" in classes:
        return "\n".join(f"~~{line}~~" if line.strip() else line for line in text.split("\n"))
    if "chcklst-box" in classes:
        return "[x]" if "checked" in classes else "[ ]"
    if "math" in classes:
        return f"${text}$"
    match name:
        case "sup" | "sub":
            return _raised_or_lowered(tag, text)
        case "em" | "strong":
            return _emphasised(tag, text)
        case "q":
            return f"“{text}”"
        case "rt":
            return f"({text})"
    return text


def image(tag: Tag, classes: list[str]) -> str:
    if "emoji" in classes:
        name = (attribute(tag, "alt") or attribute(tag, "title")).strip(":")
        return f":{name}:" if name else ""
    return "" if "avatar" in classes or "site-icon" in classes else "[image]"


def attribute(tag: Tag, name: str) -> str:
    value = tag.attrs.get(name)
    return clean(value) if isinstance(value, str) else ""


def _raised_or_lowered(tag: Tag, text: str) -> str:
    index, (before, after) = text.strip(), _neighbours(tag)
    # With nothing to attach to, words in these tags are just small print.
    is_small_print = not before[-1:].strip() and not re.fullmatch(r"[-−–+]?\d+", index)
    if not index or is_small_print or (tag.name == "sup" and NO_EXPONENT.fullmatch(index)):
        return text
    runs_on = after[:1].isdigit() or (after[:1].isalpha() and not index[-1].isdigit())
    if runs_on or not SIMPLE_INDEX.fullmatch(index):
        index = f"({index})"
    return ("^" if tag.name == "sup" else "_") + index + " " * text[-1].isspace()


def _emphasised(tag: Tag, text: str) -> str:
    before, after = _neighbours(tag)
    if tag.name == "strong" and re.fullmatch(r"[a-z]{2,12}", text):
        in_code = BEFORE_SPECIAL_NAME.search(before) or AFTER_SPECIAL_NAME.match(after)
        if in_code or text in SPECIAL_NAMES:
            return f"__{text}__"
    if OPERAND_END.search(before) and OPERAND_START.match(after):
        stars = "*" if tag.name == "em" else "**"
        return f"{stars}{text}{stars}"
    return text


def _neighbours(tag: Tag) -> tuple[str, str]:
    before, after = _edge(tag.previous_sibling, -1), _edge(tag.next_sibling, 0)
    return before[-NEIGHBOUR_SIZE:], after[:NEIGHBOUR_SIZE]


def _edge(node: PageElement | None, end: int) -> str:
    while isinstance(node, Tag):
        node = node.contents[end] if node.contents else None
    return node if isinstance(node, str) else ""
