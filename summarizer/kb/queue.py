"""The order in which entries are put before a reviewer, and the counts beside it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from summarizer.entry import Entry
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry
from summarizer.kb.filters import Filters, condition, marks
from summarizer.kb.search import ranked_keys

MOST_MATCHES = 100
# Each order's sort key (the entry's key breaks ties), and the index that has it.
ORDERS = {
    "uncertain": ("certainty", "entries_by_certainty"),
    "certain": ("-(certainty + 3 * (certainty <= 1))", "entries_by_certainty"),
    "topic": ("topic_id", "entries_by_topic"),
}
SHUFFLED = ("substr(id, -6)", "entries_shuffled")  # An id ends in a hash.


@dataclass(frozen=True, slots=True)
class Progress:
    states: Counter[str]
    stale: int
    regenerated: int
    blind: int

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def reviewed(self) -> int:
        return self.total - self.states["pending"]


class Queue:
    """Entries that pass the filters, in order. With `search`, the best matches for it instead.

    A blind queue must tell nothing of what the model said. It is shuffled, heeds only the filter
    that comes from the thread, and keeps bulk approvals, whose absence would show a confidence.
    """

    def __init__(
        self,
        database: Database,
        filters: Filters,
        *,
        order: str = "uncertain",
        search: str = "",
        blind: bool = False,
    ) -> None:
        self._database = database
        if blind:
            filters = Filters(signature=filters.signature, include_rejected=True)
            search = ""
        self._where, self._values = condition(database, filters)
        self._sort, index = SHUFFLED if blind else ORDERS[order]
        self._table = f"entries INDEXED BY {index}"
        if blind:
            self._where += " AND (method IS NULL OR method = 'bulk')"
        if search:
            keys = ranked_keys(database, search, filters, MOST_MATCHES)
            self._where += f" AND key IN ({marks(keys)})"
            self._values += keys
            self._sort = f"instr(',{','.join(map(str, keys))},', ',' || key || ',')"
            self._table = "entries NOT INDEXED"

    def count(self) -> int:
        return int(self._select("count(*)")[0][0])

    def page(self, offset: int, size: int) -> list[tuple[Entry, bool]]:
        """Each entry, and whether it has been regenerated since its review."""
        order = f"ORDER BY {self._sort}, key LIMIT ? OFFSET ?"
        sql = f"SELECT {DOCUMENT} FROM documents WHERE key = ?"
        return [
            (load_entry(self._database.value(sql, [key])), bool(regenerated))
            for key, regenerated in self._select("key, regenerated", order, size, offset)
        ]

    def place(self, entry_id: str) -> tuple[object, int] | None:
        """Where an entry sorts, whether or not it passes the filters."""
        sql = f"SELECT {self._sort}, key FROM entries WHERE id = ?"
        return next(iter(self._database.rows(sql, [entry_id])), None)

    def beside(self, place: tuple[object, int] | None, *, backwards: bool = False) -> str | None:
        """The id of the next entry. It starts again at the end, where skipped ones are waiting."""
        beyond, direction = ("<", "DESC") if backwards else (">", "ASC")
        order = f"ORDER BY {self._sort} {direction}, key {direction} LIMIT 1"
        rows = []
        if place:
            rows = self._select("key", f"AND ({self._sort}, key) {beyond} (?, ?) {order}", *place)
        rows = rows or self._select("key", f"AND key != ? {order}", place[1] if place else 0)
        if not rows:
            return None
        return str(self._database.value("SELECT id FROM entries WHERE key = ?", rows[0]))

    def pending_from(self, confidence: float, *, among_first: int) -> list[tuple[str, int]]:
        """The id and revision of each unreviewed fix that is at least this certain, least first.
        `among_first` leaves out the entries that a run has added since they were counted."""
        more = "AND state = 'pending' AND certainty BETWEEN ? AND 1 AND key <= ?"
        return self._select(
            "id, revision", f"{more} ORDER BY certainty, key", confidence, among_first
        )

    def _select(self, columns: str, more: str = "", *values: object) -> list[Any]:
        return self._database.rows(
            f"SELECT {columns} FROM {self._table} WHERE {self._where} {more}",
            [*self._values, *values],
        )


def progress(database: Database) -> Progress:
    states: Counter[str] = Counter()
    stale = regenerated = blind = 0
    for state, is_stale, is_regenerated, method, count in database.rows(
        "SELECT state, stale, regenerated, method, count(*) FROM entries"
        " WHERE state IN ('approved', 'edited', 'rejected') GROUP BY 1, 2, 3, 4"
    ):
        states[state] += count
        stale += count * is_stale
        regenerated += count * is_regenerated
        blind += count * (method == "blind")
    # No entry is ever deleted, so the highest key is their count.
    states["pending"] = (database.value("SELECT max(key) FROM entries") or 0) - states.total()
    return Progress(states, stale, regenerated, blind)


def common_signatures(database: Database, limit: int) -> list[tuple[str, int]]:
    return database.rows(
        "SELECT signature, count(*) FROM signatures GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?", [limit]
    )
