"""The SQLite file: opening it, transactions, and its errors in plain words."""

import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from summarizer.errors import StorageError, UsageError
from summarizer.kb.migrations import APPLICATION_ID, MIGRATIONS

FILE_NAME = "kb.sqlite3"
LOCK_WAIT = 60.0  # Seconds. Every write is short, so this is only reached when something hangs.
FETCH_SIZE = 200
OLDEST_SQLITE = (3, 27, 0)  # The first whose word index can remove all diacritics.


class Database:
    """One connection, which any thread may use."""

    def __init__(
        self, folder: Path, *, create: bool, after_migration: Callable[["Database"], None]
    ) -> None:
        _check_sqlite()
        self.path = folder / FILE_NAME
        self._after_migration = after_migration
        self._copy: Path | None = None  # A migrated copy of a read-only file in an older format.
        self._cleanup = ExitStack()
        self._lock = threading.RLock()
        if create:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise StorageError(
                    f"Cannot create {folder}: {error.strerror}. Choose another folder with --kb."
                ) from error
        elif not self.path.is_file():
            raise self._missing()
        self.writable = all(
            os.access(path, os.W_OK) for path in (folder, self.path) if path.exists()
        )
        if create and not self.writable:
            raise self._read_only()
        with self._translated():
            self._connection = self._connect()
            try:
                self._prepare(create=create)
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._cleanup.close()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._translated():
            return self._execute(sql, values).fetchall()

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def insert(self, sql: str, values: Sequence[object]) -> int:
        """The new row's key, or 0 if there is none. RETURNING would need SQLite 3.35."""
        with self._lock, self._translated():
            cursor = self._execute(sql, values)
            return (cursor.lastrowid or 0) if cursor.rowcount else 0

    def stream(self, sql: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """Reads one snapshot on a connection of its own, so the caller may write meanwhile."""
        with self._translated():
            connection = self._connect()
            try:
                cursor = connection.execute(sql, [_encodable(value) for value in values])
                while rows := cursor.fetchmany(FETCH_SIZE):
                    yield from rows
            finally:
                connection.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The reads inside the block all see the same state of the file."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        """A durable write survives a power cut. Reviews need that; a rerun remakes entries."""
        if not self.writable:
            raise self._read_only()
        with self._lock:
            if durable:
                self.rows("PRAGMA synchronous = FULL")
            try:
                with self._transaction("BEGIN IMMEDIATE"):
                    yield
            finally:
                if durable:
                    self.rows("PRAGMA synchronous = NORMAL")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock, self._translated():
            if self._connection.in_transaction:
                yield
                return
            try:
                self._connection.execute(begin)
                yield
                self._connection.commit()
            except BaseException:
                self._connection.rollback()
                raise

    def _execute(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except UnicodeEncodeError:
            return self._connection.execute(sql, [_encodable(value) for value in values])

    def _connect(self) -> sqlite3.Connection:
        address = (self._copy or self.path).absolute().as_uri()
        if not (self.writable or self._copy):
            # A reader makes files beside the database unless told that nobody is writing.
            in_use = self.path.with_name(FILE_NAME + "-wal").exists()
            address += "?mode=ro" if in_use else "?immutable=1"
        return sqlite3.connect(
            address, uri=True, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False
        )

    def _prepare(self, *, create: bool) -> None:
        version = self._version()
        if version == 0 and not create:
            raise self._missing()
        if version < len(MIGRATIONS):
            if not self.writable:
                self._switch_to_copy()
            self._migrate()
        self.rows("PRAGMA synchronous = NORMAL")
        if create:
            self._use_write_ahead_log()
            # Checkpoints wait for the disk, so fewer of them make a run quicker.
            self.rows("PRAGMA wal_autocheckpoint = 8000")

    def _version(self) -> int:
        ((version, application, tables),) = self.rows(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if (tables or version) and application != APPLICATION_ID:
            raise StorageError(
                f"{self.path} is another program's database. Choose another folder with --kb."
            )
        if version > len(MIGRATIONS):
            raise StorageError(
                f"{self.path} has format {version}, and this version reads up to"
                f" {len(MIGRATIONS)}. Upgrade summarize to open it; it has not been changed."
            )
        return int(version)

    def _switch_to_copy(self) -> None:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="summarize-"))
        self._copy = Path(folder, FILE_NAME)
        with closing(self._connection) as original:
            self._connection = self._connect()
            original.backup(self._connection)

    def _migrate(self) -> None:
        self.rows("PRAGMA synchronous = FULL")
        with self._transaction("BEGIN IMMEDIATE"):
            # The version is read again under the lock, since another process may have been first.
            if pending := MIGRATIONS[self._version() :]:
                for statement in chain.from_iterable(pending):
                    self.rows(statement)
                self._after_migration(self)
                self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _use_write_ahead_log(self) -> None:
        """Retries, because SQLite's own timeout does not cover a change of journal mode."""
        deadline = time.monotonic() + LOCK_WAIT
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _explained(self, error: sqlite3.DatabaseError) -> StorageError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                return StorageError(
                    f"The disk that holds {self.path} is full. Free some space and try again;"
                    " what was saved before is safe."
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return self._read_only()
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return self.damaged(str(error))
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return StorageError(
                    f"Another program keeps {self.path} locked. Close it and try again."
                )
        return StorageError(
            f"Cannot use {self.path}: {error}. Check the disk's free space and the folder's"
            " permissions; what was saved before is safe."
        )

    def damaged(self, cause: str) -> StorageError:
        return StorageError(
            f"{self.path} is damaged ({cause}). Restore a backup, or keep this file for its"
            " reviews and rebuild from the reply cache into a new --kb folder."
        )

    def _read_only(self) -> StorageError:
        return StorageError(
            f"The knowledge base in {self.path.parent} is read-only. Make the folder and its"
            " files writable, or choose another with --kb."
        )

    def _missing(self) -> UsageError:
        return UsageError(
            f"There is no knowledge base in {self.path.parent}. Make one with"
            " `summarize DUMP_FOLDER`, or name its folder with --kb."
        )


def _check_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as connection:
        has_fts5 = ("ENABLE_FTS5",) in connection.execute("PRAGMA compile_options")
    if sqlite3.sqlite_version_info < OLDEST_SQLITE or not has_fts5:
        raise StorageError(
            f"The knowledge base needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later with"
            f" FTS5, and this Python has {sqlite3.sqlite_version}{'' if has_fts5 else ' without'}."
            " Use a Python from python.org, uv or conda-forge."
        )


def _encodable(value: object) -> object:
    """Replaces lone surrogates, which SQLite's UTF-8 cannot hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
