"""Reads a post as a log: its tracebacks, the messages between them, and what wraps what."""

import re
from collections.abc import Iterator
from itertools import pairwise

from summarizer.facts.chains import Link, link_in, with_causes_first
from summarizer.facts.hints import Hints
from summarizer.facts.line_messages import HINTS, messages_of
from summarizer.facts.log_lines import LogLine, split_prefix, without_colours
from summarizer.facts.markers import LogMessage, MessageKind, faults_in
from summarizer.facts.prose import MAX_LENGTH, NOT_A_MESSAGE, PERSONAL, TRACEBACK, is_talk
from summarizer.facts.tracebacks import EXCEPTION_LINE, Tracebacks, exception_in
from summarizer.facts.unlabelled import Lines, known_to_a_family, named_in_title, pointed_at
from summarizer.facts.wrappers import is_aftermath, is_wrapper
from summarizer.thread import QUOTE_PREFIX, lines_of

# At most this many lines are examined in a post, not counting those that differ only in numbers.
MAX_LINES = 4000
LONG_LOG = 100  # Such repeated lines are skipped once this many lines have been examined.
GOES_ON = 25  # A program that prints this many more lines has not been stopped by a complaint.
LOOK_AHEAD = 4  # The lines in which the message under a heading is sought.

_NOTHING = LogMessage("", MessageKind.WRAPPER)
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_JAVA_FRAMES = Hints(texts=("\tat ",))
_LOGGER_POSITION = re.compile(r"\w{1,60}\.py:\d+\]")
_STACK_FRAME = re.compile(r"\s*at [\w$./<>]+ ?\(")  # As Java, Node and .NET print one.
_BEFORE_THROWN = re.compile(r'^(?:Caused by:|Exception in thread "[^"]*") ')
_NATIVE_FRAME = re.compile(rf"{_STACK_FRAME.pattern}|\s*(?:frame )?#\d+:? |\S*+\s*(?:PC: )?@ +0x")
_HEADING = re.compile(r"CMake .*:$|panicked at \S+:$|[\w. ]+(?:\(\))? ?:$")


def messages_in(text: str, *, by_asker: bool = True, title: str = "") -> list[LogMessage]:
    """Each error and warning that the text holds, word for word. A quotation of another post is
    passed over. Only the asker is taken to mean a message that has no label, and a question's
    `title` may name one."""
    hinted = HINTS.lines_in(text)
    if "\t" in text:  # Java's frames are the only sign of an exception with an unusual name.
        hinted |= {place - 1 for place in _JAVA_FRAMES.lines_in(text) if place}
    if not hinted:
        return []
    lines = [
        ("", False) if not in_code and line.startswith(QUOTE_PREFIX) else (line, in_code)
        for line, in_code in lines_of(without_colours(text))
    ]
    output = {place for place in hinted if lines[place][1] or not is_talk(lines[place][0])}
    found = list(map(_classified, with_causes_first(_read(lines, output)))) if output else []
    # The line under a heading is already part of the heading's message.
    pairs = pairwise([_NOTHING, *found])
    found = [each for last, each in pairs if each.text not in last.text.partition("\n")[2]]
    if by_asker:
        found += map(_classified, _unlabelled(lines, hinted, output, found, title))
    return found


def _unlabelled(
    lines: Lines, hinted: set[int], output: set[int], found: list[LogMessage], title: str
) -> list[LogMessage]:
    """A message with no label counts if the title names it, or if nothing else gives a reason."""
    lacks_a_reason = all(message.kind >= MessageKind.CRASH for message in found)
    if not (title or lacks_a_reason):
        return []
    told = {message.text for message in found if message.kind != MessageKind.WRAPPER}
    tried = sorted(hinted)[:LONG_LOG]
    left = [place for place in tried if not any(text in lines[place][0] for text in told)]
    printed = [lines[place] for place in left if place in output]
    if (named := named_in_title(printed, title)) or not lacks_a_reason:
        return named
    return [*known_to_a_family(printed)] or pointed_at(lines, left)


def _read(lines: Lines, hinted: set[int]) -> Iterator[LogMessage | Link]:
    tracebacks, records = Tracebacks(), _Records()
    examined, shapes = 0, set()
    for place, (text, in_code) in enumerate(lines):
        if not (tracebacks.unfinished or place in hinted):
            continue
        if place in hinted and (link := link_in(text)):
            yield link
            if link is not Link.CAUSED_BY:  # Only that one shares its line with the exception.
                continue
        if TRACEBACK in text:
            records.continues(split_prefix(text))
        if (found := tracebacks.read(text, in_code)) is not None:
            yield from (_completed(message, lines, place) for message in found)
            continue
        if examined > LONG_LOG:
            if (shape := text.translate(_WITHOUT_DIGITS)) in shapes:
                continue
            shapes.add(shape)
        if (examined := examined + 1) > MAX_LINES:
            return
        line = split_prefix(text)
        if records.continues(line):
            found = faults_in(line.body, printed=True)
        elif _NATIVE_FRAME.match(line.body) or _is_documented(lines, place):
            continue
        else:
            found = _above_a_stack(line, lines, place) or messages_of(line, in_code)
        for message in found:
            if line.level or not _passed_over(message, lines, place):
                yield _completed(message, lines, place)


def _is_documented(lines: Lines, place: int) -> bool:
    """A docstring lists under "Raises" what a function may raise."""
    above = lines[max(place - LOOK_AHEAD, 0) : place]
    return any(text.strip() in ("Raises", "Raises:") for text, _ in above)


def _above_a_stack(line: LogLine, lines: Lines, place: int) -> list[LogMessage]:
    """Java and Node print an exception first, and its frames under it."""
    if place + 1 == len(lines) or not _STACK_FRAME.match(lines[place + 1][0]):
        return []
    thrown = exception_in(_BEFORE_THROWN.sub("", line.body).strip(), printed=True)
    return [thrown] if thrown else []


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


def _passed_over(message: LogMessage, lines: Lines, place: int) -> bool:
    """Whether this is a mere remark, such as "plugin: x not found", after which the log goes on."""
    following = lines[place + 1 : place + 1 + GOES_ON]
    return (
        message.kind == MessageKind.LOGGED
        and "error" not in message.text.lower()
        and len(following) == GOES_ON
        and all(in_code and text and not text.startswith("```") for text, in_code in following)
    )


def _completed(message: LogMessage, lines: Lines, place: int) -> LogMessage:
    """CMake, Rust and TorchScript print a heading, and the message proper on the next line."""
    if not (_HEADING.fullmatch(message.text) and lines[place][0].rstrip().endswith(message.text)):
        return message
    parts = [message.text]
    for text, _ in lines[place + 1 : place + LOOK_AHEAD]:
        line = split_prefix(text[:MAX_LENGTH].rstrip())
        parts.append(line.body)
        if body := line.body.strip():
            if NOT_A_MESSAGE.match(body) or PERSONAL.search(body) or EXCEPTION_LINE.match(body):
                break
            return message._replace(text="\n".join(parts))
    return message if message.text.startswith(("CMake", "panicked")) else message._replace(text="")


def _classified(message: LogMessage) -> LogMessage:
    if TRACEBACK in message.text:
        return _NOTHING  # The traceback's own last line will follow.
    if message.kind != MessageKind.WARNING and is_aftermath(message.text):
        return message._replace(
            kind=MessageKind.WRAPPER if is_wrapper(message.text) else MessageKind.CRASH
        )
    return message
