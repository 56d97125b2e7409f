"""`summarize run`."""

import functools
import gc
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import click

from summarizer.cli.options import json_option, model_options, option
from summarizer.cli.progress import duration, progress_bar, say
from summarizer.cli.selection import selection_options
from summarizer.run.settings import Settings

if TYPE_CHECKING:
    from summarizer.run.plan import Plan
    from summarizer.run.selection import Selection

LONG_RUN_SECONDS = 300


@click.command("run")
@selection_options
@model_options
@option("--dry-run", is_flag=True, help="Send nothing; show tokens, price and time.")
@option("--strict", is_flag=True, help="Exit 1 when any input is damaged.")
@json_option
def command(
    selection: "Selection", settings: Settings, dry_run: bool, strict: bool, as_json: bool
) -> None:
    """Summarise the threads in PATHS (files, folders, or - for standard input)."""
    from summarizer.run.selection import reading_dumps

    started = time.monotonic()
    with reading_dumps(selection, settings.cache, say, may_fork=True) as read:
        # These load while another process reads the dumps.
        from summarizer.cli.run_output import print_forecast, print_report
        from summarizer.run.backend import head_start
        from summarizer.run.build import build
        from summarizer.run.forecast import forecast
        from summarizer.run.plan import make_plan

        # Nothing is fetched for unreadable input.
        plan = make_plan(settings, say, download=False, filling=selection)
        if dry_run:
            expected = forecast(read(), selection, plan)
            print_forecast(expected, as_json=as_json)
            sys.exit(int(strict and expected.damaged_input))
        with head_start(plan, first_run=not selection.has_kb()) as pool:
            progress = functools.partial(_progress, plan)
            report = build(read(), selection, plan, started, progress, pool)
    print_report(report, as_json=as_json)
    gc.freeze()  # The interpreter then exits without a slow last garbage collection.
    sys.exit(int(bool(report.failed or report.stopped or (strict and report.damaged_input))))


def _progress(plan: "Plan", total: int) -> AbstractContextManager[Callable[[], None]]:
    from summarizer.run.forecast import EMBEDDED_SECONDS

    if plan.model and plan.model.embedded and total * EMBEDDED_SECONDS > LONG_RUN_SECONDS:
        say(
            f"{total:,} threads take up to {duration(total * EMBEDDED_SECONDS)} on two cores. "
            "Ctrl-C keeps what is done.\nFaster: --model none, a server (--base-url or "
            "OPENAI_API_KEY), or fewer threads (--match, --limit)."
        )
    return progress_bar("Summarising", total)
