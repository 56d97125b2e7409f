"""Runs model steps: at once, as a dry run, through a Batch API or through files.

    with open_runner(model, delivery, job="articles") as runner:
        results = runner.run_steps(steps, title="Grouping")
    print(runner.totals.usage.cost)

The steps are the same in each case, and so are the cache, the prices and the cost cap. Where a
reply is yet to come, the work on that item ends with `Pending`. A later round replays the item
from the cache and takes it one request further.
"""

import functools
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, TypeVar

from summarizer.ask.step import Step, run_step
from summarizer.errors import ThreadFailed
from summarizer.llm.client import Client, client_with, connect_to, open_client
from summarizer.llm.event_loop import EventLoopThread
from summarizer.llm.faults import Pending
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection
from summarizer.llm.sender import DrySender
from summarizer.llm.spending import CostCap
from summarizer.run.batch import open_rounds
from summarizer.run.batch.rounds import Rounds
from summarizer.run.loop import Progress, Totals, no_progress, run_loop
from summarizer.run.settings import LIVE, Delivery

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R")

# Beyond the requests in flight, as many again wait for a free slot, and these are being prepared.
ITEMS_IN_PREPARATION = 32


class Items(Protocol[T_co]):
    """A list, or anything else that can be counted and gone through again in the same order."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[T_co]: ...


@dataclass(slots=True)
class _Task(Generic[T, R]):
    """One call of `Runner.run`, which may take several rounds."""

    items: Items[T]
    work: Callable[[T, Client], Awaitable[R]]
    keep: Callable[[T, R | ThreadFailed], None]
    title: str
    waiting: dict[int, str] = field(default_factory=dict)  # The awaited request, by item's place.

    async def attempt(self, placed: tuple[int, T], client: Client) -> R | Pending:
        _, item = placed
        try:
            return await self.work(item, client)
        except Pending as pending:
            return pending

    def settle(self, placed: tuple[int, T], result: R | Pending | ThreadFailed) -> None:
        place, item = placed
        if isinstance(result, Pending):
            self.waiting[place] = result.request_id
        else:
            self.keep(item, result)
            self.waiting.pop(place, None)


class Runner:
    def __init__(
        self, client: Client, loop: EventLoopThread, rounds: Rounds | None, progress: Progress
    ) -> None:
        self.totals = Totals()
        self._client = client
        self._loop = loop
        self._rounds = rounds
        self._progress = progress

    def run_steps(
        self, steps: Sequence[Step[Any, R]], *, title: str
    ) -> list[R | ThreadFailed | None]:
        """Gives each step's result or failure. None stands for a reply that has not come."""
        results: list[R | ThreadFailed | None] = [None] * len(steps)
        self.run(
            range(len(steps)),
            lambda place, client: run_step(steps[place], client),
            results.__setitem__,
            title=title,
        )
        return results

    def run(
        self,
        items: Items[T],
        work: Callable[[T, Client], Awaitable[R]],
        keep: Callable[[T, R | ThreadFailed], None],
        *,
        title: str,
    ) -> None:
        """Does `work` on many items at once, and calls `keep` on this thread as each one ends.

        `work` runs on the event loop, and must ask the same questions when it is replayed. An
        item whose reply has not come is not kept. After a stop, nothing more is done.
        """
        if self.totals.stopped:
            return
        task, hits = _Task(items, work, keep, title), None
        with self.totals.noting_a_stop():
            self._round(task, range(len(items)))
            hits = self._client.usage.cache_hits
            while self._rounds and (ended := self._rounds.next_round(bool(task.waiting))):
                self._round(task, {place for place, key in task.waiting.items() if key in ended})
        if hits is not None:  # The later rounds only read back what this command has received.
            self._client.usage = replace(self._client.usage, cache_hits=hits)
        self.totals.usage = self._client.usage
        self.totals.waiting += len(task.waiting)

    def _round(self, task: _Task[T, R], places: Collection[int]) -> None:
        if not places:
            return
        with self._progress(task.title, len(places)) as advance:
            run_loop(
                ((place, item) for place, item in enumerate(task.items) if place in places),
                lambda placed: self._loop.start(task.attempt(placed, self._client)),
                task.settle,
                advance,
                width=2 * self._client.model.concurrency + ITEMS_IN_PREPARATION,
            )


@contextmanager
def open_runner(
    model: Model,
    delivery: Delivery = LIVE,
    *,
    job: str = "",
    progress: Progress = no_progress,
    cap: CostCap | None = None,
    connect: Callable[[Model], Connection] = connect_to,
) -> Iterator[Runner]:
    """`job` names the work, so that a batch's cost cap lasts from one command to the next.
    `cap` and `connect` are those of `open_client`. Request files are written when the block ends.
    """
    with ExitStack() as stack:
        rounds = None
        if delivery.dry_run:
            client = client_with(model, functools.partial(DrySender, batch=delivery.in_batches))
        elif delivery.in_batches:
            rounds = stack.enter_context(open_rounds(model, delivery, job))
            client = client_with(model, rounds.sender_for)
        else:
            client = open_client(model, cap=cap, connect=connect)
        loop = stack.enter_context(EventLoopThread())
        runner = Runner(loop.enter(client), loop, rounds, progress)
        totals = runner.totals
        if rounds:
            with totals.noting_a_stop():
                rounds.begin()
        yield runner
        if rounds:
            with totals.noting_a_stop():
                rounds.end(totals)
            totals.batch = rounds.status(totals.waiting)
