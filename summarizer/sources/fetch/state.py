"""What a fetch remembers between runs: what it has seen of each topic, and how far it has got."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from summarizer.errors import StorageError
from summarizer.sources.fetch.forum import ListedTopic

VERSION = 1
# A topic's signature is null while the listing does not show it. `due` means "to be downloaded".
SCHEMA = f"""
BEGIN;
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE topics (
    id INTEGER PRIMARY KEY,
    category INTEGER NOT NULL,
    bumped_at TEXT NOT NULL,
    signature TEXT,
    due INTEGER NOT NULL DEFAULT 1,
    checked_at REAL NOT NULL DEFAULT 0
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
IN_SCOPE = (
    "bumped_at >= :since "
    "AND (:everywhere OR category IN (SELECT value FROM json_each(:categories)))"
)


@dataclass(frozen=True)
class Scope:
    """The part of the forum that one fetch covers."""

    category: str | None
    since: str
    category_ids: set[int] = field(default_factory=set)

    @property
    def name(self) -> str:
        return json.dumps([self.category, self.since])

    @property
    def parameters(self) -> dict[str, object]:
        ids = json.dumps(sorted(self.category_ids))
        return {"since": self.since, "everywhere": not self.category, "categories": ids}


class State:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def note(self, name: str) -> str:
        row = self._database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return row[0] if row else ""

    def set_note(self, name: str, value: str) -> None:
        self._write("REPLACE INTO notes VALUES (?, ?)", [(name, value)])

    def record_listed(self, topics: Iterable[ListedTopic]) -> None:
        self._write(
            "INSERT INTO topics (id, category, bumped_at, signature) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET due = 1, category = excluded.category, "
            "bumped_at = excluded.bumped_at, signature = excluded.signature "
            "WHERE signature IS NOT excluded.signature",
            [(topic.id, topic.category, topic.bumped_at, topic.signature) for topic in topics],
        )

    def record_unlisted(self, scope: Scope, listed: set[int], *, newer_than: str) -> None:
        """Topics that the listing should have shown may be gone, or only unlisted or moved."""
        expected = self._ids(scope, "signature NOT NULL AND bumped_at > :value", newer_than)
        self._write(
            "UPDATE topics SET due = 1, signature = NULL WHERE id = ?",
            [(topic_id,) for topic_id in expected if topic_id not in listed],
        )

    def match_files(self, saved: set[int]) -> None:
        """A topic without a file is due. A file without a record is left for a sweep to check."""
        known = {topic_id for (topic_id,) in self._database.execute("SELECT id FROM topics")}
        self._write("UPDATE topics SET due = 1 WHERE id = ?", zip(known - saved))
        self._write("INSERT INTO topics VALUES (?, 0, '', NULL, 0, 0)", zip(saved - known))

    def record_check(self, topic_id: int, *, failed: bool = False, gone: bool = False) -> None:
        self._write(
            "UPDATE topics SET due = ?, checked_at = ?, "
            "signature = CASE WHEN ? THEN NULL ELSE signature END WHERE id = ?",
            [(failed, time.time(), gone, topic_id)],
        )

    def to_download(self, scope: Scope, *, checked_before: float = 0) -> list[int]:
        """The new and changed topics first, then those that have gone unchecked for longest."""
        return self._ids(scope, "(due OR checked_at < :value)", checked_before)

    def _ids(self, scope: Scope, condition: str, value: object) -> list[int]:
        rows = self._database.execute(
            f"SELECT id FROM topics WHERE {IN_SCOPE} AND {condition} "
            "ORDER BY due DESC, checked_at, bumped_at DESC",
            scope.parameters | {"value": value},
        )
        return [topic_id for (topic_id,) in rows]

    def _write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self._database:
            self._database.executemany(statement, rows)


@contextmanager
def open_state(path: Path) -> Iterator[State]:
    try:
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise StorageError(f"{path} was written by a newer version. Upgrade summarize.")
            if not version:
                database.executescript(SCHEMA)
            yield State(database)
    except sqlite3.Error as error:
        raise StorageError(
            f"Cannot use {path}: {error}. If it is damaged, delete it: the next fetch then "
            "downloads every topic again."
        ) from error
