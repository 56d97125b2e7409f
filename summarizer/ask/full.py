"""The reader for a capable model, which reads the condensed thread and decides everything."""

from collections.abc import Iterator, Sequence

from summarizer.ask.answers import FullAnswer
from summarizer.ask.condense import Condensed, condense
from summarizer.ask.drafting import citing, with_fix, with_warning, without_fix
from summarizer.ask.extract import extract
from summarizer.ask.guided import asked, with_checked_cause
from summarizer.ask.reader import ModelReader, Question, Verified, fallen_back
from summarizer.entry import WITH_FIX, Entry
from summarizer.locate.dialogue import refutation_of
from summarizer.locate.locator import Located
from summarizer.locate.roles import sentences_on_failures
from summarizer.locate.segments import Segment
from summarizer.locate.weights import LocatorWeights
from summarizer.verify.grounding import ground, quotes

PROBLEM_SENTENCES = 15


class FullReader(ModelReader):
    usual_answer_tokens = 250
    answer_type = FullAnswer

    def condensed(
        self, blank: Entry, located: Located, weights: LocatorWeights
    ) -> Condensed | None:
        if not any(turn.number > 1 or turn.offered for turn in located.turns):
            return None
        return condense(located, blank.errors, self.budget, self.vocabulary.count)

    def unverified(self, answer: FullAnswer, question: Question, weights: LocatorWeights) -> Entry:
        return question.blank.but(
            **answer.model_dump(include={"status", "root_cause", "fix", "confidence"}),
            fix_posts=tuple(answer.fix_posts) if answer.fix else (),
        )

    def verified(self, answer: FullAnswer, question: Question, weights: LocatorWeights) -> Verified:
        blank, located = question.blank, question.located
        gives_fix = answer.status in WITH_FIX
        entry = without_fix(blank, located, "unresolved" if gives_fix else answer.status)
        if not gives_fix:
            if located.accepted is None or not extract(blank, located, weights).fix:
                return Verified(_with_details(entry, answer, located))
            faults = [f"it is missing, though post {located.accepted} is the accepted answer"]
        elif not (faults := list(_citation_faults(answer, located))):
            source = [s for n in dict.fromkeys(answer.fix_posts) for s in _offered(located, n)]
            grounding = ground(answer.fix or "", source, asked(located))
            if not (faults := list(grounding.faults)):
                entry = with_fix(entry, located, answer.fix or "", grounding.evidence, "model")
                entry = _with_details(_with_status(entry, answer), answer, located)
                return Verified(entry, support=grounding.support)
        return fallen_back(self.alone(blank, located, weights), tuple(faults))


def _citation_faults(answer: FullAnswer, located: Located) -> Iterator[str]:
    if not answer.fix or not answer.fix_posts:
        yield f'the status "{answer.status}" needs both a fix and fix_posts'
    for rank, number in enumerate(answer.fix_posts):
        turn = located.turn(number)
        if turn is None:
            yield f"there is no post {number}"
        elif number != located.accepted and (refutation := refutation_of(turn, located.turns)):
            yield f"post {refutation.post} says that the advice in post {number} failed"
        elif not turn.offered and rank == 0:
            yield f"post {number} holds no fix, only a question, thanks or debugging steps"
    for citation in answer.evidence:
        post = located.thread.post(citation.post)
        if citation.field == "fix" and not (post and quotes(post.own_text, citation.quote)):
            yield f"a quote is not among the words of post {citation.post}"


def _with_status(entry: Entry, answer: FullAnswer) -> Entry:
    """`confirmed` needs both the model's word and the thread's evidence."""
    if answer.status == "confirmed" and entry.status != "confirmed":
        return with_warning(entry, "The model called the fix confirmed, but no post shows that.")
    if answer.status == "suggested" and entry.confirmed_by == "asker":
        return citing(entry.but(status="suggested", confirmed_by=None), "confirmation", [])
    return entry


def _with_details(entry: Entry, answer: FullAnswer, located: Located) -> Entry:
    problem = " ".join(answer.problem.split())
    if problem and problem != entry.problem:
        sentences = [s for s in located.turns[0].segments if not s.code][:PROBLEM_SENTENCES]
        opening = [Segment(0, 0, located.thread.title), *sentences]
        if not ground(problem, opening, asked(located)).faults:
            entry = entry.but(problem=problem)
    if answer.root_cause:
        cited = [
            citation.post
            for citation in answer.evidence
            if citation.field == "root_cause"
            and (post := located.thread.post(citation.post))
            and quotes(post.own_text, citation.quote)
        ]
        posts = dict.fromkeys(cited or entry.fix_posts)
        source = [s for n in posts if n in located.odds for s in _offered(located, n)]
        entry = with_checked_cause(entry, answer.root_cause, source, located)
    return _with_attempts(entry, answer.failed_attempts, located)


def _with_attempts(entry: Entry, attempts: Sequence[str], located: Located) -> Entry:
    fix = {item.quote for item in entry.evidence if item.field in ("fix", "confirmation")}
    source = [s for s in sentences_on_failures(located) if s.text not in fix] if attempts else []
    checked = [(text, ground(text, source, "")) for text in attempts[:5]]
    kept = [(text, grounding) for text, grounding in checked if not grounding.faults]
    if not kept:
        return entry
    entry = entry.but(failed_attempts=tuple(text for text, _ in kept))
    return citing(entry, "failed_attempts", (s for _, g in kept for s in g.evidence))


def _offered(located: Located, number: int) -> tuple[Segment, ...]:
    turn = located.turn(number)
    return turn.offered if turn else ()
