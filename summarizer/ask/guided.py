"""Verifies an answer to a `guided` prompt, in which a small model rewords located sentences."""

from collections.abc import Sequence

from summarizer.ask.answers import GuidedAnswer
from summarizer.ask.drafting import Draft, fallen_back, with_cause, with_warning
from summarizer.ask.extract import Extract, extract
from summarizer.ask.step import Verified
from summarizer.entry import Entry
from summarizer.locate.excerpts import markdown_of
from summarizer.locate.fixes import for_rewording
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.terms import URL
from summarizer.verify.doubts import doubts_on_certainty
from summarizer.verify.rewording import dropped_from, refusals_of_rewording
from summarizer.verify.source_text import SourceText


def verify_guided(answer: GuidedAnswer, blank: Entry, located: Located) -> Verified[Draft]:
    found = extract(blank, located)
    entry, prose = found.entry, for_rewording(found.fix)
    if answer.root_cause and found.cause:
        entry = _with_reworded_cause(entry, answer.root_cause, found)
    if answer.fix is None:
        return Verified(fallen_back(entry), ("the fix is missing",))
    if refusals := refusals_of_rewording(answer.fix, prose, found.cause):
        return Verified(fallen_back(entry), refusals)
    dropped = dropped_from(answer.fix, prose)
    # An explanation that the model gave as the cause was moved, not lost.
    lost = dropped_from(f"{answer.fix} {answer.root_cause or ''}", prose)
    owed = [s for s in prose if s in lost or s not in dropped]
    if len(dropped) == len(prose) or 2 * _length(lost) > _length(owed):
        # Told that it left things out, a small model only leaves them out again.
        return Verified(fallen_back(entry))
    support = SourceText(" ".join(segment.text for segment in prose)).share_of(answer.fix)
    text = _with_the_rest(answer.fix, found, prose, dropped)
    if entry.root_cause and entry.root_cause in text:
        entry = with_cause(entry, None, [])  # The model copied it into the fix as well.
    return Verified(Draft(entry.but(fix=text, fix_origin="model"), support=support))


def _with_the_rest(
    wording: str, found: Extract, prose: Sequence[Segment], dropped: Sequence[Segment]
) -> str:
    """Puts the code, the links and any dropped sentence back, before or after the model's words."""
    start = next(i for i, s in enumerate(found.fix) if s in prose and s not in dropped)
    before = markdown_of(found.fix[:start])
    after = markdown_of(s for s in found.fix[start:] if s in dropped or s not in prose)
    text = "\n\n".join(filter(None, (before, wording, after)))
    links = (url for segment in prose for url in URL.findall(segment.text))
    listed = "\n".join(f"- <{url}>" for url in dict.fromkeys(links) if url not in text)
    return f"{text}\n\n{listed}" if listed else text


def _length(segments: Sequence[Segment]) -> int:
    return sum(segment.length for segment in segments)


def _with_reworded_cause(entry: Entry, cause: str, found: Extract) -> Entry:
    if refusals_of_rewording(cause, found.cause, for_rewording(found.fix)):
        warning = "The model's root cause failed verification, so the post's own sentence is given."
        return with_warning(entry, warning)
    reworded = entry.but(root_cause=cause)
    return entry if any(doubts_on_certainty(reworded)) else reworded
