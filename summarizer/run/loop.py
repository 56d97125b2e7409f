"""The one run loop: works on many things at once, shows progress, and stops cleanly.

`work` takes threads through it, and `ask_all` takes plain requests.
"""

import asyncio
import functools
import itertools
import textwrap
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace

from summarizer.ask.declarations import EXAMPLE
from summarizer.errors import RunStopped, StorageError, SummarizeError, ThreadFailed
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.blocking import run_to_end
from summarizer.llm.client import Client, open_client
from summarizer.llm.faults import Pending
from summarizer.llm.model import Model
from summarizer.llm.request import Request, T
from summarizer.llm.spending import CostCap
from summarizer.llm.usage import Usage
from summarizer.pipeline import consult
from summarizer.run.backend import Backend, open_backend
from summarizer.run.plan import Notify, Plan
from summarizer.run.workers import WorkerDied, cause_of

CHUNK = 16  # Threads sent to a worker at a time.
FIRST_CHUNK = 4  # A small one lets the first requests leave sooner.
INTERRUPTED = "Interrupted."
WORKER_DIED = "A worker process died on this thread, perhaps for lack of memory."
MOST_DEATHS = 5  # When so many threads in a row kill their workers, the threads are not at fault.

# Is given the number of steps, and yields a function to call after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]
Step = Callable[[], Awaitable[None]]


@dataclass(slots=True, kw_only=True)
class Totals:
    usage: Usage = field(default_factory=Usage)
    stopped: str | None = None  # Why the loop ended early.


def no_progress(total: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


def work(
    jobs: Iterable[Job],
    plan: Plan,
    on_outcome: Callable[[Job, Outcome], None],
    *,
    total: int,
    progress: Progress = no_progress,
    backend: AbstractAsyncContextManager[Backend] | None = None,
) -> Totals:
    """Takes the jobs through the pipeline, and hands on each outcome as soon as it is there."""
    remaining, deaths = iter(jobs), 0

    async def prepared(chunk: list[Job], where: Backend) -> list[Outcome]:
        """When a worker dies, its threads are tried one by one, so that only the cause is lost."""
        nonlocal deaths
        if deaths >= MOST_DEATHS:
            raise RunStopped("The worker processes keep dying. Check that there is enough memory.")
        with suppress(WorkerDied):
            outcomes, deaths = await where.prepare(chunk), 0
            return outcomes
        if len(chunk) > 1:
            return [outcome for job in chunk for outcome in await prepared([job], where)]
        deaths += 1
        return [Outcome(identity=chunk[0].topic.identity, failure=WORKER_DIED)]

    async def finish(job: Job, outcome: Outcome, client: Client | None) -> None:
        outcome = await _consulted(outcome, plan.recipe, client)
        _warn_of(outcome, plan)
        on_outcome(job, outcome)

    async def lane(where: Backend) -> AsyncIterator[Step]:
        size = FIRST_CHUNK
        while chunk := list(itertools.islice(remaining, size)):
            size = CHUNK
            for job, outcome in zip(chunk, await prepared(chunk, where), strict=True):
                yield functools.partial(finish, job, outcome, where.client)

    async def run(totals: Totals, advance: Callable[[], None]) -> None:
        async with backend or open_backend(plan, total) as where:
            await _loop([lane(where) for _ in range(where.lanes)], where.client, totals, advance)

    return _until_stopped(run, total, progress)


def ask_all(
    requests: Sequence[Request[T]],
    model: Model,
    *,
    notify: Notify,
    progress: Progress = no_progress,
    cap: CostCap | None = None,
    shrink: Callable[[int, int], Request[T]] | None = None,
) -> tuple[list[T | ThreadFailed | None], Totals]:
    """Gives each request's answer or failure, or None where a stop came first.

    `shrink(index, size)` gives that request in at most `size` prompt tokens.
    """
    results: list[T | ThreadFailed | None] = [None] * len(requests)

    async def ask(index: int, client: Client) -> None:
        smaller = functools.partial(shrink, index) if shrink else None
        try:
            results[index] = (await client.ask(requests[index], shrink=smaller)).answer
        except ThreadFailed as failure:
            results[index] = failure

    async def lane(client: Client) -> AsyncIterator[Step]:
        for index in range(len(requests)):
            yield functools.partial(ask, index, client)

    async def run(totals: Totals, advance: Callable[[], None]) -> None:
        async with open_client(model, notify=notify, cap=cap) as client:
            await _loop([lane(client)], client, totals, advance)

    return results, _until_stopped(run, len(requests), progress)


def _until_stopped(
    run: Callable[[Totals, Callable[[], None]], Coroutine[None, None, None]],
    total: int,
    progress: Progress,
) -> Totals:
    totals = Totals()
    try:
        if total:
            with progress(total) as advance:
                run_to_end(run(totals, advance))
    except KeyboardInterrupt:
        totals.stopped = INTERRUPTED
    return totals


async def _loop(
    lanes: list[AsyncIterator[Step]],
    client: Client | None,
    totals: Totals,
    advance: Callable[[], None],
) -> None:
    """After a stop no step starts, but those under way finish, for they may have been paid for."""
    # With twice as many steps as requests in flight, a free slot always has a prompt waiting.
    room = asyncio.Semaphore(2 * (client.model.concurrency if client else 1))

    def stop(error: SummarizeError) -> None:
        totals.stopped = totals.stopped or str(error)

    async def take(step: Step) -> None:
        try:
            await step()
            advance()
        except (RunStopped, StorageError) as error:
            stop(error)
        finally:
            room.release()

    async def feed(lane: AsyncIterator[Step], tasks: asyncio.TaskGroup) -> None:
        try:
            while not totals.stopped and (step := await anext(lane, None)):
                await room.acquire()
                if totals.stopped:
                    room.release()
                else:
                    tasks.create_task(take(step))
        except (RunStopped, StorageError) as error:
            stop(error)

    try:
        async with asyncio.TaskGroup() as tasks:
            for lane in lanes:
                tasks.create_task(feed(lane, tasks))
    except* Exception as errors:
        raise errors.exceptions[0] from None
    finally:
        totals.usage = client.usage if client else Usage()


def _warn_of(outcome: Outcome, plan: Plan) -> None:
    """Warns at the first such outcome, while the run can still be stopped at little cost."""
    if outcome.undeclared:
        named = textwrap.shorten(", ".join(map(repr, outcome.undeclared)), 200)
        plan.warn_once(
            "undeclared",
            f"the prompt does not declare {named}, so that part of the replies is dropped. "
            f"To keep a key, declare it in the prompt's front matter, such as:\n  {EXAMPLE}",
        )
    if outcome.unchecked:
        plan.warn_once(
            "unchecked",
            f"topic {outcome.identity.topic_id}: {outcome.unchecked}\n"
            "Each such entry keeps its doubts and gets a warning. The next run checks it again.",
        )


async def _consulted(outcome: Outcome, recipe: Recipe, client: Client | None) -> Outcome:
    if outcome.prepared is None or client is None:
        return outcome
    try:
        return await consult(outcome.prepared, recipe, client)
    except Pending as pending:
        return replace(outcome, awaited=pending.request_id)
    except Exception as error:
        if isinstance(error, SummarizeError) and not isinstance(error, ThreadFailed):
            raise
        return replace(outcome, prepared=None, failure=cause_of(error))
