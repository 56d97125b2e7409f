"""The fix and the status of a `full` answer. The model decides, unless it is refused."""

from dataclasses import replace

from summarizer.ask.answers import FullAnswer
from summarizer.ask.citations import Cited, cited_for
from summarizer.ask.drafting import citing, with_evidence, with_warning
from summarizer.ask.extract import extract
from summarizer.ask.fallbacks import in_cited_sentences
from summarizer.ask.verified import Verified, fallen_back
from summarizer.entry import WITH_FIX, Entry
from summarizer.locate.weights import LocatorWeights
from summarizer.verify.confirmation import confirming_words
from summarizer.verify.doubts import (
    ONLY_IN_ENGLISH,
    doubts_of_the_locator,
    doubts_of_the_model,
    doubts_on_confirmation,
)
from summarizer.verify.language import ENGLISH
from summarizer.verify.verifier import Ruling, Verifier


def verified_fix(
    answer: FullAnswer, blank: Entry, verifier: Verifier, weights: LocatorWeights
) -> Verified:
    located = verifier.located
    if answer.status not in WITH_FIX:
        if located.accepted is None or not (found := extract(blank, located, weights)).fix:
            return Verified(blank.but(status=answer.status))
        missing = f"the fix is missing, though post {located.accepted} is the accepted answer"
        return fallen_back(found.entry, (missing,))
    cited = cited_for("fix", answer, verifier, answer.fix_posts)
    if answer.fix and cited.turns:
        ruling = verifier.ruling_on("fix", answer.fix, cited.turns, cited.quotes)
    else:
        ruling = Ruling(None, (f'the status "{answer.status}" needs both a fix and fix_posts',))
    refusals = (*cited.refusals, *ruling.refusals)
    if cited.turns:
        entry, of_status = _with_status(_resting_on(cited, blank), answer, cited, verifier)
        refusals += of_status
        if ruling.text:
            entry = _worded(entry, ruling, cited, verifier)
            return _doubted(Verified(entry, refusals, support=ruling.support), answer, verifier)
        if quoted := in_cited_sentences(entry, located):
            return _doubted(fallen_back(quoted, refusals), answer, verifier)
    return fallen_back(extract(blank, located, weights).entry, refusals)


def _resting_on(cited: Cited, blank: Entry) -> Entry:
    return blank.but(
        fix_posts=tuple(turn.number for turn in cited.turns),
        fixed_at=cited.turns[0].post.created_at,
        evidence=cited.evidence,
    )


def _worded(entry: Entry, ruling: Ruling, cited: Cited, verifier: Verifier) -> Entry:
    entry = entry.but(fix=ruling.text, fix_origin="model", doubts=ruling.doubts)
    if not cited.evidence:
        entry = citing(entry, "fix", verifier.closest(ruling.text or "", cited.turns))
    if ruling.refusals:
        entry = with_warning(entry, "Part of the model's fix failed verification and is left out.")
    elif cited.refusals:
        entry = with_warning(entry, "A post or quote that the model cited failed verification.")
    return entry


def _with_status(
    entry: Entry, answer: FullAnswer, fix: Cited, verifier: Verifier
) -> tuple[Entry, tuple[str, ...]]:
    """Only an accepted mark raises the model's status. Also gives the faults in its quotes."""
    entry, refusals = entry.but(status="suggested"), tuple[str, ...]()
    if answer.status == "confirmed":
        said = cited_for("confirmation", answer, verifier)
        words = confirming_words(fix.turns, said.evidence, verifier.located)
        refusals = said.refusals
        if words is not None:
            entry = entry.but(status="confirmed", confirmed_by="asker")
            entry = with_evidence(entry, "confirmation", words)
    if verifier.located.accepted in entry.fix_posts:
        return entry.but(status="confirmed", confirmed_by="accepted_answer"), refusals
    if entry.status != answer.status:
        entry = with_warning(entry, "The model called the fix confirmed, but no post shows that.")
    return entry, refusals


def _doubted(verified: Verified, answer: FullAnswer, verifier: Verifier) -> Verified:
    entry, located = verified.entry, verifier.located
    raised = (
        *doubts_of_the_locator(entry, located),
        *doubts_of_the_model(entry, answer.confidence),
        *doubts_on_confirmation(entry, located),
    )
    doubts = (d for d in raised if d.kind not in ONLY_IN_ENGLISH or verifier.language == ENGLISH)
    return replace(verified, entry=entry.but(doubts=(*entry.doubts, *doubts)))
