"""Where the processor's share of the work runs, so that it never holds up the requests."""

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

# Starting processes takes about a second, which fewer threads than this do not repay.
MIN_FOR_PROCESSES = 200
MAX_PROCESSES = 16  # One driver cannot keep more of them busy.


def process_count(total: int | None) -> int:
    """0 means one background thread instead."""
    if total is not None and total < MIN_FOR_PROCESSES:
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
def forked_workers(total: int) -> Iterator[Executor | None]:
    """Copies of this process, which spare each worker a second of imports; None where unsafe.

    A copy would hold on to locks and databases, so this must come before any is opened.
    """
    processes = process_count(total)
    if not processes or sys.platform != "linux" or threading.active_count() > 1:
        yield None
        return
    gc.freeze()  # Or each copy's collector would walk, and so duplicate, all that is imported.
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
