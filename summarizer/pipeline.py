"""One thread's way through the stages: read, locate, condense, ask, verify, score, store.

`prepare` needs only a processor, and may run in another process or on another machine. `consult`
needs a model. The last stage belongs to the one process that writes, in `run/build.py`.
"""

import functools
from dataclasses import replace

from summarizer.ask.check import settled
from summarizer.ask.drafting import blank_entry, with_warning
from summarizer.ask.reader import ModelReader, Question
from summarizer.ask.verified import Verified, better_of
from summarizer.facts.columns import with_columns
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.client import Client
from summarizer.llm.faults import AskFailed, CutOff, NotCached
from summarizer.locate.locator import Located, locate
from summarizer.score.confidence import score, signals_of
from summarizer.sources import completed_from


def prepare(job: Job, recipe: Recipe) -> Outcome:
    """Takes a thread up to its question, or to its entry where no model is needed."""
    reader, weights = recipe.reader, recipe.calibration.locator
    # Read.
    thread = job.topic.to_thread()
    if job.stored:
        thread = completed_from(thread, job.stored)
    # Locate.
    located = locate(thread, weights)
    blank = blank_entry(located, recipe.provenance(thread), reader.fields)
    # Condense.
    if question := reader.question(blank, located, weights):
        return Outcome(identity=thread.identity, thread=thread, question=question)
    return _scored(Verified(reader.alone(blank, located, weights)), located, recipe)


async def consult(question: Question, recipe: Recipe, client: Client) -> Outcome:
    """Takes a thread from its question to its entry."""
    reader, checker, weights = recipe.reader, recipe.checker, recipe.calibration.locator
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
    first, usage = reply.answer, reply.usage
    # Verify, and ask once more if something is refused.
    verified = reader.verified(first, question, weights)
    if verified.refusals:
        again = functools.partial(reader.objection, question, weights, first, verified.refusals)
        try:
            reply = await client.ask(again(), shrink=again)
        except NotCached:
            raise  # The run is offline, and a later one can do better.
        except AskFailed as failure:
            usage += failure.usage  # What was made of the first answer is still sound.
        else:
            usage += reply.usage
            verified = better_of(verified, reader.verified(reply.answer, question, weights))
    # Have a second model settle the doubts.
    unchecked = None
    if checker and checker.wants(verified.entry):
        request = functools.partial(checker.request, verified.entry, question)
        try:
            ruling = await client.ask(request(), shrink=request, model=checker.model)
        except NotCached:
            raise
        except AskFailed as failure:
            unchecked = f"The check could not be made. {failure}"
            entry = with_warning(verified.entry, unchecked)
            verified, usage = replace(verified, entry=entry), usage + failure.usage
        else:
            usage += ruling.usage
            verified = settled(verified, ruling.answer, question, weights)
    return replace(
        _scored(verified, question.located, recipe),
        claim=reader.unverified(first, question, weights),
        undeclared=first.undeclared,
        unchecked=unchecked,
        shown_posts=question.shown_posts,
        condensed=question.cut,
        usage=usage,
    )


def _scored(verified: Verified, located: Located, recipe: Recipe) -> Outcome:
    # Score.
    entry, thread = verified.entry, located.thread
    signals = signals_of(located, entry, support=verified.support, fell_back=verified.fell_back)
    confidence, fitted_on = score(signals, entry.doubts, recipe.calibration, recipe.confidence_fit)
    return Outcome(
        identity=thread.identity,
        thread=thread,
        entry=with_columns(entry.but(confidence=confidence, calibration=fitted_on), thread),
        fell_back=verified.fell_back,
        signals=signals,
    )
