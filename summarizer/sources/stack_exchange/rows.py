"""Streams the rows of one of the dump's XML files, and goes on after a damaged row."""

import re
from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import ParseError, fromstring

from summarizer.sources import limits
from summarizer.sources.notices import Notice

Row = dict[str, str]

# A value cannot hold a bare "<", so this is always the start of a row.
ROW_START = re.compile(r"<row(?=\s)")
END = re.compile(r"(?:</(?!row)\w+\s*+>|<(?!row)\w+\s*+/>)[\s\x1a]*+\Z")
# Real dumps have references to control characters, which XML forbids.
FORBIDDEN = re.compile(
    r"&#(?:x0*+(?:[1-8BCEF]|1[0-9A-F]|FFF[EF]|)|0*+(?:[1-8]|1[124-9]|2\d|3[01]));", re.IGNORECASE
)


def read_rows(name: str, text: Iterator[str]) -> Iterator[Row | Notice]:
    """Rows are parsed apart from the file's start, the only place where XML lets an entity be
    declared, so none can expand."""
    line, unfinished, in_rows = 1, "", False
    for chunk in chain(text, [None]):
        before, *rows = ROW_START.split(unfinished + (chunk or ""))
        pieces = [before, *(f"<row{row}" for row in rows)]
        unfinished = pieces.pop()
        if chunk is None and (end := END.search(unfinished)):
            pieces, unfinished = [unfinished[: end.start()]], ""
        if pieces and not in_rows:
            line, in_rows = line + pieces.pop(0).count("\n"), True
        yield from _parse(pieces, name, line)
        line += sum(piece.count("\n") for piece in pieces)
        if len(unfinished) > limits.TOPIC_SIZE:
            detail = f"line {line:,}; the limit is {limits.TOPIC_SIZE // limits.MEGABYTE} MB"
            if in_rows:  # Otherwise this is more of a row that was already refused.
                yield Notice(name, "item too large", detail, damage=True)
            line, unfinished, in_rows = line + unfinished.count("\n"), "", False
    if unfinished:
        last = _parse([unfinished] if in_rows else [], name, line)
        yield from (row for row in last if not isinstance(row, Notice))
        yield Notice(name, "cut off", f"line {line:,}", damage=True)


def _parse(pieces: list[str], name: str, line: int) -> Iterator[Row | Notice]:
    """Many rows at once for speed, and one by one if that fails."""
    xml = FORBIDDEN.sub("\ufffd", "".join(pieces))
    try:
        yield from [row.attrib for row in fromstring(f"<rows>{xml}</rows>")]
    except ParseError:
        if len(pieces) == 1:
            yield Notice(name, "broken XML", f"line {line:,}; that row is left out", damage=True)
            return
        for piece in pieces:
            yield from _parse([piece], name, line)
            line += piece.count("\n")
