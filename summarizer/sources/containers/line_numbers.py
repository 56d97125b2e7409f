"""JSON copied from a viewer: title lines above it, and line numbers in or beside it."""

import re
from collections.abc import Iterator
from itertools import chain

from summarizer.sources import limits

PREAMBLE_SIZE = 2000
JSON_START = re.compile(r'^[ \t\ufeff]*+(?=\[\s*+[{\[]|\{\s*+")', re.MULTILINE)
NUMBERED_START = re.compile(
    r'^ *+1[ \t:|]*+[\[{](?P<newline>\r?\n *+)?2[ \t:|]*+["{\[]', re.MULTILINE
)
NOT_A_TITLE = re.compile(r'[{}]|":|\A\s*+(?:\[\s|\[?null\b)')
LINE_NUMBER = re.compile(r"\n *+\d++[:|]?")
STRING_OR_DIGITS = re.compile(r'"(?>[^"\\]++|\\.?)*+"?|[0-9]++', re.DOTALL)
AFTER_LINE_NUMBER = ' \t\xa0[]{}"'


def json_text(head: str, rest: Iterator[str]) -> Iterator[str]:
    """Blanks the title lines and drops the line numbers. Line breaks stay, for messages."""
    numbered = NUMBERED_START.search(head, 0, PREAMBLE_SIZE)
    start = numbered or JSON_START.search(head, 0, PREAMBLE_SIZE)
    if not start or NOT_A_TITLE.search(head, 0, start.start()):
        return chain([head], rest)
    blank_lines = "\n" * head.count("\n", 0, start.start())
    chunks: Iterator[str] = chain([head[start.start() :]], rest)
    if numbered:
        chunks = _without_margin(chunks) if numbered["newline"] else _unglued(chunks)
    return chain([blank_lines], chunks)


def _without_margin(chunks: Iterator[str]) -> Iterator[str]:
    carried, skip = "\n", 1
    for chunk in chunks:
        text = carried + chunk
        last_line = text.rfind("\n")
        end = last_line if last_line > 0 else len(text)
        yield LINE_NUMBER.sub("\n", text[:end])[skip:]
        carried, skip = text[end:], 0
    yield LINE_NUMBER.sub("\n", carried)[skip:]


def _unglued(chunks: Iterator[str]) -> Iterator[str]:
    """In `263 457536264 ]`, only counting the lines shows that the value is 457536."""
    line, carried = 1, ""
    for chunk in chain(chunks, [None]):
        text = carried + (" " if chunk is None else chunk)
        pieces, done, end = [], 0, len(text)
        for token in STRING_OR_DIGITS.finditer(text):
            if token.end() == len(text):
                if chunk is not None and len(token[0]) < limits.TOPIC_SIZE:
                    end = token.start()
            elif token[0].endswith(str(line)) and text[token.end()] in AFTER_LINE_NUMBER:
                pieces += [text[done : token.end() - len(str(line))], "\n" if line > 1 else ""]
                done, line = token.end(), line + 1
        yield "".join(pieces) + text[done:end]
        carried = text[end:]
