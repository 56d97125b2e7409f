"""The report as tables for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from summarizer.publish.report import RESOLVED_MEANS, Report, Tally, Usual, duration

LINE_LENGTH = 110


def report_tables(report: Report) -> Iterator[RenderableType]:
    resolved = report.statuses["confirmed"]
    yield Text(
        f"{report.threads_with_errors:,} of {report.threads:,} threads hold an error; "
        f"{resolved:,} of those {'is' if resolved == 1 else 'are'} resolved."
    )
    if report.families:
        table = _table("Family")
        for family in report.families:
            table.add_row(Text(_printable(family.title)), *_figures(family))
        yield table
    if report.signatures:
        table = _table(f"Signature ({len(report.signatures):,} of {report.signature_count:,})")
        table.show_lines = True
        for row in report.signatures:
            cell = Text()
            cell.append(_printable(row.signature), "bold")
            for label, usual in (("Cause", row.causes), ("Fix", row.fixes)):
                if usual:
                    cell.append_text(_usual(label, usual[0], report))
            if not (row.causes or row.fixes):
                cell.append("\n").append_text(_reference(row.entries, report))
            table.add_row(cell, *_figures(row))
        yield table
        yield Text(RESOLVED_MEANS, style="dim")


def _table(subject: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(subject, overflow="fold")
    for heading in ("Threads", "Resolved", "Suggested", "To fix"):
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _figures(row: Tally) -> tuple[str, ...]:
    return (
        f"{row.threads:,}",
        f"{row.resolved_share:.0%}",
        f"{row.statuses['suggested'] / row.threads:.0%}",
        duration(row.median_hours_to_fix),
    )


def _usual(label: str, usual: Usual, report: Report) -> Text:
    words = _printable(usual.text)
    if len(words) > LINE_LENGTH:
        words = words[:LINE_LENGTH].rsplit(" ", 1)[0] + " …"
    if label == "Fix" and report.entries[usual.entries[0]].status == "suggested":
        label = "Suggested"
    return Text.assemble(
        "\n", (f"{label}: ", "cyan"), words, " ", _reference(usual.entries, report)
    )


def _reference(entries: tuple[str, ...], report: Report) -> Text:
    more = f" +{len(entries) - 1:,}" if len(entries) > 1 else ""
    url = report.entries[entries[0]].url
    style = Style(dim=True, link=url if url and url.isprintable() else None)
    return Text(f"[{_printable(entries[0])}{more}]", style=style)


def _printable(text: str) -> str:
    """One line, without the control codes by which forum text could drive the terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
