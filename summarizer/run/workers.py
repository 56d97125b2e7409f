"""Prepares threads in other processes, so that the work never holds up the requests.

Each process has a pair of pipes to itself. One that dies therefore harms no other, and each ends
when its pipe closes, which happens on any system however the run itself has ended.
"""

import os
import pickle
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Self

from summarizer.cores import usable_cores
from summarizer.errors import RunStopped, ThreadFailed
from summarizer.job import Job, Outcome, Recipe
from summarizer.llm.client import connect_to
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection
from summarizer.pipeline import prepare

# Starting processes takes about a second, which fewer threads than this do not repay.
MIN_FOR_PROCESSES = 200
MAX_PROCESSES = 16  # One driver cannot keep more of them busy.
# Ctrl-C is left to the driver, even while a new worker is still importing.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "results, sys.stdout = sys.stdout.buffer, sys.stderr; "
    f"from {__name__} import serve; serve(sys.stdin.buffer, results)"
)


class WorkerDied(ThreadFailed):
    def __str__(self) -> str:
        return "A worker process died on this thread, perhaps for lack of memory."


class Workers(ABC):
    """Where threads are prepared and requests are sent from: this machine, or a cluster."""

    width: int  # So many jobs under way keep them all busy.

    @abstractmethod
    def submit(self, job: Job) -> Future[Outcome]:
        """Takes a job through `pipeline.prepare`. The future may raise WorkerDied."""

    def model_for(self, model: Model) -> Model:
        """The model, with as many requests in flight as suit these workers."""
        return model

    def connect(self, model: Model) -> Connection:
        return connect_to(model)


class WorkerProcess:
    """Unlike multiprocessing, this does not run the calling program's main module again."""

    def __init__(self, recipe: Recipe) -> None:
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command, pipe = [sys.executable, "-P", "-c", _PROGRAM], subprocess.PIPE
        try:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=variables)
        except OSError as error:
            raise RunStopped(f"Cannot start a worker process: {error.strerror}.") from error
        self._unsent = pickle.dumps(recipe)  # It goes with the first job.

    def prepare(self, job: Job) -> Outcome:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(self._unsent + pickle.dumps(job))
            self.process.stdin.flush()
            self._unsent = b""
            outcome: Outcome = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WorkerDied from error
        return outcome

    def close(self) -> None:
        # Leaving the block closes the pipes, which tries a failed write again, and then waits.
        with suppress(OSError), self.process:
            self.process.kill()


class LocalWorkers(Workers):
    """A thread attends to each process. With no processes, one thread does the work itself."""

    def __init__(self, recipe: Recipe, processes: int) -> None:
        self.width = 2 * (processes or 1)
        self._recipe = recipe
        self._in_processes = bool(processes)
        self._threads = ThreadPoolExecutor(processes or 1)
        self._processes: dict[int, WorkerProcess] = {}  # By the thread that attends to each.

    def submit(self, job: Job) -> Future[Outcome]:
        if self._in_processes:
            return self._threads.submit(self._prepare_in_process, job)
        return self._threads.submit(prepared, job, self._recipe)

    def _prepare_in_process(self, job: Job) -> Outcome:
        thread = threading.get_ident()
        if thread not in self._processes:
            self._processes[thread] = WorkerProcess(self._recipe)
        try:
            return self._processes[thread].prepare(job)
        except WorkerDied:
            self._processes.pop(thread).close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._processes.values()):
            worker.process.kill()  # This frees the thread that waits for it.
        self._threads.shutdown()
        for worker in self._processes.values():
            worker.close()


def serve(jobs: IO[bytes], results: IO[bytes]) -> None:
    """A worker process's whole life."""
    if hasattr(os, "nice"):
        os.nice(10)  # Sending and storing come first.
    with suppress(OSError, EOFError, pickle.UnpicklingError):  # The driver has gone.
        recipe = pickle.load(jobs)
        while True:
            results.write(pickle.dumps(prepared(pickle.load(jobs), recipe)))
            results.flush()
    os._exit(0)  # A normal exit would try to flush the broken pipe, and print an error.


def prepared(job: Job, recipe: Recipe) -> Outcome:
    try:
        return prepare(job, recipe)
    except Exception as error:  # One strange thread must not end a run over a whole forum.
        return Outcome(identity=job.topic.identity, failure=cause_of(error))


def cause_of(error: Exception) -> str:
    if isinstance(error, ThreadFailed):
        return str(error)
    return f"A fault in summarize itself ({type(error).__name__}: {str(error)[:200]})."


def process_count(total: int) -> int:
    """How many processes are worth starting for so many threads."""
    cores = usable_cores()
    return min(cores, MAX_PROCESSES) if cores > 1 and total >= MIN_FOR_PROCESSES else 0
