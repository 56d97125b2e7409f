"""A post's Markdown source to HTML, so that `raw` and `cooked` give the same text."""

import functools
import html
import re

from markdown_it import MarkdownIt

from summarizer.thread import lines_of

LONGEST_RENDERED = 100_000  # The Markdown parser is slow, and a longer post is a pasted log.

CODE_TAG = re.compile(r"\s*+\[(/?)code(?:=([\w+#-]{1,20}))?\]\s*+", re.IGNORECASE)
QUOTE_TAG = re.compile(r"\s*+\[/?quote(?:=[^\[\]]*+)?\]\s*+", re.IGNORECASE)
BBCODE_FENCE = "~" * 12


def cook(raw: str) -> str:
    if len(raw) > LONGEST_RENDERED:
        return _fences_only(raw)
    return str(_parser().render(_with_block_tags(raw)))


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])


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
