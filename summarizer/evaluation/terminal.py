"""A report as plain text, which reads as well in a CI log as in a terminal."""

import textwrap
from collections.abc import Iterator

from summarizer.evaluation import tables
from summarizer.evaluation.compare import Comparison, ThreadChange
from summarizer.evaluation.figures import Block
from summarizer.evaluation.report import EvalReport, SuiteReport
from summarizer.messages import counted, printable

WIDTH = 80
THREADS_SHOWN = 10
GAP = "  "


def render_text(report: EvalReport) -> str:
    return "\n\n".join(_paragraphs(report))


def _paragraphs(report: EvalReport) -> Iterator[str]:
    yield f"{_wrapped(tables.run_title(report))}\n{_wrapped(tables.MARKS_HIDDEN)}"
    for suite in report.suites:
        yield from _blocks(suite.name, suite.scores)
        yield "\n".join([*map(_wrapped, tables.suite_notes(suite)), *_failures(suite)])
    yield from _blocks("All suites", report.pooled)
    if report.comparison:
        yield from _comparison(report.comparison)


def _blocks(name: str, blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        yield _heading(tables.block_title(name, block))
        yield from map(_table, tables.block_tables(block))


def _failures(suite: SuiteReport) -> Iterator[str]:
    by_cause: dict[str, list[str]] = {}
    for failure in suite.failures:
        by_cause.setdefault(failure.cause, []).append(str(failure.topic_id))
    for cause, ids in list(by_cause.items())[:THREADS_SHOWN]:
        more = f" and {len(ids) - THREADS_SHOWN} more" if len(ids) > THREADS_SHOWN else ""
        yield _wrapped(f"Failed: {', '.join(ids[:THREADS_SHOWN])}{more}: {cause}")
    yield from _rest(len(by_cause))


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield _heading(f"Against the saved run: {counted(comparison.threads, 'thread')}")
    prompt = f", prompt {comparison.prompt}" if comparison.prompt else ""
    yield _wrapped(f"Saved with model {comparison.model}{prompt}")
    yield from map(_table, tables.comparison_tables(comparison))
    for side, threads in (("better", comparison.better), ("worse", comparison.worse)):
        if threads:
            yield "\n".join(_threads(side, threads))
    yield _wrapped(tables.verdict(comparison))


def _threads(side: str, threads: list[ThreadChange]) -> Iterator[str]:
    yield f"{counted(len(threads), 'thread')} got {side}:"
    for thread in threads[:THREADS_SHOWN]:
        line = printable(f"  {thread.suite} {thread.topic_id}: {thread.title}")
        yield line if len(line) <= WIDTH else f"{line[: WIDTH - 3]}..."
        yield _wrapped(tables.describe_changes(thread), indent="    ")
    yield from _rest(len(threads))


def _rest(total: int) -> Iterator[str]:
    if total > THREADS_SHOWN:
        yield f"  ... and {total - THREADS_SHOWN} more, which --json and --html list."


def _heading(title: str) -> str:
    return f"{_wrapped(title)}\n{'-' * min(len(title), WIDTH)}"


def _table(rows: tables.Table) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        GAP.join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in rows
    )


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent or GAP,
        break_on_hyphens=False,
    )
