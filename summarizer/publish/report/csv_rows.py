"""The report's rows as CSV, one group a line, as pandas and R like it."""

from collections.abc import Iterator
from typing import TextIO

from summarizer.entry import FieldValue
from summarizer.publish.report.figures import Figures
from summarizer.publish.report.study import Study
from summarizer.publish.rows import write_table

SHARE_COLUMNS = ("base", "share", "share_low", "share_high")
FIGURE_COLUMNS = (
    *("resolved", "resolved_share", "interval_low", "interval_high"),
    *("suggested", "suggested_share", "suggested_low", "suggested_high"),
    *("unresolved", "not_a_question", "median_hours_to_fix", "timed"),
)


def write_study_csv(study: Study, file: TextIO) -> None:
    """The groups of `--by`, or without it the families and then the signatures."""
    if study.by:
        header, rows = (*study.by, "threads", *SHARE_COLUMNS), _group_rows(study)
    else:
        header, rows = ("kind", "family", "signature", "threads"), _error_rows(study)
    # A spreadsheet would take a cell that starts with a hyphen for a formula.
    filters = "; ".join(given.removeprefix("--") for given in study.filters) or None
    write_table((*header, *FIGURE_COLUMNS, "filters"), ([*row, filters] for row in rows), file)


def _group_rows(study: Study) -> Iterator[list[FieldValue]]:
    for group in study.groups:
        share = (group.base, group.share, *group.share_interval)
        yield [*group.values, group.threads, *share, *_figures(group)]


def _error_rows(study: Study) -> Iterator[list[FieldValue]]:
    for family in study.families:
        yield ["family", family.name, None, family.threads, *_figures(family)]
    for row in study.signatures:
        yield ["signature", row.family, row.signature, row.threads, *_figures(row)]


def _figures(row: Figures) -> list[FieldValue]:
    return [
        *(row.resolved, row.resolved_share, *row.interval),
        *(row.suggested, row.suggested_share, *row.suggested_interval),
        *(row.statuses["unresolved"], row.statuses["not_a_question"]),
        *(row.median_hours_to_fix, row.timed),
    ]
