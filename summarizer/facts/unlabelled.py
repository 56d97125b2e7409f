"""Finds a message that has no label of its own, where a post has shown no other error."""

import functools
import re
from collections.abc import Iterator

from summarizer.facts.families import Family, first_match, named, shipped_families
from summarizer.facts.log_lines import split_prefix
from summarizer.facts.markers import LogMessage, MessageKind
from summarizer.facts.prose import (
    FAILURE,
    LOOK_BACK,
    MAX_LENGTH,
    NOT_A_MESSAGE,
    PERSONAL,
    STATEMENT,
)

LOOK_AHEAD = 8  # The lines in which an announced message is sought.
NEARLY_ALL = 0.8

_ANNOUNCES = re.compile(r"(?i)\b(?:error|exception)s?(?: message| msg)?(?: is)?\s*:+\s*$")
_CALL = re.compile(r"\w\(| = | --?\w")  # This marks code or a command.
_PROGRAMS_MARK = re.compile(r": |\w\[")


def known_to_a_family(lines: list[tuple[str, bool]]) -> Iterator[LogMessage]:
    """The first line that a GPU's family knows, such as "No devices were found"."""
    for text, in_code in lines:
        if len(text) > LOOK_BACK or _CALL.search(text):
            continue
        if not (known := first_match(_gpu_families(), text)):
            continue
        line, words = split_prefix(text), known[1].group()
        said = line.body.strip()
        if line.level or PERSONAL.search(said) or STATEMENT.search(said):
            continue
        # Outside code, a family's words may as well be part of the writer's sentence.
        opens_output = (line.prefix or said.startswith(words)) and _PROGRAMS_MARK.search(said)
        if in_code or opens_output or len(words) >= NEARLY_ALL * len(said):
            yield LogMessage(said, MessageKind.LOGGED)
            return


@functools.cache
def _gpu_families() -> tuple[Family, ...]:
    return named(shipped_families(), ["cuda"])


def announced(lines: list[tuple[str, bool]], hinted: set[int]) -> Iterator[LogMessage]:
    """The line after "I get the following error:", if it reads like a program's complaint or is
    all that a code block holds."""
    for place in sorted(hinted):
        text, in_code = lines[place]
        if in_code or not text.rstrip().endswith(":") or not _ANNOUNCES.search(text[-LOOK_BACK:]):
            continue
        following = [text.strip() for text, _ in lines[place + 1 : place + LOOK_AHEAD]]
        fences = [text.startswith("```") for text in following if text]
        first = next((text for text in following if text and not text.startswith("```")), "")
        said = split_prefix(first[:MAX_LENGTH]).body.strip('`"“”* ')
        alone = fences[:3] == [True, False, True] and not _CALL.search(said) and " " in said
        if (alone or FAILURE.search(said)) and not (
            PERSONAL.search(said) or NOT_A_MESSAGE.match(said) or STATEMENT.search(said)
        ):
            yield LogMessage(said, MessageKind.LOGGED)
        return
