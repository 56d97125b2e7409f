"""Runs the pipeline over many threads at once, and stops cleanly."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from summarizer.ask.choice import choose_reader
from summarizer.ask.prompt import load_prompt
from summarizer.errors import RunStopped, StorageError, SummarizeError, ThreadFailed
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.client import Client, open_client
from summarizer.llm.target import Target, resolve_target
from summarizer.llm.transport import import_client
from summarizer.llm.usage import Usage
from summarizer.pipeline import consult, prepare
from summarizer.run.settings import Settings
from summarizer.run.workers import local_workers, process_count
from summarizer.score.calibration import load_calibration
from summarizer.sources import Topic

Notify = Callable[[str], None]
CHUNK = 16  # Threads sent to a worker at a time.
LANES_A_PROCESS = 8  # Chunks prepared ahead, which keeps workers busy while the driver is.
INTERRUPTED = "Interrupted."


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    settings: Settings
    target: Target | None
    recipe: Recipe
    notify: Notify
    workers: Executor | None = None  # Processes that are already running.

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or (self.target.concurrency if self.target else 1)


@dataclass(slots=True, kw_only=True)
class Totals:
    model: str
    prompt: str | None
    usage: Usage = field(default_factory=Usage)
    stopped: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Resources:
    prepare: Callable[[list[Job]], Awaitable[list[Outcome]]]
    lanes: int  # How many chunks to keep with the workers.
    concurrency: int
    client: Client | None


def make_plan(settings: Settings, notify: Notify, *, download: bool = True) -> Plan:
    """Says which model is used. Without `download`, the plan is not yet `made_ready`."""
    # A bad prompt or calibration is refused before anything is read, downloaded or sent.
    if settings.prompt:
        load_prompt(settings.prompt)
    load_calibration(settings.calibration)
    target = resolve_target(settings, notify=notify, download=False)
    recipe = make_recipe(settings, target)
    where = _destination(settings, target)
    if target is None:
        notify(f"Model: none. Entries use the posts' own sentences; {where}.")
    else:
        notify(f"Model: {target.name}, prompt {recipe.prompt_label}; {where}.")
    plan = Plan(settings=settings, target=target, recipe=recipe, notify=notify)
    return made_ready(plan) if download else plan


def made_ready(plan: Plan) -> Plan:
    """Reaches the cluster and fetches the embedded model, whose vocabulary sets the budget."""
    settings = plan.settings
    if settings.scheduler:
        from summarizer.run.cluster import check_cluster

        run_to_end(check_cluster(settings.scheduler))
    if not (plan.target and plan.target.embedded):
        return plan
    target = resolve_target(settings, notify=plan.notify)
    return replace(plan, target=target, recipe=make_recipe(settings, target))


def _destination(settings: Settings, target: Target | None) -> str:
    served = target.destination if target and target.endpoint and not settings.offline else None
    if not settings.scheduler:
        return served or "the text stays on this machine"
    workers = f"the workers of {settings.scheduler}"
    return f"{served}, through {workers}" if served else f"the text goes to {workers}"


def process(
    topics: Iterable[Topic],
    settings: Settings,
    on_outcome: Callable[[Outcome], None],
    *,
    notify: Notify,
    total: int | None = None,
) -> Totals:
    """The whole pipeline and the reply cache, without a knowledge base."""
    plan = make_plan(settings, notify)
    return work(map(Job, topics), plan, lambda _, outcome: on_outcome(outcome), total=total)


def work(
    jobs: Iterable[Job],
    plan: Plan,
    on_outcome: Callable[[Job, Outcome], None],
    *,
    total: int | None,
    client: Client | None = None,
) -> Totals:
    """A given `client`, such as a batch's, takes the place of the one that sends at once."""
    totals = Totals(model=plan.recipe.model, prompt=plan.recipe.prompt_label)
    try:
        run_to_end(_work(iter(jobs), plan, on_outcome, totals, total, client))
    except KeyboardInterrupt:
        totals.stopped = INTERRUPTED
    return totals


def run_to_end(coroutine: Coroutine[Any, Any, None]) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A notebook already runs a loop on this thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, coroutine).result()
    return asyncio.run(coroutine)


async def _work(
    jobs: Iterator[Job],
    plan: Plan,
    on_outcome: Callable[[Job, Outcome], None],
    totals: Totals,
    total: int | None,
    given: Client | None,
) -> None:
    async with _resources(plan, total, given) as resources:
        client = resources.client
        # Twice the requests in flight, so that a free slot always has a prompt waiting.
        room = asyncio.Semaphore(2 * resources.concurrency)

        def stop(error: SummarizeError) -> None:
            totals.stopped = totals.stopped or str(error)

        async def finish(job: Job, prepared: Outcome) -> None:
            try:
                on_outcome(job, await _outcome(prepared, plan.recipe, client))
            except (RunStopped, StorageError) as error:
                stop(error)
            finally:
                room.release()

        async def feed(tasks: asyncio.TaskGroup) -> None:
            try:
                while not totals.stopped and (chunk := list(itertools.islice(jobs, CHUNK))):
                    for job, prepared in zip(chunk, await resources.prepare(chunk), strict=True):
                        await room.acquire()
                        if totals.stopped:
                            room.release()
                            return
                        tasks.create_task(finish(job, prepared))
            except BrokenExecutor:
                stop(RunStopped("A worker process died, perhaps for lack of memory."))
            except (RunStopped, StorageError) as error:
                stop(error)

        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(resources.lanes):
                    tasks.create_task(feed(tasks))
        except* SummarizeError as errors:
            raise errors.exceptions[0] from None
        finally:
            totals.usage = client.usage if client else Usage()


@asynccontextmanager
async def _resources(
    plan: Plan, total: int | None, client: Client | None
) -> AsyncIterator[Resources]:
    settings, target, recipe = plan.settings, plan.target, plan.recipe
    concurrency, transport = plan.concurrency, None
    async with AsyncExitStack() as stack:
        if settings.scheduler:
            from summarizer.run.cluster import ClusterTransport, open_cluster

            cluster = await stack.enter_async_context(open_cluster(settings, target, plan.notify))
            concurrency = settings.concurrency or concurrency * cluster.size
            lanes, transport = cluster.lanes, ClusterTransport(cluster)

            async def prepare_chunk(chunk: list[Job]) -> list[Outcome]:
                return await cluster.prepare(prepare_all, chunk, recipe)
        else:
            # The embedded model needs every core, and is far slower than one worker.
            processes = 0 if target and target.embedded else process_count(total)
            running = plan.workers if processes else None
            executor = running or stack.enter_context(local_workers(processes))
            lanes = LANES_A_PROCESS * processes or 1
            if running and target and not settings.offline:
                import_client()  # Twice as quick now as when busy workers share the cores.
            chunks = itertools.count()

            async def prepare_chunk(chunk: list[Job]) -> list[Outcome]:
                if processes and not running and next(chunks) == 0:  # Send while they start.
                    return await asyncio.to_thread(prepare_all, chunk, recipe)
                return await asyncio.wrap_future(executor.submit(prepare_all, chunk, recipe))

        if target and client is None:
            settings = replace(settings, concurrency=concurrency)
            client = await stack.enter_async_context(
                open_client(target, settings, notify=plan.notify, transport=transport)
            )
        yield Resources(prepare=prepare_chunk, lanes=lanes, concurrency=concurrency, client=client)


def prepare_all(jobs: list[Job], recipe: Recipe) -> list[Outcome]:
    results: list[Outcome] = []
    for job in jobs:
        try:
            results.append(prepare(job, recipe))
        except Exception as error:  # One strange thread must not end a run over a whole forum.
            results.append(Outcome(identity=job.topic.identity, failure=_cause(error)))
    return results


async def _outcome(prepared: Outcome, recipe: Recipe, client: Client | None) -> Outcome:
    if prepared.question is None:
        return prepared
    assert client is not None
    thread = prepared.question.located.thread
    try:
        return await consult(prepared.question, recipe, client)
    except Exception as error:
        if isinstance(error, SummarizeError) and not isinstance(error, ThreadFailed):
            raise
        usage = getattr(error, "usage", Usage())
        return Outcome(identity=thread.identity, thread=thread, failure=_cause(error), usage=usage)


def _cause(error: Exception) -> str:
    if isinstance(error, ThreadFailed):
        return str(error)
    return f"A fault in summarize itself ({type(error).__name__}: {str(error)[:200]})."


def make_recipe(settings: Settings, target: Target | None) -> Recipe:
    own = load_calibration(settings.calibration).model_dump_json() if settings.calibration else None
    return Recipe(
        model=target.name if target else "none",
        reader=choose_reader(target, settings.prompt, settings.budget),
        own_calibration=own,
    )
