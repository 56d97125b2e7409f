"""Gets one completion from a model: waits its turn, sends, retries and counts the cost."""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from summarizer.errors import RunStopped, StorageError
from summarizer.llm import faults
from summarizer.llm.dialect import REASONING_TOKENS, Body, adapt, build_body, dialect_for
from summarizer.llm.extra_body import with_extra_body
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection, RawReply
from summarizer.llm.request import Request
from summarizer.llm.server_errors import find_fault
from summarizer.llm.spending import claim_for, usage_of
from summarizer.llm.throttle import Throttle
from summarizer.llm.usage import Usage
from summarizer.llm.window import Window

ATTEMPTS = 9
TIMEOUTS = 5
EMBEDDED_ATTEMPTS = 2  # At temperature 0 and with no network, a third try would be the same.
ENDLESS_THINKERS = 3  # If so many asks end in thinking before any is answered, the rest will too.
FIRST_WAIT = 0.1
LONGEST_WAIT = 4.0
FIRST_REQUESTS_SECONDS = 0.25  # A run's first requests have been sent within this time.


@dataclass(slots=True)
class Effort:
    """What one ask has been through, over all its retries and repairs."""

    usage: Usage = field(default_factory=Usage)
    failures: int = 0
    timeouts: int = 0
    stretch: int = 1  # Multiplies the tokens allowed for the answer, after a cut-off reply.


class Sender(ABC):
    """Gets completions from one model, and remembers what its server has shown of itself."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.dialect = dialect_for(model.name, model.service)
        self.window = Window(model.context if model.embedded else model.settings.context)
        self.has_answered = False

    async def start(self) -> None:
        """Is called at the start of each ask that the cache cannot answer."""
        return

    @abstractmethod
    async def send(self, request: Request[Any], effort: Effort) -> RawReply:
        """Gives a completion, whose answer may yet be invalid."""

    @abstractmethod
    async def answered(self) -> None:
        """Is called when an ask's valid reply is in the cache."""

    @abstractmethod
    def failed(self, error: faults.AskFailed | StorageError) -> None:
        """Is called when an ask has failed for good."""

    def answer_limit(self, request: Request[Any], effort: Effort) -> int:
        wanted = request.max_tokens * effort.stretch + REASONING_TOKENS * self.dialect.reasons
        return self.window.fit_allowance(request, wanted)

    def body(self, request: Request[Any], effort: Effort) -> Body:
        limit = self.answer_limit(request, effort)
        body = build_body(request, self.model.name, self.dialect, max_tokens=limit)
        return with_extra_body(body, self.model.settings.extra_body)


class LiveSender(Sender):
    def __init__(
        self,
        model: Model,
        throttle: Throttle,
        connect: Callable[[Model], Connection],
        notify: Callable[[str], None],
    ) -> None:
        super().__init__(model)
        self._throttle = throttle
        self._connect = connect
        self._notify = notify
        self._connection: Connection | None = None
        self._probing = asyncio.Lock()
        self._probes = 0
        self._endless_thinkers = 0

    async def start(self) -> None:
        if self.model.settings.offline:
            raise faults.NotCached("The reply is not in the cache, and --offline sends nothing.")
        await self._probe(1)

    async def send(self, request: Request[Any], effort: Effort) -> RawReply:
        attempts = EMBEDDED_ATTEMPTS if self.model.embedded else ATTEMPTS
        while True:
            try:
                if raw := await self._send_once(request, effort):
                    break
            except (faults.RateLimited, faults.Unreachable):
                continue  # This request is not to blame. The throttle pauses or stops the run.
            except faults.Transient as fault:
                effort.failures += 1
                effort.timeouts += isinstance(fault, faults.TimedOut)
                if effort.failures >= attempts or effort.timeouts >= TIMEOUTS:
                    self._throttle.check()
                    cause = f"Gave up after {effort.failures} tries. {fault}"
                    raise faults.AskFailed(cause) from None
                wait = min(FIRST_WAIT * 2.0 ** (effort.failures - 1), LONGEST_WAIT)
                wait *= random.uniform(0.5, 1)
                await self._throttle.sleep(max(wait, fault.retry_after or 0.0))
            except faults.AskFailed:
                effort.failures += 1
                raise
        if self.window.cuts_silently and self.window.context is None:
            # Ollama states a context only once a request has loaded the model.
            await self._probe(2)
        return raw

    async def answered(self) -> None:
        self.has_answered = True
        await self._throttle.give_way()

    def failed(self, error: faults.AskFailed | StorageError) -> None:
        if isinstance(error, StorageError):  # Further replies would be paid for and then lost.
            self._throttle.stop(error)
        elif isinstance(error, faults.ThoughtTooLong) and not self.has_answered:
            self._endless_thinkers += 1
            if self._endless_thinkers >= ENDLESS_THINKERS:
                self._throttle.stop(RunStopped(str(error)))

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
            # The price table is slow to load, so that is done while the first replies are awaited.
            asyncio.get_running_loop().call_later(FIRST_REQUESTS_SECONDS, lambda: self.model.price)
            if facts.context:
                self.window.context = min(facts.context, self.window.context or facts.context)
            if facts.ollama:
                self.dialect = replace(self.dialect, limit_name="max_tokens")
                self.window.cuts_silently = True

    async def _send_once(self, request: Request[Any], effort: Effort) -> RawReply | None:
        """Gives None when the dialect has changed, and the request should go again."""
        assert self._connection is not None
        dialect, throttle = self.dialect, self._throttle
        body = self.body(request, effort)
        claim = claim_for(body, self.model)
        tokens = request.prompt_tokens + self.answer_limit(request, effort)
        raw = None
        with throttle.stopping_on_error():
            ticket = await throttle.enter(tokens=tokens, first_try=not effort.failures, claim=claim)
            try:
                if dialect != self.dialect:  # It changed while this request waited.
                    raw = RawReply()
                    return None
                raw = await self._connection.send(body)
            finally:
                throttle.cap.settle(claim, raw)
                throttle.leave()

        effort.usage += usage_of(raw, request, self.model.price)
        fault = find_fault(raw)
        if isinstance(fault, faults.Rejected) and (adapted := adapt(dialect, str(fault))):
            if self.dialect == dialect:
                if dialect.output == "json_schema" != adapted.output:
                    self._notify("The server takes no JSON schema, so it goes in the prompt.")
                self.dialect = adapted
            return None
        throttle.report(ticket, fault)
        if fault is not None:
            raise fault
        return raw
