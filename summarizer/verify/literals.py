"""Finds the links, code, names, flags and numbers of a statement that its source lacks."""

import re
from collections.abc import Iterator

from summarizer.locate.terms import URL, without_links
from summarizer.verify.source_text import SourceText, folded

_INLINE_CODE = re.compile(r"`([^`\n]+)`")
# The patterns are ASCII, so that a name is found between Chinese characters too.
_NAME = re.compile(
    r"""(?<![\w-])--[a-z][\w-]*              # A flag.
      | \b[A-Za-z_][\w.]*=[\w.-]*\w          # A setting.
      | \b\w+(?:(?:_|::|\.(?=[a-zA-Z_]\w))\w+)+ | \b[A-Za-z][a-z]+[A-Z]\w* | \b\w+(?=\(\))
      | \b[A-Za-z]+\d\w*(?:\.\d+)*          # Such as fp16 or CUDA10.2.""",
    re.X | re.A,
)
_QUOTED_WORD = re.compile(r"[\"“](\w+)[\"”]", re.A)
_NUMBER = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+)*(?:e-?\d+)?)", re.I | re.A)
_COUNTING = re.compile(r"(?:^\s*|\()\d{1,2}[.)]\s|(?<=\b[Pp]ost) \d+\b", re.M)  # Items and posts.
_NAMED_NUMBER = re.compile(r"\b([a-z_]{2,})[ =]{1,3}v?(\d+(?:\.\d+)*)\b", re.A)
# A flag, a number or a name. Letters that run into a version, as in v1.2, are left out.
_PART = re.compile(
    r"(?<![\w-])--?[a-z][\w-]*|\d+(?:\.\d+)*(?:e-?\d+)?|(?<![a-z_])(?![a-z]+\d+\.\d)[a-z_]\w*", re.A
)
_NUMBER_ENDS = re.compile(r"(?<!\d)(?<!\d\.)"), re.compile(r"(?!\d)")
_NAME_ENDS = re.compile(r"(?<![a-z_])"), re.compile(r"s?(?![a-z\d_])")
_SETTING = re.compile(r"([a-z_]\w*)\s?=\s?(-?\d[\d.e-]*|true|false|none)\b", re.A)


def unknown_literals(text: str, source: SourceText) -> Iterator[str]:
    """A reason for each literal in a piece of prose that the source lacks."""
    for url in URL.findall(text):
        if not _has_link(url, source):
            yield f"the link {url} is not in the thread"
    text = without_links(_COUNTING.sub(" ", text))
    prose = _INLINE_CODE.sub(" ", text)
    for code in (*_INLINE_CODE.findall(text), *_NAME.findall(prose), *_QUOTED_WORD.findall(prose)):
        if not has_code(code, source):
            yield f"`{code}` is not in the thread"
    for number in _NUMBER.findall(_NAME.sub(" ", prose)):
        if not _has_part(number.lower(), source):
            yield f"the number {number} is not in the thread"


def has_code(code: str, source: SourceText) -> bool:
    """Code may be put together from the thread's names and numbers, as in `model.to(device)` for
    "move the model to the device", but a setting must not get a value from elsewhere."""
    code = folded(code)
    if not all(_has_part(part, source) for part in _PART.findall(code)):
        return False
    return all(_has_setting(name, value, source) for name, value in _SETTING.findall(code))


def _has_part(part: str, source: SourceText) -> bool:
    if part[0].isdigit():
        return source.has(part, *_NUMBER_ENDS)
    return source.has(part.removesuffix("s"), *_NAME_ENDS)


def _has_setting(name: str, value: str, source: SourceText) -> bool:
    """Whether the value stands near the name somewhere."""
    name, value = re.escape(name), rf"(?<![\d.]){re.escape(value)}(?!\.?\d)"
    return re.search(rf"{name}.{{0,40}}{value}|{value}.{{0,20}}{name}", source.folded) is not None


def _has_link(url: str, source: SourceText) -> bool:
    bare = re.escape(folded(url).partition("://")[2].rstrip("/"))
    return re.search(rf"{bare}/?(?![\w/-]|\.\w)", source.folded) is not None


def changed_numbers(text: str, source: SourceText) -> Iterator[str]:
    """Each word and number, such as "torch 1.7", for which the source has only another number."""
    for name, number in _NAMED_NUMBER.findall(folded(without_links(text))):
        theirs = [given for word, given in _NAMED_NUMBER.findall(source.folded) if word == name]
        if theirs and not _has_part(number, source):
            yield f"{name} {number}"
