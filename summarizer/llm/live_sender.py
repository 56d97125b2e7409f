"""Gets a completion at once: waits its turn, sends, retries and counts the cost."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from typing import Any

import tenacity

from summarizer.errors import RunStopped, StorageError
from summarizer.llm import faults
from summarizer.llm.dialect import adapt
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection, RawReply
from summarizer.llm.request import Request
from summarizer.llm.sender import Attempts, Sender
from summarizer.llm.server_errors import find_fault
from summarizer.llm.spending import reservation_for, usage_of
from summarizer.llm.throttle import Throttle

logger = logging.getLogger(__name__)

TRIES = 9
TIMEOUTS = 5
EMBEDDED_TRIES = 2  # At temperature 0 and with no network, a third try would be the same.
ENDLESS_THINKERS = 3  # If so many asks end in thinking before any is answered, the rest will too.
TRIAL_CHECKS = 4  # Failures of so many are too few for the throttle to take them for an outage.
FIRST_WAIT = 0.1
LONGEST_WAIT = 4.0


class _DialectChanged(Exception):
    """The request was written in a form that the server has refused, and must be written anew."""


class CheckTrial:
    """The first few checks show whether a model can answer any, and the others wait for that."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._started = self._failed = 0
        self._decided = asyncio.Event()

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[None]:
        """Raises AskFailed, before anything is sent, once the trial has failed."""
        self._started += 1
        if self._started > TRIAL_CHECKS:
            await self._decided.wait()
        if self._failed == TRIAL_CHECKS:
            raise faults.AskFailed(f"{self._model.name} could not answer the first checks.")
        try:
            yield
        except BaseException as error:
            self._record(error)
            raise
        self._decided.set()

    def _record(self, error: BaseException) -> None:
        # A content filter objects to one thread, which says nothing about the other checks.
        if not isinstance(error, faults.AskFailed) or isinstance(error, faults.ContentFiltered):
            self._decided.set()
        elif not self._decided.is_set():
            self._failed += 1
            if self._failed == TRIAL_CHECKS:
                self._decided.set()
                logger.warning(
                    f"{self._model.name} failed its first {TRIAL_CHECKS} checks, so no more are "
                    f"sent to it. {error}\nUse a model that can answer them, or turn them off "
                    "with --no-check."
                )


class LiveSender(Sender):
    def __init__(
        self, model: Model, throttle: Throttle, connect: Callable[[Model], Connection]
    ) -> None:
        super().__init__(model)
        self._throttle = throttle
        self._connect = connect
        self._connection: Connection | None = None
        self._probing = asyncio.Lock()
        self._probes = 0
        self._endless_thinkers = 0
        self._checks = CheckTrial(model)

    @asynccontextmanager
    async def asking(self, request: Request[Any]) -> AsyncIterator[None]:
        if self.model.settings.offline:
            raise faults.NotCached("The reply is not in the cache, and --offline sends nothing.")
        await self._probe(1)
        try:
            async with self._checks.admitted() if request.is_check else nullcontext():
                yield
        except StorageError as error:  # Further replies would be paid for and then lost.
            self._throttle.stop(error)
            raise
        except faults.ThoughtTooLong as error:
            self._endless_thinkers += not (self.has_answered or request.is_check)
            if self._endless_thinkers >= ENDLESS_THINKERS:
                self._throttle.stop(RunStopped(str(error)))
            raise
        self.has_answered = True

    async def send(self, request: Request[Any], attempts: Attempts) -> RawReply:
        tries = EMBEDDED_TRIES if self.model.embedded else TRIES
        half = tenacity.wait_exponential(FIRST_WAIT / 2, LONGEST_WAIT / 2)
        backoff = half + tenacity.wait_random_exponential(FIRST_WAIT / 2, LONGEST_WAIT / 2)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(faults.Transient),
            stop=lambda state: attempts.failures >= tries or attempts.timeouts >= TIMEOUTS,
            wait=lambda state: max(backoff(state), _wait_asked_for(state)),
            sleep=self._throttle.sleep,
            reraise=True,
        )
        try:
            raw: RawReply = await retrying(self._try, request, attempts)
        except faults.Transient as fault:
            self._throttle.check()
            raise faults.AskFailed(f"Gave up after {attempts.failures} tries. {fault}") from None
        if self.window.cuts_silently and self.window.context is None:
            # Ollama states a context only once a request has loaded the model.
            await self._probe(2)
        return raw

    # The request is not to blame for these, so they use up none of its tries. The throttle pauses
    # the run, and stops it if they last.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(
            (faults.RateLimited, faults.Unreachable, _DialectChanged)
        )
    )
    async def _try(self, request: Request[Any], attempts: Attempts) -> RawReply:
        assert self._connection is not None
        dialect, throttle = self.dialect, self._throttle
        body = self.body(request, attempts)
        reservation = reservation_for(body, self.model)
        tokens = request.prompt_tokens + self.answer_limit(request, attempts)
        raw = None
        with throttle.stopping_on_error():
            ticket = await throttle.enter(
                tokens, reservation, first_try=not attempts.failures, follows_up=request.follows_up
            )
            try:
                if dialect != self.dialect:  # It changed while this request waited.
                    raw = RawReply()
                    raise _DialectChanged
                raw = await self._connection.send(body)
            finally:
                throttle.cap.settle(reservation, raw)
                throttle.leave()

        attempts.usage += usage_of(raw, request, self.model.price)
        fault = find_fault(raw)
        if isinstance(fault, faults.BadRequest) and (adapted := adapt(dialect, str(fault))):
            if self.dialect == dialect:
                if dialect.output == "json_schema" != adapted.output:
                    logger.info("The server takes no JSON schema, so it goes in the prompt.")
                self.dialect = adapted
            raise _DialectChanged
        throttle.report(ticket, fault)
        if fault is None:
            return raw
        attempts.failures += not isinstance(fault, faults.RateLimited | faults.Unreachable)
        attempts.timeouts += isinstance(fault, faults.TimedOut)
        raise fault

    async def _probe(self, times: int) -> None:
        """Asks the server for its context size, at most `times` times in a run."""
        async with self._probing:
            if self._probes >= times:
                return
            self._throttle.check()
            with self._throttle.stopping_on_error():
                self._connection = self._connection or self._connect(self.model)
                facts = await self._connection.probe(self.model.name)
            self._probes += 1
            if facts.context:
                self.window.context = min(facts.context, self.window.context or facts.context)
            if facts.ollama:
                self.dialect = replace(self.dialect, limit_name="max_tokens")
                self.window.cuts_silently = True


def _wait_asked_for(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    return (fault.retry_after or 0.0) if isinstance(fault, faults.Transient) else 0.0
