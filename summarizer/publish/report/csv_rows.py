"""The report's rows as CSV, one group a line, as pandas and R like it."""

from collections.abc import Callable, Iterator
from typing import Any, TextIO

from summarizer.entry import FieldValue
from summarizer.publish.report.by_error import FamilyRow
from summarizer.publish.report.figures import ShareName
from summarizer.publish.report.study import Study
from summarizer.publish.rows import write_table

Columns = dict[str, Callable[[Any], FieldValue]]  # Each heading, with its value in a row.

ERROR_COLUMNS: Columns = {
    "kind": lambda row: "family" if isinstance(row, FamilyRow) else "signature",
    "family": lambda row: row.name if isinstance(row, FamilyRow) else row.family,
    "signature": lambda row: None if isinstance(row, FamilyRow) else row.signature,
    "threads": lambda row: row.threads,
}
GROUP_COLUMNS: Columns = {
    "threads": lambda row: row.threads,
    "base": lambda row: row.base,
    "share": lambda row: row.share,
    "share_low": lambda row: row.share_interval[0],
    "share_high": lambda row: row.share_interval[1],
}
FIGURE_COLUMNS: Columns = {
    "resolved": lambda row: row.resolved,
    "resolved_share": lambda row: row.resolved_share,
    "interval_low": lambda row: row.interval[0],
    "interval_high": lambda row: row.interval[1],
    "suggested": lambda row: row.suggested,
    "suggested_share": lambda row: row.suggested_share,
    "suggested_low": lambda row: row.suggested_interval[0],
    "suggested_high": lambda row: row.suggested_interval[1],
    "unresolved": lambda row: row.statuses["unresolved"],
    "not_a_question": lambda row: row.statuses["not_a_question"],
    "median_hours_to_fix": lambda row: row.median_hours_to_fix,
    "timed": lambda row: row.timed,
}


def write_study_csv(study: Study, file: TextIO) -> None:
    """The groups of `--by`, or without it the families and then the signatures."""
    columns = (GROUP_COLUMNS if study.by else ERROR_COLUMNS) | FIGURE_COLUMNS | _last_columns(study)

    def lines() -> Iterator[list[FieldValue]]:
        for group in study.groups:
            yield [*group.values, *(value(group) for value in columns.values())]
        for row in () if study.by else (*study.families, *study.signatures):
            yield [value(row) for value in columns.values()]

    write_table((*study.by, *columns), lines(), file)


def _last_columns(study: Study) -> Columns:
    """Spreadsheets refer to columns by place, so a new one goes at the end of these."""
    # A spreadsheet would take a cell that starts with a hyphen for a formula.
    filters = "; ".join(given.removeprefix("--") for given in study.filters) or None
    return {
        "filters": lambda row: filters,
        "corrected_figure": lambda row: study.corrected_figure if row.corrected else None,
        **_corrected("corrected", study.corrected_figure),
        "corrected_labelled": lambda row: row.corrected and row.corrected.labelled,
        "labels_needed": lambda row: row.labels_needed,
        "not_corrected": lambda row: row.not_corrected,
        **_corrected("corrected_resolved", "resolved_share"),
        **_corrected("corrected_suggested", "suggested_share"),
        "errors_counted": lambda row: study.method.errors,
        "as_main_error": lambda row: getattr(row, "as_main_error", None),
    }


def _corrected(prefix: str, name: ShareName) -> Columns:
    return {
        f"{prefix}_share": lambda row: (c := row.corrected_shares.get(name)) and c.share,
        f"{prefix}_low": lambda row: (c := row.corrected_shares.get(name)) and c.interval[0],
        f"{prefix}_high": lambda row: (c := row.corrected_shares.get(name)) and c.interval[1],
    }
