"""The requests that wait to be submitted, kept on disk: a forum's come to a gigabyte."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from summarizer.llm.batch_lines import RequestLine

MOST_LINES = 50_000
MOST_BYTES = 200_000_000


@dataclass(slots=True)
class Portion:
    """One file's worth of requests, and the limits on it."""

    most_tokens: float = math.inf
    most_cost: float = math.inf
    lines: int = 0
    size: int = 0
    tokens: int = 0
    bound: float = 0.0

    def admit(self, line: RequestLine) -> bool:
        """A first line is held back by its cost alone, or it could never go at all."""
        full = (
            self.lines >= MOST_LINES
            or self.size + len(line.text) > MOST_BYTES
            or self.tokens + line.tokens > self.most_tokens
        )
        if (full and self.lines) or self.bound + line.bound > self.most_cost:
            return False
        self.lines += 1
        self.size += len(line.text)
        self.tokens += line.tokens
        self.bound += line.bound
        return True


class Queue:
    """First in, first out. A request that is queued or in an open batch is not queued again."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.pending: set[str] = set()
        self.tokens = 0
        self.bound = 0.0
        self._spool = spool
        self._front = 0
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, line: RequestLine) -> None:
        if line.id in self.pending:
            return
        self._spool.seek(0, os.SEEK_END)
        self._spool.write(f"{line.id} {line.tokens} {line.bound!r} {line.text}".encode())
        self.pending.add(line.id)
        self._count(line, 1)

    def first(self) -> RequestLine:
        self._spool.seek(self._front)
        custom_id, tokens, bound, text = self._spool.readline().decode().split(" ", 3)
        return RequestLine(custom_id, int(tokens), float(bound), text)

    def take(self, portion: Portion) -> Iterator[str]:
        while self and portion.admit(line := self.first()):
            self._front = self._spool.tell()
            self._count(line, -1)
            yield line.text

    def _count(self, line: RequestLine, sign: int) -> None:
        self._length += sign
        self.tokens += sign * line.tokens
        self.bound += sign * line.bound
