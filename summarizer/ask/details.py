"""The problem, the cause and the failed attempts of a `full` answer. Each stands or falls alone."""

from dataclasses import replace

from summarizer.ask.answers import FullAnswer
from summarizer.ask.citations import cited_for
from summarizer.ask.drafting import citing, with_evidence, with_warning
from summarizer.ask.fallbacks import without_cause
from summarizer.ask.verified import Verified
from summarizer.entry import Entry
from summarizer.verify.doubts import doubts_on_certainty
from summarizer.verify.verifier import Verifier

MOST_ATTEMPTS = 8


def with_details(verified: Verified, answer: FullAnswer, verifier: Verifier) -> Verified:
    """Only the cause is worth a second request."""
    entry = _with_attempts(verified.entry, answer, verifier)
    if problem := " ".join(answer.problem.split()):
        entry = entry.but(problem=verifier.ruling_on("problem", problem).text or entry.problem)
    entry, refusals = _with_cause(entry, answer, verifier)
    return replace(verified, entry=entry, refusals=verified.refusals + refusals)


def _with_cause(
    entry: Entry, answer: FullAnswer, verifier: Verifier
) -> tuple[Entry, tuple[str, ...]]:
    if not answer.root_cause:
        return entry, ()
    cited = cited_for("root_cause", answer, verifier)
    turns = cited.turns or [turn for turn in verifier.trusted if turn.number in entry.fix_posts]
    ruling = verifier.ruling_on("root_cause", answer.root_cause, turns, cited.quotes)
    refusals = cited.refusals + ruling.refusals
    if ruling.text is None:
        warning = "The model's root cause failed verification, so it is left out."
        return with_warning(without_cause(entry), warning), refusals
    entry = with_evidence(entry.but(root_cause=ruling.text), "root_cause", cited.evidence)
    if not cited.evidence:
        entry = citing(entry, "root_cause", verifier.closest(ruling.text, turns))
    if ruling.refusals:
        warning = "Part of the model's root cause failed verification and is left out."
        entry = with_warning(entry, warning)
    return entry.but(doubts=(*entry.doubts, *ruling.doubts, *doubts_on_certainty(entry))), refusals


def _with_attempts(entry: Entry, answer: FullAnswer, verifier: Verifier) -> Entry:
    given = dict.fromkeys(attempt.strip() for attempt in answer.failed_attempts[:MOST_ATTEMPTS])
    kept = tuple(text for text in given if verifier.ruling_on("failed_attempts", text).text)
    sources = (segment for text in kept for segment in verifier.closest(text))
    entry = citing(entry.but(failed_attempts=kept), "failed_attempts", sources)
    if len(kept) < len(given):
        entry = with_warning(entry, "An attempt that the model listed failed verification.")
    return entry
