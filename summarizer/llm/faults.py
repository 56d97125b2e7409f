"""The ways in which a request fails, each named for what can be done about it."""

from typing import Any, Self

from summarizer.errors import ThreadFailed
from summarizer.llm.extra_body import NO_THINKING
from summarizer.llm.prices import Tokens
from summarizer.llm.request import Request


class Pending(Exception):
    """The request has not failed: it is in a batch, or the run is a dry one."""

    def __init__(self, request_id: str, request: Request[Any]) -> None:
        self.request_id = request_id
        self.request = request


class AskFailed(ThreadFailed):
    """A request got no valid answer."""


class NotCached(AskFailed):
    """The reply is not in the cache, and nothing may be sent."""


class ContentFiltered(AskFailed):
    """The model declined, or a content filter stepped in."""


class CutOff(AskFailed):
    """The reply ended at the token limit."""

    tokens = Tokens()  # The usage that the server reported for it.


class ThoughtTooLong(CutOff):
    """The reply was cut off because thinking, shown or hidden, used up the limit."""

    def __str__(self) -> str:
        return (
            "The reply was cut off because the model thought until its token limit. Turn thinking "
            f"off, as with {NO_THINKING}, or set a larger max_tokens there."
        )


class InvalidAnswer(AskFailed):
    """The reply does not fit the schema."""

    content = ""
    problem = ""
    garbled = False  # The reply is empty or broken JSON, rather than JSON of the wrong shape.

    @classmethod
    def of(cls, content: str, problem: str, *, garbled: bool) -> Self:
        invalid = cls(f"The model's reply was invalid: {problem}.")
        invalid.content, invalid.problem, invalid.garbled = content, problem, garbled
        return invalid


class Overflow(AskFailed):
    """The prompt does not fit the model's context."""

    context: int | None = None
    prompt_tokens: int | None = None


class BadRequest(AskFailed):
    """The server found fault with the request, and would again."""


class Transient(AskFailed):
    """The same request may well succeed later."""

    retry_after: float | None = None


class RateLimited(Transient):
    """The server asks for fewer requests."""


class TimedOut(Transient):
    """No reply came in time."""


class Unreachable(Transient):
    """No connection could be made, so nothing was sent."""
