"""The verify stage: lets into an entry only what the thread's own words support."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from summarizer.ask.answers import Answer, FullAnswer, GuidedAnswer
from summarizer.ask.condense import URL
from summarizer.ask.reading import Extract, Reading, with_fix, without_fix
from summarizer.entry import WITH_FIX
from summarizer.locate.dialogue import refutation_of
from summarizer.locate.excerpts import markdown_of
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.verify.grounding import ground, quotes
from summarizer.verify.rewording import dropped_from, splices

QUESTION_CHARS = 6000
PROBLEM_SENTENCES = 15
_DOUBT = re.compile(
    r"\b(?:may|might|maybe|perhaps|probabl|likely|possibl|could|seem|suspect)", re.I
)
_TOO_SHORT = "it leaves out most of the answer"
_FIX_FELL_BACK = "The model's fix failed verification, so {}."


@dataclass(frozen=True, slots=True)
class Verified:
    reading: Reading  # Always fit to store.
    faults: tuple[str, ...] = ()  # Why the model's fix is not in it.

    @property
    def worth_asking_again(self) -> bool:
        """Told that it left things out, a small model only leaves them out again."""
        return self.faults not in ((), (_TOO_SHORT,))


def verify(answer: Answer, located: Located, extract: Callable[[], Extract]) -> Verified:
    if isinstance(answer, GuidedAnswer):
        return _guided(answer, located, extract())
    return _full(answer, located, extract)


def _guided(answer: GuidedAnswer, located: Located, extract: Extract) -> Verified:
    reading = extract.reading
    if answer.root_cause and extract.cause:
        reading = _with_cause(reading, answer.root_cause, extract.cause, located)
    if answer.fix is None:
        return _fallen_back(reading, ["it is missing"])
    grounding = ground(answer.fix, extract.prose, _question(located))
    if faults := grounding.faults or tuple(splices(answer.fix, extract.prose)):
        return _fallen_back(reading, faults)
    dropped = dropped_from(answer.fix, extract.prose)
    # An explanation that the model gave as the cause was moved, not lost.
    lost = dropped_from(f"{answer.fix} {answer.root_cause or ''}", extract.prose)
    owed = [s for s in extract.prose if s in lost or s not in dropped]
    if len(dropped) == len(extract.prose) or 2 * _length(lost) > _length(owed):
        return _fallen_back(reading, [_TOO_SHORT])
    # What the model did not word keeps its place before or after what it did.
    start = next(i for i, s in enumerate(extract.fix) if s in extract.prose and s not in dropped)
    before = markdown_of(extract.fix[:start])
    after = markdown_of(s for s in extract.fix[start:] if s in dropped or s not in extract.prose)
    text = "\n\n".join(filter(None, (before, answer.fix, after)))
    links = (url for segment in extract.prose for url in URL.findall(segment.text))
    listed = "\n".join(f"- <{url}>" for url in dict.fromkeys(links) if url not in text)
    text = f"{text}\n\n{listed}" if listed else text
    return Verified(replace(reading, fix=text, fix_origin="model", support=grounding.support))


def _length(segments: Sequence[Segment]) -> int:
    return sum(segment.length for segment in segments)


def _full(answer: FullAnswer, located: Located, extract: Callable[[], Extract]) -> Verified:
    reading = without_fix(located, "unresolved" if answer.status in WITH_FIX else answer.status)
    if answer.status not in WITH_FIX:
        if located.accepted is None or not extract().fix:
            return Verified(_with_details(reading, answer, located))
        faults = [f"it is missing, though post {located.accepted} is the accepted answer"]
    elif not (faults := list(_citation_faults(answer, located))):
        source = [s for n in dict.fromkeys(answer.fix_posts) for s in _offered(located, n)]
        grounding = ground(answer.fix or "", source, _question(located))
        if not (faults := list(grounding.faults)):
            reading = with_fix(reading, located, answer.fix or "", grounding.evidence, "model")
            reading = _with_status(replace(reading, support=grounding.support), answer)
            return Verified(_with_details(reading, answer, located))
    return _fallen_back(extract().reading, faults)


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


def _with_status(reading: Reading, answer: FullAnswer) -> Reading:
    """`confirmed` needs both the model's reading and the thread's evidence."""
    if answer.status == "confirmed" and reading.status != "confirmed":
        return reading.warning("The model called the fix confirmed, but no post shows that.")
    if answer.status == "suggested" and reading.confirmed_by == "asker":
        return replace(reading, status="suggested", confirmed_by=None).citing("confirmation", [])
    return reading


def _with_details(reading: Reading, answer: FullAnswer, located: Located) -> Reading:
    problem = " ".join(answer.problem.split())
    if problem and problem != reading.problem:
        asked = [s for s in located.turns[0].segments if not s.code][:PROBLEM_SENTENCES]
        opening = [Segment(0, 0, located.thread.title), *asked]
        if not ground(problem, opening, _question(located)).faults:
            reading = replace(reading, problem=problem)
    if answer.root_cause:
        cited = [
            citation.post
            for citation in answer.evidence
            if citation.field == "root_cause"
            and (post := located.thread.post(citation.post))
            and quotes(post.own_text, citation.quote)
        ]
        posts = dict.fromkeys(cited or reading.fix_posts)
        source = [s for n in posts if n in located.odds for s in _offered(located, n)]
        reading = _with_cause(reading, answer.root_cause, source, located)
    return _with_attempts(reading, answer.failed_attempts, located)


def _with_cause(
    reading: Reading, cause: str, source: Sequence[Segment], located: Located
) -> Reading:
    grounding = ground(cause, source, _question(located))
    if grounding.faults:
        kept = "the post's own sentence is given" if reading.root_cause else "it is left out"
        return reading.warning(f"The model's root cause failed verification, so {kept}.")
    guessed = any("hedge" in segment.cues for segment in grounding.evidence)
    if guessed and reading.status != "confirmed" and not _DOUBT.search(cause):
        cause = markdown_of(grounding.evidence)  # A guess must not harden into a fact.
    return reading.with_cause(cause, grounding.evidence)


def _with_attempts(reading: Reading, attempts: Sequence[str], located: Located) -> Reading:
    source = [
        segment
        for turn in located.turns
        for segment in turn.segments
        if not segment.code
        and (
            (turn.by_asker and ("tried" in segment.words or turn.cues["failure"]))
            or (not turn.by_asker and refutation_of(turn, located.turns))
        )
    ] if attempts else []  # fmt: skip
    fix = {item.quote for item in reading.evidence if item.field in ("fix", "confirmation")}
    source = [segment for segment in source if segment.text not in fix]
    checked = [(text, ground(text, source, "")) for text in attempts[:5]]
    kept = [(text, grounding) for text, grounding in checked if not grounding.faults]
    if not kept:
        return reading
    reading = replace(reading, failed_attempts=tuple(text for text, _ in kept))
    return reading.citing("failed_attempts", (s for _, g in kept for s in g.evidence))


def _fallen_back(reading: Reading, faults: Sequence[str]) -> Verified:
    """The warning does not repeat the faults, which would carry the invention into the entry."""
    result = "the post's own sentences are given" if reading.fix else "no fix is given"
    return Verified(reading.warning(_FIX_FELL_BACK.format(result)), tuple(faults))


def _offered(located: Located, number: int) -> tuple[Segment, ...]:
    turn = located.turn(number)
    return turn.offered if turn else ()


def _question(located: Located) -> str:
    asked = "\n".join(segment.text[:QUESTION_CHARS] for segment in located.turns[0].segments)
    return f"{located.thread.title}\n{asked[:QUESTION_CHARS]}"
