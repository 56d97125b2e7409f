"""One thread's way through the stages: read, locate, condense, ask, verify, score.

`prepare` is the part that needs only a processor, and may run in another process or on another
machine. The last stage, store, belongs to the one process that writes (see `build.py`).
"""

import functools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from summarizer.ask.answers import Answer, FullAnswer
from summarizer.ask.question import (
    Case,
    Question,
    continued,
    objection,
    question_for,
    question_within,
    tokens_in,
    worth_asking,
)
from summarizer.ask.reading import Extract, Reading, extract
from summarizer.entry import Entry, Provenance
from summarizer.facts.environment import find_environment
from summarizer.facts.error_lines import find_errors
from summarizer.job import Claim, Outcome
from summarizer.llm.faults import AskFailed, CutOff, NotCached
from summarizer.llm.request import Reply
from summarizer.locate.locator import locate
from summarizer.run.recipe import PIPELINE_VERSION, Asking, Recipe
from summarizer.score.confidence import score, signals_of
from summarizer.sources import Topic
from summarizer.thread import Thread
from summarizer.verify.checks import verify

if TYPE_CHECKING:
    from summarizer.llm.asker import Asker

INCOMPLETE = "The dump lacks some of this thread's posts, which may change the story."


@dataclass(frozen=True, slots=True)
class Job:
    topic: Topic
    stored: Thread | None = None  # The copy in the knowledge base, which may be fuller.


def prepare(job: Job, recipe: Recipe) -> Outcome | tuple[Case, Question]:
    """The finished outcome where no model is needed, or else the question to put to it."""
    thread = job.topic.to_thread()  # read
    if job.stored:
        thread = thread.completed_from(job.stored)
    located = locate(thread, recipe.calibration.locator)  # locate
    decides_alone = recipe.asking is not None and recipe.asking.prompt.mode == "full"
    case = Case(
        located=located,
        extract=None if decides_alone else extract(located, recipe.calibration.locator),
        errors=find_errors(thread),
        environment=find_environment(thread),
    )
    if recipe.asking is None or not worth_asking(case, recipe.asking):
        return _scored(case, _extract(case, recipe).reading, recipe)
    return case, question_for(case, recipe.asking, recipe.asking.budget)  # condense


async def consult(case: Case, question: Question, recipe: Recipe, asker: "Asker") -> Outcome:
    asking = recipe.asking
    assert asking is not None
    try:
        reply = await asker.ask(  # ask
            question.request, shrink=lambda size: question_within(case, asking, size).request
        )
    except CutOff as failure:
        if case.extract is None:
            raise
        # A small model that rambles would do so again, and was only to reword these sentences.
        reading = case.extract.reading.warning(f"{failure} The post's own sentences are given.")
        return replace(_scored(case, reading, recipe, fell_back=True), usage=failure.usage)
    if reply.shrunk_to is not None:
        question = question_within(case, asking, reply.shrunk_to)
    claim, usage = _claim(reply.answer, case, recipe), reply.usage
    fallback = functools.cache(lambda: _extract(case, recipe))
    verified = verify(reply.answer, case.located, fallback)  # verify
    if verified.worth_asking_again:
        reply = await _ask_again(case, question, reply, verified.faults, asking, asker)
        usage += reply.usage
        verified = verify(reply.answer, case.located, fallback)
    reading = verified.reading
    if question.cut:
        shown, total = len(question.shown_posts), len(case.located.turns)
        reading = reading.warning(f"The model saw a shortened thread: {shown} of {total} posts.")
    outcome = _scored(case, reading, recipe, reply.answer, fell_back=bool(verified.faults))  # score
    return replace(
        outcome, claim=claim, shown_posts=question.shown_posts, condensed=question.cut, usage=usage
    )


async def _ask_again(
    case: Case,
    question: Question,
    first: Reply[Any],
    faults: tuple[str, ...],
    asking: Asking,
    asker: "Asker",
) -> Reply[Any]:
    turns = objection(first.answer, faults)
    extra = tokens_in(turns, asking)
    try:
        return await asker.ask(
            continued(question.request, turns, asking),
            shrink=lambda size: continued(
                question_within(case, asking, size - extra).request, turns, asking
            ),
        )
    except NotCached:
        raise  # A batch sends it in its next round.
    except AskFailed as failure:
        return replace(first, usage=failure.usage)  # The first answer's fallback is still sound.


def _extract(case: Case, recipe: Recipe) -> Extract:
    return case.extract or extract(case.located, recipe.calibration.locator)


def _claim(answer: Answer, case: Case, recipe: Recipe) -> Claim:
    given = answer if isinstance(answer, FullAnswer) else _extract(case, recipe).reading
    return Claim(
        status=given.status if answer.fix or given is answer else "unresolved",
        root_cause=answer.root_cause,
        fix=answer.fix,
        fix_posts=tuple(given.fix_posts) if answer.fix else (),
        confidence=answer.confidence,
    )


def _scored(
    case: Case,
    reading: Reading,
    recipe: Recipe,
    answer: Answer | None = None,
    *,
    fell_back: bool = False,
) -> Outcome:
    thread = case.located.thread
    said = answer.confidence if answer else None
    signals = signals_of(case.located, reading, said, fell_back=fell_back)
    confidence, fitted_on = score(signals, recipe.calibration, recipe.model, recipe.prompt_label)
    fix_post = thread.post(reading.fix_posts[0]) if reading.fix_posts else None
    entry = Entry(
        id=thread.identity.new_entry_id(),
        topic_id=thread.topic_id,
        forum=thread.forum,
        url=thread.url,
        title=thread.title,
        created_at=thread.created_at,
        thread_complete=thread.complete,
        status=reading.status,
        confirmed_by=reading.confirmed_by,
        problem=reading.problem,
        environment=case.environment,
        errors=case.errors,
        root_cause=reading.root_cause,
        fix=reading.fix,
        fix_posts=reading.fix_posts,
        fix_origin=reading.fix_origin,
        fixed_at=fix_post.created_at if fix_post else None,
        failed_attempts=reading.failed_attempts,
        evidence=reading.evidence,
        confidence=confidence,
        model_confidence=said,
        calibration=fitted_on,
        warnings=(*thread.warnings, *[INCOMPLETE] * (not thread.complete), *reading.warnings),
        provenance=Provenance(
            model=recipe.model,
            prompt=recipe.prompt_label,
            source=thread.source,
            pipeline_version=PIPELINE_VERSION,
        ),
    )
    return Outcome(
        identity=thread.identity, thread=thread, entry=entry, fell_back=fell_back, signals=signals
    )
