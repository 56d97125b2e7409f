"""`summarize batch`."""

import functools
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from summarizer.cli.options import json_option, model_options, option
from summarizer.cli.progress import progress_bar, say
from summarizer.cli.selection import selection_options
from summarizer.errors import UsageError
from summarizer.messages import counted
from summarizer.run.settings import Settings

if TYPE_CHECKING:
    from summarizer.run.batch.rounds import Standing
    from summarizer.run.selection import Selection
    from summarizer.sources import Topic


@click.command("batch")
@selection_options
@option("--no-wait", is_flag=True, help="Collect what has ended, submit what is due, and exit.")
@option(
    "--requests",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Send nothing; write the requests to this JSONL file.",
)
@option(
    "--results",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Send nothing; import this result JSONL. May be repeated.",
)
@option("--suite", is_flag=True, help="PATHS are suites: get the replies that an eval needs.")
@option("--accepted", is_flag=True, help="With --suite: as for `summarize eval --accepted`.")
@model_options
@option("--dry-run", is_flag=True, help="Send nothing; show tokens and price.")
@option("--strict", is_flag=True, help="Exit 1 when any input or result line is damaged.")
@json_option
def command(
    *,
    selection: "Selection",
    settings: Settings,
    no_wait: bool,
    requests: Path | None,
    results: tuple[Path, ...],
    suite: bool,
    accepted: bool,
    dry_run: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Summarise PATHS through a Batch API, at half price.

    Submits, waits and collects. Stop it at any time: the same command resumes. With --requests
    and --results it works through files instead, with no key and no network.
    """
    from summarizer.cli.run_output import print_forecast, print_report, print_suite
    from summarizer.run.batch import jobs
    from summarizer.run.batch.rounds import Exchange
    from summarizer.run.selection import reading_dumps

    if accepted and not suite:
        raise UsageError("--accepted goes with --suite.")
    if suite and (dry_run or selection.match or selection.tags or selection.forum):
        raise UsageError(
            "--suite reads threads as an eval does: no --dry-run, --match, --tag or --forum."
        )
    started = time.monotonic()
    exchange = Exchange(wait=not no_wait, requests=requests, results=results)
    plan = jobs.batch_plan(selection, settings, exchange, say, suite=suite)
    progress = functools.partial(progress_bar, "Working")
    report: jobs.BatchReport | jobs.SuiteBatchReport
    if suite:
        topics, damaged = _suite_topics(selection, accepted=accepted)
        report = jobs.answer_by_batch(topics, plan, exchange, progress)
        print_suite(report, as_json=as_json)
    else:
        with reading_dumps(selection, settings.cache, say) as read:
            dump = read()
            if dry_run:
                expected = jobs.forecast_batch(dump, selection, plan)
                print_forecast(expected, as_json=as_json, batch=True)
                sys.exit(int(strict and expected.damaged_input))
            report = jobs.build_by_batch(dump, selection, plan, exchange, started, progress)
        damaged = report.damaged_input
        print_report(report, as_json=as_json)
    _say_what_is_left(report.batch, offline=plan.settings.offline)
    damaged = damaged or bool(report.batch.skipped_lines)
    sys.exit(int(bool(report.failed or report.stopped or (strict and damaged))))


def _suite_topics(selection: "Selection", *, accepted: bool) -> tuple[list["Topic"], bool]:
    """Also whether any dump is damaged."""
    from summarizer.evaluation.suite import load_suites
    from summarizer.sources import describe_notices

    suites = load_suites(selection.paths, accepted=accepted)
    notices = [notice for suite in suites for notice in suite.notices]
    for line in describe_notices(notices):
        say(f"Warning: {line}")
    topics = [case.topic for suite in suites for case in suite.sample(selection.limit).cases]
    return topics, any(notice.damage for notice in notices)


def _say_what_is_left(standing: "Standing", *, offline: bool) -> None:
    for warning in standing.warnings:
        say(f"Warning: {warning}")
    files = ", ".join(standing.request_files)
    if standing.requests_written:
        say(
            f"Wrote {counted(standing.requests_written, 'request')} to {files}. Run them, then "
            "repeat this command with --results FILE."
        )
    elif files:
        say(f"No request was written: {files} is empty.")
    if standing.waiting and standing.open_batches:
        say(
            f"{counted(standing.waiting, 'thread is', 'threads are')} waiting for "
            f"{', '.join(standing.open_batches)}. "
            f"Run the command again{', online,' if offline else ''} to collect and price them."
        )
    elif standing.waiting and offline and not files:
        need = counted(standing.waiting, "thread needs", "threads need")
        say(f"{need} another round. Write it with --requests FILE.")
