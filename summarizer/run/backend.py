"""Where a run's work is done: on a thread, in a pool of processes, or on a Dask cluster."""

import asyncio
import importlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, replace

from summarizer.job import Job, Outcome
from summarizer.llm.client import Client, open_client
from summarizer.run.plan import Plan
from summarizer.run.workers import MIN_FOR_PROCESSES, Pool, open_pool, prepare_all, process_count

LANES_A_PROCESS = 8  # Preparing this many chunks ahead keeps a worker busy while the driver is.


@dataclass(frozen=True, slots=True, kw_only=True)
class Backend:
    """All that the loop needs to know of where it runs."""

    prepare: Callable[[list[Job]], Awaitable[list[Outcome]]]
    lanes: int  # How many chunks may be in preparation at once.
    client: Client | None  # Without one, questions stay unanswered.


def processes_for(plan: Plan, total: int | None) -> int:
    """The embedded model needs every core here, and a cluster does the work elsewhere."""
    if plan.settings.scheduler or (plan.model and plan.model.embedded):
        return 0
    return process_count(total)


@contextmanager
def head_start(plan: Plan, *, first_run: bool) -> Iterator[Pool]:
    """Gets the workers going while the dumps are still being read. A first run is sure to have
    work, so it also loads what an unchanged rerun would never use."""
    with open_pool(forks=processes_for(plan, None), warm=first_run) as pool:
        if first_run and pool.running:
            _load_sending(plan)
        yield pool


def _load_sending(plan: Plan) -> None:
    if plan.model and not plan.settings.offline:
        importlib.import_module("summarizer.llm.connection")


@asynccontextmanager
async def open_backend(
    plan: Plan, total: int, *, client: Client | None = None, pool: Pool | None = None
) -> AsyncIterator[Backend]:
    """A given `client`, such as a batch's, takes the place of the one that sends at once."""
    model, connect = plan.model, None
    async with AsyncExitStack() as stack:
        if plan.settings.scheduler:
            from summarizer.run.cluster import open_cluster

            cluster = await stack.enter_async_context(open_cluster(plan))
            backend = Backend(prepare=cluster.prepare, lanes=cluster.lanes, client=None)
            connect = cluster.connect
            if model and not plan.settings.concurrency:
                model = replace(model, concurrency=model.concurrency * cluster.size)
        else:
            processes = (pool.running if pool else 0) or processes_for(plan, total)
            backend = await stack.enter_async_context(preparing_here(plan, processes, pool))
            if pool and pool.running and total >= MIN_FOR_PROCESSES:
                _load_sending(plan)  # It is twice as quick now as when busy workers share cores.
        if model and client is None:
            client = await stack.enter_async_context(
                open_client(model, notify=plan.notify, cap=plan.cap, connect=connect)
            )
        yield replace(backend, client=client)


@asynccontextmanager
async def preparing_here(
    plan: Plan, processes: int, pool: Pool | None = None
) -> AsyncIterator[Backend]:
    """A backend that asks no model. A given `pool` may have its processes running already."""
    with nullcontext(pool) if pool else open_pool() as workers:
        threads = ThreadPoolExecutor(processes or 1)  # Each one waits for a process.
        # With no process running yet, the first chunk is done here, so that requests leave sooner.
        chunks = itertools.count(workers.running)

        async def prepare(chunk: list[Job]) -> list[Outcome]:
            function = workers.prepare if processes and next(chunks) else prepare_all
            return await asyncio.wrap_future(threads.submit(function, chunk, plan.recipe))

        try:
            yield Backend(prepare=prepare, lanes=LANES_A_PROCESS * processes or 1, client=None)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            workers.kill()
            threads.shutdown()
