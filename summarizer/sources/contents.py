"""Reads one unpacked file into copies of topics, and says what it skipped or lost."""

import re
from collections.abc import Iterator
from typing import Any

from summarizer.sources import limits
from summarizer.sources.copies import Copy
from summarizer.sources.decoding import decode, json_text
from summarizer.sources.discourse import is_post, is_topic, read_object
from summarizer.sources.files import File
from summarizer.sources.notices import Notice
from summarizer.sources.values import CUT, TOO_DEEP, TOO_LARGE, Break, Scalars, Values

JSON_NAME = re.compile(r"\.(?:json|jsonl|ndjson)(?:\.\w+)?\Z", re.IGNORECASE)
# These may quote a topic as an example, which is no reason to take it for data.
PROSE_NAME = re.compile(r"\.(?:md|rst|py|js|rb|sh|html?|ipynb)\Z", re.IGNORECASE)
JSON_LIKE = re.compile(r'[\s\ufeff]*+(?:\{\s*+["}]|\[\s*+(?:[{\["\]]|null|\d++\s*+[,\]])|null\b)')
SNIFFED = 1024
FOOTER_SIZE = 300  # Anything longer after the JSON may have been a topic.
NOT_JSON = "a file that is not JSON"


def read_file(file: File) -> Iterator[Copy | Notice]:
    bad_bytes: set[str] = set()
    chunks = decode(file.blocks, bad_bytes.add)
    head = next(chunks)
    claims_json = JSON_LIKE.match(head) or JSON_NAME.search(file.name)
    if not claims_json and ("\0" in head[:SNIFFED] or PROSE_NAME.search(file.name)):
        yield Notice(file.name, NOT_JSON)
        return
    reading = Reading(file, Values(json_text(head, chunks)))
    said_something = False
    for found in reading:
        said_something = True
        yield found
    if reading.gave_data:
        yield from (Notice(file.name, "wrong encoding", how, damage=True) for how in bad_bytes)
    if not said_something and not file.allowance.fault:
        yield Notice(file.name, "an empty file or list")


class Reading:
    def __init__(self, file: File, values: Values) -> None:
        self.gave_data = False
        self._gave_topics = False
        self._file = file
        self._values = values

    def __iter__(self) -> Iterator[Copy | Notice]:
        name, strays = self._file.name, 0
        last_break = None
        for value in self._values:
            strays += 1
            if isinstance(value, Break):
                last_break = value
            elif isinstance(value, Scalars):
                yield Notice(name, "a null" if value.first == "null" else "a bare number or word")
            elif value is not None and (not last_break or self._is_whole(value, last_break)):
                if last_break:
                    self.gave_data = True
                    yield self._describe(last_break, at_end=False)
                    self._values.resume()
                    last_break = None
                for found in read_object(value, name):
                    if isinstance(found, Copy):
                        self.gave_data, strays = True, 0
                        self._gave_topics |= not found.loose
                    yield found
            if strays > limits.STRAYS_IN_A_ROW:
                detail = f"{limits.STRAYS_IN_A_ROW:,} items in a row were not topics"
                yield Notice(name, "gave up on the rest of the file", detail, damage=True)
                break
        # A fault in the packing is reported by itself, and explains the cut.
        if last_break and not (last_break.cause == CUT and self._file.allowance.fault):
            yield self._describe(last_break, at_end=True)

    def _is_whole(self, value: dict[str, Any], broken: Break) -> bool:
        """The posts of a broken topic still parse, but must not pass for the topic."""
        if is_topic(value):
            return True
        if not is_post(value):
            return False
        broken.had_post = True
        return not (broken.had_topic or self._gave_topics)

    def _describe(self, broken: Break, *, at_end: bool) -> Notice:
        name, line = self._file.name, f"line {broken.line:,}"
        if broken.cause == TOO_LARGE:
            limit = f"the limit is {limits.TOPIC_SIZE // limits.MEGABYTE} MB"
            return Notice(name, broken.cause, f"{line}; {limit}", damage=True)
        if broken.cause == TOO_DEEP:
            return Notice(name, broken.cause, line, damage=True)
        held_data = broken.had_topic or broken.had_post
        if not (held_data or self.gave_data or (broken.in_json and JSON_NAME.search(name))):
            return Notice(name, NOT_JSON)
        if at_end and not (held_data or broken.in_json) and broken.size <= FOOTER_SIZE:
            return Notice(name, "text after the JSON", line)
        if broken.cause == CUT and broken.had_topic:
            return Notice(name, "cut off in mid-topic", f"{line}; that topic is left out", True)
        lost = "; what it touches is left out" if held_data else ""
        return Notice(name, broken.cause, line + lost, damage=True)
