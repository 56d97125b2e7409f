"""What each run read and chose, which a report states as its method."""

import json
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from summarizer.entry import Frozen
from summarizer.kb.database import Database


class DumpDigest(Frozen):
    name: str  # Without its folder, since reports are shared.
    sha256: str | None  # A pipe has none.
    files: int = 1  # Many files have one digest for them all.


class RunRecord(Frozen):
    version: str
    dumps: tuple[DumpDigest, ...]
    choice: tuple[str, ...]  # The options that chose among the threads, as they would be typed.
    read: int
    matched: int
    failed: int

    def chose_all_of(self, other: "RunRecord") -> bool:
        """Whether its options take every thread that the other's do. Each option takes the threads
        that meet any of its values, and all threads if it is not given."""
        for option in ("--match", "--tag"):
            own, others = self._values_of(option), other._values_of(option)
            if own and not (others and others <= own):
                return False
        return True

    def _values_of(self, option: str) -> set[str]:
        return {typed for typed in self.choice if typed.startswith(option)}


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> tuple[RunRecord, ...]:
        rows = self._database.rows("SELECT record FROM runs ORDER BY rowid")
        return tuple(RunRecord.model_validate_json(record) for (record,) in rows)

    def record(self, run: RunRecord, paths: Sequence[Path]) -> None:
        """It replaces each earlier run whose dumps it read too, and whose threads it chose too."""
        places = {path.resolve() for path in paths}
        with self._database.writing():
            for row, stored, record in self._database.rows("SELECT rowid, paths, record FROM runs"):
                earlier = RunRecord.model_validate_json(record)
                same_files = {d.sha256 for d in earlier.dumps} <= {d.sha256 for d in run.dumps}
                same_places = not any(
                    places.isdisjoint((path, *path.parents))
                    for path in map(Path, json.loads(stored))
                )
                if (same_files or same_places) and run.chose_all_of(earlier):
                    self._database.rows("DELETE FROM runs WHERE rowid = ?", [row])
            self._database.rows(
                "INSERT INTO runs VALUES (?, ?)",
                [json.dumps(sorted(map(str, places))), run.model_dump_json()],
            )


def this_version() -> str:
    return metadata.version("discourse-summarize")
