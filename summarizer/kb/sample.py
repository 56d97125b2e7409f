"""The random sample of entries that people label, and the population that it stands for."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry
from summarizer.kb.filters import Filters, condition
from summarizer.kb.history import now
from summarizer.thread import digest

DEFAULT_SEED = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Draw:
    seed: int
    size: int  # Of the whole sample after this draw.
    made_at: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """The population is fixed by the first draw, so every one of its entries has had the same
    chance, whatever has been reviewed or added since. Withdrawn entries are left out of both."""

    filters: tuple[str, ...]  # As they would be typed.
    draws: tuple[Draw, ...]
    drawn: tuple[str, ...]  # Entry ids, in the random order in which they are labelled.
    population: frozenset[str]


class Sampling:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self) -> Sample | None:
        with self._database.reading():
            rows = self._database.rows("SELECT filters, seed, size, made_at FROM draws ORDER BY 3")
            if not rows:
                return None
            return Sample(
                filters=tuple(json.loads(rows[0][0])),
                draws=tuple(Draw(seed=seed, size=size, made_at=at) for _, seed, size, at in rows),
                drawn=tuple(self._ids("drawn", "ORDER BY position")),
                population=frozenset(self._ids("population")),
            )

    def generated(self) -> Iterator[Entry]:
        """The population's entries as the model made them, with no review applied."""
        for (document,) in self._database.stream(
            "SELECT generated FROM population JOIN entries USING (key) JOIN documents USING (key)"
            " WHERE NOT withdrawn"
        ):
            yield load_entry(document)

    def draw(
        self, size: int, filters: Filters, *, seed: int | None = None, replace: bool = False
    ) -> Sample:
        """Draws until the sample has `size` entries, or the whole population.

        Entries are taken in the order of a hash of the seed and their id, which is the same on
        every machine and in every version of Python."""
        with self._database.writing(durable=True):
            earlier, described = self.read(), tuple(filters.described())
            if seed is None:
                seed = earlier.draws[-1].seed if earlier else DEFAULT_SEED
            if earlier is None or replace:
                self._fix_population(filters)
            elif described and sorted(described) != sorted(earlier.filters):
                raise UsageError(
                    f"The sample was drawn with {' '.join(earlier.filters) or 'no filter'}, and"
                    " one with mixed filters would not be random. Leave the filters out to extend"
                    " it, or add --replace to draw a new one. Labels are kept either way."
                )
            else:
                described = earlier.filters
            self._extend(size, seed, described)
            sample = self.read()
            assert sample is not None
            return sample

    def _fix_population(self, filters: Filters) -> None:
        for table in ("draws", "drawn", "population"):
            self._database.rows(f"DELETE FROM {table}")
        where, values = condition(self._database, filters)
        self._database.rows(f"INSERT INTO population SELECT key FROM entries WHERE {where}", values)
        if not self._ids("population"):
            raise UsageError("No entry passes the filters, so nothing was drawn.")

    def _extend(self, size: int, seed: int, described: tuple[str, ...]) -> None:
        drawn = self._ids("drawn")
        rest = set(self._ids("population")).difference(drawn)
        shuffled = sorted(rest, key=lambda entry_id: digest([seed, entry_id]))
        added = shuffled[: max(size - len(drawn), 0)]
        for entry_id in added:
            self._database.rows(
                "INSERT INTO drawn (key) SELECT key FROM entries WHERE id = ?", [entry_id]
            )
        if added:
            self._database.rows(
                "INSERT INTO draws VALUES (?, ?, (SELECT count(*) FROM drawn), ?)",
                [json.dumps(described), seed, now()],
            )

    def _ids(self, table: str, order: str = "") -> list[str]:
        sql = f"SELECT id FROM {table} JOIN entries USING (key) WHERE NOT withdrawn {order}"
        return [entry_id for (entry_id,) in self._database.rows(sql)]
