"""Decides when the next request may leave, for all the requests of a run together."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from summarizer.errors import RunStopped, SummarizeError
from summarizer.llm import faults
from summarizer.llm.model import Model
from summarizer.llm.spending import CostCap, Reservation

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 20.0
LONGEST_RETRY_AFTER = 600.0
RATE_LIMIT_SECONDS = 120.0  # Most limits are by the minute, so two without a reply end the run.
OUTAGE_REQUESTS = 5  # Fewer failures may only be threads that the server chokes on.
OUTAGE_TRIES = 3
OUTAGE_SECONDS = 6.0
REJECTIONS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Ticket:
    """How things stood when a request left, which decides what its failure means."""

    first_try: bool
    slowdowns: int
    alone: bool  # Sent during an outage, to see whether it is over.


class Throttle:
    """Limits concurrency, rate and cost, and sends less under rate limits and in outages."""

    def __init__(self, model: Model, cap: CostCap) -> None:
        rpm, tpm = model.settings.rpm, model.settings.tpm
        self.cap = cap
        self._url = model.endpoint.url if model.endpoint else "the embedded model"
        self._concurrency = self._width = model.concurrency
        self._seconds_a_request = 60 / rpm if rpm else 0.0
        self._seconds_a_token = 60 / tpm if tpm else 0.0
        self._queue = asyncio.Lock()
        self._new_work = asyncio.Lock()
        self._changed = asyncio.Event()
        self._stopped = asyncio.Event()
        self._reason: SummarizeError | None = None
        self._in_flight = 0
        self._next_start = 0.0
        self._slowdowns = 0
        self._answered = False
        self._clear_trouble()

    def _clear_trouble(self) -> None:
        self._failed = self._rejected = self._lone_failures = 0
        self._pause = FIRST_PAUSE
        self._down_since: float | None = None
        self._limited_since: float | None = None

    def stop(self, reason: SummarizeError) -> None:
        self._reason = self._reason or reason
        self._stopped.set()
        self._changed.set()

    def check(self) -> None:
        if self._reason is not None:
            raise type(self._reason)(*self._reason.args)

    @contextlib.contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except SummarizeError as error:
            self.stop(error)
            raise

    async def sleep(self, seconds: float) -> None:
        """Ends early when the run stops."""
        await _wait(self._stopped, seconds)

    async def enter(
        self, tokens: int, reservation: Reservation, *, first_try: bool, follows_up: bool
    ) -> Ticket:
        # New work joins the queue one request at a time, so that a follow-up can overtake the rest.
        async with contextlib.nullcontext() if follows_up else self._new_work, self._queue:
            while True:
                self.check()
                now = time.monotonic()
                down = self._down_since is not None
                room = now >= self._next_start and self._in_flight < (1 if down else self._width)
                if room and self.cap.hold(reservation):
                    break
                self._changed.clear()
                await _wait(self._changed, max(self._next_start - now, 0) or None)
            self._in_flight += 1
            self._next_start = now + max(self._seconds_a_request, tokens * self._seconds_a_token)
            return Ticket(first_try=first_try, slowdowns=self._slowdowns, alone=down)

    def leave(self) -> None:
        self._in_flight -= 1
        self._changed.set()

    def report(self, ticket: Ticket, fault: SummarizeError | None) -> None:
        if isinstance(fault, RunStopped):
            self.stop(fault)
        elif isinstance(fault, faults.Transient) and (fault.retry_after or 0) > LONGEST_RETRY_AFTER:
            minutes = (fault.retry_after or 0) / 60
            self.stop(
                RunStopped(f"{fault}\nIt asks for a wait of {minutes:.0f} minutes: try later.")
            )
        elif isinstance(fault, faults.RateLimited):
            self._slow_down(ticket, fault)
        elif isinstance(fault, faults.Transient):
            self._watch_outage(ticket, fault)
        elif isinstance(fault, faults.BadRequest):
            self._rejected += 1
            if self._rejected >= max(REJECTIONS, self._concurrency):
                advice = "It rejects every request: check --model and any --extra-body."
                self.stop(RunStopped(f"{fault}\n{advice}"))
        else:
            self._answered = True
            self._width = min(self._width + 1, self._concurrency)
            self._clear_trouble()

    def _slow_down(self, ticket: Ticket, fault: faults.RateLimited) -> None:
        now = time.monotonic()
        self._limited_since = self._limited_since or now
        if now - self._limited_since > RATE_LIMIT_SECONDS:
            self.stop(RunStopped(f"{fault}\nNothing has got through for minutes: try later."))
        if fault.retry_after:
            self._next_start = max(self._next_start, now + fault.retry_after)
        # Requests that were in flight together hit the same limit, so they slow the run once.
        if ticket.slowdowns == self._slowdowns:
            self._slowdowns += 1
            self._width = max(self._width // 2, 1)
            self._back_off(now)

    def _watch_outage(self, ticket: Ticket, fault: faults.Transient) -> None:
        now = time.monotonic()
        unreachable = isinstance(fault, faults.Unreachable)
        self._failed += ticket.first_try
        if self._down_since is None:
            if unreachable or self._failed >= max(OUTAGE_REQUESTS, self._concurrency // 2):
                self._down_since = now
        elif ticket.alone:
            self._lone_failures += 1
            tried = self._lone_failures >= OUTAGE_TRIES
            waited = now - self._down_since >= OUTAGE_SECONDS
            never_there = unreachable and not self._answered
            if (tried and waited) or (never_there and (tried or waited)):
                advice = "Check that the server is running and that --base-url is right."
                self.stop(RunStopped(f"No answer from {self._url}. {fault}\n{advice}"))
            self._back_off(now)

    def _back_off(self, now: float) -> None:
        self._next_start = max(self._next_start, now + self._pause)
        self._pause = min(self._pause * 2, LONGEST_PAUSE)


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
