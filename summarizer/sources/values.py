"""Streams the JSON objects of a text, and finds its feet again after damage.

Arrays, JSON Lines and concatenated objects are all objects with punctuation between them, so one
loop reads them all. The standard decoder does the parsing, over a sliding buffer: it is as quick
as ijson, keeps lone surrogates, and can start again anywhere.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from summarizer.sources import limits

LOOKAHEAD = 64 * 1024  # Most topics are smaller, so few are parsed twice.
SMALL_WINDOW = 2048
LONGEST_TOKEN = 16  # An error this near the end of the buffer may only mean that more is needed.
NESTED_RETRIES = 6

PUNCTUATION = re.compile(r"[\s,\[\]\ufeff\x1a\x1e]*+")
_SCALAR = r'"(?:[^"\\\n]|\\.){0,4096}+"|(?:-?[0-9][0-9.eE+-]{0,40}+|null|true|false)\b'
SCALARS = re.compile(rf"(?:(?:{_SCALAR})\s*+(?:,\s*+|(?=[\]{{\"n]|\Z)|(?<=\s))){{1,1000}}+")
WRAPPING = re.compile(rf"(?:{_SCALAR})\s*+[:,]?|\}}")
OBJECT_START = re.compile(r'\{\s*+(?:"|\Z)')
BRACKETS = re.compile(r"(?:[^\[{]*+[\[{]){1,400}+")
LONG_NUMBER = re.compile(r"(?<![0-9])[0-9]{600,}+")
TOPIC_KEY = re.compile(r'"post_stream"\s*+:')
POST_KEY = re.compile(r'"(?:cooked|raw|post_number)"\s*+:')
TOPIC_ID = re.compile(r'"topic_id"\s*+:\s*+(\d{1,18})')
FIRST_KEY_IS_TOPIC = re.compile(r'\{\s*+"post_stream"')

CUT = "cut off"
BROKEN = "broken JSON"
TOO_LARGE = "item too large"
TOO_DEEP = "item nested too deeply"

_decoder = json.JSONDecoder()


@dataclass(slots=True)
class Break:
    """A stretch that could not be read. It grows until the reader is told to `resume`."""

    cause: str
    line: int
    in_json: bool  # False for loose text between items.
    size: int = 0
    had_topic: bool = False
    had_post: bool = False


@dataclass(frozen=True, slots=True)
class Scalars:
    first: str


class Unreadable(Exception):
    def __init__(self, cause: str, position: int) -> None:
        self.cause, self.position = cause, position


class Values:
    """Yields objects, runs of scalars and breaks. During a break, it yields every object that
    still parses, parts of the broken one included, and the caller decides when one is whole."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.broken: Break | None = None
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._ended = False
        self._line = 1
        self._counted = 0
        self._open = 0
        self._wrapped = False
        self._balance_known = True
        self._failures = 0

    def resume(self) -> None:
        self.broken = None
        self._wrapped = True  # The break may have hidden the start of a wrapper.
        self._balance_known = False

    def __iter__(self) -> Iterator[dict[str, Any] | Scalars | Break | None]:
        """None stands for a failed attempt, so that the caller can give up on a hopeless file."""
        while self._fill(LOOKAHEAD):
            if self.broken:
                if self._find_object(self.broken):
                    yield self._salvage(self.broken)
            elif not self._skip_punctuation():
                continue
            elif self._text[self._at] == "{":
                yield self._object()
            elif self._wrapped and (token := WRAPPING.match(self._text, self._at)):
                self._open -= token[0] == "}"
                self._at = token.end()
                yield None
            elif token := SCALARS.match(self._text, self._at):
                self._at = token.end()
                yield Scalars(token[0][:4])
            else:
                self.broken = Break(BROKEN, self._line_at(self._at), in_json=False)
                yield self.broken
        if self._open > 0 and self._balance_known and not self.broken:
            yield Break(CUT, self._line_at(self._at), in_json=True)

    def _fill(self, wanted: int) -> bool:
        """Tries to hold `wanted` unread characters, and says whether any are left."""
        held = len(self._text) - self._at
        if held < wanted and not self._ended:
            self._line_at(self._at)
            pieces = [self._text[self._at :]]
            for chunk in self._chunks:
                pieces.append(chunk)
                held += len(chunk)
                if held >= wanted:
                    break
            else:
                self._ended = True
            self._text, self._at, self._counted = "".join(pieces), 0, 0
        return held > 0

    def _line_at(self, position: int) -> int:
        line = self._line = self._line + self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return line + self._text.count("\n", self._at, position)

    def _skip_punctuation(self) -> bool:
        """True when there was none, and the buffer is therefore still full."""
        run = PUNCTUATION.match(self._text, self._at)
        if not run or not run[0]:
            return True
        self._open += run[0].count("[") - run[0].count("]")
        self._at = run.end()
        return False

    def _object(self) -> dict[str, Any] | Break | None:
        try:
            return self._parse(window=None)
        except Unreadable as error:
            self.broken = Break(error.cause, self._line_at(error.position), in_json=True)
            self._step_inside(error, self.broken)
            return self.broken

    def _parse(self, window: int | None) -> dict[str, Any] | None:
        """An error costs time in proportion to the text before it, so where errors are many the
        decoder is shown a small `window`. None means that a wrapper was entered."""
        while True:
            text, start = self._text, self._at
            if window:
                self._fill(window)
                text, start = self._text[self._at : self._at + window], 0
            shift = self._at - start
            try:
                value, end = _decoder.raw_decode(text, start)
            except RecursionError:
                raise Unreadable(TOO_DEEP, self._at) from None
            except json.JSONDecodeError as error:
                if error.pos < len(text) - LONGEST_TOKEN and "Unterminated" not in error.msg:
                    raise Unreadable(BROKEN, error.pos + shift) from None
                ending = BROKEN if text.startswith(("}", "]"), error.pos) else CUT
            except ValueError:
                number = LONG_NUMBER.search(text, start)
                raise Unreadable(BROKEN, (number.end() if number else start) + shift) from None
            else:
                self._at, self._failures = end + shift, 0
                return dict(value)
            held = len(text) - start
            if self._ended and len(text) + shift == len(self._text):
                raise Unreadable(ending, len(self._text))
            if not self.broken and _wraps_topics(text, start):
                self._at, self._open, self._wrapped = self._at + 1, self._open + 1, True
                return None
            if held >= limits.TOPIC_SIZE:
                raise Unreadable(TOO_LARGE, self._at + held)
            wanted = min(held * 4, limits.TOPIC_SIZE)
            window = window and wanted
            self._fill(wanted)

    def _step_inside(self, error: Unreadable, broken: Break) -> None:
        """Whole topics may lie inside a broken object, but nested failures must not pile up."""
        if error.cause == TOO_DEEP and (run := BRACKETS.match(self._text, self._at)):
            self._pass_over(run.end(), broken)
            return
        self._failures += 1
        end = self._at
        if self._failures > NESTED_RETRIES:
            end = error.position
            topic = TOPIC_KEY.search(self._text, self._at, end)
            if topic and self._failures <= 2 * NESTED_RETRIES:
                end = self._text.rfind("{", self._at, topic.start())
        self._pass_over(end if end > self._at + SMALL_WINDOW else self._at + 1, broken)

    def _find_object(self, broken: Break) -> bool:
        start = OBJECT_START.search(self._text, self._at)
        if start:
            self._pass_over(start.start(), broken)
            return True
        self._pass_over(len(self._text), broken)
        if not self._ended:  # A key may straddle two chunks.
            self._at -= LONGEST_TOKEN
        return False

    def _pass_over(self, end: int, broken: Break) -> None:
        broken.size += end - self._at
        broken.had_topic = broken.had_topic or bool(TOPIC_KEY.search(self._text, self._at, end))
        broken.had_post = broken.had_post or bool(POST_KEY.search(self._text, self._at, end))
        self._at = end

    def _salvage(self, broken: Break) -> dict[str, Any] | None:
        try:
            return self._parse(SMALL_WINDOW)
        except Unreadable as error:
            self._step_inside(error, broken)
            return None


def _wraps_topics(text: str, start: int) -> bool:
    """Tells `{"topics": [...]}`, which may hold a whole forum, from one long topic."""
    if FIRST_KEY_IS_TOPIC.match(text, start):
        return False
    topics = len(TOPIC_KEY.findall(text, start))
    return topics > 1 or (topics == 0 and len(set(TOPIC_ID.findall(text, start))) > 1)
