"""`summarize run`."""

import functools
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
    # These bring in pydantic, which would slow `--help`.
    from summarizer.cli.run_output import print_forecast, print_report
    from summarizer.run.build import build
    from summarizer.run.forecast import forecast
    from summarizer.run.plan import make_plan
    from summarizer.run.selection import open_dump

    started = time.monotonic()
    plan = make_plan(settings, download=False)  # No model is fetched for unreadable input.
    with open_dump(selection, settings.cache) as dump:
        if dry_run:
            expected = forecast(dump, selection, plan)
            print_forecast(expected, as_json=as_json)
            sys.exit(int(strict and expected.damaged_input))
        report = build(dump, selection, plan, started, functools.partial(_progress, plan))
    print_report(report, as_json=as_json)
    sys.exit(int(bool(report.failed or report.stopped or (strict and report.damaged_input))))


def _progress(plan: "Plan", title: str, total: int) -> AbstractContextManager[Callable[[], None]]:
    from summarizer.run.forecast import EMBEDDED_SECONDS

    if plan.model and plan.model.embedded and total * EMBEDDED_SECONDS > LONG_RUN_SECONDS:
        say(
            f"{total:,} threads take roughly {duration(total * EMBEDDED_SECONDS)} on two cores, at "
            f"{EMBEDDED_SECONDS:.0f} s each. Ctrl-C keeps what is done.\n"
            "Faster: --model none, a server (--base-url or "
            "OPENAI_API_KEY), or fewer threads (--match, --limit)."
        )
    return progress_bar(title, total)
