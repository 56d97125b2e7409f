"""Tells the page that follows a decision what has just been done.

The redirect's address names the step, and only the first page to ask is told of it. A bookmark or
a reload therefore neither repeats the message nor offers to undo an old decision.
"""

import secrets
from dataclasses import dataclass

from summarizer.kb.history import Decision

KINDS = ("did", "undone", "redone")  # Each is also the parameter that names the step.


@dataclass(frozen=True, slots=True)
class News:
    kind: str
    decision: Decision
    entries: int  # How many a bulk approval has in force.


class Sitting:
    """One run of the server. A tab's undo and redo reach no further back than its start."""

    def __init__(self) -> None:
        self.id = secrets.token_hex(8)
        self._untold: dict[tuple[str, int], News] = {}

    def announce(self, news: News) -> dict[str, int]:
        """Returns the parameter by which the next page asks for it."""
        self._untold[news.kind, news.decision.step] = news
        return {news.kind: news.decision.step}

    def take(self, kind: str, step: int) -> News | None:
        return self._untold.pop((kind, step), None)
