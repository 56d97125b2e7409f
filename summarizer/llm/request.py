"""A request and its reply, free of any server's dialect."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from summarizer.llm.usage import Usage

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Generic[T]):
    answer: T
    usage: Usage
    shrunk_to: int | None = None  # The prompt size that the server's context forced, if any.
