"""Verifies an answer to a `full` prompt. The model decides everything that is not refused."""

from collections.abc import Sequence
from dataclasses import replace

from summarizer.ask.answers import FullAnswer
from summarizer.ask.drafting import (
    Draft,
    citing,
    fallen_back,
    with_evidence,
    with_warning,
    without_cause,
)
from summarizer.ask.extract import extract, in_cited_sentences
from summarizer.ask.step import Verified
from summarizer.entry import WITH_FIX, Entry, Evidence
from summarizer.locate.locator import Located
from summarizer.locate.turns import Turn
from summarizer.locate.verdicts import confirmation_of
from summarizer.verify.doubts import (
    ONLY_IN_ENGLISH,
    doubts_of_the_locator,
    doubts_of_the_model,
    doubts_on_certainty,
    doubts_on_confirmation,
)
from summarizer.verify.source_text import ENGLISH
from summarizer.verify.verifier import Cited, VerifiedText, Verifier

MOST_ATTEMPTS = 8


def verify_full(answer: FullAnswer, blank: Entry, verifier: Verifier) -> Verified[Draft]:
    """Each field stands or falls alone. Only the fix and the cause are worth a second request."""
    draft, of_fix = _with_fix(blank, answer, verifier)
    entry = _with_attempts(draft.entry, answer, verifier)
    entry = _with_problem(entry, answer, verifier)
    entry, of_cause = _with_cause(entry, answer, verifier)
    return Verified(replace(draft, entry=entry), of_fix + of_cause)


def _with_fix(
    blank: Entry, answer: FullAnswer, verifier: Verifier
) -> tuple[Draft, tuple[str, ...]]:
    """The fix in the model's words, or else in the sentences that it cited, or the locator's."""
    located = verifier.located
    if answer.status not in WITH_FIX:
        if located.accepted is None or not (found := extract(blank, located)).fix:
            return Draft(blank.but(status=answer.status)), ()
        missing = f"the fix is missing, though post {located.accepted} is the accepted answer"
        return fallen_back(found.entry), (missing,)
    cited = verifier.cited(answer.citations("fix"), answer.fix_posts)
    if answer.fix and cited.turns:
        fix = verifier.verify("fix", answer.fix, cited.turns, cited.quotes)
    else:
        fix = VerifiedText(None, (f'the status "{answer.status}" needs both a fix and fix_posts',))
    refusals = cited.refusals + fix.refusals
    if cited.turns:
        entry, of_status = _with_status(_resting_on(cited, blank), answer, cited, verifier)
        refusals += of_status
        if fix.text:
            entry = _doubted(_worded(entry, fix, cited, verifier), answer, verifier)
            return Draft(entry, support=fix.support), refusals
        if quoted := in_cited_sentences(entry, located):
            return fallen_back(_doubted(quoted, answer, verifier)), refusals
    return fallen_back(extract(blank, located).entry), refusals


def _resting_on(cited: Cited, blank: Entry) -> Entry:
    return blank.but(
        fix_posts=tuple(turn.number for turn in cited.turns),
        fixed_at=cited.turns[0].post.created_at,
        evidence=cited.evidence,
    )


def _worded(entry: Entry, fix: VerifiedText, cited: Cited, verifier: Verifier) -> Entry:
    entry = entry.but(fix=fix.text, fix_origin="model", doubts=fix.doubts)
    if not cited.evidence:
        entry = citing(entry, "fix", verifier.closest(fix.text or "", cited.turns))
    if fix.refusals:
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
        said = verifier.cited(answer.citations("confirmation"))
        words = _confirming_words(fix.turns, said.evidence, verifier.located)
        refusals = said.refusals
        if words is not None:
            entry = entry.but(status="confirmed", confirmed_by="asker")
            entry = with_evidence(entry, "confirmation", words)
    if verifier.located.accepted in entry.fix_posts:
        return entry.but(status="confirmed", confirmed_by="accepted_answer"), refusals
    if entry.status != answer.status:
        entry = with_warning(entry, "The model called the fix confirmed, but no post shows that.")
    return entry, refusals


def _confirming_words(
    fix_turns: Sequence[Turn], quotes: Sequence[Evidence], located: Located
) -> list[Evidence] | None:
    """The asker's own words from after the fix. The list may be empty where the asker found the
    fix. None means that nothing bears the confirmation out."""
    earliest = min(turn.number for turn in fix_turns)
    said = [
        quote
        for quote in quotes
        if quote.post >= earliest
        and (turn := located.turn(quote.post))
        and _may_be_asker(turn, located)
    ]
    if said:
        return said
    for turn in fix_turns:
        if seen := confirmation_of(turn, located.turns):
            return [Evidence(field="confirmation", post=seen.post, quote=seen.text)]
    return [] if fix_turns[0].by_asker else None


def _may_be_asker(turn: Turn, located: Located) -> bool:
    """Where a dump gives no names, the model has only the words to go by, and so has a reader."""
    question = located.thread.question
    return turn.by_asker or not (turn.post.author and question and question.author)


def _doubted(entry: Entry, answer: FullAnswer, verifier: Verifier) -> Entry:
    located = verifier.located
    raised = (
        *doubts_of_the_locator(entry, located),
        *doubts_of_the_model(entry, answer.confidence),
        *doubts_on_confirmation(entry, located),
    )
    doubts = (d for d in raised if d.kind not in ONLY_IN_ENGLISH or verifier.language == ENGLISH)
    return entry.but(doubts=(*entry.doubts, *doubts))


def _with_problem(entry: Entry, answer: FullAnswer, verifier: Verifier) -> Entry:
    problem = " ".join(answer.problem.split())
    kept = problem and verifier.verify("problem", problem).text
    return entry.but(problem=kept) if kept else entry


def _with_cause(
    entry: Entry, answer: FullAnswer, verifier: Verifier
) -> tuple[Entry, tuple[str, ...]]:
    if not answer.root_cause:
        return entry, ()
    cited = verifier.cited(answer.citations("root_cause"))
    turns = cited.turns or [turn for turn in verifier.trusted if turn.number in entry.fix_posts]
    cause = verifier.verify("root_cause", answer.root_cause, turns, cited.quotes)
    refusals = cited.refusals + cause.refusals
    if cause.text is None:
        warning = "The model's root cause failed verification, so it is left out."
        return with_warning(without_cause(entry), warning), refusals
    entry = with_evidence(entry.but(root_cause=cause.text), "root_cause", cited.evidence)
    if not cited.evidence:
        entry = citing(entry, "root_cause", verifier.closest(cause.text, turns))
    if cause.refusals:
        warning = "Part of the model's root cause failed verification and is left out."
        entry = with_warning(entry, warning)
    return entry.but(doubts=(*entry.doubts, *cause.doubts, *doubts_on_certainty(entry))), refusals


def _with_attempts(entry: Entry, answer: FullAnswer, verifier: Verifier) -> Entry:
    given = dict.fromkeys(attempt.strip() for attempt in answer.failed_attempts[:MOST_ATTEMPTS])
    kept = tuple(text for text in given if verifier.verify("failed_attempts", text).text)
    sources = (segment for text in kept for segment in verifier.closest(text))
    entry = citing(entry.but(failed_attempts=kept), "failed_attempts", sources)
    if len(kept) < len(given):
        entry = with_warning(entry, "An attempt that the model listed failed verification.")
    return entry
