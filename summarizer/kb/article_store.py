"""What the knowledge base keeps of articles. Their text is made from the entries on each use."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from summarizer.entry import Entry, Frozen
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry
from summarizer.kb.filters import Filters, condition
from summarizer.kb.meanings import Meanings

# Entries are grouped whatever their reviews say, so that a rejection moves no other entry.
GROUPED = "NOT withdrawn"


class Outline(Frozen):
    """Which entries an article groups."""

    id: str
    former_ids: tuple[str, ...] = ()  # Of the articles that have merged into it.
    family: str | None = None
    signatures: tuple[str, ...] = ()  # A question has none.
    keys: tuple[int, ...]


class ArticleStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all_entries(self) -> Iterator[tuple[int, Entry]]:
        """With their keys, in the order in which they were first stored."""
        for key, document in self._database.stream(
            f"SELECT key, {DOCUMENT} FROM entries JOIN documents USING (key)"
            f" WHERE {GROUPED} ORDER BY key"
        ):
            yield key, load_entry(document)

    def published(self, keys: Iterable[int]) -> dict[int, Entry]:
        """Leaves out the rejected, withdrawn and held-back entries."""
        where, values = condition(self._database, Filters())
        # The keys are numbers, and may be more than SQLite takes as parameters.
        rows = self._database.rows(
            f"SELECT key, {DOCUMENT} FROM entries JOIN documents USING (key)"
            f" WHERE key IN ({','.join(map(str, keys))}) AND {where}"
            " AND status != 'not_a_question'",
            values,
        )
        return {key: load_entry(document) for key, document in rows}

    def passing(self, filters: Filters) -> set[int]:
        where, values = condition(self._database, filters)
        sql = f"SELECT key FROM entries WHERE {where}"
        return {key for (key,) in self._database.rows(sql, values)}

    def keys_of(self, entry_ids: Iterable[str]) -> list[int]:
        """Zero, which is no entry's key, for an id that is not stored."""
        sql = "SELECT key FROM entries WHERE id = ?"
        return [self._database.value(sql, [entry_id]) or 0 for entry_id in entry_ids]

    def stamp(self) -> str:
        """Changes when a run stores or withdraws an entry, or when the index grows."""
        runs = self._database.value(
            f"SELECT group_concat(key || fingerprint || recipe) FROM entries WHERE {GROUPED}"
        )
        index = Meanings(self._database)
        size = index.path.stat().st_size if index.exists() else 0
        return hashlib.sha256(f"{runs} {size}".encode()).hexdigest()

    def is_current(self) -> bool:
        return bool(self._database.value("SELECT stamp FROM grouping") == self.stamp())

    def outlines(self) -> list[Outline]:
        return self._outlines("")

    def outlines_named(self, article_id: str) -> list[Outline]:
        """The article that has this id, or that had it."""
        return self._outlines("WHERE instr(outline, ?)", f'"{article_id}"')

    def outlines_near(self, key: int) -> list[Outline]:
        """The articles that have ever had this entry."""
        had = "SELECT article FROM article_history WHERE key = ?"
        return self._outlines(f"WHERE article IN ({had})", key)

    def history(self) -> list[tuple[str, int]]:
        """Each id with each key that it has stood for, the oldest first."""
        return self._database.rows("SELECT article, key FROM article_history ORDER BY rowid")

    def save(self, outlines: Sequence[Outline], stamp: str) -> None:
        """Saves nothing in a read-only knowledge base, which is grouped anew on each use."""
        if not self._database.writable:
            return
        stored = set(self.outlines())
        if stored == set(outlines) and self._database.value("SELECT stamp FROM grouping") == stamp:
            return
        with self._database.writing(durable=True):
            for outline in stored.difference(outlines):
                self._database.rows("DELETE FROM outlines WHERE article = ?", [outline.id])
            for outline in (outline for outline in outlines if outline not in stored):
                self._database.rows(
                    "INSERT OR REPLACE INTO outlines VALUES (?, ?)",
                    [outline.id, outline.model_dump_json()],
                )
                for key in outline.keys:
                    self._database.rows(
                        "INSERT OR IGNORE INTO article_history VALUES (?, ?)", [outline.id, key]
                    )
            self._database.rows("DELETE FROM grouping")
            self._database.rows("INSERT INTO grouping VALUES (?)", [stamp])

    def wording(self, article_id: str) -> str | None:
        sql = "SELECT wording FROM wordings WHERE article = ?"
        wording: str | None = self._database.value(sql, [article_id])
        return wording

    def save_wording(self, article_id: str, wording: str) -> None:
        with self._database.writing():
            sql = "INSERT OR REPLACE INTO wordings VALUES (?, ?)"
            self._database.rows(sql, [article_id, wording])

    def forget_wordings(self) -> None:
        if self._database.value("SELECT 1 FROM wordings"):
            with self._database.writing():
                self._database.rows("DELETE FROM wordings")

    def _outlines(self, where: str, *values: object) -> list[Outline]:
        rows = self._database.rows(f"SELECT outline FROM outlines {where}", values)
        return [Outline.model_validate_json(outline) for (outline,) in rows]
