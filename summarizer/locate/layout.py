"""Parts of a post that are told by their form: a "Solution" section, a poll, a duplicate notice."""

import itertools
import re

from summarizer.locate.segments import Segment
from summarizer.thread import Post

POLL = "[poll]"
MOST_HEADING_WORDS = 3
_SOLUTION_HEADING = re.compile(
    r"\W*(?:(?:the|my|our) )?(?:solution|fix|workaround|resolution)s?\W*", re.I
)
_VOTING = re.compile(r"\b(?:polls?|surveys?|vot(?:e|es|ing))\b", re.I)
_CALL_TO_VOTE = re.compile(r"\b(?:please vote|cast your votes?|vote (?:below|here))\b", re.I)
_DUPLICATE = re.compile(
    r"\b(?:dup(?:e|licates?)? (?:of |to )?|clos\w+ (?:\w+ ){0,2}in favou?r of )"
    r"(?:(?:this |issue |topic |thread )*:? ?)(?:\S*#\d|\[|https?://)"
    r"|\b(?:clos|mark)\w+ (?:\w+ ){0,2}as (?:a )?dup"
    r"|\b(?:merged|moved) (?:in)?to #\d+\W+(?:please )?continue",
    re.I,
)
_ELSEWHERE = re.compile(r"\b(?:there(?! (?:is|are))|that (?:issue|thread|topic|one))\b", re.I)


def solution_section(segments: tuple[Segment, ...]) -> tuple[Segment, ...]:
    """What stands under a heading such as "Solution", up to the next heading."""
    headings = (s for s in segments if not s.code and _SOLUTION_HEADING.fullmatch(s.text))
    if (heading := next(headings, None)) is None:
        return ()
    return tuple(itertools.takewhile(lambda s: not _is_heading(s), segments[heading.index + 1 :]))


def housekeeping(post: Post, segments: tuple[Segment, ...]) -> list[Segment]:
    """The sentences that run the forum, by opening a poll or sending readers to another thread."""
    prose = [segment for segment in segments if not segment.code]
    if POLL in post.text:
        lead_in = post.text.partition(POLL)[0].rstrip().rpartition("\n\n")[2]
        return [s for s in prose if s.text in lead_in or _VOTING.search(s.text)]
    call = next((s for s in prose if _CALL_TO_VOTE.search(s.text)), None)
    if call and call.text.endswith(":"):  # A poll made by hand lists its choices next.
        return [s for s in prose if s.index >= call.index or _VOTING.search(s.text)]
    if any(_DUPLICATE.search(segment.text) for segment in prose):
        return [s for s in prose if _DUPLICATE.search(s.text) or _ELSEWHERE.search(s.text)]
    return []


def _is_heading(segment: Segment) -> bool:
    """A post's text has no markup for headings, but they are short and have no full stop."""
    text = segment.text
    wordy = text[0].isupper() and text.replace(" ", "").isalpha()
    return wordy and segment.length <= MOST_HEADING_WORDS and "imperative" not in segment.cues
