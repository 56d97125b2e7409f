"""Gets completions from a batch's results.

A request is repaired exactly as a live one is, but against the results that have arrived so far.
Where the next result is missing, its request is queued and the thread waits. Each round therefore
replays a thread from its start and gets one step further, and no conversation has to be saved.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from summarizer.llm import faults
from summarizer.llm.batch_lines import RequestLine, request_id, request_text
from summarizer.llm.dialect import adapt
from summarizer.llm.model import Model
from summarizer.llm.raw import RawReply
from summarizer.llm.request import Request
from summarizer.llm.sender import Attempts, Sender
from summarizer.llm.server_errors import find_fault
from summarizer.llm.spending import most_tokens, usage_of
from summarizer.run.batch.ledger import Ledger
from summarizer.run.batch.queue import RequestQueue

TRIES = 4  # For a line that expires or meets a server error. Each try may take a day.


class BatchSender(Sender):
    """Serves a single ask, because what it learns of the server must not change the request of
    another thread, which may have been paid for already."""

    def __init__(self, model: Model, ledger: Ledger, queue: RequestQueue) -> None:
        super().__init__(model)
        self._ledger = ledger
        self._queue = queue
        self._taken: list[str] = []

    @asynccontextmanager
    async def asking(self, request: Request[Any]) -> AsyncIterator[None]:
        try:
            yield
        except faults.AskFailed:
            self._ledger.failed_ids += self._taken
            raise
        for custom_id in self._taken:
            self._ledger.retire(custom_id)

    async def send(self, request: Request[Any], attempts: Attempts) -> RawReply:
        model, price, attempt = self.model, self.model.highest_price, 0
        while True:
            custom_id = request_id(model.cache_name, request, attempts.limit_factor, attempt)
            found = self._ledger.take(custom_id)
            if found is None:
                break
            raw, first_use = found
            self._taken.append(custom_id)
            if first_use:
                attempts.usage += usage_of(raw, request, price, batch=True)
            fault = find_fault(raw)
            if fault is None:
                return raw
            if isinstance(fault, faults.BadRequest) and (
                adapted := adapt(self.dialect, str(fault))
            ):
                self.dialect = adapted
            elif not isinstance(fault, faults.Transient):
                raise fault
            else:
                attempts.failures += 1
                if attempts.failures >= TRIES:
                    raise faults.AskFailed(f"Gave up after {attempts.failures} batches. {fault}")
            attempt += 1
        body = self.body(request, attempts)
        bound = price.ceiling(most_tokens(body), batch=True) if price else 0.0
        line = RequestLine(custom_id, model, request.prompt_tokens, bound, request.follows_up)
        self._queue.add(line, request_text(custom_id, body, model.service))
        raise faults.Pending(custom_id, request)
