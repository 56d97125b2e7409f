"""A post's Markdown source to HTML, so that `raw` and `cooked` give the same text."""

import functools
import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from summarizer.thread import lines_of

LONGEST_RENDERED = 100_000  # The Markdown parser is slow, and a longer post is a pasted log.

CODE_TAG = re.compile(r"\s*+\[(/?)code(?:=([\w+#-]{1,20}))?\]\s*+", re.IGNORECASE)
QUOTE_TAG = re.compile(r"\s*+\[/?(?:quote|poll)(?:[= ][^\[\]]*+)?\]\s*+", re.IGNORECASE)
BBCODE_FENCE = "~" * 12
# Authors seldom mean these as markup: a Windows path, and a name such as `__init__`.
PATH_SO_FAR = re.compile(r"(?:\b[A-Za-z]:(?:\\\S*+)?|%\w++%|\\[^\W_][\w.-]*+|(?<!\S)[.~])\Z")
PATH_SIZE = 260
PATH_GOES_ON = re.compile(r"\\(?:[.$]|_++|\*\.)(?=\w)")
SPECIAL_NAME = re.compile(r"__[a-z][a-z0-9]*+(?>_[a-z0-9]++)*+__")


def cook(raw: str) -> str:
    if len(raw) > LONGEST_RENDERED:
        return _fences_only(raw)
    return str(_parser().render(_with_block_tags(raw)))


@functools.cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("escape", "literal", _literal)
    return parser


def _literal(state: StateInline, silent: bool) -> bool:
    text, at = state.src, state.pos
    found = SPECIAL_NAME.match(text, at, state.posMax)
    if step := PATH_GOES_ON.match(text, at, state.posMax):
        found = step if PATH_SO_FAR.search(text, max(0, at - PATH_SIZE), at) else None
    if not found:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _with_block_tags(raw: str) -> str:
    """Discourse takes [code] and [quote] on a line of their own for the edges of a block."""
    lines: list[str] = []
    opener: tuple[int, str] | None = None
    for line, in_code in lines_of(raw):
        tag = None if in_code else CODE_TAG.fullmatch(line)
        if tag and not tag[1] and opener is None:
            opener = len(lines), tag[2] or ""
        elif tag and tag[1] and opener:
            lines[opener[0]] = BBCODE_FENCE + opener[1]
            line, opener = BBCODE_FENCE, None
        elif not in_code and not opener and QUOTE_TAG.fullmatch(line):
            line = f"\n{html.escape(line.strip())}\n"
        lines.append(line)
    return "\n".join(lines)


def _fences_only(raw: str) -> str:
    pieces, was_code = [], False
    for line, in_code in lines_of(raw):
        if in_code and line.startswith("```"):
            pieces.append("</pre>" if was_code else "<pre>")
            was_code = not was_code
        else:
            pieces.append(html.escape(line, quote=False))
    return "\n".join(pieces)
