"""Counts the threads of each value of a key, or of each pair of values of two keys."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from summarizer.entry import Entry
from summarizer.publish.report.figures import OVERALL, Ending, Figures, Order, RowId, figures_of
from summarizer.publish.report.keys import Key, Value, natural_order
from summarizer.score.wilson import Interval, interval

Values = tuple[Value | None, ...]


class Group(Figures):
    key: Value | Values | None  # A pair in a cross table. None is the threads without a value.
    share: float  # `threads` out of `base`.
    share_interval: Interval
    base: int  # All the threads counted; in a cross table, those with the first key's value.

    @property
    def values(self) -> Values:
        return self.key if isinstance(self.key, tuple) else (self.key,)

    @property
    def row_id(self) -> RowId:
        return RowId("group", self.values)

    @property
    def whole(self) -> RowId:
        """The threads that `base` counts."""
        return RowId("first key", self.values[0]) if len(self.values) > 1 else OVERALL


class KeyCounts:
    """Takes entries one at a time."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self.keys = keys
        self._threads = 0
        self._results: dict[Values, list[Ending]] = defaultdict(list)
        self._first_key: Counter[Value | None] = Counter()
        self._missing: dict[str, Counter[str]] = {key.name: Counter() for key in keys}
        self._repeated: set[str] = set()
        self._spellings: dict[tuple[str, str], str] = {}

    def add(self, entry: Entry, result: Ending, families: tuple[str, ...]) -> None:
        values = [self._values(key, entry, families) for key in self.keys]
        self._threads += 1
        for value in values[0]:
            self._first_key[value] += 1
        for combination in product(*values):
            self._results[combination].append(result)

    def groups(self, order: Order) -> list[Group]:
        rows = [self._group(values, results) for values, results in self._results.items()]
        if order.by is None:
            return sorted(rows, key=self._usual_place, reverse=order.reverse)
        return order.apply(sorted(rows, key=_in_key_order), _in_key_order)

    @property
    def first_key_values(self) -> int:
        return len(self._first_key)

    @property
    def missing(self) -> dict[str, int]:
        return {name: reasons.total() for name, reasons in self._missing.items()}

    @property
    def overlapping(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys if key.name in self._repeated)

    def notes(self) -> Iterator[str]:
        """What a reader has to know before trusting these groups."""
        for key in self.keys:
            for reason, count in self._missing[key.name].most_common():
                have = "has" if count == 1 else "have"
                yield f"{count:,} of {self._threads:,} threads {have} no {key.noun}: {reason}."
            if key.name in self._repeated:
                yield key.overlap
            if key.needs_fix:
                yield (
                    f"Only a thread with a fix has a {key.name}, so its resolved share tells how "
                    "often such a fix was confirmed."
                )

    def _values(self, key: Key, entry: Entry, families: tuple[str, ...]) -> Sequence[Value | None]:
        values = key.values_of(entry, families)
        if not values:
            self._missing[key.name][key.why_missing(entry)] += 1
            return (None,)
        if key.free_text:
            values = [self._first_spelling(key, str(value)) for value in values]
        values = list(dict.fromkeys(values))
        if len(values) > 1:
            self._repeated.add(key.name)
        return values

    def _first_spelling(self, key: Key, text: str) -> str:
        plain = " ".join(text.replace("`", "").casefold().split()).rstrip(".")
        return self._spellings.setdefault((key.name, plain), text)

    def _group(self, values: Values, results: list[Ending]) -> Group:
        crossed = len(values) > 1
        base = self._first_key[values[0]] if crossed else self._threads
        return Group(
            key=values if crossed else values[0],
            share=round(len(results) / base, 4),
            share_interval=interval(len(results), base),
            base=base,
            **figures_of(results),
        )

    def _usual_place(self, group: Group) -> list[object]:
        """Dates and versions go in their order, and other values with the commonest first."""
        sizes = (self._first_key[group.values[0]], group.threads)
        return [
            (value is None, 0 if key.ordered else -size, natural_order(value))
            for key, value, size in zip(self.keys, group.values, sizes, strict=False)
        ]


def _in_key_order(group: Group) -> list[object]:
    return [natural_order(value) for value in group.values]
