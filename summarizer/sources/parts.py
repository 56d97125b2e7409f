"""Groups the parts of threads on disk, for dumps that scatter them and may not fit in memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

Part = TypeVar("Part")


class _Row(NamedTuple):
    place: int
    number: int
    part: bytes


class Parts(Generic[Part]):
    """Parts filed under a place and a number, such as a repository and an issue's number."""

    def __init__(self) -> None:
        # With no name, SQLite uses a temporary file that cannot outlive the process.
        self._database = sqlite3.connect("")
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE parts (place INTEGER, number INTEGER, part BLOB)")
        self._places: dict[str, int] = {}
        self._indexed = False

    def add(self, place: str, number: int, part: Part) -> None:
        row = (self._places.setdefault(place, len(self._places)), number, pickle.dumps(part))
        with _as_os_error():
            self._database.execute("INSERT INTO parts VALUES (?, ?, ?)", row)

    def get(self, place: str, number: int) -> Iterator[Part]:
        if place in self._places:
            rows = self._select("WHERE place = ? AND number = ?", self._places[place], number)
            yield from (pickle.loads(row.part) for row in rows)

    def groups(self) -> Iterator[tuple[str, int, Iterator[Part]]]:
        places = list(self._places)
        rows = self._select("ORDER BY place, number")
        for (place, number), group in groupby(rows, key=attrgetter("place", "number")):
            yield places[place], number, (pickle.loads(row.part) for row in group)

    def close(self) -> None:
        self._database.close()

    def _select(self, clause: str, *values: int) -> Iterator[_Row]:
        with _as_os_error():
            # Sorting once at the end is far quicker than keeping an index up to date.
            if not self._indexed:
                self._database.execute("CREATE INDEX by_number ON parts (place, number)")
                self._indexed = True
            cursor = self._database.execute(f"SELECT * FROM parts {clause}", values)
            # `yield from` would close the cursor, which fails once the database is closed.
            while row := cursor.fetchone():
                yield _Row(*row)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """A full disk is then reported as it is for the scan's other temporary file."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from error
