"""Takes threads through the pipeline round by round, until none is waiting for a result."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from summarizer.entry import Frozen
from summarizer.errors import RunStopped, StorageError
from summarizer.job import Job, Outcome
from summarizer.llm.batch_api import BatchApi
from summarizer.llm.cache import ReplyCache
from summarizer.llm.client import Client
from summarizer.messages import counted
from summarizer.run.backend import open_backend
from summarizer.run.batch.files import UNMATCHED, Skipped, import_results, write_requests
from summarizer.run.batch.ledger import Ledger, open_ledger
from summarizer.run.batch.queue import RequestQueue
from summarizer.run.batch.remote import Remote, submitted_ids
from summarizer.run.batch.sender import BatchSender
from summarizer.run.loop import INTERRUPTED, Progress, Totals, work
from summarizer.run.plan import Plan

FIRST_POLL_SECONDS = 0.25
LONGEST_POLL_SECONDS = 60.0
POLL_GROWTH = 1.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Exchange:
    """How requests leave and results arrive. With offline settings, only through these files."""

    wait: bool = True
    requests: Path | None = None
    results: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Threads:
    places: set[int]
    jobs: Callable[[set[int]], Iterable[Job]]  # Those at the given places, in order.
    keep: Callable[[Job, Outcome], None]  # Never called for a thread that is only waiting.


class Standing(Frozen):
    waiting: int  # Threads that await a result.
    open_batches: tuple[str, ...]
    request_files: tuple[str, ...]
    requests_written: int
    skipped_lines: int
    warnings: tuple[str, ...]


@dataclass(slots=True, kw_only=True)
class Rounds:
    threads: Threads
    plan: Plan
    progress: Progress
    ledger: Ledger
    queue: RequestQueue
    client: Client
    skipped: Skipped = field(default_factory=Skipped)
    waiting: dict[int, str] = field(default_factory=dict)  # The request that each place awaits.
    cache_hits: int | None = None
    request_files: list[str] = field(default_factory=list)
    requests_written: int = 0

    def advance(self, places: set[int]) -> None:
        """Takes these threads as far as the results in hand allow."""
        if not places:
            return
        place_of: dict[int, int] = {}  # By the id() of each job that is under way.

        def jobs() -> Iterator[Job]:
            for place, job in zip(sorted(places), self.threads.jobs(places), strict=True):
                place_of[id(job)] = place
                yield job

        def settle(job: Job, outcome: Outcome) -> None:
            place = place_of.pop(id(job))
            if outcome.awaited:
                self.waiting[place] = outcome.awaited
            else:
                self.threads.keep(job, outcome)
                self.waiting.pop(place, None)

        backend = open_backend(self.plan, len(places), client=self.client)
        totals = work(
            jobs(), self.plan, settle, total=len(places), progress=self.progress, backend=backend
        )
        if self.cache_hits is None:  # Later rounds only read back this command's own results.
            self.cache_hits = totals.usage.cache_hits
        if totals.stopped:
            raise RunStopped(totals.stopped)

    def through_files(self, exchange: Exchange) -> None:
        imported = import_results(exchange.results, self.ledger, self.skipped)
        self.advance(self.threads.places)
        for custom_id, (file, number) in imported.items():
            if self.ledger.is_untaken(custom_id):
                self.skipped.add(file, number, UNMATCHED)
        if exchange.requests:
            wanted, cap = len(self.queue), self.plan.settings.max_cost
            self.request_files = write_requests(self.queue, exchange.requests, cap)
            self.requests_written = wanted - len(self.queue)
            if self.queue:
                raise RunStopped(
                    f"The cost cap of ${cap:g} leaves out {counted(len(self.queue), 'request')}. "
                    "Import the results of the others first, or raise --max-cost."
                )

    def through_api(self, remote: Remote, *, wait: bool) -> None:
        remote.collect()
        places = self.threads.places
        while True:
            remote.released.clear()
            self.advance(places)
            remote.submit()
            if remote.stop:
                self.ledger.end_job()
                raise RunStopped(remote.stop)
            if not remote.released:
                if not wait or not self.waiting:
                    return
                self._await_a_batch(remote)
            places = {place for place, key in self.waiting.items() if key in remote.released}

    def _await_a_batch(self, remote: Remote) -> None:
        pause, shown = FIRST_POLL_SECONDS, None
        while not remote.released:
            time.sleep(pause)
            pause = min(pause * POLL_GROWTH, LONGEST_POLL_SECONDS)
            remote.collect()
            if not remote.released and remote.done != shown:
                lines = sum(submission.lines for submission in self.ledger.state.open)
                hint = " Ctrl-C is safe: the same command resumes." if shown is None else ""
                requests = counted(lines, "request")
                self.plan.notify(f"Waiting: {remote.done:,} of {requests} done.{hint}")
                shown = remote.done

    def end_job(self) -> None:
        """Failed results are forgotten only now, or each poll would pay for them again."""
        for custom_id in self.ledger.dead_ends:
            self.ledger.forget(custom_id)
        self.ledger.end_job()

    def standing(self) -> Standing:
        return Standing(
            waiting=len(self.waiting),
            open_batches=tuple(s.batch_id for s in self.ledger.state.open if s.batch_id),
            request_files=tuple(self.request_files),
            requests_written=self.requests_written,
            skipped_lines=self.skipped.counts.total(),
            warnings=tuple(self.skipped.describe()),
        )


def run_rounds(
    threads: Threads, plan: Plan, exchange: Exchange, progress: Progress
) -> tuple[Totals, Standing]:
    model, settings = plan.model, plan.settings
    assert model is not None and model.endpoint is not None
    totals = Totals()
    with (
        nullcontext() if settings.offline else BatchApi(model.endpoint) as api,
        open_ledger(settings.cache, model) as ledger,
        ReplyCache(settings.cache, notify=plan.notify) as cache,
        tempfile.TemporaryFile(dir=ledger.folder) as spool,
    ):
        cache.check_writable()
        queue = RequestQueue(spool)
        for submission in ledger.state.open:
            queue.pending |= submitted_ids(ledger, submission)
        client = Client(model, cache, lambda asked: BatchSender(asked, ledger, queue))
        rounds = Rounds(
            threads=threads, plan=plan, progress=progress, ledger=ledger, queue=queue, client=client
        )
        try:
            if api is None:
                rounds.through_files(exchange)
            else:
                remote = Remote(api, ledger, queue, rounds.skipped, plan)
                rounds.through_api(remote, wait=exchange.wait)
            if not rounds.waiting:
                rounds.end_job()
        except (RunStopped, StorageError) as error:
            totals.stopped = str(error)
        except KeyboardInterrupt:
            totals.stopped = INTERRUPTED
        totals.usage = replace(client.usage, cache_hits=rounds.cache_hits or 0)
        return totals, rounds.standing()
