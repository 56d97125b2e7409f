"""Bytes to text: encodings, title lines, and line numbers copied along with the JSON."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

from summarizer.sources import limits

BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Without a BOM, the zero bytes of the first two characters, which are ASCII, tell the encoding.
ZERO_PATTERNS = {
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
}
WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}

PREAMBLE_SIZE = 2000
JSON_START = re.compile(r'^[ \t\ufeff]*+(?=\[\s*+[{\[]|\{\s*+")', re.MULTILINE)
NUMBERED_START = re.compile(
    r'^ *+1[ \t:|]*+[\[{](?P<newline>\r?\n *+)?2[ \t:|]*+["{\[]', re.MULTILINE
)
NOT_A_TITLE = re.compile(r'[{}]|":|\A\s*+(?:\[\s|\[?null\b)')
LINE_NUMBER = re.compile(r"\n *+\d++[:|]?")
STRING_OR_DIGITS = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[0-9]++', re.DOTALL)
AFTER_LINE_NUMBER = ' \t\xa0[]{}"'


def decode(blocks: Iterator[bytes], on_bad_bytes: Callable[[str], None]) -> Iterator[str]:
    first = next(blocks, b"")
    zeros = tuple(byte == 0 for byte in first[:4])
    encoding = next((name for bom, name in BOMS if first.startswith(bom)), None)
    encoding = encoding or next((n for z, n in ZERO_PATTERNS.items() if z == zeros), "utf-8")
    decoder = codecs.getincrementaldecoder(encoding)()
    # No final flush: a character cut in half lies in a topic that is reported as cut.
    for block in chain([first.removeprefix(codecs.BOM_UTF8)], blocks):
        state = decoder.getstate()
        try:
            text = decoder.decode(block)
        except UnicodeError:
            decoder.setstate(state)
            if encoding == "utf-8":
                on_bad_bytes("bytes that are not UTF-8 were read as Windows-1252")
                decoder.errors = "surrogateescape"
                text = decoder.decode(block).translate(WINDOWS_1252)
            else:
                on_bad_bytes(f"bytes that are not {encoding.upper()} were replaced")
                decoder.errors = "replace"
                text = decoder.decode(block)
            decoder.errors = "strict"
        yield text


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
