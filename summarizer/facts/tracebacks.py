"""Follows Python's tracebacks through a log, whatever stands before their lines."""

import re
from typing import NamedTuple

from summarizer.facts.log_lines import split_prefix
from summarizer.facts.markers import LogMessage, MessageKind, faults_in
from summarizer.facts.prose import TRACEBACK, message_end

PROCESS_REACH = 80  # A process is named within so many characters of a line's start.

_FRAME = re.compile(r"File [\"“][^\"”]{1,400}[\"”], line \d")
_NOTEBOOK_FRAME = re.compile(r"-{2,}> +\d+ ")
_PROCESS = re.compile(r"\[(?:rank|default)\d+\]|pid=\d+")
# Source code under a frame, as Python, a notebook, rich or TensorFlow lists it.
_LISTING = re.compile(r"[\s│╰]|\d+(?: |$)|[\^~]+$|Node: '")
EXCEPTION_LINE = re.compile(
    r"(?:\w+[.$]|<locals>\.)*_*[A-Z]\w*[a-z]\w*(?:: |:?$)|(?:\w+\.)+[a-z]\w*: (?=\S+ \S)|\w*error: "
)
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)


class _Position(NamedTuple):
    """How far a process has come in printing its traceback."""

    margin: str  # What stood before the last frame. The logger puts its like before every line.
    under_frame: bool


class Tracebacks:
    """The tracebacks that have begun and not ended. Processes print theirs at the same time, so
    each has its own."""

    def __init__(self) -> None:
        self.unfinished: dict[str, _Position] = {}

    def read(self, text: str, in_code: bool) -> list[LogMessage] | None:
        """The messages in the log's next line, or None if that is no part of a traceback."""
        frame = _FRAME.search(text) if ", line " in text else _NOTEBOOK_FRAME.match(text)
        if frame or TRACEBACK in text:
            margin = text[: frame.start()].removesuffix("  ") if frame else ""
            self.unfinished[_process(text)] = _Position(margin, under_frame=bool(frame))
            # A traceback that was pasted as one line has its exception after the last frame.
            rest = text[frame.end() :] if frame else text.partition(TRACEBACK)[2]
            return faults_in(text, printed=in_code) if ": " in rest else []
        if not self.unfinished or (process := _process(text)) not in self.unfinished:
            return None
        margin, under_frame = self.unfinished.pop(process)
        body = _without_margin(text, margin)
        printed = in_code or body.strip() != text.strip()
        is_source = body.startswith("    ") if under_frame else _LISTING.match(body.lstrip())
        if not is_source and (last := exception_in(body.strip(), printed=printed)):
            # A message that ends in a colon leads up to the exception that it wraps.
            if last.text.endswith(":") and " " in last.text:
                self.unfinished[process] = _Position(margin, under_frame=False)
            return [last]
        if not (under_frame or not body or _LISTING.match(body)):
            return None
        self.unfinished[process] = _Position(margin, under_frame=False)
        return faults_in(body, printed=printed) if ": " in body else []


def exception_in(line: str, *, printed: bool) -> LogMessage | None:
    """The line that ends a traceback or heads a stack names an exception, whatever it is called."""
    name = EXCEPTION_LINE.match(line)
    if not name or (not printed and line.isalpha() and line.istitle()):
        return None  # One plain word, such as "Thanks", is the writer's.
    end = message_end(line, 0, name.end(), printed=printed)
    return LogMessage(
        line[:end].rstrip("` "), MessageKind.WARNING if "Warning" in name[0] else MessageKind.FAULT
    )


def _process(text: str) -> str:
    named = _PROCESS.search(text, 0, PROCESS_REACH)
    return named[0] if named else ""


def _without_margin(text: str, margin: str) -> str:
    start = text[: len(margin)]
    if margin.strip() and start.translate(_DIGITS_ALIKE) == margin.translate(_DIGITS_ALIKE):
        return text[len(margin) :]
    return text if not margin and text.startswith("    ") else split_prefix(text).body
