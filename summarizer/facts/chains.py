"""Tells the cause from the rest in a chain of exceptions."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from summarizer.facts.markers import LogMessage, MessageKind


class Link(Enum):
    """What a line between two exceptions says of them."""

    HANDLED = auto()  # The one above was being handled when the one below was raised.
    REPLACED = auto()  # The one below was raised on purpose, in place of the one above.
    CAUSED_BY = auto()  # The one below caused the one above, as Java and Node print a chain.
    IGNORED = auto()  # The one below did not stop the program.


_LINKS = {
    "another exception occurred:": Link.HANDLED,
    "cause of the following exception:": Link.REPLACED,
    "Caused by: ": Link.CAUSED_BY,
    "[cause]: ": Link.CAUSED_BY,
    "Exception ignored in": Link.IGNORED,
}
_SAYS_LITTLE = re.compile(r"KeyError|StopIteration|[\w.]*(?:JSONDecodeError\b|$)")
_FIRST_TRY = re.compile(r"FileNotFoundError|AttributeError")


def link_in(line: str) -> Link | None:
    return next((link for words, link in _LINKS.items() if words in line), None)


def with_causes_first(read: Iterable[LogMessage | Link]) -> list[LogMessage]:
    """The messages, with each exception that is not its chain's cause made a lesser kind."""
    found: list[LogMessage] = []
    ignored = False
    for each in read:
        if isinstance(each, LogMessage):
            found.append(_lesser(each) if ignored else each)
        elif found and _yields(found[-1], each):
            found[-1] = _lesser(found[-1])
        ignored = each is Link.IGNORED
    return found


def _yields(above: LogMessage, link: Link) -> bool:
    """The first exception is the cause, unless the program caught it to try another way or to
    raise a clearer one."""
    if link is Link.HANDLED and _FIRST_TRY.match(above.text):
        return True
    if link in (Link.HANDLED, Link.REPLACED):
        return bool(_SAYS_LITTLE.match(above.text))
    return link is Link.CAUSED_BY


def _lesser(message: LogMessage) -> LogMessage:
    return message._replace(kind=max(message.kind, MessageKind.LOGGED))
