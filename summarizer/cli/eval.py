"""`summarize eval`: scores a model and prompt on labelled threads."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from summarizer.cli.options import COUNT, json_option, model_options, option
from summarizer.cli.progress import progress_bar, say
from summarizer.errors import UsageError
from summarizer.run.settings import Settings

if TYPE_CHECKING:
    from summarizer.evaluation.report import EvalReport
    from summarizer.evaluation.suite import Suite

FILE = click.Path(dir_okay=False, path_type=Path)
WARNINGS_SHOWN = 10


@click.command("eval")
@click.argument("paths", metavar="SUITE...", nargs=-1, required=True, type=Path)
@option("--accepted", is_flag=True, help="Take the labels from the dumps' accepted answers.")
@option("--limit", type=COUNT, metavar="N", help="Score a fixed sample of N threads a suite.")
@option("--save", type=FILE, help="Save the scores, as a baseline for --against.")
@option("--against", type=FILE, help="Compare with a saved run; exit 3 on a regression.")
@option("--judge", "judge_model", metavar="MODEL", help="Have MODEL grade each cause and fix.")
@option("--html", type=FILE, help="Write a page with a reliability plot and every miss.")
@json_option
@model_options
def command(
    *,
    paths: tuple[Path, ...],
    accepted: bool,
    limit: int | None,
    save: Path | None,
    against: Path | None,
    judge_model: str | None,
    html: Path | None,
    as_json: bool,
    settings: Settings,
) -> None:
    """Score a model and prompt on labelled threads.

    A SUITE is a folder with dumps/ and labels.jsonl or, with --accepted, any dump. Accepted-answer
    marks are always hidden from the pipeline.

    Exits 1 if a thread failed or the run was stopped, and 3 on a regression.
    """
    # Imported here because numpy and the pipeline would slow `--help`.
    from summarizer.evaluation.compare import check_comparable
    from summarizer.evaluation.field_checks import check_fields
    from summarizer.evaluation.harness import evaluate, fields_asked_for
    from summarizer.evaluation.html_page import write_html
    from summarizer.evaluation.judge import choose_judge
    from summarizer.evaluation.report import build_report
    from summarizer.evaluation.saved import read_run, without_folder, write_run
    from summarizer.evaluation.suite import files_of, load_suites, shared_thread_warnings
    from summarizer.evaluation.terminal import render_text
    from summarizer.files.outputs import check_output
    from summarizer.run.plan import made_ready, make_plan

    if _same_file(html, save) or _same_file(html, against):
        raise UsageError("--html would overwrite the saved run. Give it a file of its own.")
    for output in filter(None, (save, html)):
        check_output(
            output,
            inputs=[*files_of(paths), settings.prompt, settings.calibration],
            stores=[settings.cache],
        )
    replaces_baseline = _same_file(save, against)
    if replaces_baseline and limit:
        raise UsageError("--limit would replace the baseline with a sample. --save elsewhere.")
    baseline = read_run(against) if against else None
    suites = [suite.sample(limit) for suite in load_suites(paths, accepted=accepted)]
    for suite in suites:
        for warning in _warnings(suite):
            say(f"Warning: {warning}")
    for warning in shared_thread_warnings(suites):
        say(f"Warning: {warning}")
    judge = choose_judge(judge_model, settings, suites) if judge_model else None
    if baseline:
        judge_name = without_folder(judge.name) if judge else None
        for note in check_comparable(baseline, suites, judge_name):
            say(f"Warning: {note}")
    plan = make_plan(settings, download=False)
    for note in check_fields(suites, fields_asked_for(plan), baseline):
        say(f"Warning: {note}")

    evaluation = evaluate(suites, made_ready(plan), judge=judge, progress=progress_bar)
    report = build_report(evaluation, baseline)

    click.echo(report.model_dump_json(indent=2) if as_json else render_text(report))
    if report.stopped:
        say(f"Stopped: {report.stopped}")
    if save and (reason := _reason_not_to_save(report, replaces_baseline)):
        say(f"{save} was not written: {reason}.")
    elif save:
        write_run(evaluation.to_saved(), save)
        say(f"Saved the scores to {save}. Compare a later run with --against {save}")
    if html:
        write_html(report, evaluation, html)
        say(f"Wrote {html}")
    raise click.exceptions.Exit(report.exit_code)


def _warnings(suite: "Suite") -> list[str]:
    from summarizer.sources import describe_notices

    hidden = len(suite.warnings) - WARNINGS_SHOWN
    more = [f"... and {hidden} more; --json lists every label with no thread."] * (hidden > 0)
    return [*describe_notices(list(suite.notices)), *suite.warnings[:WARNINGS_SHOWN], *more]


def _reason_not_to_save(report: "EvalReport", replaces_baseline: bool) -> str | None:
    if report.stopped:
        return "the run was stopped. Replies are cached, so a rerun goes on from here"
    if replaces_baseline and report.exit_code:
        fault = "is a regression" if report.regressed else "has failures"
        return f"this run {fault}. To accept it, use --save without --against"
    return None


def _same_file(first: Path | None, second: Path | None) -> bool:
    return first is not None and second is not None and first.resolve() == second.resolve()
