"""What a run learns about how much the server can read, and about prompts that it cuts silently."""

import re
import string
from typing import Any

from summarizer.llm.faults import Overflow
from summarizer.llm.request import Request

MARGIN = 0.95
BLIND_SHRINK = 0.6
SMALLEST_CUT = 512  # No real window is this small, and made-up usage figures usually are.
SUSPICIOUS_SHARE = 0.6  # Of our estimate, which is cautious.
CONVINCING_GAIN = 1.2
# Tokenizers spend at least a token on nearly every word and short number, in any language.
WORD = re.compile(rf"[^\s\d{re.escape(string.punctuation)}]+|\d{{1,3}}")
LEAST_TOKENS_A_WORD = 0.9


class Window:
    """Sizes are in our estimated tokens, except `context` and `seen`, which are the server's."""

    def __init__(self, context: int | None) -> None:
        self.context = context
        self._scale = 1.0  # Our tokens for one of the server's.
        self._cut: tuple[int, int] | None = None  # A size that gets cut, and one that is safe.
        self._trusted = True
        self._overstated: set[int] = set()
        self.usage_varies = False
        self._last_seen = 0

    def limit_for(self, request: Request[Any]) -> int | None:
        """The size to shrink to before sending, if the request is known to be too large."""
        if self.context is not None:
            room = int((self.context - request.max_tokens) * self._scale)
            if request.prompt_tokens > room:
                return room
        if self._cut and request.prompt_tokens >= self._cut[0]:
            return self._cut[1]
        return None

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

    def looks_cut(self, request: Request[Any], seen: int) -> bool:
        """Whether the server says that it read fewer tokens than the prompt must have."""
        self.usage_varies |= bool(self._last_seen) and seen != self._last_seen
        self._last_seen = seen
        if not self.usage_varies and seen > request.prompt_tokens:
            self._overstated.add(seen)
        if not self._trusted or seen in self._overstated:
            return False
        if not SMALLEST_CUT <= seen < request.prompt_tokens * SUSPICIOUS_SHARE:
            return False
        words = sum(len(WORD.findall(message.content)) for message in request.messages)
        return seen < words * LEAST_TOKENS_A_WORD

    def confirm_cut(self, size: int, seen: int, smaller_size: int, smaller_seen: int) -> bool:
        """A server that cuts reads a greater share of a smaller prompt. One whose figures are
        constant, or just on another scale, does not, and is not believed again."""
        gain = (smaller_seen / max(smaller_size, 1)) / (seen / size)
        if smaller_seen == seen or gain < CONVINCING_GAIN:
            self._trusted = False
            return False
        self._cut = (min(size, self._cut[0]) if self._cut else size, max(seen, smaller_size))
        return True
