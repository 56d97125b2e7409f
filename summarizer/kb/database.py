"""The SQLite file: opening it, transactions, and its errors in plain words."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from summarizer.errors import StorageError, UsageError
from summarizer.kb.migrations import APPLICATION_ID, MIGRATIONS

FILE_NAME = "kb.sqlite3"
LOCK_WAIT = 60.0  # Seconds. Every write is short, so this is only reached when something hangs.
FETCH_SIZE = 200


class Database:
    """One connection, which any thread may use."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.path = folder / FILE_NAME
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
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._translated():
            return self._execute(sql, values).fetchall()

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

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
        """Several reads that must agree with each other."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        """A durable write survives a power cut: a rerun can remake an entry, but not a review."""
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
        address = self.path.absolute().as_uri()
        if not self.writable:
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
            self._migrate()
        self.rows("PRAGMA synchronous = NORMAL")
        if create:
            self._use_write_ahead_log()
            # Each checkpoint waits for the disk, and a run rewrites the same few pages often.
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

    def _migrate(self) -> None:
        with self.writing(durable=True):
            # Asked again under the lock: another process may have got here first.
            for statements in MIGRATIONS[self._version() :]:
                for statement in statements:
                    self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait for the lock that this one statement needs."""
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


def _encodable(value: object) -> object:
    """SQLite holds UTF-8, which has no lone surrogates."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
