"""Prepares threads in the background, so that the work never holds up the requests."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from summarizer.errors import ThreadFailed
from summarizer.job import Job, Outcome, Recipe
from summarizer.pipeline import prepare

# Starting processes takes about a second, which fewer threads than this do not repay.
MIN_FOR_PROCESSES = 200
MAX_PROCESSES = 16  # One driver cannot keep more of them busy.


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


def process_count(total: int) -> int:
    """How many processes are worth starting. 0 means one background thread instead."""
    if total < MIN_FOR_PROCESSES:
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores, MAX_PROCESSES) if cores and cores > 1 else 0


@contextmanager
def local_workers(processes: int) -> Iterator[Executor]:
    if not processes:
        with ThreadPoolExecutor(1) as executor:
            yield executor
        return
    # Unlike multiprocessing, loky does not run the calling program's main module again.
    import loky

    pool = loky.ProcessPoolExecutor(processes, initializer=_follow, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown()


@contextmanager
def forked_workers(processes: int) -> Iterator[Executor | None]:
    """Copies of this process, which spare each worker a second of imports; None where unsafe.

    A copy would hold on to locks and databases, so this must come before any is opened.
    """
    if not processes or sys.platform != "linux" or threading.active_count() > 1:
        yield None
        return
    gc.freeze()  # Otherwise each copy's garbage collector would touch, and so copy, every object.
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, context, _follow, (os.getpid(),)) as pool:
        pool.submit(int)  # The first task makes it fork.
        yield pool


def collect_rarely() -> None:
    """The stages make many small objects and few cycles, so the default pace is mostly waste."""
    gc.set_threshold(50_000, 20, 100)


def _follow(driver: int) -> None:
    """Leaves Ctrl-C to the driver, and ends with it even when it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_rarely()
    if hasattr(os, "nice"):
        os.nice(10)  # Sending and storing come first.

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
