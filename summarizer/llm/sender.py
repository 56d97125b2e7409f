"""What every way of getting a completion shares: at once, from a batch, or in a dry run."""

from abc import ABC, abstractmethod
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from summarizer.llm.dialect import REASONING_TOKENS, Body, build_body, dialect_for
from summarizer.llm.extra_body import with_extra_body
from summarizer.llm.faults import Overflow, Pending
from summarizer.llm.model import Model
from summarizer.llm.prices import Tokens
from summarizer.llm.raw import RawReply
from summarizer.llm.request import Request, Usage

MARGIN = 0.95
BLIND_SHRINK = 0.6  # The share of a prompt that is kept when an overflow states no size.


@dataclass(slots=True)
class Attempts:
    """What one request has been through, over all its retries and repairs."""

    usage: Usage = field(default_factory=Usage)
    failures: int = 0
    timeouts: int = 0
    limit_factor: int = 1  # Multiplies the tokens allowed for the answer, after a cut-off reply.


class ContextWindow:
    """How much a server can read, going by what it states and by --context.

    Sizes are in our estimated tokens, except `context`, which is in the server's.
    """

    def __init__(self, context: int | None) -> None:
        self.context = context
        self._scale = 1.0  # How many estimated tokens make one of the server's.
        self.cuts_silently = False  # Ollama drops part of a long prompt instead of refusing it.

    def limit_for(self, request: Request[Any]) -> int | None:
        """The size to shrink to before sending, if the request is known to be too large."""
        if self.context is None:
            return None
        room = int((self.context - request.max_tokens) * self._scale)
        return room if request.prompt_tokens > room else None

    def fit_allowance(self, request: Request[Any], wanted: int) -> int:
        if self.context is None:
            return wanted
        room = self.context - int(request.prompt_tokens / self._scale)
        return max(request.max_tokens, min(wanted, room))

    def after_overflow(self, request: Request[Any], overflow: Overflow) -> int:
        self.context = overflow.context or self.context
        if overflow.context and overflow.prompt_tokens:
            self._scale = min(MARGIN * request.prompt_tokens / overflow.prompt_tokens, 1.0)
        limit = self.limit_for(request)
        return int(request.prompt_tokens * BLIND_SHRINK) if limit is None else limit


class Sender(ABC):
    """Gets completions from one model, and remembers what its server has shown of itself."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.dialect = dialect_for(model.name, model.service)
        self.window = ContextWindow(model.context if model.embedded else model.settings.context)
        self.has_answered = False

    @property
    def sends(self) -> bool:
        """Whether its requests reach a server now, and so may be billed."""
        return not self.model.settings.offline

    def asking(self, request: Request[Any]) -> AbstractAsyncContextManager[None]:
        """Is entered when the cache lacks a reply, and left when it has one or the ask fails."""
        return nullcontext()

    @abstractmethod
    async def send(self, request: Request[Any], attempts: Attempts) -> RawReply:
        """Gives a completion, whose answer may yet be invalid."""

    def answer_limit(self, request: Request[Any], attempts: Attempts) -> int:
        wanted = request.max_tokens * attempts.limit_factor
        return self.window.fit_allowance(request, wanted + REASONING_TOKENS * self.dialect.reasons)

    def body(self, request: Request[Any], attempts: Attempts) -> Body:
        limit = self.answer_limit(request, attempts)
        body = build_body(request, self.model.name, self.dialect, max_tokens=limit)
        return with_extra_body(body, self.model.settings.extra_body)


class DrySender(Sender):
    """Counts what a request would cost. It stays pending, so a dry run goes exactly as far as the
    cache takes it."""

    def __init__(self, model: Model, *, batch: bool) -> None:
        super().__init__(model)
        self._batch = batch

    @property
    def sends(self) -> bool:
        return False

    async def send(self, request: Request[Any], attempts: Attempts) -> RawReply:
        attempts.usage += expected_usage(request, self.model, batch=self._batch)
        raise Pending("", request)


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
