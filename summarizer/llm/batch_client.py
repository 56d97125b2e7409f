"""Asks through a batch.

A request is negotiated exactly as a live one is, but against the results that have arrived so far.
Where the next result is missing, its request is queued and the thread waits. Each round therefore
replays a thread from its start and gets one step further, and no conversation has to be saved.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from summarizer.job import Outcome
from summarizer.llm import faults
from summarizer.llm.batch_lines import RequestLine, request_id, request_text
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.client import Client
from summarizer.llm.dialect import adapt, allowance, build_body
from summarizer.llm.negotiation import Negotiation
from summarizer.llm.raw import RawReply
from summarizer.llm.request import Reply, Request, T
from summarizer.llm.sender import Sender, Tally
from summarizer.llm.server_errors import find_fault
from summarizer.llm.spending import most_tokens, usage_of
from summarizer.llm.target import Target
from summarizer.llm.transport import DirectTransport
from summarizer.llm.usage import Usage
from summarizer.run.settings import Settings

TRIES = 4  # Of a line that expires or meets a server error. Each may take a day.
WAITING = "Waiting for the batch request "


class Results(Protocol):
    def take(self, custom_id: str) -> tuple[RawReply, bool] | None:
        """The result, and whether this is the first time that it is taken."""

    def retire(self, custom_id: str) -> None: ...


def awaited(outcome: Outcome) -> str | None:
    """The request that a thread is waiting for, if it has not really failed."""
    cause = outcome.failure or ""
    return cause.removeprefix(WAITING) if cause.startswith(WAITING) else None


class Replay(Sender):
    """One ask's own sender: what it learns of the server must not change another thread's
    request, which may have been paid for already. Its transport is never used."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        results: Results,
        queue: Callable[[RequestLine], None],
    ) -> None:
        super().__init__(target, settings, DirectTransport(target, settings, notify=print), print)
        self.taken: list[str] = []
        self._model = target
        self._results = results
        self._queue = queue

    async def send(self, request: Request[Any], tally: Tally, *, stretch: int = 1) -> RawReply:
        for attempt in itertools.count():
            custom_id = request_id(self._model.name, request, stretch, attempt)
            found = self._results.take(custom_id)
            if found is None:
                break
            raw, fresh = found
            self.taken.append(custom_id)
            if fresh:
                tally.usage += usage_of(raw, request, self._model.price, batch=True)
            fault = find_fault(raw)
            if fault is None:
                return raw
            if isinstance(fault, faults.Rejected) and (adapted := adapt(self.dialect, str(fault))):
                self.dialect = adapted
            elif not isinstance(fault, faults.Transient):
                raise fault
            elif (failures := tally.failures + 1) < TRIES:
                tally.failures = failures
            else:
                raise faults.AskFailed(f"Gave up after {failures} batches. {fault}")
        self._queue(self._line(custom_id, request, stretch))
        raise faults.NotCached(WAITING + custom_id)

    def _line(self, custom_id: str, request: Request[Any], stretch: int) -> RequestLine:
        target = self._model
        wanted = allowance(request, self.dialect) + request.max_tokens * (stretch - 1)
        limit = self.window.fit_allowance(request, wanted)
        body = build_body(request, target.name, self.dialect, max_tokens=limit)
        bound = target.price.ceiling(most_tokens(body), batch=True) if target.price else 0.0
        text = request_text(custom_id, body, target.service)
        return RequestLine(custom_id, request.prompt_tokens, bound, text)


class BatchClient(Client):
    def __init__(
        self,
        target: Target,
        settings: Settings,
        cache: ReplyCache,
        results: Results,
        queue: Callable[[RequestLine], None],
    ) -> None:
        uncapped = replace(settings, max_cost=None)  # The cap is applied where lines are submitted.
        self._new_replay = functools.partial(Replay, target, uncapped, results, queue)
        super().__init__(target, settings, cache, self._new_replay())
        self.dead_ends: list[str] = []  # The results that ended in a failure.
        self._model = target.name
        self._replies = cache
        self._results = results
        self._total = Usage()

    @property
    def usage(self) -> Usage:
        return self._total

    async def ask(self, request: Request[T], *, shrink: Callable[[int], Request[T]]) -> Reply[T]:
        if reply := self.cached(request):
            self._total += reply.usage
            return reply
        replay = self._new_replay()
        negotiation = Negotiation(replay, request, shrink)
        try:
            reply = await negotiation.run(retry_cut_off=True, proven=lambda: False)
        except faults.AskFailed as failure:
            failure.usage = negotiation.tally.usage
            if not isinstance(failure, faults.NotCached):
                self.dead_ends += replay.taken
            raise
        finally:
            self._total += negotiation.tally.usage
        self._replies.put(cache_key(self._model, request), reply)
        for custom_id in replay.taken:
            self._results.retire(custom_id)
        return reply
