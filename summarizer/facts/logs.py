"""Reads a post as a log: its tracebacks, the messages between them, and what wraps what."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from summarizer.facts.families import Family, first_match, named, shipped_families
from summarizer.facts.hints import Hints
from summarizer.facts.line_messages import HINTS, messages_of
from summarizer.facts.log_lines import LogLine, split_prefix, without_colours
from summarizer.facts.markers import Kind, Message, faults_in
from summarizer.facts.prose import (
    FAILURE,
    LOOK_BACK,
    MAX_LENGTH,
    PERSONAL,
    STATEMENT,
    TRACEBACK,
    is_talk,
)
from summarizer.facts.tracebacks import EXCEPTION_LINE, Tracebacks, exception_in
from summarizer.facts.wrappers import is_aftermath, is_wrapper
from summarizer.thread import QUOTE_PREFIX, lines_of

# At most this many lines are examined in a post, not counting those that differ only in numbers.
MAX_LINES = 4000
LONG_LOG = 100  # Such repeated lines are skipped once this many lines have been examined.
GOES_ON = 25  # A program that prints this many more lines has not been stopped by a complaint.
LOOK_AHEAD = 4  # The lines in which the message under a heading is sought.

_NOTHING = Message("", Kind.WRAPPER)
# These stand among the messages for the lines that link one exception to another.
_CAUGHT = Message("The exception above was caught.", Kind.WRAPPER)
_REPLACED = Message("The exception above caused the one below.", Kind.WRAPPER)
_RETHROWN = Message("The exception below caused the one above.", Kind.WRAPPER)
_IGNORED = Message("The exception below did not stop the program.", Kind.WRAPPER)
_LINKS = {
    "another exception occurred:": _CAUGHT,
    "cause of the following exception:": _REPLACED,
    "Caused by: ": _RETHROWN,
    "[cause]: ": _RETHROWN,
    "Exception ignored in": _IGNORED,
}
_LINK = re.compile("|".join(map(re.escape, _LINKS)))
_SAYS_LITTLE = r"KeyError|StopIteration|[\w.]*(?:JSONDecodeError\b|$)"
# The exception above a link yields to the one below if it matches the link's pattern.
_YIELDS = {
    _CAUGHT: re.compile(rf"{_SAYS_LITTLE}|FileNotFoundError|AttributeError"),
    _REPLACED: re.compile(_SAYS_LITTLE),
    _RETHROWN: re.compile(""),
}
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_JAVA_FRAMES = Hints(texts=("\tat ",))
_LOGGER_POSITION = re.compile(r"\w{1,60}\.py:\d+\]")
_STACK_FRAME = re.compile(r"\s*at [\w$./<>]+ ?\(")  # As Java, Node and .NET print one.
_BEFORE_THROWN = re.compile(r'^(?:Caused by:|Exception in thread "[^"]*") ')
_NATIVE_FRAME = re.compile(rf"{_STACK_FRAME.pattern}|\s*(?:frame )?#\d+:? |\S*+\s*(?:PC: )?@ +0x")
_NOT_A_MESSAGE = re.compile(r"Traceback|File [\"“]|[-=~^*_\s]*$|```|!?\[.*\]\(|https?://")
_HEADING = re.compile(r"CMake .*:$|panicked at \S+:$|[\w. ]+(?:\(\))? ?:$")
_ANNOUNCES = re.compile(r"(?i)\b(?:error|exception)s?(?: message| msg)?(?: is)?\s*:+\s*$")
_CALL = re.compile(r"\w\(| = | --?\w")  # Code or a command, which may also follow such words.


def messages_in(text: str) -> list[Message]:
    """Each error and warning that the text holds, in its order and word for word. A quotation of
    another post is passed over."""
    hinted = HINTS.lines_in(text)
    if "\tat " in text:  # Java's frames are the only sign of an exception with an unusual name.
        hinted |= {place - 1 for place in _JAVA_FRAMES.lines_in(text) if place}
    if hinted and "```" not in text:
        paragraphs = text.split("\n")
        hinted = {place for place in hinted if not is_talk(paragraphs[place])}
    if not hinted:
        return []
    lines = [
        ("", False) if not in_code and line.startswith(QUOTE_PREFIX) else (line, in_code)
        for line, in_code in lines_of(without_colours(text))
    ]
    found = [_classified(message) for message in _with_causes(_read(lines, hinted))]
    # The line under a heading is already part of the heading's message.
    pairs = pairwise([_NOTHING, *found])
    found = [each for last, each in pairs if each.text not in last.text.partition("\n")[2]]
    if all(message.kind >= Kind.CRASH for message in found):
        found += _known_to_a_family(lines, hinted, found)
    if all(message.kind > Kind.CRASH for message in found):
        found += _announced(lines, hinted)
    return found


def _with_causes(messages: Iterable[Message]) -> list[Message]:
    """The first exception of a chain is its cause, but for two cases. Java and Node print the
    cause last. And code often catches an exception that says little, to raise a clearer one."""
    found: list[Message] = []
    for before, message in pairwise([_NOTHING, *messages]):
        if message not in _LINKS.values():
            found.append(_demoted(message) if before is _IGNORED else message)
        elif found and message in _YIELDS and _YIELDS[message].match(found[-1].text):
            found[-1] = _demoted(found[-1])
    return found


def _demoted(message: Message) -> Message:
    return message._replace(kind=max(message.kind, Kind.LOGGED))


def _read(lines: list[tuple[str, bool]], hinted: set[int]) -> Iterator[Message]:
    tracebacks, records = Tracebacks(), _Records()
    examined, shapes = 0, set()
    for place, (text, in_code) in enumerate(lines):
        if not (tracebacks.unfinished or place in hinted):
            continue
        if not (in_code or tracebacks.unfinished) and is_talk(text):
            continue
        if place in hinted and (link := _LINK.search(text)):
            yield _LINKS[link[0]]
            if _LINKS[link[0]] is not _RETHROWN:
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
        elif _NATIVE_FRAME.match(line.body):
            continue
        else:
            found = _above_a_stack(line, lines, place) or messages_of(line, in_code)
        for message in found:
            if line.level or not _passed_over(message, lines, place):
                yield _completed(message, lines, place)


def _above_a_stack(line: LogLine, lines: list[tuple[str, bool]], place: int) -> list[Message]:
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


def _passed_over(message: Message, lines: list[tuple[str, bool]], place: int) -> bool:
    """Whether this is a mere remark, such as "plugin: x not found", after which the log goes on."""
    following = lines[place + 1 : place + 1 + GOES_ON]
    return (
        message.kind == Kind.LOGGED
        and "error" not in message.text.lower()
        and len(following) == GOES_ON
        and all(in_code and text and not text.startswith("```") for text, in_code in following)
    )


def _completed(message: Message, lines: list[tuple[str, bool]], place: int) -> Message:
    """CMake, Rust and TorchScript print a heading, and the message proper on the next line."""
    if not (_HEADING.fullmatch(message.text) and lines[place][0].rstrip().endswith(message.text)):
        return message
    parts = [message.text]
    for text, _ in lines[place + 1 : place + LOOK_AHEAD]:
        line = split_prefix(text[:MAX_LENGTH].rstrip())
        parts.append(line.body)
        if body := line.body.strip():
            if _NOT_A_MESSAGE.match(body) or PERSONAL.search(body) or EXCEPTION_LINE.match(body):
                break
            return message._replace(text="\n".join(parts))
    return message if message.text.startswith(("CMake", "panicked")) else message._replace(text="")


def _classified(message: Message) -> Message:
    if TRACEBACK in message.text:
        return _NOTHING  # The traceback's own last line will follow.
    if message.kind != Kind.WARNING and is_aftermath(message.text):
        return message._replace(kind=Kind.WRAPPER if is_wrapper(message.text) else Kind.CRASH)
    return message


def _known_to_a_family(
    lines: list[tuple[str, bool]], hinted: set[int], found: list[Message]
) -> list[Message]:
    """A line of a GPU's tool that has no label at all, such as "No devices were found"."""
    for place in sorted(hinted)[:LONG_LOG]:
        text, in_code = lines[place]
        if (
            len(text) > LOOK_BACK
            or (is_talk(text) and not in_code)
            or _CALL.search(text)
            or STATEMENT.search(text)
        ):
            continue
        line = split_prefix(text)
        said = line.body.strip()
        if line.level or PERSONAL.search(said) or any(each.text in text for each in found):
            continue
        known = first_match(_gpu_families(), said)
        # Outside code, the family's words must open the line, or else they are part of a sentence.
        if known and (in_code or line.prefix or (known[1].start() == 0 and said[-1] not in ".!")):
            return [_classified(Message(said, Kind.LOGGED))]
    return []


@functools.cache
def _gpu_families() -> tuple[Family, ...]:
    return named(shipped_families(), ["cuda"])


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
