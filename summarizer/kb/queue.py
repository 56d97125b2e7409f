"""The order in which entries are put before a reviewer, and the counts beside it."""

from dataclasses import dataclass, replace
from typing import Any

from summarizer.entry import Entry
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry
from summarizer.kb.filters import FLAGS, REVIEW_STATES, Condition, Filters, condition, marks
from summarizer.kb.history import seen_by
from summarizer.kb.labels import concealed, labelled_by
from summarizer.kb.query import parse
from summarizer.kb.search import ranked_keys

MOST_MATCHES = 100
OPENING = 240  # Characters of the question that a row of the list has.

# The test that an entry passes to be in each tab. A unary plus keeps SQLite from using that
# column's index, which here would be slower.
TABS = {
    "todo": "(+state = 'pending' OR stale)",
    **{state: f"+state = '{state}'" for state in REVIEW_STATES},
    **{flag: flag for flag in FLAGS},
    "held": "(held AND state != 'rejected')",
    "all": "1",
}
# Each order's sort key (the entry's key breaks ties), and the index that has its columns.
# A certainty lies between 0 and 2, so a larger step puts a whole group first.
ORDERS = {
    "uncertain": ("certainty - 10 * (stale + held)", "entries_by_certainty"),
    "doubted": ("certainty - 10 * (stale + held) - 30 * doubted", "entries_by_certainty"),
    "certain": ("-(certainty + 3 * (certainty <= 1))", "entries_by_certainty"),
    "topic": ("topic_id", "entries_by_topic"),
}
SHUFFLED = ("substr(id, -6)", "entries_shuffled")  # An id ends in a hash.
SAMPLE_ORDER = "coalesce((SELECT position FROM drawn AS own WHERE own.key = entries.key), 0)"
# For each tab whose skipped entries come round again, the test of those that are still waiting.
WAITING = {"all": TABS["todo"], **dict.fromkeys(("todo", "pending", "stale", "regenerated"), "1")}

Place = tuple[object, int]  # An entry's sort key, and its key.


@dataclass(frozen=True, slots=True)
class Row:
    entry: Entry
    question: str  # Its first words.
    regenerated: bool
    held: bool
    shown: bool


class Queue:
    """A tab's entries that pass the filters, in order. With `search`, its best matches among them.

    The drawn entries that the reviewer has yet to label are in the blind queue and in no other.
    That queue must tell nothing of what the model said. It is the sample, in the order drawn.
    Without a sample it is all that the reviewer has not seen, shuffled, and it heeds only the
    filters that come from the thread.
    """

    def __init__(
        self,
        database: Database,
        filters: Filters,
        *,
        tab: str = "all",
        order: str = "",
        search: str = "",
        blind: bool = False,
        reviewer: str | None = None,
    ) -> None:
        self._database, self._reviewer = database, reviewer
        sampled = blind and bool(database.rows("SELECT 1 FROM drawn LIMIT 1"))
        if blind:
            from_thread = Filters(
                signatures=filters.signatures,
                families=filters.families,
                own_families=filters.own_families,
            )
            filters, tab, search = Filters() if sampled else from_thread, "all", ""
        signatures = tuple(_stored_signature(database, text) for text in filters.signatures)
        filters = replace(filters, signatures=signatures, include_rejected=True, include_held=True)
        self._where, self._values = condition(database, filters)
        self._in_tab, self._waiting = TABS[tab], "1" if blind else WAITING.get(tab)
        self._sort, index = SHUFFLED if blind else ORDERS[order or "uncertain"]
        self._table = f"entries INDEXED BY {index}"
        self._matches: list[int] = []
        self._leave_out(labelled_by(reviewer) if blind else concealed(reviewer))
        if sampled:
            self._sort, self._table = SAMPLE_ORDER, "drawn CROSS JOIN entries USING (key)"
        elif blind:
            self._leave_out(seen_by(reviewer))
        if search:
            # The matches are chosen from every tab, so that worse ones do not take the places of
            # those that get reviewed.
            self._matches = keys = ranked_keys(database, search, filters, MOST_MATCHES)
            self._where += f" AND key IN ({marks(keys)})"
            self._values += keys
            self._table = "entries NOT INDEXED"
            if not order:
                self._sort = f"instr(',{','.join(map(str, keys))},', ',' || key || ',')"

    @property
    def leaves_matches_out(self) -> bool:
        return len(self._matches) == MOST_MATCHES

    def count(self) -> int:
        return int(self._select("count(*)")[0][0])

    def tab_counts(self) -> dict[str, int]:
        sums = ", ".join(f"total({test})" for test in TABS.values())
        sql = f"SELECT {sums} FROM {self._table} WHERE {self._where}"
        return dict(zip(TABS, map(int, self._database.rows(sql, self._values)[0]), strict=True))

    def page(self, offset: int, size: int) -> list[Row]:
        order = f"ORDER BY {self._sort}, key LIMIT ? OFFSET ?"
        keys = self._select("key", order, size, offset)
        return [self.row(self._id_of(key)) for (key,) in keys]

    def row(self, entry_id: str) -> Row:
        seen, values = seen_by(self._reviewer)
        ((document, question, *flags),) = self._database.rows(
            f"SELECT {DOCUMENT}, substr(json_extract(thread, '$.posts[0].text'), 1, {OPENING}),"
            f" regenerated, held, {seen}"
            " FROM entries JOIN documents USING (key) JOIN threads USING (key) WHERE id = ?",
            [*values, entry_id],
        )
        return Row(load_entry(document), question or "", *map(bool, flags))

    def place(self, entry_id: str) -> Place | None:
        """Where an entry sorts, whether or not it passes the filters."""
        sql = f"SELECT {self._sort}, key FROM entries WHERE id = ?"
        return next(iter(self._database.rows(sql, [entry_id])), None)

    def beside(self, place: Place | None, *, backwards: bool = False) -> str | None:
        """The id of the next entry. After the last one comes the first."""
        return self._next(place, backwards=backwards) or self._next(None, backwards=backwards)

    def after_deciding(self, place: Place | None) -> str | None:
        """The id of the entry to decide next, or None when the queue is finished.

        Where entries are waiting for a review, the skipped ones come round again. A tab of entries
        that a decision leaves in it is gone through once."""
        if (waiting := self._waiting) is None:
            return self._next(place)
        return self._next(place, waiting) or self._next(None, waiting)

    def pending_from(
        self, confidence: float, *, among_first: int, doubted: bool
    ) -> list[tuple[str, int]]:
        """The id and revision of each unreviewed fix that is at least this certain, least first.
        `among_first` leaves out the entries that a run has added since they were counted."""
        return self._select(
            "id, revision",
            "AND state = 'pending' AND NOT held AND doubted <= ? AND certainty BETWEEN ? AND 1"
            " AND key <= ? ORDER BY certainty, key",
            doubted,
            confidence,
            among_first,
        )

    def last_key(self) -> int:
        return int(self._database.value("SELECT max(key) FROM entries") or 0)

    def common_signatures(self, limit: int) -> list[tuple[str, int]]:
        sql = "SELECT signature, count(*) FROM signatures GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"
        return self._database.rows(sql, [limit])

    def _leave_out(self, unwanted: Condition) -> None:
        test, values = unwanted
        self._where += f" AND NOT {test}"
        self._values += values

    def _next(self, place: Place | None, test: str = "1", *, backwards: bool = False) -> str | None:
        beyond, direction = ("<", "DESC") if backwards else (">", "ASC")
        if place:
            test += f" AND ({self._sort}, key) {beyond} (?, ?)"
        order = f"ORDER BY {self._sort} {direction}, key {direction} LIMIT 1"
        rows = self._select("key", f"AND {test} {order}", *place or ())
        return self._id_of(rows[0][0]) if rows else None

    def _id_of(self, key: int) -> str:
        """The id is not in every sorting index, so selecting it there would read many rows."""
        return str(self._database.value("SELECT id FROM entries WHERE key = ?", [key]))

    def _select(self, columns: str, more: str = "", *values: object) -> list[Any]:
        return self._database.rows(
            f"SELECT {columns} FROM {self._table} WHERE {self._where} AND {self._in_tab} {more}",
            [*self._values, *values],
        )


def _stored_signature(database: Database, text: str) -> str:
    """A pasted error line stands for its signature, unless it is part of one as it is."""
    sql = "SELECT 1 FROM signatures WHERE instr(lower(signature), lower(?)) LIMIT 1"
    if database.value(sql, [text]):
        return text
    return parse(text).signature or text
