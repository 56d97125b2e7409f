"""Streams the JSON objects of a text, and says what lay between them.

Arrays, JSON Lines and concatenated objects are all objects with punctuation between them, so one
loop reads them all. It runs the standard decoder over a sliding buffer, because a streaming
parser such as ijson cannot start again after damage.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from summarizer.sources import limits
from summarizer.sources.json_values import Json

LOOKAHEAD = 64 * 1024  # Most topics are smaller, so few are parsed twice.
LONGEST_TOKEN = 16  # An error this near the end of the buffer may only mean that more is needed.
# Each object that encloses an error is parsed again up to that error. All that work together may
# take as long as reading the text this many times.
REREADINGS = 4

OBJECT_START = re.compile(r'\{\s*+(?:["}]|\Z)')
BRACKETS = re.compile(r"(?>[^\[{]*+[\[{]){1,400}+")

CUT = "cut off"
BROKEN = "broken JSON"
TOO_LARGE = "item too large"
TOO_DEEP = "item nested too deeply"
WRAPPER = "a wrapper, whose objects follow one by one"

_decoder = json.JSONDecoder()


class Between(NamedTuple):
    """Text that is in no readable object."""

    text: str
    line: int


class Unread(NamedTuple):
    """An object that was not read whole. The objects inside it come next."""

    cause: str
    line: int


class JsonStream:
    def __init__(self, chunks: Iterator[str], is_wrapper: Callable[[str], bool]) -> None:
        self._chunks = chunks
        self._is_wrapper = is_wrapper
        self._text = ""
        self._at = 0
        self._line = 1
        self._passed = 0
        self._wasted = 0

    def __iter__(self) -> Iterator[Json | Between | Unread]:
        while self._fill(LOOKAHEAD):
            start = OBJECT_START.search(self._text, self._at)
            if not start or start.start() > self._at:
                yield self._take((start.start() if start else self._whole_tokens()) - self._at)
                continue
            found, length = self._parse()
            passed = self._take(length)
            yield found
            if isinstance(found, Unread):
                yield passed

    def _whole_tokens(self) -> int:
        """Where to end a stretch with no object, so that no key is split between two."""
        near_end = max(self._at, len(self._text) - LOOKAHEAD // 2)
        is_last = len(self._text) - self._at < LOOKAHEAD
        return (not is_last and self._text.rfind(",", near_end) + 1) or len(self._text)

    def _fill(self, wanted: int) -> int:
        """Tries to hold `wanted` unread characters, and returns how many it holds."""
        held, more = len(self._text) - self._at, []
        while held < wanted and (chunk := next(self._chunks, None)) is not None:
            more.append(chunk)
            held += len(chunk)
        if more:
            self._text, self._at = "".join([self._text[self._at :], *more]), 0
        return held

    def _take(self, length: int) -> Between:
        taken = Between(self._text[self._at : self._at + length], self._line)
        self._at += length
        self._passed += length
        self._line += taken.text.count("\n")
        return taken

    def _parse(self) -> tuple[Json | Unread, int]:
        """The object that starts here, and how far to move on."""
        size = LOOKAHEAD
        while True:
            is_all = self._fill(size + 1) <= size
            text = self._text[self._at : self._at + size]
            try:
                return _decoder.raw_decode(text)
            except RecursionError:
                brackets = BRACKETS.match(text)
                return Unread(TOO_DEEP, self._line), brackets.end() if brackets else 1
            except json.JSONDecodeError as error:
                ran_out = error.pos >= len(text) - LONGEST_TOKEN or "Unterminated" in error.msg
                if not ran_out or (is_all and text.startswith(("}", "]"), error.pos)):
                    return self._failed(BROKEN, text, error.pos)
            except ValueError:  # Python refuses a number of thousands of digits.
                return self._failed(BROKEN, text, 0)
            if is_all:
                return self._failed(CUT, text, len(text))
            if self._is_wrapper(text):
                return Unread(WRAPPER, self._line), 1
            if size == limits.TOPIC_SIZE:
                return self._failed(TOO_LARGE, text, size)
            size = min(size * 4, limits.TOPIC_SIZE)

    def _failed(self, cause: str, text: str, position: int) -> tuple[Unread, int]:
        """Whole topics may lie inside a broken object, so reading goes on just inside it."""
        self._wasted += position
        step = 1 if self._wasted < REREADINGS * (self._passed + limits.TOPIC_SIZE) else position
        return Unread(cause, self._line + text.count("\n", 0, position)), max(step, 1)
