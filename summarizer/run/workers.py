"""Prepares threads in other processes, so that the work never holds up the requests.

Each worker has a pair of pipes to itself. A worker that dies therefore harms no other, and every
worker ends when its pipe closes, which happens on any system however the run itself has ended.
"""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Self

from summarizer.cores import collect_rarely, usable_cores
from summarizer.errors import RunStopped, ThreadFailed
from summarizer.facts.families import shipped_families
from summarizer.job import Job, Outcome, Recipe
from summarizer.pipeline import prepare
from summarizer.run.forking import can_fork, fork

# Starting processes takes about a second, which fewer threads than this do not repay.
MIN_FOR_PROCESSES = 200
MAX_PROCESSES = 16  # One driver cannot keep more of them busy.
# Ctrl-C is left to the driver, even while a new worker is still importing.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "results, sys.stdout = sys.stdout.buffer, sys.stderr; "
    f"from {__name__} import serve; serve(sys.stdin.buffer, results)"
)


class WorkerDied(Exception):
    """A process ended while it had threads in hand."""


@dataclass(frozen=True, slots=True)
class Worker:
    tasks: IO[bytes]
    results: IO[bytes]
    kill: Callable[[], object]
    wait: Callable[[], object]

    @classmethod
    def spawned(cls) -> Self:
        """Unlike multiprocessing, this does not run the calling program's main module again."""
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command, pipe = [sys.executable, "-P", "-c", _PROGRAM], subprocess.PIPE
        try:
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables)
        except OSError as error:
            raise RunStopped(f"Cannot start a worker process: {error.strerror}.") from error
        assert process.stdin and process.stdout
        return cls(process.stdin, process.stdout, process.kill, process.wait)

    @classmethod
    def forked(cls, siblings: Sequence["Worker"], *, warm: bool = False) -> Self:
        (tasks_in, tasks), (results, results_out) = _pipe(), _pipe()
        if pid := fork():
            tasks_in.close()
            results_out.close()
            return cls(
                tasks, results, lambda: os.kill(pid, signal.SIGKILL), lambda: os.waitpid(pid, 0)
            )
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            # A pipe closes only when the driver is the last to hold its end.
            for end in (tasks, results, *(end for w in siblings for end in (w.tasks, w.results))):
                end.close()
            serve(tasks_in, results_out, warm=warm)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    def prepare(self, jobs: list[Job], recipe: Recipe) -> list[Outcome]:
        try:
            self.tasks.write(pickle.dumps((jobs, recipe)))
            self.tasks.flush()
            outcomes: list[Outcome] = pickle.load(self.results)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WorkerDied from error
        return outcomes

    def close(self) -> None:
        self.kill()
        self.wait()
        self.results.close()
        with suppress(OSError):  # Closing tries a failed write again.
            self.tasks.close()


class Pool:
    """Lends a worker to each thread that asks, and starts one where none is idle."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self._workers = list(workers)
        self._idle = list(workers)
        self._lock = threading.Lock()

    @property
    def running(self) -> int:
        return len(self._workers)

    def prepare(self, jobs: list[Job], recipe: Recipe) -> list[Outcome]:
        with self._lock:
            if not self._idle:
                self._workers.append(Worker.spawned())
                self._idle.append(self._workers[-1])
            worker = self._idle.pop()
        try:
            outcomes = worker.prepare(jobs, recipe)
        except WorkerDied:
            with self._lock:
                self._workers.remove(worker)
            worker.close()
            raise
        self._idle.append(worker)
        return outcomes

    def kill(self) -> None:
        """Frees the threads that are waiting for a worker."""
        with self._lock:
            for worker in self._workers:
                worker.kill()

    def close(self) -> None:
        self._idle.clear()
        while self._workers:
            self._workers.pop().close()


@contextmanager
def open_pool(*, forks: int = 0, warm: bool = False) -> Iterator[Pool]:
    """Forking, where it is safe, spares each worker a second of imports. A `warm` worker loads
    what the stages need at once, and not when it gets its first thread."""
    workers: list[Worker] = []
    for _ in range(forks if can_fork() else 0):
        workers.append(Worker.forked(workers, warm=warm))
    pool = Pool(workers)
    try:
        yield pool
    finally:
        pool.close()


def serve(tasks: IO[bytes], results: IO[bytes], *, warm: bool = False) -> None:
    """A worker's whole life."""
    collect_rarely()
    if hasattr(os, "nice"):
        os.nice(10)  # Sending and storing come first.
    if warm:
        importlib.import_module("summarizer.sources.text.posts")
        shipped_families()
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # The driver has gone.
        while True:
            results.write(pickle.dumps(prepare_all(*pickle.load(tasks))))
            results.flush()
    os._exit(0)


def prepare_all(jobs: list[Job], recipe: Recipe) -> list[Outcome]:
    outcomes = []
    for job in jobs:
        try:
            outcomes.append(prepare(job, recipe))
        except Exception as error:  # One strange thread must not end a run over a whole forum.
            outcomes.append(Outcome(identity=job.topic.identity, failure=cause_of(error)))
    return outcomes


def cause_of(error: Exception) -> str:
    if isinstance(error, ThreadFailed):
        return str(error)
    return f"A fault in summarize itself ({type(error).__name__}: {str(error)[:200]})."


def process_count(total: int | None) -> int:
    """How many processes are worth starting. 0 means one background thread instead."""
    if total is not None and total < MIN_FOR_PROCESSES:
        return 0
    cores = usable_cores()
    return min(cores, MAX_PROCESSES) if cores > 1 else 0


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
