"""One thread's way through the stages: read, locate, condense, ask, verify, score, store.

`prepare` needs only a processor, and may run in another process or on another machine. `consult`
needs a model. The last stage belongs to the one process that writes, in `run/build.py`.
"""

import functools
from dataclasses import replace

from summarizer.ask.drafting import blank_entry, with_warning
from summarizer.ask.reader import ModelReader, Question, Verified
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.client import Client
from summarizer.llm.faults import AskFailed, CutOff, NotCached
from summarizer.locate.locator import Located, locate
from summarizer.score.confidence import score, signals_of


def prepare(job: Job, recipe: Recipe) -> Outcome:
    """Takes a thread up to its question, or to its entry where no model is needed."""
    reader, weights = recipe.reader, recipe.calibration.locator
    # Read.
    thread = job.topic.to_thread()
    if job.stored:
        thread = thread.completed_from(job.stored)
    # Locate.
    located = locate(thread, weights)
    blank = blank_entry(located, recipe.provenance(thread))
    # Condense.
    if question := reader.question(blank, located, weights):
        return Outcome(identity=thread.identity, thread=thread, question=question)
    return _scored(Verified(reader.alone(blank, located, weights)), located, recipe)


async def consult(question: Question, recipe: Recipe, client: Client) -> Outcome:
    """Takes a thread from its question to its entry."""
    reader, weights = recipe.reader, recipe.calibration.locator
    assert isinstance(reader, ModelReader)
    within = functools.partial(reader.within, question, weights)
    # Ask.
    try:
        reply = await client.ask(question.request, shrink=lambda size: within(size).request)
    except CutOff as failure:
        verified = reader.cut_off(failure, question, weights)
        return replace(_scored(verified, question.located, recipe), usage=failure.usage)
    if reply.shrunk_to is not None:
        question = within(reply.shrunk_to)
    answer, usage = reply.answer, reply.usage
    claim = reader.unverified(answer, question, weights)
    # Verify, and ask once more if something is refused.
    verified = reader.verified(answer, question, weights)
    if verified.refusals:
        again = functools.partial(reader.objection, question, weights, answer, verified.refusals)
        try:
            reply = await client.ask(again(), shrink=again)
        except NotCached:
            raise  # A batch sends it in its next round.
        except AskFailed as failure:
            usage += failure.usage  # What was made of the first answer is still sound.
        else:
            answer, usage = reply.answer, usage + reply.usage
            verified = reader.verified(answer, question, weights)
    entry = verified.entry.but(model_confidence=answer.confidence)
    if question.cut:
        shown, total = len(question.shown_posts), len(question.located.turns)
        entry = with_warning(entry, f"The model saw a shortened thread: {shown} of {total} posts.")
    # Score.
    outcome = _scored(replace(verified, entry=entry), question.located, recipe)
    return replace(
        outcome, claim=claim, shown_posts=question.shown_posts, condensed=question.cut, usage=usage
    )


def _scored(verified: Verified, located: Located, recipe: Recipe) -> Outcome:
    entry, fell_back = verified.entry, verified.fell_back
    signals = signals_of(located, entry, support=verified.support, fell_back=fell_back)
    confidence, fitted_on = score(signals, recipe.calibration, recipe.model, recipe.prompt_label)
    return Outcome(
        identity=located.thread.identity,
        thread=located.thread,
        entry=entry.but(confidence=confidence, calibration=fitted_on),
        fell_back=fell_back,
        signals=signals,
    )
