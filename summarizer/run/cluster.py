"""Spreads a run over a Dask cluster. The cache, the cap and the knowledge base stay here.

Preparing threads is ordinary Dask tasks, which are safe to run twice. A request is not, so it is a
direct call to one worker, which Dask never repeats: if that worker dies, the request counts as a
dropped connection, and the usual retry holds its cost against the cap once more.
"""

import asyncio
import logging
import math
import pickle
import secrets
import time
import warnings
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from summarizer.errors import RunStopped, SummarizeError, UsageError
from summarizer.job import Job, Recipe
from summarizer.llm.probe import ServerFacts
from summarizer.llm.raw import RawReply
from summarizer.llm.target import Target
from summarizer.llm.transport import DirectTransport
from summarizer.run import cluster_worker
from summarizer.run.cluster_worker import Assignment
from summarizer.run.settings import Settings

CONNECT_SECONDS = 4.0
FIRST_WORKER_SECONDS = 3.0
NO_WORKER_SECONDS = 20.0  # In mid-run, when one may be restarting.
WATCH_SECONDS = 0.25
MISSED_CALLS = 2
MOST_LANES = 64
NO_SCHEDULER = "The Dask scheduler no longer answers. Start it again."
R = TypeVar("R")


class WorkerLost(Exception):
    """It may or may not have done what it was asked."""


def _entry_points() -> tuple[Callable[[bytes], bytes], Callable[[bytes], Awaitable[bytes]]]:
    """Nested functions travel by value, and bytes are opaque, so the scheduler needs no
    summarize and Dask does not search through every thread for tasks."""

    def task(call: bytes) -> bytes:
        function, *arguments = pickle.loads(call)
        return pickle.dumps(function(*arguments))

    async def direct(call: bytes) -> bytes:
        def start() -> Any:
            from summarizer.run import cluster_worker

            return cluster_worker.start(*pickle.loads(call))

        return pickle.dumps(await asyncio.wrap_future(start()))

    return task, direct


class Cluster:
    def __init__(self, client: Any, workers: dict[str, int], assignment: Assignment) -> None:
        self.size = len(workers)
        self.lanes = min(2 * sum(workers.values()), MOST_LANES)
        self._client = client
        self._assignment = assignment
        self._task, self._direct = _entry_points()
        loop = asyncio.get_running_loop()
        self._gone: dict[str, asyncio.Future[None]] = {w: loop.create_future() for w in workers}
        self._ended: asyncio.Future[str] = loop.create_future()
        self._load: Counter[str] = Counter()
        self._suspect: dict[str, float] = {}

    async def prepare(
        self, stage: Callable[[list[Job], Recipe], R], jobs: list[Job], recipe: Recipe
    ) -> R:
        call = pickle.dumps((cluster_worker.prepare, self._assignment, stage, jobs, recipe))

        async def run() -> Any:
            future = self._client.submit(self._task, call, key=f"summarize-{secrets.token_hex(12)}")
            try:
                return await future.result()
            finally:
                future.release()

        try:
            return cast(R, await self._result(run(), "A worker"))
        except WorkerLost:
            raise RunStopped("The cluster lost a task. Check its workers and run again.") from None

    async def call_any(self, function: Callable[..., Awaitable[R]], *arguments: Any) -> R:
        """On the least busy worker, at most once."""
        while not self._gone and not self._ended.done():
            await asyncio.sleep(WATCH_SECONDS)
        if self._ended.done():
            raise RunStopped(self._ended.result())
        now = time.monotonic()
        worker = min(self._gone, key=lambda w: (self._suspect.get(w, 0) > now, self._load[w]))
        self._load[worker] += 1
        try:
            return cast(R, await self._call(worker, function, *arguments))
        except WorkerLost:
            # It now looks idle, and would draw every request until the scheduler misses it.
            self._suspect[worker] = time.monotonic() + NO_WORKER_SECONDS
            raise
        finally:
            self._load[worker] -= 1

    async def call_all(self, function: Callable[..., Any]) -> None:
        calls = [self._call(worker, function) for worker in self._gone]
        for result in await asyncio.gather(*calls, return_exceptions=True):
            if isinstance(result, SummarizeError):
                raise result

    async def watch(self, notify: Callable[[str], None]) -> None:
        """Dask waits for ever for a lost worker or scheduler, so this ends what waits on them."""
        last_staffed = time.monotonic()
        while (workers := await self._roll_call()) is not None:
            for worker in self._gone.keys() - workers.keys():
                notify(f"The worker {worker} has left. Its work goes to the others.")
                self._gone.pop(worker).set_result(None)
            for worker in workers.keys() - self._gone.keys():
                self._gone[worker] = asyncio.get_running_loop().create_future()
            if workers:
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > NO_WORKER_SECONDS:
                self._ended.set_result("Every worker has left the cluster. Start some again.")
                return
            await asyncio.sleep(WATCH_SECONDS)
        self._ended.set_result(NO_SCHEDULER)

    async def _roll_call(self) -> dict[str, int] | None:
        """None when the scheduler does not answer."""
        for _ in range(MISSED_CALLS):
            with suppress(Exception):  # A closed client fails in several ways.
                return dict(await asyncio.wait_for(self._client.nthreads(), CONNECT_SECONDS))
        return None

    async def _call(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
        gone = self._gone.get(worker)
        if gone is None:
            raise WorkerLost
        call = pickle.dumps((function, self._assignment, *arguments))

        async def run() -> Any:
            return (await self._client.run(self._direct, call, workers=[worker]))[worker]

        return await self._result(run(), f"The worker {worker}", gone)

    async def _result(self, call: Awaitable[bytes], who: str, *alarms: asyncio.Future[Any]) -> Any:
        task = asyncio.ensure_future(call)
        awaited: list[asyncio.Future[Any]] = [task, self._ended, *alarms]
        try:
            await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        finally:
            unfinished = task.cancel()
        if unfinished and self._ended.done():
            raise RunStopped(self._ended.result())
        if unfinished:
            raise WorkerLost
        error = ConnectionError() if task.cancelled() else task.exception()
        if error is None:
            return pickle.loads(task.result())
        if isinstance(error, SummarizeError):
            raise RunStopped(f"{who} cannot go on. {error}")
        if await self._roll_call() is None:
            raise RunStopped(NO_SCHEDULER)
        if isinstance(error, OSError):
            raise WorkerLost
        raise RunStopped(
            f"{who} failed ({type(error).__name__}: {str(error)[:200]}).\n"
            "Check that every worker has this version of summarize, and enough memory."
        )


class ClusterTransport(DirectTransport):
    """Each worker holds the real transport."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    async def send(self, body: dict[str, Any]) -> RawReply:
        try:
            return await self._cluster.call_any(cluster_worker.send, body)
        except WorkerLost:
            return RawReply(failure="dropped")

    async def probe(self) -> ServerFacts:
        try:
            return await self._cluster.call_any(cluster_worker.probe)
        except WorkerLost:
            return ServerFacts()

    async def aclose(self) -> None:
        with suppress(SummarizeError, TimeoutError):
            await asyncio.wait_for(self._cluster.call_all(cluster_worker.hang_up), CONNECT_SECONDS)


async def check_cluster(address: str) -> None:
    """Finds a mistake before a model is downloaded or a knowledge base is made."""
    async with _connect(address) as client:
        await _workers(client, address)
        await _check_versions(client)


@asynccontextmanager
async def open_cluster(
    settings: Settings, target: Target | None, notify: Callable[[str], None]
) -> AsyncIterator[Cluster]:
    async with _connect(settings.scheduler or "") as client:
        workers = await _workers(client, settings.scheduler or "")
        await _check_versions(client)
        share = settings.concurrency and math.ceil(settings.concurrency / len(workers))
        assignment = Assignment(
            run=secrets.token_hex(8),
            release=cluster_worker.release(),
            target=target,
            counting=target.vocabulary.description if target else None,
            settings=replace(settings, concurrency=share),
        )
        cluster = Cluster(client, workers, assignment)
        watching = asyncio.create_task(cluster.watch(notify))
        try:
            own = ", each with its own copy of the model" if target and target.embedded else ""
            notify(f"Cluster: {len(workers)} worker{'s' * (len(workers) > 1)}{own}.")
            await cluster.call_all(cluster_worker.check)
            yield cluster
        finally:
            watching.cancel()


@asynccontextmanager
async def _connect(address: str) -> AsyncIterator[Any]:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask. Install summarize with its `dask` extra, here and on the "
            "workers:\npip install '.[dask]' in the checkout."
        ) from None
    # Dask logs a traceback for each fault that is handled, and named, here.
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    make_client: Any = distributed.Client
    client = None
    try:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Mismatched versions")
                client = make_client(
                    address, asynchronous=True, timeout=CONNECT_SECONDS, set_as_default=False
                )
                await asyncio.wait_for(client, 2 * CONNECT_SECONDS)
        except Exception as error:  # Dask has no one error for a bad address or a stranger at it.
            raise UsageError(
                f"No Dask scheduler answers at {address} ({type(error).__name__}).\n"
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        yield client
    finally:
        if client is not None:
            with suppress(Exception):
                await asyncio.wait_for(client.close(), CONNECT_SECONDS)
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


async def _workers(client: Any, address: str) -> dict[str, int]:
    """The number of threads of each."""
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
