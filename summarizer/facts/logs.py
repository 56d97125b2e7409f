"""Reads a post as a log: its tracebacks, the messages between them, and what wraps what."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from summarizer.facts.line_messages import (
    HINTS,
    LABELLED_HINTS,
    messages_of,
)
from summarizer.facts.log_lines import LogLine, lines_holding, split_prefix, without_colours
from summarizer.facts.markers import Kind, Message, faults_in
from summarizer.facts.prose import (
    FAILURE,
    LOOK_BACK,
    MAX_LENGTH,
    PERSONAL,
    STATEMENT,
    TRACEBACK,
    message_end,
)
from summarizer.facts.wrappers import is_wrapper, reports_an_ending
from summarizer.thread import QUOTE_PREFIX, lines_of

# At most this many lines are examined in a post, not counting those that differ only in numbers.
MAX_LINES = 4000
LONG_LOG = 100  # Such repeated lines are skipped once this many lines have been examined.
GOES_ON = 25  # A program that prints this many more lines has not been stopped by a complaint.
LOOK_AHEAD = 4  # The lines in which the message under a heading is sought.

_CHAIN = "another exception occurred:"
_JAVA_CAUSE = "Caused by: "
# These two stand among the messages for the links of a chain of exceptions.
_CAUGHT = Message(_CHAIN, Kind.WRAPPER)
_RETHROWN = Message(_JAVA_CAUSE, Kind.WRAPPER)
_LOOK_UP = re.compile(
    r"KeyError|StopIteration|FileNotFoundError|AttributeError|[\w.]*(?:Empty|JSONDecodeError)\b"
)
_EVERY_HINT = (*HINTS, *LABELLED_HINTS, ", line ")
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")

_FRAME = re.compile(r"File [\"“][^\"”]{1,400}[\"”], line \d")
_NOTEBOOK_FRAME = re.compile(r"-{2,}> +\d+ ")
_LOGGER_POSITION = re.compile(r"\w{1,60}\.py:\d+\]")
_LISTING = re.compile(r"\s|\d+(?: |$)|[\^~]+$")  # Source code under a frame, in any notation.
_NATIVE_FRAME = re.compile(r"\s*(?:frame )?#\d+:? |\s*at [\w$./<>]+ ?\(|\S*\s*(?:PC: )?@ +0x")
_LAST_LINE = re.compile(
    r"(?:\w+\.|<locals>\.)*_*[A-Z]\w*[a-z]\w*(?:: |:?$)|(?:\w+\.)+[a-z]\w*: (?=\S+ \S)|\w*error: "
)
_NOT_A_MESSAGE = re.compile(r"Traceback|File [\"“]|[-=~^*_\s]*$|```|!?\[.*\]\(|https?://")
_HEADING = re.compile(r"CMake .*:$|panicked at \S+:$|[\w. ]+(?:\(\))? ?:$")
_ANNOUNCES = re.compile(r"(?i)\b(?:error|exception)s?(?: message| msg)?(?: is)?\s*:+\s*$")
_CALL = re.compile(r"\w\(| = | --?\w")  # Code or a command, which may also follow such words.


def messages_in(text: str) -> list[Message]:
    """Each error and warning that the text holds, in its order and word for word. A quotation of
    another post is passed over."""
    is_plain_prose = not any(mark in text for mark in (": ", ":\n", "`", "] ", "WARN"))
    lower = text.encode("ascii", "replace").lower().decode()  # ASCII is the quickest to search.
    hinted = lines_holding(lower, HINTS if is_plain_prose else _EVERY_HINT)
    if not hinted:
        return []
    lines = [
        ("" if not in_code and line.startswith(QUOTE_PREFIX) else line, in_code)
        for line, in_code in lines_of(without_colours(text))
    ]
    found = [_classified(message) for message in _with_causes(_read(lines, hinted))]
    # The line under a heading is already part of the heading's message.
    pairs = pairwise([Message("", Kind.WRAPPER), *found])
    found = [each for last, each in pairs if each.text not in last.text.partition("\n")[2]]
    if all(message.kind > Kind.CRASH for message in found):
        found += _announced(lines, hinted)
    return found


def _with_causes(messages: Iterable[Message]) -> list[Message]:
    """The first exception of a chain is its cause, but for two cases. Java prints the cause
    last. And code often catches a failed look-up to try another way or to raise a clearer error."""
    found: list[Message] = []
    for message in messages:
        if message not in (_CAUGHT, _RETHROWN):
            found.append(message)
        elif found and (message is _RETHROWN or _LOOK_UP.match(found[-1].text)):
            found[-1] = found[-1]._replace(kind=max(found[-1].kind, Kind.LOGGED))
    return found


def _read(lines: list[tuple[str, bool]], hinted: set[int]) -> Iterator[Message]:
    in_traceback = False  # Only frames and their source code have come since a traceback began.
    under_frame = False
    examined, shapes, records = 0, set(), _Records()
    for place, (text, in_code) in enumerate(lines):
        if not (in_traceback or place in hinted):
            continue
        if _CHAIN in text:
            yield _CAUGHT
            continue
        if _JAVA_CAUSE in text:
            yield _RETHROWN
        frame = _FRAME.search(text) or _NOTEBOOK_FRAME.match(text)
        if frame or TRACEBACK in text:
            if not in_traceback:
                records.continues(split_prefix(text))
            in_traceback, under_frame = True, bool(frame)
            # A traceback that was pasted as one line has its exception after the last frame.
            if ": " in text[frame.end() if frame else text.index(TRACEBACK) + len(TRACEBACK) :]:
                yield from faults_in(text, printed=in_code)
            continue
        if examined > LONG_LOG and not in_traceback:
            if (shape := text.translate(_WITHOUT_DIGITS)) in shapes:
                continue
            shapes.add(shape)
        line = split_prefix(text)
        if in_traceback and (last := _last_line(line, in_code, under_frame)):
            in_traceback = False
            yield _completed(last, lines, place)
            continue
        in_traceback &= bool(under_frame or not line.body or _LISTING.match(line.body))
        under_frame = False
        if (examined := examined + (not in_traceback)) > MAX_LINES:
            return
        if in_traceback or records.continues(line):
            found = faults_in(line.body, printed=in_code or bool(line.prefix))
        else:
            found = [] if _NATIVE_FRAME.match(line.body) else messages_of(line, in_code)
        for message in found:
            if line.level or not _passed_over(message, lines, place):
                yield _completed(message, lines, place)


class _Records:
    """A logger puts its level and source position before every line of a long record, such as a
    traceback. Only the first of those lines is the record's message."""

    def __init__(self) -> None:
        self._positions: set[str] = set()

    def continues(self, line: LogLine) -> bool:
        position = line.level == "error" and _LOGGER_POSITION.search(line.prefix)
        if not position:
            return False
        seen = position[0] in self._positions
        self._positions.add(position[0])
        return seen


def _passed_over(message: Message, lines: list[tuple[str, bool]], place: int) -> bool:
    """Whether this is a mere remark, such as "plugin: x not found", after which the log goes on."""
    following = lines[place + 1 : place + 1 + GOES_ON]
    return (
        message.kind == Kind.LOGGED
        and "error" not in message.text.lower()
        and len(following) == GOES_ON
        and all(in_code and text and not text.startswith("```") for text, in_code in following)
    )


def _last_line(line: LogLine, in_code: bool, under_frame: bool) -> Message | None:
    """The line that ends a traceback names the exception, whatever that is called."""
    body = line.body.strip()
    name = _LAST_LINE.match(body)
    if not name or (under_frame and line.body.startswith("    ")):
        return None
    if name.end() == len(body) and sum(map(str.isupper, body)) < 2 and "." not in body:
        return None  # One plain word, such as "Thanks", is the writer's.
    end = message_end(body, 0, name.end(), printed=in_code or bool(line.prefix))
    return Message(body[:end].rstrip("` "), Kind.WARNING if "Warning" in name[0] else Kind.FAULT)


def _completed(message: Message, lines: list[tuple[str, bool]], place: int) -> Message:
    """CMake, Rust and TorchScript print a heading, and the message proper on the next line."""
    if not (_HEADING.fullmatch(message.text) and lines[place][0].rstrip().endswith(message.text)):
        return message
    parts = [message.text]
    for text, _ in lines[place + 1 : place + LOOK_AHEAD]:
        line = split_prefix(text[:MAX_LENGTH].rstrip())
        parts.append(line.body)
        if body := line.body.strip():
            if _NOT_A_MESSAGE.match(body) or PERSONAL.search(body) or _LAST_LINE.match(body):
                break
            return message._replace(text="\n".join(parts))
    return message if message.text.startswith(("CMake", "panicked")) else message._replace(text="")


def _classified(message: Message) -> Message:
    text, header, _ = message.text.partition(TRACEBACK)
    if header:
        return Message("", Kind.WRAPPER)  # The traceback's own last line will follow.
    if message.kind != Kind.WARNING and reports_an_ending(text):
        return Message(text, Kind.WRAPPER if is_wrapper(text) else Kind.CRASH)
    return message


def _announced(lines: list[tuple[str, bool]], hinted: set[int]) -> Iterator[Message]:
    """The line after "I get the following error:", if it reads like a program's complaint or is
    all that a code block holds."""
    for place in sorted(hinted):
        text, in_code = lines[place]
        if in_code or not text.rstrip().endswith(":") or not _ANNOUNCES.search(text[-LOOK_BACK:]):
            continue
        following = [text.strip() for text, _ in lines[place + 1 : place + 2 * LOOK_AHEAD]]
        fences = [text.startswith("```") for text in following if text]
        first = next((text for text in following if text and not text.startswith("```")), "")
        said = split_prefix(first[:MAX_LENGTH]).body.strip('`"“”* ')
        alone = fences[:3] == [True, False, True] and not _CALL.search(said) and " " in said
        if (alone or FAILURE.search(said)) and not (
            PERSONAL.search(said) or _NOT_A_MESSAGE.match(said) or STATEMENT.search(said)
        ):
            yield _classified(Message(said, Kind.LOGGED))
        return
