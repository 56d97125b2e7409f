"""How much a server can read, going by what it states and by --context."""

from typing import Any

from summarizer.llm.faults import Overflow
from summarizer.llm.request import Request

MARGIN = 0.95
BLIND_SHRINK = 0.6  # The share of a prompt that is kept when an overflow states no size.


class Window:
    """Sizes are in our estimated tokens, except `context`, which is in the server's."""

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
