"""Finds a message that has no label of its own, by its place or by what the writer says of it."""

import functools
import re
from collections.abc import Iterable, Iterator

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
    message_end,
    phrases_of,
    text_before,
)

Lines = list[tuple[str, bool]]  # Each line of a post, and whether it is in a code block.

LOOK_AHEAD = 8  # The lines in which an announced message is sought.
NEARLY_ALL = 0.8
FEWEST_WORDS = 3

_ANNOUNCES = re.compile(r"(?i)\b(?:error|exception|raised)s?(?: message| msg)?(?: is)?\s*:[:*\s]*$")
# This looser wording is trusted only before a code block.
_LEADS_UP = re.compile(r"(?i)\b(?:error|exception)s?\b[^.:?]{0,40}:[:*\s]*$")
_ANNOUNCES_IN_LINE = re.compile(r"\b(?i:error|exception)(?: message)?(?: \w+){0,4}: +(?=[A-Z'])")
_QUOTED = re.compile(
    r"""[`"“'‘](?<![\w)=(].)(?:(?<=`)([^`]{12,400})`|(?<=["“])([^"”]{12,400})["”]"""
    r"""|(?<=['‘])([^'’]{12,400})['’])(?!\w)"""
)
# People also quote each other and the manual, so a sentence must say that a program spoke.
_REPORTS = re.compile(
    r"(?i)error|exception|message|\b(?:complain|fail|crash|throw|g[eo]t|says)|^\W*$"
)
_CALL = re.compile(r"\w\(| = | --?\w")  # This marks code or a command.
_SOURCE = re.compile(r"""^(?:[#*$|,-]|/[/*]|["']\w+["']:)|\w\(f?['"]|\w = |File "|[:,(]$""")
_DATA = re.compile(r"""^[<{\[]|^frame #|\w="|\b0 (?:\w+ ){0,2}failed|:\s+[\d.]+$""")
_PROGRAMS_MARK = re.compile(r": |\w\[")


def known_to_a_family(lines: Lines) -> Iterator[LogMessage]:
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


def named_in_title(lines: Lines, title: str) -> list[LogMessage]:
    """The first pasted line whose complaint the title repeats."""
    if not (lines and FAILURE.search(title)):
        return []
    complaints = {phrase for phrase in phrases_of(title) if FAILURE.search(" ".join(phrase))}
    pasted = (_pasted(text, in_code) for text, in_code in lines)
    return _first(said for said in pasted if complaints & phrases_of(said) and _is_printed(said))


def _pasted(text: str, in_code: bool) -> str:
    """What the line says, or nothing if it is the writer's sentence or a command."""
    line = split_prefix(text[:MAX_LENGTH])
    is_output = line.has_time or line.level or (in_code and not _CALL.search(line.body))
    return line.body.strip() if is_output else ""


def pointed_at(lines: Lines, places: list[int]) -> list[LogMessage]:
    """The first complaint that the writer announces, quotes, or ends a paste with.
    Only the lines at these places are tried."""
    finders = (_announced, _quoted, _ending_a_block)
    return _first(said for find in finders for place in places for said in find(lines, place))


def _announced(lines: Lines, place: int) -> Iterator[str]:
    """The line after "I get the following error:", if it complains or is a whole code block."""
    ending = lines[place][0][-LOOK_BACK:]
    if not ending.rstrip("* ").endswith(":"):
        return
    if not any(text for text, _ in lines[place + 1 : place + 3]):
        return  # It announced a quotation of another post, whose lines are blank here.
    following = [text.strip() for text, _ in lines[place + 1 : place + LOOK_AHEAD] if text.strip()]
    fences = [text.startswith("```") for text in following]
    said = _body(next((text for text in following if not text.startswith("```")), ""))
    if _ANNOUNCES.search(ending):
        alone = fences[:3] == [True, False, True] and " " in said and not _CALL.search(said)
        if _complains(said) or (alone and _is_printed(said)):
            yield said
    elif fences[:1] == [True] and _LEADS_UP.search(ending) and _complains(said):
        yield said


def _quoted(lines: Lines, place: int) -> Iterator[str]:
    """What a sentence has in quotation marks, or after "the error is:"."""
    sentence, in_code = lines[place]
    if in_code:
        return
    for quote in _QUOTED.finditer(sentence):
        said = quote[quote.lastindex or 0].strip()
        around = text_before(sentence, quote.start()) + sentence[quote.end() :][:LOOK_BACK]
        if _complains(said) and _REPORTS.search(around):
            yield said
    if ": " in sentence and (announcement := _ANNOUNCES_IN_LINE.search(sentence)):
        start = announcement.end()
        said = sentence[start : message_end(sentence, start, start, printed=False)].strip()
        if _complains(said):
            yield said


def _ending_a_block(lines: Lines, place: int) -> Iterator[str]:
    """The last thing that a program printed is often why it stopped."""
    text, in_code = lines[place]
    if not (in_code and place + 1 < len(lines) and lines[place + 1][0].startswith("```")):
        return
    said = _body(text)
    is_output = not (split_prefix(text).level or _CALL.search(said) or _DATA.search(said))
    if is_output and _complains(said):
        yield said


def _body(line: str) -> str:
    return split_prefix(line[:MAX_LENGTH]).body.strip('`"“”* \t')


def _complains(said: str) -> bool:
    return len(said.split()) >= FEWEST_WORDS and bool(FAILURE.search(said)) and _is_printed(said)


def _is_printed(said: str) -> bool:
    """Whether a program may have printed it, as against a person's words or source code."""
    patterns = (PERSONAL, STATEMENT, _SOURCE)
    return not (NOT_A_MESSAGE.match(said) or any(pattern.search(said) for pattern in patterns))


def _first(said: Iterable[str]) -> list[LogMessage]:
    text = next(iter(said), None)
    return [LogMessage(text, MessageKind.LOGGED)] if text else []
