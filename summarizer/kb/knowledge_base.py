"""What runs and commands do with a knowledge base."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Self

from summarizer.entry import Entry
from summarizer.errors import StorageError, UsageError
from summarizer.kb import current
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import dump_entry, dump_thread, load_entry, load_thread
from summarizer.kb.filters import EVERYTHING_KEPT, Filters, condition
from summarizer.kb.reviews import Reviews
from summarizer.kb.search import ranked_keys
from summarizer.thread import Identity, Thread

LOCK_NAME = "run.lock"


@dataclass(frozen=True, slots=True)
class Stored:
    entry_id: str
    fingerprint: str
    recipe: str


@dataclass(frozen=True, slots=True)
class Failure:
    topic_id: int
    forum: str | None
    title: str
    cause: str


class KnowledgeBase:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.reviews = Reviews(database)
        self._promised: dict[str, Identity] = {}  # Ids handed out whose entries are under way.

    @classmethod
    def open(cls, folder: Path, *, create: bool = False) -> Self:
        return cls(Database(folder, create=create))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def writer_lock(self) -> Iterator[None]:
        """Keeps out a second run, which would pay for the same threads. Reviews need no lock."""
        import filelock

        folder = self.database.path.parent
        lock = filelock.FileLock(folder / LOCK_NAME, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout as error:
            raise StorageError(
                f"Another run is writing to {folder}. Wait for it, or choose another --kb."
            ) from error
        except OSError as error:
            raise StorageError(
                f"Cannot write to {folder}: {error.strerror}. Choose another folder with --kb."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def lookup(self, identity: Identity) -> Stored | None:
        """The stored copy of a topic. None also when two fit equally: a guess could overwrite
        another forum's entry."""
        fitting = sorted(
            (
                (_closeness(identity, known), row)
                for known, row in self._known("entries", "id, fingerprint, recipe", identity)
            ),
            reverse=True,
        )
        if not fitting or (len(fitting) > 1 and fitting[0][0] == fitting[1][0]):
            return None
        return Stored(*fitting[0][1])

    def new_id(self, identity: Identity) -> str:
        with_forum = identity.new_entry_id(with_forum=True)
        choices = chain(
            (identity.new_entry_id(), with_forum), (f"{with_forum}-{n}" for n in count(2))
        )
        return next(
            choice
            for choice in choices
            if not self.database.value("SELECT 1 FROM entries WHERE id = ?", [choice])
            and self._promised.setdefault(choice, identity) == identity
        )

    def store(self, entry: Entry, thread: Thread, *, fingerprint: str, recipe: str) -> None:
        about = [thread.forum, thread.created_at, thread.title, fingerprint, recipe]
        with self.database.writing():
            rows = self.database.rows("SELECT key, review FROM entries WHERE id = ?", [entry.id])
            if rows:
                self._replace(rows[0][0], rows[0][1], entry, thread, about)
            else:
                self._insert(entry, thread, about)
            self._clear_failure(thread.identity)
        self._promised.pop(entry.id, None)

    def record_failure(self, identity: Identity, cause: str) -> None:
        with self.database.writing():
            self._clear_failure(identity)
            self.database.rows(
                "INSERT INTO failures VALUES (?, ?, ?, ?, ?)",
                [identity.topic_id, identity.forum, identity.created_at, identity.title, cause],
            )

    def failures(self) -> list[Failure]:
        sql = "SELECT topic_id, forum, title, cause FROM failures ORDER BY topic_id, forum"
        return [Failure(*row) for row in self.database.rows(sql)]

    def entry(self, entry_id: str) -> Entry:
        return load_entry(self._document(DOCUMENT, "documents", entry_id))

    def thread(self, entry_id: str) -> Thread:
        return load_thread(self._document("thread", "threads", entry_id))

    def entries(self, filters: Filters = EVERYTHING_KEPT) -> Iterator[Entry]:
        where, values = condition(self.database, filters)
        for (document,) in self.database.stream(
            f"SELECT {DOCUMENT} FROM entries INDEXED BY entries_by_topic"
            f" JOIN documents USING (key) WHERE {where} ORDER BY topic_id, id",
            values,
        ):
            yield load_entry(document)

    def count(self, filters: Filters = EVERYTHING_KEPT) -> int:
        where, values = condition(self.database, filters)
        return int(self.database.value(f"SELECT count(*) FROM entries WHERE {where}", values))

    def search(
        self, query: str, filters: Filters = EVERYTHING_KEPT, limit: int = 10
    ) -> list[Entry]:
        """Best first. The query is words, an error line or a whole traceback."""
        sql = f"SELECT {DOCUMENT} FROM documents WHERE key = ?"
        with self.database.reading():
            keys = ranked_keys(self.database, query, filters, limit)
            return [load_entry(self.database.value(sql, [key])) for key in keys]

    def labelled(self, filters: Filters = EVERYTHING_KEPT) -> Iterator[tuple[Entry, Thread]]:
        """Entries that a person approved, edited or labelled blind, one at a time, each with the
        thread as that person saw it."""
        where, values = condition(self.database, filters)
        for document, seen in self.database.stream(
            f"SELECT {DOCUMENT}, (SELECT thread FROM reviews WHERE step = entries.review)"
            " FROM entries JOIN documents USING (key)"
            f" WHERE state IN ('approved', 'edited') AND method != 'bulk' AND {where}"
            " ORDER BY topic_id, id",
            values,
        ):
            yield load_entry(document), load_thread(seen)

    def _insert(self, entry: Entry, thread: Thread, about: list[str | None]) -> None:
        run = self.database.rows
        run(
            "INSERT INTO entries (id, topic_id, forum, created_at, title, fingerprint, recipe,"
            " status, certainty, state, method, stale, regenerated, revision)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 1)",
            [entry.id, entry.topic_id, *about, *current.filter_values(entry)],
        )
        key = self.database.value("SELECT last_insert_rowid()")
        run("INSERT INTO documents VALUES (?, ?, NULL)", [key, dump_entry(entry)])
        run("INSERT INTO threads VALUES (?, ?)", [key, dump_thread(thread)])
        current.index(self.database, key, entry, thread)

    def _replace(
        self, key: int, review: int | None, entry: Entry, thread: Thread, about: list[str | None]
    ) -> None:
        run = self.database.rows
        before = load_entry(self._document("generated", "documents", entry.id))
        # A review page that is open stays valid unless it would now look different.
        changed = (
            before.model_copy(update={"provenance": entry.provenance}) != entry
            or self.thread(entry.id).text_digest != thread.text_digest
        )
        run(
            "UPDATE entries SET forum = ?, created_at = ?, title = ?, fingerprint = ?, recipe = ?,"
            " revision = revision + ? WHERE key = ?",
            [*about, changed, key],
        )
        run("UPDATE documents SET generated = ? WHERE key = ?", [dump_entry(entry), key])
        run("UPDATE threads SET thread = ? WHERE key = ?", [dump_thread(thread), key])
        shown = current.refresh(self.database, key, review, entry, thread)
        current.index(self.database, key, shown, thread)

    def _clear_failure(self, identity: Identity) -> None:
        for _, (rowid,) in self._known("failures", "rowid", identity):
            self.database.rows("DELETE FROM failures WHERE rowid = ?", [rowid])

    def _known(
        self, table: str, columns: str, identity: Identity
    ) -> Iterator[tuple[Identity, list[str]]]:
        topic_id = identity.topic_id
        for forum, created_at, title, *row in self.database.rows(
            f"SELECT forum, created_at, title, {columns} FROM {table} WHERE topic_id = ?",
            [topic_id],
        ):
            known = Identity(topic_id=topic_id, forum=forum, created_at=created_at, title=title)
            if identity.matches(known):
                yield known, row

    def _document(self, column: str, table: str, entry_id: str) -> str:
        document: str | None = self.database.value(
            f"SELECT {column} FROM entries JOIN {table} USING (key) WHERE id = ?", [entry_id]
        )
        if document is None:
            raise UsageError(f"There is no entry {entry_id} in {self.database.path.parent}.")
        return document


def _closeness(identity: Identity, known: Identity) -> tuple[bool, ...]:
    return (
        identity.forum is not None and identity.forum == known.forum,
        identity.created_at is not None and identity.created_at == known.created_at,
        identity.title == known.title,
        identity.forum == known.forum,
    )
