"""Prints results as Markdown tables, which read well in a terminal and paste into the docs."""

from collections.abc import Mapping, Sequence

import click

from benchmarks.tools import Run

RUN_COLUMNS = ("Seconds", "CPU seconds", "Peak MB", "Requests", "Re-asks", "Fallbacks", "Entries")


def run_cells(run: Run) -> list[str]:
    return [
        f"{run.seconds:,.2f}",
        f"{run.cpu_seconds:,.1f}",
        f"{run.peak_mb:,.0f}",
        f"{run.requests:,}",
        f"{run.reasks:,}",
        "" if run.fallbacks is None else f"{run.fallbacks:,}",
        f"{run.entries:,}" + f" ({run.failed:,} FAILED)" * bool(run.failed),
    ]


def print_runs(runs: Mapping[str, Mapping[str, Run]]) -> None:
    print_table(
        ("Scenario", "Tool", *RUN_COLUMNS),
        [[name, tool, *run_cells(run)] for name in runs for tool, run in runs[name].items()],
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    click.echo()
    for row in (header, ["-" * width for width in widths], *rows):
        click.echo(f"| {' | '.join(map(str.ljust, row, widths))} |")
