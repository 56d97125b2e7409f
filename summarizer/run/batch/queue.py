"""The requests that wait to be submitted, kept on disk: a forum's come to a gigabyte."""

import math
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from summarizer.llm.batch_lines import RequestLine

MOST_LINES = 50_000
MOST_BYTES = 200_000_000


@dataclass(slots=True)
class BatchSize:
    """The size of one file of requests as it is filled, and the limits on it."""

    most_tokens: float = math.inf
    most_cost: float = math.inf
    excess: float = 0.0  # USD that each line reserves beyond its own bound.
    lines: int = 0
    size: int = 0
    tokens: int = 0
    bound: float = 0.0

    def admit(self, line: RequestLine, size: int) -> bool:
        """Counts the line in if it fits. The first line is held only to the limit on cost, since
        an oversized one would otherwise never be sent."""
        full = (
            self.lines >= MOST_LINES
            or self.size + size > MOST_BYTES
            or self.tokens + line.tokens > self.most_tokens
        )
        if (full and self.lines) or self.bound + line.bound + self.excess > self.most_cost:
            return False
        self.lines += 1
        self.size += size
        self.tokens += line.tokens
        self.bound += line.bound + self.excess
        return True


@dataclass(frozen=True, slots=True)
class _Queued:
    line: RequestLine
    place: int  # Of its text in the spool.
    size: int


class RequestQueue:
    """Follow-ups come first, and then the others in their order. A request that is queued or in an
    open batch is not queued again."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.pending: set[str] = set()
        self.bound = 0.0
        self._spool = spool
        self._by_model: dict[str, deque[_Queued]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._by_model.values()))

    def add(self, line: RequestLine, text: str) -> None:
        if line.id in self.pending:
            return
        place = self._spool.seek(0, os.SEEK_END)
        queued = _Queued(line, place, size=self._spool.write(text.encode()))
        waiting = self._by_model.setdefault(line.model.name, deque())
        waiting.insert(0 if line.follows_up else len(waiting), queued)
        self.pending.add(line.id)
        self.bound += line.bound

    def first(self) -> RequestLine:
        heads = (waiting[0].line for waiting in self._by_model.values() if waiting)
        return max(heads, key=lambda line: line.follows_up)

    def take(self, batch: BatchSize) -> Iterator[str]:
        """Takes requests for one model only, because OpenAI refuses a batch that mixes them."""
        waiting = self._by_model[self.first().model.name] if self else deque()
        while waiting and batch.admit(waiting[0].line, waiting[0].size):
            queued = waiting.popleft()
            self.bound -= queued.line.bound
            self._spool.seek(queued.place)
            yield self._spool.read(queued.size).decode()
