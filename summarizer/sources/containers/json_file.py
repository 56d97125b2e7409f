"""Hands a JSON file's whole objects to the formats, and says what was skipped or lost."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from summarizer.sources import limits
from summarizer.sources.containers import json_stream
from summarizer.sources.containers.files import File
from summarizer.sources.containers.json_stream import Between, JsonStream, Unread
from summarizer.sources.copies import Copy
from summarizer.sources.formats import Formats
from summarizer.sources.json_values import Json
from summarizer.sources.notices import Notice

JSON_NAME = re.compile(r"\.(?:json|jsonl|ndjson)(?:\.\w+)?\Z", re.IGNORECASE)
NOT_JSON = "a file that is not JSON"
FOOTER_SIZE = 300  # Anything longer after the JSON may have been a topic.

LEADING_PUNCTUATION = re.compile(r"\A[\s,\[\]\ufeff\x1a\x1e]*+")
SCALAR = re.compile(r'"(?>[^"\\\n]|\\.){0,4096}+"|(?:-?[0-9][0-9.eE+-]*+|null|true|false)\b')


@dataclass(slots=True)
class Break:
    """A stretch that could not be read. It grows until the next whole topic or post."""

    cause: str
    line: int
    in_json: bool  # False for loose text between items.
    size: int = 0
    had_topic: bool = False
    had_post: bool = False


class JsonFile:
    def __init__(self, file: File, formats: Formats) -> None:
        self.gave_data = False
        self._file = file
        self._formats = formats
        self._gave_topics = False
        self._broken: Break | None = None
        self._was_broken = False
        self._in_wrapper = False
        self._open_brackets = 0
        self._strays = 0

    def read(self, text: Iterator[str]) -> Iterator[Copy | Notice]:
        last_line = 1
        for piece in JsonStream(text, self._formats.is_wrapper):
            self._strays += not isinstance(piece, Between)
            if isinstance(piece, Between):
                last_line = piece.line + piece.text.count("\n")
                yield from self._between(piece)
            elif not isinstance(piece, Unread):
                yield from self._object(piece)
            elif piece.cause == json_stream.WRAPPER:
                self._in_wrapper = True
            elif not self._broken:
                self._broken = Break(*piece, in_json=True)
            if self._strays > limits.STRAYS_IN_A_ROW:
                detail = f"{limits.STRAYS_IN_A_ROW:,} items in a row were not topics"
                yield Notice(self._file.name, "gave up on the rest of the file", detail, True)
                break
        else:
            if self._open_brackets > 0 and not (self._broken or self._was_broken):
                self._broken = Break(json_stream.CUT, last_line, in_json=True)
        # A fault in the packing is reported by itself, and explains a cut.
        broken = self._broken
        if broken and not (broken.cause == json_stream.CUT and self._file.allowance.fault):
            yield self._describe(broken, at_end=True)

    def _between(self, piece: Between) -> Iterator[Notice]:
        if not self._broken:
            bare = SCALAR.sub("", piece.text)
            self._open_brackets += sum(map(bare.count, "[{")) - sum(map(bare.count, "]}"))
            # A break may have hidden the start of a wrapper, whose keys then lie between topics.
            wrapped = self._in_wrapper or self._was_broken
            start = LEADING_PUNCTUATION.sub("", piece.text)
            if LEADING_PUNCTUATION.sub("", re.sub("[{}:]", "", bare) if wrapped else bare):
                line = piece.line + piece.text.count("\n") - start.count("\n")
                self._broken = Break(json_stream.BROKEN, line, in_json=start.startswith("{"))
            elif start and not wrapped:
                cause = "a null" if start.startswith("null") else "a bare number or word"
                yield Notice(self._file.name, cause)
        if self._broken:
            self._broken.size += len(piece.text)
            self._broken.had_topic |= bool(self._formats.topic_key.search(piece.text))
            self._broken.had_post |= bool(self._formats.post_key.search(piece.text))

    def _object(self, value: Json) -> Iterator[Copy | Notice]:
        if broken := self._broken:
            if not self._is_whole(value, broken):
                return
            self.gave_data, self._was_broken, self._broken = True, True, None
            yield self._describe(broken, at_end=False)
        for item in self._formats.items_in(value) or [value]:
            found = self._formats.read(item, self._file.name)
            self._gave_topics |= self._formats.is_topic(item)
            if not found or isinstance(found[-1], Copy):
                self.gave_data, self._strays = True, 0
            yield from found

    def _is_whole(self, value: Json, broken: Break) -> bool:
        """The posts of a broken topic still parse, but must not pass for the topic."""
        if self._formats.is_topic(value):
            return True
        if not self._formats.is_post(value):
            return False
        broken.had_post = True
        return not (broken.had_topic or self._gave_topics)

    def _describe(self, broken: Break, *, at_end: bool) -> Notice:
        name, line = self._file.name, f"line {broken.line:,}"
        if broken.cause == json_stream.TOO_LARGE:
            limit = f"the limit is {limits.TOPIC_SIZE // limits.MEGABYTE} MB"
            return Notice(name, broken.cause, f"{line}; {limit}", damage=True)
        if broken.cause == json_stream.TOO_DEEP:
            return Notice(name, broken.cause, line, damage=True)
        held_data = broken.had_topic or broken.had_post
        if not (held_data or self.gave_data or (broken.in_json and JSON_NAME.search(name))):
            return Notice(name, NOT_JSON)
        if at_end and not (held_data or broken.in_json) and broken.size <= FOOTER_SIZE:
            return Notice(name, "text after the JSON", line)
        if broken.cause == json_stream.CUT and broken.had_topic:
            return Notice(name, "cut off in mid-topic", f"{line}; that topic is left out", True)
        lost = "; what it touches is left out" if held_data else ""
        return Notice(name, broken.cause, line + lost, damage=True)
