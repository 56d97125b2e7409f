"""The entry that the located sentences make by themselves, with no model."""

from dataclasses import dataclass

from summarizer.ask.drafting import with_cause, with_fix, without_fix
from summarizer.entry import Entry
from summarizer.locate.causes import cause_segments, told_apart
from summarizer.locate.excerpts import markdown_of
from summarizer.locate.fixes import fix_segments
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.weights import LocatorWeights


@dataclass(frozen=True, slots=True)
class Extract:
    entry: Entry
    fix: tuple[Segment, ...] = ()
    cause: tuple[Segment, ...] = ()


def extract(blank: Entry, located: Located, weights: LocatorWeights) -> Extract:
    entry = without_fix(
        blank, located, "not_a_question" if located.not_a_question else "unresolved"
    )
    if located.not_a_question or not located.finds_fix:
        return Extract(entry)
    cause = cause_segments(located, weights)
    fix, cause = told_apart(fix_segments(located, weights, cause), cause)
    if not fix:
        return Extract(entry)
    entry = with_fix(entry, located, markdown_of(fix), fix, "extract")
    return Extract(with_cause(entry, markdown_of(cause) or None, cause), fix, cause)
