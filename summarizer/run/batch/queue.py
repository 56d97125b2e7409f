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


class RequestQueue:
    """First in, first out for each model. A request that is queued or in an open batch is not
    queued again."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.pending: set[str] = set()
        self.bound = 0.0
        self._spool = spool
        # By model name, each line with the place and size of its text in the spool.
        self._lines: dict[str, deque[tuple[RequestLine, int, int]]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._lines.values()))

    def add(self, line: RequestLine, text: str) -> None:
        if line.id in self.pending:
            return
        place = self._spool.seek(0, os.SEEK_END)
        size = self._spool.write(text.encode())
        self._lines.setdefault(line.model.name, deque()).append((line, place, size))
        self.pending.add(line.id)
        self.bound += line.bound

    def first(self) -> RequestLine:
        return next(lines for lines in self._lines.values() if lines)[0][0]

    def take(self, batch: BatchSize) -> Iterator[str]:
        """Takes requests for one model only, because OpenAI refuses a batch that mixes them."""
        lines = self._lines[self.first().model.name] if self else deque()
        while lines and batch.admit(lines[0][0], lines[0][2]):
            line, place, size = lines.popleft()
            self.bound -= line.bound
            self._spool.seek(place)
            yield self._spool.read(size).decode()
