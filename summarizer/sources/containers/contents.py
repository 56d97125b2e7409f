"""Turns one unpacked file into text, and decides by its start who reads it."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain

from summarizer.sources.containers.files import File
from summarizer.sources.containers.json_file import JSON_NAME, NOT_JSON, JsonFile
from summarizer.sources.containers.line_numbers import json_text
from summarizer.sources.copies import Copy
from summarizer.sources.formats import Formats
from summarizer.sources.notices import Notice

# These may quote a topic as an example, which is no reason to take it for data.
PROSE_NAME = re.compile(r"\.(?:md|rst|py|js|rb|sh|html?|ipynb)\Z", re.IGNORECASE)
JSON_LIKE = re.compile(r'[\s\ufeff]*+(?:\{\s*+["}]|\[\s*+(?:[{\["\]]|null|\d++\s*+[,\]])|null\b)')
SNIFFED = 1024
ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")


def read_file(file: File, formats: Formats) -> Iterator[Copy | Notice]:
    wrong_encoding: set[Notice] = set()
    chunks = _text_of(file, wrong_encoding)
    head = next(chunks, "")
    claims_json = JSON_LIKE.match(head) or JSON_NAME.search(file.name)
    if claimant := formats.claimant_of(file.name, head):
        yield from claimant.read_file(file.name, chain([head], chunks))
        yield from wrong_encoding
    elif not claims_json and ("\0" in head[:SNIFFED] or PROSE_NAME.search(file.name)):
        yield Notice(file.name, NOT_JSON)
    else:
        contents, found = JsonFile(file, formats), None
        for found in contents.read(json_text(head, chunks)):
            yield found
        if contents.gave_data:
            yield from wrong_encoding
        elif not found and not file.allowance.fault:
            yield Notice(file.name, "an empty file or list")


def _text_of(file: File, notices: set[Notice]) -> Iterator[str]:
    """Windows-1252 is read byte by byte. A detector that judges a file by its start would garble
    a whole UTF-8 dump for one stray byte."""

    def as_windows_1252(escaped: re.Match[str]) -> str:
        how = "bytes that are not UTF-8 were read as Windows-1252"
        notices.add(Notice(file.name, "wrong encoding", how, damage=True))
        return escaped[0].encode(errors="surrogateescape").decode("cp1252", "replace")

    first = next(file.blocks, b"")
    # A file that starts with four zero bytes is damaged, and not UTF-32.
    encoding = json.detect_encoding(first if any(first[:4]) else b"")
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    # The decoder is not flushed: a character cut in half lies in a topic that is reported as cut.
    decode = codecs.getincrementaldecoder(encoding)(errors).decode
    for chunk in map(decode, chain([first], file.blocks)):
        yield chunk if chunk.isascii() else ESCAPED_BYTES.sub(as_windows_1252, chunk)
