"""Counts what a request would cost, and sends nothing."""

from typing import Any

from summarizer.llm import faults
from summarizer.llm.model import Model
from summarizer.llm.prices import Tokens
from summarizer.llm.raw import RawReply
from summarizer.llm.request import Request
from summarizer.llm.sender import Attempts, Sender
from summarizer.llm.usage import Usage


class DrySender(Sender):
    """Every request stays pending, so a dry run goes exactly as far as the cache takes it."""

    def __init__(self, model: Model, *, batch: bool) -> None:
        super().__init__(model)
        self._batch = batch

    @property
    def sends(self) -> bool:
        return False

    async def send(self, request: Request[Any], attempts: Attempts) -> RawReply:
        attempts.usage += expected_usage(request, self.model, batch=self._batch)
        raise faults.Pending("", request)


def expected_usage(request: Request[Any], model: Model, *, batch: bool) -> Usage:
    """At the price of the day's dearest hour."""
    answer = request.expected_tokens or request.max_tokens // 3
    tokens, price = Tokens(prompt=request.prompt_tokens, completion=answer), model.highest_price
    return Usage(
        requests=1,
        checks=int(request.is_check),
        prompt_tokens=tokens.prompt,
        completion_tokens=tokens.completion,
        cost=price.cost(tokens, batch=batch) if price else None,
    )
