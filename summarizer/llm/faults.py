"""The ways in which a request fails, each named for what can be done about it."""

from summarizer.errors import ThreadFailed
from summarizer.llm.usage import Usage


class Pending(Exception):
    """Is no failure: the request is in a batch, and a later round takes up its reply."""

    def __init__(self, request_id: str) -> None:
        self.request_id = request_id


class AskFailed(ThreadFailed):
    """A request got no valid answer. `usage` is what trying cost."""

    usage = Usage()


class NotCached(AskFailed):
    """The reply is not in the cache, and nothing may be sent."""


class Refused(AskFailed):
    """The model declined, or a content filter stepped in."""


class CutOff(AskFailed):
    """The reply ended at the token limit."""

    reasoned = False  # The model spent tokens on reasoning.


class InvalidAnswer(AskFailed):
    """The reply does not fit the schema."""

    content = ""
    problem = ""
    garbled = False  # The reply is empty or broken JSON, rather than JSON of the wrong shape.


class Overflow(AskFailed):
    """The prompt does not fit the model's context."""

    context: int | None = None
    prompt_tokens: int | None = None


class Rejected(AskFailed):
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
