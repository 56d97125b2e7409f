"""Gets one completion from the server: waits its turn, sends, retries and counts the cost."""

import asyncio
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import tenacity

from summarizer.errors import RunStopped, SummarizeError
from summarizer.llm import faults
from summarizer.llm.dialect import adapt, allowance, build_body, dialect_for
from summarizer.llm.gate import Gate
from summarizer.llm.raw import RawReply, Transport
from summarizer.llm.request import Request
from summarizer.llm.server_errors import find_fault
from summarizer.llm.spending import CostCap, usage_of
from summarizer.llm.target import Target
from summarizer.llm.transport import DirectTransport
from summarizer.llm.usage import Usage
from summarizer.llm.window import Window
from summarizer.run.settings import Settings

ATTEMPTS = 9
TIMEOUTS = 5
EMBEDDED_ATTEMPTS = 2  # At temperature 0 and with no network, a third try would be the same.
FIRST_WAIT = 0.1
LONGEST_WAIT = 4.0


@dataclass(slots=True)
class Tally:
    """What one ask has been through."""

    usage: Usage = field(default_factory=Usage)
    failures: int = 0
    timeouts: int = 0
    allowance: int = 0  # The token limit of the latest send.


class Sender:
    def __init__(
        self,
        target: Target,
        settings: Settings,
        transport: Transport,
        notify: Callable[[str], None],
    ) -> None:
        self.usage = Usage()
        self.dialect = dialect_for(target.name, target.service)
        self.window = Window(target.context if target.embedded else settings.context)
        self.gate = Gate(
            url=target.endpoint.url if target.endpoint else "the embedded model",
            concurrency=settings.concurrency or target.concurrency,
            rpm=settings.rpm,
            tpm=settings.tpm,
        )
        self._target = target
        self._transport = transport
        self._notify = notify
        self._attempts = EMBEDDED_ATTEMPTS if target.embedded else ATTEMPTS
        self._cap = None
        if settings.max_cost is not None:
            self._cap = CostCap(settings.max_cost, target.price_for_cap())
        self._probing = asyncio.Lock()
        self._probed_again = False
        self.cuts_silently = False

    async def probe(self) -> None:
        if not isinstance(self._transport, DirectTransport):
            return
        facts = await self._transport.probe()
        if facts.context:
            self.window.context = min(facts.context, self.window.context or facts.context)
        if facts.ollama:
            self.dialect = replace(self.dialect, limit_name="max_tokens")
            self.cuts_silently = True

    async def probe_again(self) -> None:
        """Ollama tells a model's context only once a request has loaded the model."""
        async with self._probing:
            if not self._probed_again:
                await self.probe()
                self._probed_again = True

    async def send(self, request: Request[Any], tally: Tally, *, stretch: int = 1) -> RawReply:
        """`stretch` multiplies the tokens allowed for the answer."""
        try:
            return await self._send_adapting(request, tally, stretch)
        except faults.Transient as fault:
            # tenacity is set up only now: most requests succeed at once, and it is not free.
            first = [fault]

        async def attempt() -> RawReply:
            if first:
                raise first.pop()
            return await self._send_adapting(request, tally, stretch)

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(faults.Transient),
            stop=lambda _: tally.failures >= self._attempts or tally.timeouts >= TIMEOUTS,
            wait=lambda state: _wait(state, tally),
            sleep=self.gate.sleep,
            reraise=True,
        )
        try:
            return await retrying(attempt)
        except faults.Transient as fault:
            self.gate.check()
            raise faults.AskFailed(f"Gave up after {tally.failures} tries. {fault}") from None

    async def _send_adapting(self, request: Request[Any], tally: Tally, stretch: int) -> RawReply:
        while True:
            if raw := await self._send_once(request, tally, stretch):
                return raw

    async def _send_once(
        self, request: Request[Any], tally: Tally, stretch: int
    ) -> RawReply | None:
        """None when the dialect has changed and the request should go again."""
        dialect, cap = self.dialect, self._cap
        wanted = allowance(request, dialect) + request.max_tokens * (stretch - 1)
        tally.allowance = self.window.fit_allowance(request, wanted)
        body = build_body(request, self._target.name, dialect, max_tokens=tally.allowance)
        bound = cap.bound(body) if cap else 0.0
        try:
            ticket = await self.gate.enter(
                tokens=request.prompt_tokens + tally.allowance,
                first_try=not tally.failures,
                cap=cap,
                cost=bound,
            )
        except RunStopped as stopped:
            self.gate.stop(stopped)
            raise
        raw = None
        try:
            if dialect != self.dialect:  # It changed while this request waited.
                raw = RawReply()
                return None
            raw = await self._transport.send(body)
        except SummarizeError as error:
            self.gate.stop(error)
            raise
        finally:
            if cap:
                cap.settle(bound, raw)
            self.gate.leave()

        self._count(raw, request, tally)
        fault = find_fault(raw)
        if isinstance(fault, faults.Rejected) and (adapted := adapt(dialect, str(fault))):
            if self.dialect == dialect:
                if dialect.output == "json_schema" != adapted.output:
                    self._notify("The server takes no JSON schema, so it goes in the prompt.")
                self.dialect = adapted
            return None
        self.gate.report(ticket, fault)
        if fault is None:
            return raw
        # Rate limits and failed connections are no fault of this request: the gate times them out.
        if not isinstance(fault, faults.RateLimited | faults.Unreachable):
            tally.failures += 1
            tally.timeouts += isinstance(fault, faults.TimedOut)
        raise fault

    def _count(self, raw: RawReply, request: Request[Any], tally: Tally) -> None:
        usage = usage_of(raw, request, self._target.price)
        tally.usage += usage
        self.usage += usage


def _wait(state: tenacity.RetryCallState, tally: Tally) -> float:
    fault = state.outcome.exception() if state.outcome else None
    if isinstance(fault, faults.RateLimited | faults.Unreachable):
        return 0.0  # The gate holds everyone back.
    backoff = min(FIRST_WAIT * 2.0 ** (tally.failures - 1), LONGEST_WAIT) * random.uniform(0.5, 1)
    return max(backoff, getattr(fault, "retry_after", None) or 0.0)
