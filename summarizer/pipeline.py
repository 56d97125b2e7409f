"""One thread's way through the stages: read, locate, condense, ask, verify, check, score, store.

`prepare` needs only a processor, and may run in another process or on another machine. `consult`
needs a model. The last stage belongs to the one process that writes, in `run/build.py`.
"""

import asyncio
from dataclasses import replace

from summarizer.ask.check import withheld
from summarizer.ask.drafting import Draft, blank_entry
from summarizer.ask.entry_step import EntryStep
from summarizer.ask.extract import extract
from summarizer.ask.reader import ModelReader, PreparedThread
from summarizer.ask.step import run_step
from summarizer.facts.columns import with_columns
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.client import Client
from summarizer.locate.locator import Located, locate
from summarizer.score.confidence import offers_too_little, score, signals_of


def prepare(job: Job, recipe: Recipe) -> Outcome:
    """Takes a thread up to its request, or to its entry where no model is needed."""
    # Read.
    thread = job.topic.to_thread(job.stored)
    # Locate.
    located = locate(thread, recipe.calibration.locator)
    blank = blank_entry(located, recipe.provenance(thread), recipe.reader.fields)
    # Condense.
    if prepared := recipe.reader.prepare(blank, located):
        return Outcome(identity=thread.identity, thread=thread, prepared=prepared)
    # Score.
    return _scored(Draft(extract(blank, located).entry), located, recipe)


async def consult(prepared: PreparedThread, recipe: Recipe, client: Client) -> Outcome:
    """Takes a thread from its request to its entry."""
    assert isinstance(recipe.reader, ModelReader)
    located = Located(prepared.thread, prepared.turns, recipe.calibration.locator)
    step = EntryStep(prepared, located, recipe.reader, recipe.checker)
    # Ask, verify, ask once more if something is refused, and check.
    draft = await run_step(step, client)
    # Score.
    outcome = await asyncio.to_thread(_scored, draft, located, recipe)
    return _with_first_answer(outcome, draft, step)


def _scored(draft: Draft, located: Located, recipe: Recipe) -> Outcome:
    thread, fit = located.thread, recipe.confidence_fit
    signals = signals_of(
        located, draft.entry, support=draft.support, fell_back=draft.fell_back, check=draft.check
    )
    if draft.check and located.accepted is None and offers_too_little(signals, fit):
        draft = withheld(draft, recipe.reader.fields)
    entry = draft.entry
    confidence, fitted_on = score(signals, entry, recipe.calibration, fit)
    return Outcome(
        identity=thread.identity,
        thread=thread,
        entry=with_columns(entry.but(confidence=confidence, calibration=fitted_on), thread),
        fell_back=draft.fell_back,
        unchecked=draft.unchecked,
        signals=signals,
    )


def _with_first_answer(outcome: Outcome, draft: Draft, step: EntryStep) -> Outcome:
    """Adds what the model saw and first said, from which an eval shows what the stages changed."""
    if draft.answer is None or draft.shown is None:
        return outcome
    return replace(
        outcome,
        unverified=step.reader.unverified(draft.answer, step.prepared.blank, step.located),
        undeclared=draft.answer.undeclared,
        shown_posts=draft.shown.posts,
        condensed=draft.shown.cut,
    )
