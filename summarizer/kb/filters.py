"""Which entries a command is about."""

from dataclasses import dataclass

from summarizer.kb.database import Database
from summarizer.kb.words import match_all, telling_words

REVIEW_STATES = ("pending", "approved", "edited", "rejected")
FLAGS = ("stale", "regenerated")  # Since the review, the thread or the generated entry changed.
STATES = (*REVIEW_STATES, *FLAGS)
NO_CONFIDENCE = 2.0  # The `certainty` of an entry without a confidence, so that it sorts last.


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """An entry must pass every filter that is set. All of them see reviewed values."""

    statuses: tuple[str, ...] = ()
    states: tuple[str, ...] = ()  # Any of STATES.
    min_confidence: float | None = None  # Entries without a confidence pass neither bound.
    max_confidence: float | None = None
    signature: str | None = None  # A whole signature or, if none is equal, part of one.
    forum: str | None = None
    query: str | None = None  # Words that must all occur.
    include_rejected: bool = False


EVERYTHING_KEPT = Filters()


def condition(database: Database, filters: Filters) -> tuple[str, list[object]]:
    """SQL that is true of the matching rows of `entries`, and its values."""
    clauses: list[str] = []
    values: list[object] = []

    def require(clause: str, *more: object) -> None:
        clauses.append(clause)
        values.extend(more)

    if filters.statuses:
        require(f"status IN ({marks(filters.statuses)})", *filters.statuses)
    if filters.states:
        flags = "".join(f" OR {flag}" for flag in FLAGS if flag in filters.states)
        # The plus keeps SQLite off the state index, which seldom narrows and cannot order.
        require(f"(+state IN ({marks(filters.states)}){flags})", *filters.states)
    if not filters.include_rejected and "rejected" not in filters.states:
        require("state != 'rejected'")
    if filters.min_confidence is not None or filters.max_confidence is not None:
        highest = 1.0 if filters.max_confidence is None else min(filters.max_confidence, 1.0)
        require("+certainty BETWEEN ? AND ?", filters.min_confidence or 0.0, highest)
    if filters.forum:
        require("forum = ? COLLATE NOCASE", filters.forum)
    if filters.signature:
        whole = database.value("SELECT 1 FROM signatures WHERE signature = ?", [filters.signature])
        test = "signature = ?" if whole else "instr(lower(signature), lower(?))"
        require(f"+entries.key IN (SELECT key FROM signatures WHERE {test})", filters.signature)
    if filters.query:
        words = match_all(telling_words(filters.query)) or '""'
        require("+entries.key IN (SELECT rowid FROM words WHERE words MATCH ?)", words)
    return " AND ".join(clauses) or "1", values


def marks(values: tuple[object, ...] | list[int] | list[str]) -> str:
    return ", ".join("?" * len(values))
