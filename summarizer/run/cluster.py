"""Spreads a run over a Dask cluster. The cache, the cap and the knowledge base stay here.

Preparing threads and sending requests are both Dask tasks. When a worker dies, Dask runs its tasks
again elsewhere, which must not pay for a request a second time unseen. A repeated request therefore
reports a dropped connection, and the usual retry counts it against the cap.
"""

import asyncio
import logging
import math
import pickle
import secrets
import time
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from summarizer.errors import RunStopped, SummarizeError, UsageError
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.event_loop import EventLoopThread
from summarizer.llm.model import Model
from summarizer.llm.raw import RawReply, ServerFacts
from summarizer.messages import counted
from summarizer.run import cluster_worker
from summarizer.run.cluster_worker import Assignment
from summarizer.run.workers import WorkerDied, Workers

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 4.0
FIRST_WORKER_SECONDS = 3.0
NO_WORKER_SECONDS = 20.0  # In mid-run the wait is longer, because a worker may be restarting.
WATCH_SECONDS = 0.25
MISSED_CALLS = 2
NO_SCHEDULER = "The Dask scheduler no longer answers. Start it again."
R = TypeVar("R")


def _opaque(function: Callable[..., Any], *arguments: Any) -> Callable[[], bytes]:
    """Wraps a call so that the scheduler, which unpickles every task, needs no copy of summarize:
    Dask sends a nested function whole, and the call inside it is only bytes."""
    call = pickle.dumps((function, arguments))

    def task() -> bytes:
        function, arguments = pickle.loads(call)
        return pickle.dumps(function(*arguments))

    return task


async def _attempt(call: Callable[[], Awaitable[R]]) -> R | None:
    """Gives None if the cluster does not answer in time."""
    with suppress(Exception):  # A closed client fails in several ways.
        return await asyncio.wait_for(call(), CONNECT_SECONDS)
    return None


class Cluster(Workers):
    """Must be made on the thread of `loop`, to which the Dask client belongs."""

    def __init__(
        self,
        loop: EventLoopThread,
        client: Any,
        workers: dict[str, int],
        recipe: Recipe,
        model: Model | None,
    ) -> None:
        self.client = client
        self.width = 2 * sum(workers.values())
        self._loop = loop
        self._size = len(workers)
        self._recipe = recipe
        self._run = secrets.token_hex(8)
        self.assignment = self._assignment_for(model and self.model_for(model))
        self.watcher = asyncio.create_task(self._watch(workers))

    def submit(self, job: Job) -> Future[Outcome]:
        call = self.call(cluster_worker.prepare, self.assignment, job, self._recipe)
        return self._loop.start(call)

    def model_for(self, model: Model) -> Model:
        if model.settings.concurrency:
            return model
        return replace(model, concurrency=model.concurrency * self._size)

    def connect(self, model: Model) -> "WorkerConnection":
        return WorkerConnection(self, self._loop, self._assignment_for(model))

    async def call(self, function: Callable[..., R], *arguments: Any, **placing: Any) -> R:
        from distributed import KilledWorker

        async def result() -> bytes:
            key = f"{function.__name__}-{secrets.token_hex(16)}"
            future = self.client.submit(_opaque(function, *arguments), key=key, **placing)
            try:
                return cast(bytes, await future.result())
            finally:
                future.release()

        task = asyncio.create_task(result())
        try:
            await asyncio.wait([task, self.watcher], return_when=asyncio.FIRST_COMPLETED)
        finally:
            unfinished = task.cancel()
        if unfinished:
            raise RunStopped(self.watcher.result())
        error = ConnectionError("the task was lost") if task.cancelled() else task.exception()
        if error is None:
            return cast(R, pickle.loads(task.result()))
        if isinstance(error, SummarizeError):
            raise RunStopped(f"A worker cannot go on. {error}")
        if await self._roll_call() is None:
            raise RunStopped(NO_SCHEDULER)
        if isinstance(error, KilledWorker) and function is cluster_worker.prepare:
            raise WorkerDied from error
        raise RunStopped(
            f"A worker failed ({type(error).__name__}: {str(error)[:200]}).\n"
            "Check that every worker has this version of summarize, and enough memory."
        )

    def _assignment_for(self, model: Model | None) -> Assignment:
        if model:  # Each worker's embedded model gets slots for its share of the requests.
            model = replace(model, concurrency=math.ceil(model.concurrency / self._size))
        counting = model.vocabulary.description if model else None
        return Assignment(self._run, cluster_worker.release(), model, counting)

    async def _watch(self, known: dict[str, int]) -> str:
        """Returns why the cluster is of no more use. Dask itself would wait for ever."""
        last_staffed = time.monotonic()
        while (workers := await self._roll_call()) is not None:
            for worker in known.keys() - workers.keys():
                logger.info(f"The worker {worker} has left. Its work goes to the others.")
            if known := workers:
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > NO_WORKER_SECONDS:
                return "Every worker has left the cluster. Start some again."
            await asyncio.sleep(WATCH_SECONDS)
        return NO_SCHEDULER

    async def _roll_call(self) -> dict[str, int] | None:
        """Gives None when the scheduler does not answer."""
        for _ in range(MISSED_CALLS):
            if (workers := await _attempt(self.client.nthreads)) is not None:
                return dict(workers)
        return None


@dataclass(frozen=True, slots=True)
class WorkerConnection:
    """Reaches the server through whichever worker Dask chooses. Any event loop may use it."""

    cluster: Cluster
    loop: EventLoopThread
    assignment: Assignment

    async def probe(self, model: str) -> ServerFacts:
        return await self.loop.call(self.cluster.call(cluster_worker.probe, self.assignment, model))

    async def send(self, body: dict[str, Any]) -> RawReply:
        return await self.loop.call(self._send(body))

    async def aclose(self) -> None:
        """A worker that is not reached closes its connection by itself, once that is idle."""
        close = _opaque(cluster_worker.close, self.assignment)
        await self.loop.call(_attempt(lambda: self.cluster.client.run(close)))

    async def _send(self, body: dict[str, Any]) -> RawReply:
        from distributed import Event

        mark = f"summarize-{secrets.token_hex(16)}"
        # Its priority puts a request before the threads that wait to be prepared.
        raw = await self.cluster.call(cluster_worker.send, self.assignment, body, mark, priority=1)
        # The reply is paid for, so it is kept even if its mark cannot be cleared.
        await _attempt(cast(Any, Event)(mark, self.cluster.client).clear)
        return raw


def check_cluster(address: str, model: Model | None) -> None:
    """Finds a mistake before a model is downloaded or a knowledge base is made."""
    with EventLoopThread() as loop:
        _, workers = loop.enter(_checked_client(address))
    own = ", each with its own copy of the model" if model and model.embedded else ""
    logger.info(f"Cluster: {counted(len(workers), 'worker')}{own}.")


@contextmanager
def open_cluster(address: str, recipe: Recipe, model: Model | None) -> Iterator[Cluster]:
    with EventLoopThread() as loop:
        yield loop.enter(_cluster(loop, address, recipe, model))


@asynccontextmanager
async def _cluster(
    loop: EventLoopThread, address: str, recipe: Recipe, model: Model | None
) -> AsyncIterator[Cluster]:
    async with _checked_client(address) as (client, workers):
        cluster = Cluster(loop, client, workers, recipe, model)
        try:
            check = (cluster_worker.own_model, cluster.assignment)
            await asyncio.gather(
                *(cluster.call(*check, workers=[w], allow_other_workers=True) for w in workers)
            )
            yield cluster
        finally:
            cluster.watcher.cancel()


@asynccontextmanager
async def _checked_client(address: str) -> AsyncIterator[tuple[Any, dict[str, int]]]:
    """Gives the client of a usable cluster, and the number of threads of each worker."""
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask. Install summarize with its `dask` extra, here and on the "
            "workers:\npip install '.[dask]' in the checkout."
        ) from None
    async with AsyncExitStack() as stack:
        # Dask logs a traceback for each fault that is handled, and named, here.
        for noisy in map(logging.getLogger, ("distributed", "distributed.client", "tornado")):
            stack.callback(noisy.setLevel, noisy.level)
            noisy.setLevel(logging.CRITICAL)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Mismatched versions")
                client = cast(Any, distributed.Client)(
                    address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False
                )
                stack.push_async_callback(_attempt, client.close)
                await asyncio.wait_for(client, 2 * CONNECT_SECONDS)
        except Exception as error:  # Dask has no one error for a bad address or a stranger at it.
            raise UsageError(
                f"No Dask scheduler answers at {address} ({type(error).__name__}).\n"
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        workers = await _workers(client, address)
        await _check_versions(client)
        yield client, workers


async def _workers(client: Any, address: str) -> dict[str, int]:
    deadline = time.monotonic() + FIRST_WORKER_SECONDS
    while not (workers := await client.nthreads()):
        if time.monotonic() > deadline:
            raise UsageError(f"The cluster has no workers. Start some: dask worker {address}")
        await asyncio.sleep(WATCH_SECONDS)
    return dict(workers)


async def _check_versions(client: Any) -> None:
    def essentials(versions: dict[str, Any]) -> str:
        packages = versions.get("packages", {})
        python = ".".join(str(packages.get("python")).split(".")[:2])
        return f"Python {python} and Dask {packages.get('distributed')}"

    found = await client.get_versions(check=False)
    own = essentials(found["client"])
    others = {"The scheduler": found["scheduler"]}
    others |= {f"The worker {name}": versions for name, versions in found["workers"].items()}
    for who, versions in others.items():
        if essentials(versions) != own:
            raise UsageError(
                f"{who} has {essentials(versions)}, and this machine {own}.\n"
                "Install the same versions everywhere."
            )
