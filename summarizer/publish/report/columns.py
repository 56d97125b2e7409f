"""The columns of figures in the report's tables, which the terminal and the page both draw."""

from collections.abc import Callable
from typing import Any, NamedTuple

from summarizer.publish.report.figures import SORT_FIGURES, Figures, ShareName
from summarizer.publish.report.study import Study
from summarizer.publish.report.wording import (
    corrected_text,
    hours_text,
    interval_text,
    percent,
    share_text,
)
from summarizer.score.wilson import interval


class Cell(NamedTuple):
    figure: str
    detail: str = ""  # What the figure rests on, such as its interval.
    correction: str = ""  # The corrected share, or why there is none.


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
            _share_column(study, "Resolved", "resolved_share", lambda r: (r.resolved, r.threads)),
            _share_column(
                study, "Suggested", "suggested_share", lambda r: (r.suggested, r.threads)
            ),
        ]
    if study.overall and study.overall.mostly_timed:
        columns.append(Column("Time to fix", _time_to_fix, SORT_FIGURES["median_hours_to_fix"]))
    return columns


def error_columns(study: Study) -> list[Column]:
    """An article counts the threads that have one problem, so these go by other names."""
    if study.method.errors == "main":
        threads = Column("Main error in", lambda r: Cell(f"{r.threads:,}"), SORT_FIGURES["threads"])
    else:
        threads = Column(
            "Pasted in",
            lambda row: Cell(f"{row.threads:,}", f"main in {row.as_main_error:,}"),
            SORT_FIGURES["threads"],
        )
    return [threads, *figure_columns(study)]


def group_columns(study: Study) -> list[Column]:
    return [_group_share(study, f"Threads of {study.groups[0].base:,}"), *figure_columns(study)]


def cross_columns(study: Study) -> list[Column]:
    """Each of these fills the cells of one cross table."""
    threads = _group_share(study, f"Threads of each {study.by[1]}, out of the row's threads")
    resolved = Column(
        "Resolved threads, out of the cell's threads",
        lambda group: Cell(
            f"{group.resolved:,} of {group.threads:,}",
            share_text(group.resolved, group.threads),
            _correction(study, group, "resolved_share"),
        ),
        SORT_FIGURES["resolved_share"],
    )
    return [threads] if study.chosen_by_outcome else [threads, resolved]


def _group_share(study: Study, heading: str) -> Column:
    return _share_column(study, heading, "share", lambda group: (group.threads, group.base))


def _share_column(
    study: Study, heading: str, name: ShareName, counts: Callable[[Any], tuple[int, int]]
) -> Column:
    def cell(row: Figures) -> Cell:
        count, total = counts(row)
        figure = f"{count:,} ({percent(count / total)})"
        return Cell(figure, interval_text(interval(count, total)), _correction(study, row, name))

    return Column(heading, cell, SORT_FIGURES[name])


def _correction(study: Study, row: Figures, name: ShareName) -> str:
    if corrected := row.corrected_shares.get(name):
        return f"corrected {corrected_text(corrected)}"
    return (row.not_corrected or "") if name == study.corrected_figure else ""


def _time_to_fix(row: Figures) -> Cell:
    if row.median_hours_to_fix is None:
        return Cell("undated" if row.resolved else "unsolved")
    return Cell(hours_text(row.median_hours_to_fix), f"n={row.timed:,}")
