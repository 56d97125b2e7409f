"""The columns of figures in the report's tables, which the terminal and the page both draw."""

from collections.abc import Callable
from typing import Any, NamedTuple

from summarizer.publish.report.figures import SORT_FIGURES, Figures
from summarizer.publish.report.study import Study
from summarizer.publish.report.wording import hours_text, interval_text, percent, share_text


class Cell(NamedTuple):
    figure: str
    detail: str = ""  # What the figure rests on, such as its interval.


class Column(NamedTuple):
    heading: str
    cell: Callable[[Any], Cell]  # Takes a row.
    value: Callable[[Any], float | None]  # What the page sorts the rows by.


def figure_columns(study: Study) -> list[Column]:
    """The columns that follow a row's threads. One that would mislead or be empty is left out."""
    if study.chosen_by_outcome:
        columns = [
            Column("Resolved", lambda row: Cell(f"{row.resolved:,}"), SORT_FIGURES["resolved"]),
            Column("Suggested", lambda row: Cell(f"{row.suggested:,}"), SORT_FIGURES["suggested"]),
        ]
    else:
        columns = [
            Column("Resolved", lambda r: _share(r.resolved, r.threads), lambda r: r.resolved_share),
            Column(
                "Suggested", lambda r: _share(r.suggested, r.threads), lambda r: r.suggested_share
            ),
        ]
    if study.overall and study.overall.mostly_timed:
        columns.append(Column("Time to fix", _time_to_fix, SORT_FIGURES["median_hours_to_fix"]))
    return columns


def share_column(base: int) -> Column:
    return Column(f"Threads of {base:,}", lambda g: _share(g.threads, g.base), lambda g: g.share)


def cross_columns(study: Study) -> list[Column]:
    """Each of these fills the cells of one cross table."""
    threads = Column(
        f"Threads of each {study.by[1]}, out of the row's threads",
        lambda group: _share(group.threads, group.base),
        SORT_FIGURES["share"],
    )
    resolved = Column(
        "Resolved threads, out of the cell's threads",
        lambda g: Cell(f"{g.resolved:,} of {g.threads:,}", share_text(g.resolved, g.threads)),
        SORT_FIGURES["resolved_share"],
    )
    return [threads] if study.chosen_by_outcome else [threads, resolved]


def _share(count: int, total: int) -> Cell:
    return Cell(f"{count:,} ({percent(count / total)})", interval_text(count, total))


def _time_to_fix(row: Figures) -> Cell:
    if row.median_hours_to_fix is None:
        return Cell("undated" if row.resolved else "unsolved")
    return Cell(hours_text(row.median_hours_to_fix), f"n={row.timed:,}")
