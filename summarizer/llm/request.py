"""A request, its reply and what it cost, free of any server's dialect."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

Role = Literal["system", "user", "assistant"]
T = TypeVar("T", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Request(Generic[T]):
    messages: tuple[Message, ...]
    answer_type: type[T]  # Gives the JSON schema and validates the reply.
    max_tokens: int  # For the visible answer; reasoning models get more.
    prompt_tokens: int  # An estimate, and no part of the cache key.
    expected_tokens: int | None = None  # For a dry run. By default a third of `max_tokens`.
    is_check: bool = False  # The work can do without its answer.

    @property
    def follows_up(self) -> bool:
        """Whether it finishes work that has been paid for in part. Such requests go first, so that
        a cost cap leaves whole entries rather than many halves."""
        return self.is_check or any(message.role == "assistant" for message in self.messages)


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Tokens and cost are those of requests really sent, failed ones included."""

    requests: int = 0
    checks: int = 0  # Of the requests.
    cache_hits: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0  # USD; None when the price is unknown.

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            checks=self.checks + other.checks,
            cache_hits=self.cache_hits + other.cache_hits,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Generic[T]):
    answer: T
    usage: Usage
    shrunk_to: int | None = None  # The prompt size that the server's context forced, if any.
