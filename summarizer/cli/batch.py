"""`summarize batch`."""

import logging
import sys
import time

import click

from summarizer.cli.options import batch_options, json_option, model_options, option
from summarizer.cli.progress import progress_bar
from summarizer.cli.run_output import print_batch_status, print_forecast, print_report, print_suite
from summarizer.cli.selection import selection_options
from summarizer.errors import UsageError
from summarizer.evaluation.suite import load_suites
from summarizer.run.batch.through_files import check_request_files
from summarizer.run.build import build, fill_cache
from summarizer.run.forecast import forecast
from summarizer.run.plan import make_plan
from summarizer.run.report import BatchReport, SuiteBatchReport
from summarizer.run.selection import Selection, open_dump
from summarizer.run.settings import Delivery, Settings
from summarizer.sources import Topic, describe_notices

logger = logging.getLogger(__name__)


@click.command("batch")
@selection_options
@batch_options
@option("--suite", is_flag=True, help="PATHS are suites: get the replies that an eval needs.")
@option("--accepted", is_flag=True, help="With --suite: as for `summarize eval --accepted`.")
@model_options
@option("--strict", is_flag=True, help="Exit 1 when any input or result line is damaged.")
@json_option
def command(
    *,
    selection: Selection,
    settings: Settings,
    delivery: Delivery,
    suite: bool,
    accepted: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Summarise PATHS through a Batch API, at half price.

    Submits, waits and collects. Stop it at any time: the same command resumes. With --requests
    and --results it works through files instead, with no key and no network.
    """
    if accepted and not suite:
        raise UsageError("--accepted goes with --suite.")
    if suite and (delivery.dry_run or selection.match or selection.tags or selection.forum):
        raise UsageError(
            "--suite reads threads as an eval does: no --dry-run, --match, --tag or --forum."
        )
    started = time.monotonic()
    if delivery.requests:
        inputs = [*selection.paths, *delivery.results, settings.prompt, settings.calibration]
        check_request_files(delivery.requests, inputs, [selection.kb, settings.cache])
    report: BatchReport | SuiteBatchReport
    if suite:
        job = f"replies for {', '.join(str(path.resolve()) for path in selection.paths)}"
        plan = make_plan(settings, delivery=delivery, job=job)
        topics, damaged = _suite_topics(selection, accepted=accepted)
        report = fill_cache(topics, plan, progress_bar)
        print_suite(report, as_json=as_json)
    else:
        job = f"entries of {selection.kb.resolve()}"
        plan = make_plan(settings, download=False, delivery=delivery, job=job)
        with open_dump(selection, settings.cache) as dump:
            if delivery.dry_run:
                expected = forecast(dump, selection, plan)
                print_forecast(expected, as_json=as_json, batch=True)
                sys.exit(int(strict and expected.damaged_input))
            built = build(dump, selection, plan, started, progress_bar)
        assert isinstance(built, BatchReport)
        report, damaged = built, built.damaged_input
        print_report(report, as_json=as_json)
    print_batch_status(report.batch, "thread", offline=plan.settings.offline)
    damaged = damaged or bool(report.batch.skipped_lines)
    sys.exit(int(bool(report.failed or report.stopped or (strict and damaged))))


def _suite_topics(selection: Selection, *, accepted: bool) -> tuple[list[Topic], bool]:
    """Also whether any dump is damaged."""
    suites = load_suites(selection.paths, accepted=accepted)
    notices = [notice for suite in suites for notice in suite.notices]
    for line in describe_notices(notices):
        logger.warning(line)
    topics = [case.topic for suite in suites for case in suite.sample(selection.limit).cases]
    return topics, any(notice.damage for notice in notices)
