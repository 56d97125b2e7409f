"""The figures that every row of the report has, and how rows are sorted and ranked by them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import median
from typing import Any, Literal, NamedTuple, TypeVar

from summarizer.entry import STATUSES, Entry, Frozen, Status
from summarizer.publish.report.prediction_powered import Corrected
from summarizer.score.wilson import Interval, interval

FEWEST_RANKED = 3  # Threads that a row needs before it can be called the least solved.


ShareName = Literal["share", "resolved_share", "suggested_share"]


class RowId(NamedTuple):
    """Names a set of threads that the report counts."""

    kind: Literal["overall", "family", "signature", "first key", "group"]
    value: Hashable = None


OVERALL = RowId("overall")


class Ending(NamedTuple):
    """How one thread ended."""

    status: Status
    hours_to_fix: float | None  # Only where it is resolved and dated.


class Figures(Frozen):
    threads: int
    statuses: dict[Status, int]
    resolved_share: float
    median_hours_to_fix: float | None
    resolved: int
    interval: Interval  # Of `resolved_share`.
    suggested: int
    suggested_share: float
    suggested_interval: Interval
    timed: int  # The threads that the median is taken over.
    # The resolved share or, for a group that the model assigns, its share of the threads.
    corrected: Corrected | None = None
    corrected_shares: dict[ShareName, Corrected] = {}
    not_corrected: str | None = None  # Why not, where a sample has been drawn.
    labels_needed: int | None = None  # About how many more of the sample would correct the row.

    @property
    def row_id(self) -> RowId:
        return OVERALL

    @property
    def mostly_timed(self) -> bool:
        return self.timed > 0 and 2 * self.timed >= self.resolved


Row = TypeVar("Row", bound=Figures)

SORT_FIGURES: dict[str, Callable[[Any], float | None]] = {
    "threads": lambda row: row.threads,
    # Only the rows of `--by` have a share; the others have one base, so their counts rank alike.
    "share": lambda row: getattr(row, "share", row.threads),
    "resolved": lambda row: row.resolved,
    "resolved_share": lambda row: row.resolved_share,
    "interval_low": lambda row: row.interval[0],
    "interval_high": lambda row: row.interval[1],
    "least_solved": lambda row: -row.interval[1],
    "suggested": lambda row: row.suggested,
    "suggested_share": lambda row: row.suggested_share,
    "median_hours_to_fix": lambda row: row.median_hours_to_fix,
}
BY_KEY = "key"


def result_of(entry: Entry) -> Ending:
    return Ending(entry.status, entry.hours_to_fix if entry.status == "confirmed" else None)


def count_statuses(results: Iterable[Ending]) -> dict[Status, int]:
    counts = dict.fromkeys(STATUSES, 0)
    for result in results:
        counts[result.status] += 1
    return counts


def figures_of(results: Sequence[Ending]) -> dict[str, Any]:
    """The fields of `Figures` for one thread or more, from which any kind of row is made."""
    threads, statuses = len(results), count_statuses(results)
    resolved, suggested = statuses["confirmed"], statuses["suggested"]
    hours = [result.hours_to_fix for result in results if result.hours_to_fix is not None]
    return {
        "threads": threads,
        "statuses": statuses,
        "resolved_share": round(resolved / threads, 4),
        "median_hours_to_fix": round(median(hours), 3) if hours else None,
        "resolved": resolved,
        "interval": interval(resolved, threads),
        "suggested": suggested,
        "suggested_share": round(suggested / threads, 4),
        "suggested_interval": interval(suggested, threads),
        "timed": len(hours),
    }


class Order(NamedTuple):
    """How rows are sorted: by a figure with the largest first, or by key with the smallest."""

    by: str | None = None  # One of SORT_FIGURES, or BY_KEY. None leaves it to the table.
    reverse: bool = False

    def apply(self, rows: Iterable[Row], key: Callable[[Row], Any]) -> list[Row]:
        """Rows that lack the figure come last either way, and ties go to the larger row."""
        if self.by == BY_KEY:
            return sorted(rows, key=key, reverse=self.reverse)
        figure, sign = SORT_FIGURES[self.by or "threads"], 1 if self.reverse else -1
        return sorted(
            rows, key=lambda row: (figure(row) is None, sign * (figure(row) or 0), -row.threads)
        )


def least_solved(
    rows: Iterable[tuple[str, Figures]], overall: Figures
) -> tuple[str, Figures] | None:
    """Of the named rows below the overall share, the one whose interval ends lowest.

    By the share alone, one unresolved thread would outrank twenty with a single fix among them."""
    below = (
        (name, row)
        for name, row in rows
        if row.threads >= FEWEST_RANKED and row.resolved_share < overall.resolved_share
    )
    return min(below, key=lambda pair: pair[1].interval[1], default=None)
