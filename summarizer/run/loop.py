"""The one run loop: keeps a number of items under way, and hands each on as it ends."""

import itertools
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import TypeVar

from summarizer.errors import RunStopped, StorageError, SummarizeError, ThreadFailed
from summarizer.llm.request import Usage
from summarizer.run.report import BatchStatus

T = TypeVar("T")
R = TypeVar("R")

INTERRUPTED = "Interrupted."

# Is given a title and the number of items, and yields a function to call after each.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


def no_progress(title: str, total: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


@dataclass(slots=True, kw_only=True)
class Totals:
    usage: Usage = field(default_factory=Usage)  # In a dry run, what would be sent.
    stopped: str | None = None  # Why the work ended early.
    waiting: int = 0  # Items that await a reply, in a batch or a dry run.
    batch: BatchStatus | None = None

    @contextmanager
    def noting_a_stop(self) -> Iterator[None]:
        """A stop ends the block and is recorded, so that what was done can still be reported."""
        try:
            yield
        except (RunStopped, StorageError) as error:
            self.stopped = str(error)
        except KeyboardInterrupt:
            self.stopped = INTERRUPTED


def run_loop(
    items: Iterable[T],
    start: Callable[[T], Future[R]],
    keep: Callable[[T, R | ThreadFailed], None],
    advance: Callable[[], None],
    *,
    width: int,
) -> None:
    """Keeps `width` items under way. `keep` runs on the caller's thread.

    After a stop no item starts, but those under way are finished before the stop is raised, for
    they may have been paid for.
    """
    remaining = iter(items)
    running: dict[Future[R], T] = {}
    ended: queue.SimpleQueue[Future[R]] = queue.SimpleQueue()
    stop: SummarizeError | None = None
    try:
        while True:
            try:
                for item in itertools.islice(remaining, 0 if stop else width - len(running)):
                    future = start(item)
                    running[future] = item
                    future.add_done_callback(ended.put)
                if not running:
                    break
                future = _next_of(ended)
                keep(running.pop(future), _result_of(future))
                advance()
            except (RunStopped, StorageError) as error:
                stop = stop or error
    finally:
        for future in running:
            future.cancel()
    if stop:
        raise stop


def _next_of(ended: queue.SimpleQueue[Future[R]]) -> Future[R]:
    while True:
        # On Windows, Ctrl-C cannot interrupt a wait that has no time limit.
        with suppress(queue.Empty):
            return ended.get(timeout=1)


def _result_of(future: Future[R]) -> R | ThreadFailed:
    try:
        return future.result()
    except ThreadFailed as failure:
        return failure
