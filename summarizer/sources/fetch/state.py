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

# Each makes the next format. A topic's signature is null while no list shows it, and `due` means
# that it is to be downloaded.
MIGRATIONS = (
    """
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE topics (
        id INTEGER PRIMARY KEY,
        category INTEGER NOT NULL,
        bumped_at TEXT NOT NULL,
        signature TEXT,
        due INTEGER NOT NULL DEFAULT 1,
        checked_at REAL NOT NULL DEFAULT 0
    );
    """,
    # Format 1's listings could miss topics, so every list is read to its end once more.
    """
    ALTER TABLE topics ADD COLUMN unlisted INTEGER NOT NULL DEFAULT 0;
    DELETE FROM notes WHERE name LIKE 'listing of %';
    """,
)
IN_SCOPE = (
    "bumped_at >= :since "
    "AND (:everywhere OR category IN (SELECT value FROM json_each(:categories)))"
)


@dataclass(frozen=True)
class Scope:
    """The part of the forum that one fetch covers."""

    categories: tuple[str, ...]  # As the user named them. With none, it is the whole forum.
    since: str
    category_ids: set[int] = field(default_factory=set)

    @property
    def name(self) -> str:
        return json.dumps([", ".join(sorted(self.categories)) or None, self.since])

    @property
    def parameters(self) -> dict[str, object]:
        ids = json.dumps(sorted(self.category_ids))
        return {"since": self.since, "everywhere": not self.categories, "categories": ids}


@dataclass(frozen=True, slots=True)
class Position:
    """Where the lists last showed a topic."""

    category: int
    bumped_at: str


class State:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def note(self, name: str) -> str:
        row = self._database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return row[0] if row else ""

    def set_note(self, name: str, value: str) -> None:
        self._write("REPLACE INTO notes VALUES (?, ?)", [(name, value)])

    def known_ids(self) -> set[int]:
        return {topic_id for (topic_id,) in self._database.execute("SELECT id FROM topics")}

    def positions(self, scope: Scope) -> dict[int, Position]:
        """Of the topics that were in a list when their part of it was last read."""
        rows = self._database.execute(
            f"SELECT id, category, bumped_at FROM topics WHERE {IN_SCOPE} AND signature NOT NULL",
            scope.parameters,
        )
        return {topic_id: Position(category, bumped_at) for topic_id, category, bumped_at in rows}

    def to_download(self, scope: Scope, *, checked_before: float = 0) -> list[int]:
        """The new and changed topics first, then those that have gone unchecked for longest."""
        return self._ids(scope, "(due OR checked_at < :value)", checked_before)

    def never_checked(self, scope: Scope) -> list[int]:
        return self._ids(scope, "due AND checked_at = :value", 0)

    def private(self, scope: Scope, restricted_categories: set[int]) -> list[int]:
        condition = "(unlisted OR category IN (SELECT value FROM json_each(:value)))"
        return self._ids(scope, condition, json.dumps(sorted(restricted_categories)))

    def record_listed(self, topics: Iterable[ListedTopic]) -> None:
        self._write(
            "INSERT INTO topics (id, category, bumped_at, signature, unlisted) "
            "VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET due = 1, category = excluded.category, "
            "bumped_at = excluded.bumped_at, signature = excluded.signature, "
            "unlisted = excluded.unlisted "
            "WHERE signature IS NOT excluded.signature OR unlisted != excluded.unlisted",
            [(t.id, t.category, t.bumped_at, t.signature, t.unlisted) for t in topics],
        )

    def record_missing(self, topic_ids: Iterable[int]) -> None:
        """Topics that a list should have shown may be gone, or only unlisted or moved."""
        self._write("UPDATE topics SET due = 1, signature = NULL WHERE id = ?", zip(topic_ids))

    def record_due(self, topic_ids: Iterable[int]) -> None:
        self._write("UPDATE topics SET due = 1 WHERE id = ?", zip(topic_ids))

    def record_check(self, topic_id: int, *, still_due: bool = False) -> None:
        self._write(
            "UPDATE topics SET due = ?, checked_at = ? WHERE id = ?",
            [(still_due, time.time(), topic_id)],
        )

    def record_private(self, topic_id: int, *, category: int, unlisted: bool) -> None:
        """It stays due, so that it is downloaded as soon as it is public or wanted."""
        self._write(
            "UPDATE topics SET due = 1, category = ?, unlisted = ? WHERE id = ?",
            [(category, unlisted, topic_id)],
        )

    def match_files(self, saved: set[int]) -> None:
        """A topic without a file is due. A file without a record is left for a sweep to check."""
        known = self.known_ids()
        self.record_due(known - saved)
        self._write(
            "INSERT INTO topics (id, category, bumped_at, due) VALUES (?, 0, '', 0)",
            zip(saved - known),
        )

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
            if version > len(MIGRATIONS):
                raise StorageError(f"{path} was written by a newer version. Upgrade summarize.")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                database.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
            yield State(database)
    except sqlite3.Error as error:
        raise StorageError(
            f"Cannot use {path}: {error}. If it is damaged, delete it: the next fetch then "
            "downloads every topic again."
        ) from error
