"""Lays out the groups of two keys in rows and columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.publish.report.by_key import Group
from summarizer.publish.report.keys import Key, Value, natural_order

MOST_COLUMNS = 24


@dataclass(frozen=True)
class CrossRow:
    label: str
    threads: int
    cells: list[Group | None]  # None where no thread has both values.


@dataclass(frozen=True)
class CrossTable:
    columns: list[str]
    rows: list[CrossRow]
    note: str | None  # Says which columns are left out.

    @property
    def groups(self) -> list[Group]:
        return [group for row in self.rows for group in row.cells if group]


def cross_table(
    groups: Sequence[Group], keys: Sequence[Key], most_columns: int = MOST_COLUMNS
) -> CrossTable:
    down, across = keys
    sizes: Counter[Value | None] = Counter()
    for group in groups:
        sizes[group.values[1]] += group.threads
    columns = sorted(
        (value for value, _ in sizes.most_common(most_columns)),
        key=lambda v: (v is None, 0 if across.ordered else -sizes[v], natural_order(v)),
    )
    cells = {group.values: group for group in groups}
    bases = {group.values[0]: group.base for group in groups}
    note = (
        f"The columns are the {len(columns)} commonest of {len(sizes):,} values of {across.name}. "
        "--csv and --json have them all."
    )
    return CrossTable(
        columns=[across.label(value) for value in columns],
        rows=[
            CrossRow(down.label(value), base, [cells.get((value, column)) for column in columns])
            for value, base in bases.items()
        ],
        note=note if len(columns) < len(sizes) else None,
    )
