"""Turns one unpacked file into text, and decides by its start who reads it."""

import re
from collections.abc import Iterator
from itertools import chain

from summarizer.files.reading import NotText, decode_blocks
from summarizer.sources.containers.files import File
from summarizer.sources.containers.json_file import JSON_NAME, NOT_JSON, JsonFile
from summarizer.sources.containers.json_stream import CUT
from summarizer.sources.containers.line_numbers import json_text
from summarizer.sources.copies import Copy
from summarizer.sources.formats import Formats
from summarizer.sources.notices import Notice

# These may quote a topic as an example, which is no reason to take it for data.
PROSE_NAME = re.compile(r"\.(?:md|rst|py|js|rb|sh|html?|ipynb)\Z", re.IGNORECASE)
JSON_LIKE = re.compile(r'[\s\ufeff]*+(?:\{\s*+["}]|\[\s*+(?:[{\["\]]|null|\d++\s*+[,\]])|null\b)')
SNIFFED = 1024


def read_file(file: File, formats: Formats) -> Iterator[Copy | Notice]:
    """A file is read up to its first byte that is not text."""
    faults: list[NotText] = []
    chunks = _text_of(file, faults)
    head = next(chunks, "")
    claims_json = bool(JSON_LIKE.match(head) or JSON_NAME.search(file.name))
    claimant = formats.claimant_of(file.name, head)
    if not (claimant or claims_json) and ("\0" in head[:SNIFFED] or PROSE_NAME.search(file.name)):
        yield Notice(file.name, NOT_JSON)
        return
    contents, found = JsonFile(file, formats), None
    was_cut = False
    for found in (
        claimant.read_file(file.name, chain([head], chunks))
        if claimant
        else contents.read(json_text(head, chunks))
    ):
        if faults and isinstance(found, Notice) and found.cause.startswith(CUT):
            was_cut = True  # The fault explains it.
        else:
            yield found
    if faults and (claimant or claims_json or was_cut or contents.gave_data):
        advice = f"line {faults[0].line:,}; the rest is left out; save the file as UTF-8"
        yield Notice(file.name, f"the text is {faults[0].cause}", advice, damage=True)
    elif not (found or claimant or contents.gave_data or file.allowance.fault):
        yield Notice(file.name, NOT_JSON if faults else "an empty file or list")


def _text_of(file: File, faults: list[NotText]) -> Iterator[str]:
    try:
        yield from decode_blocks(file.blocks)
    except NotText as fault:
        # A character that is cut in half lies in a topic that is reported as cut off.
        if not fault.at_end:
            faults.append(fault)
