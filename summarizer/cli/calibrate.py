"""`summarize calibrate`: refits the locator and the confidence on labelled threads."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from summarizer.cli.options import json_option, model_options
from summarizer.cli.progress import progress_bar, say
from summarizer.errors import UsageError
from summarizer.messages import counted
from summarizer.run.settings import Settings

if TYPE_CHECKING:
    from summarizer.evaluation.calibrate import Trial


@click.command("calibrate")
@click.argument("suites", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--accepted", is_flag=True, help="Use accepted answers too, where a suite has labels."
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="calibration.json",
    show_default=True,
    help="Where to write the coefficients.",
)
@model_options
@json_option
def command(
    suites: tuple[Path, ...], accepted: bool, out: Path, settings: Settings, as_json: bool
) -> None:
    """Refit the choice of fix posts, and the confidence, on SUITES, for one model and prompt.

    A dump folder without labels is read for its accepted answers.
    """
    # Imported here because scipy and the pipeline would slow `--help`.
    from summarizer.evaluation.calibrate import calibrate
    from summarizer.evaluation.suite import (
        LABELS,
        LabelledTopic,
        files_of,
        load_suite,
        once_each,
    )
    from summarizer.files.atomic import atomic_file
    from summarizer.files.outputs import check_output
    from summarizer.run.plan import make_plan

    if not out.parent.is_dir():
        raise UsageError(f"The folder {out.parent} does not exist. Choose another --out.")
    # --calibration may be --out too: that is how a calibration is refitted in place.
    check_output(out, inputs=[*files_of(suites), settings.prompt], stores=[settings.cache])
    cases: list[LabelledTopic] = []
    names = []
    for path in suites:
        labelled = path.name == LABELS or (path / LABELS).is_file()
        loaded = [load_suite(path, accepted=False)] if labelled else []
        loaded += [load_suite(path, accepted=True)] if accepted or not labelled else []
        for warning in loaded[0].warnings:
            say(f"Warning: {warning}")
        # A label says more than a mark, so it comes first and wins where a thread has both.
        cases += [case for suite in loaded for case in suite.cases]
        names.append(loaded[0].name)
    cases = once_each(cases, lambda case: case.key)
    plan = make_plan(settings)
    with progress_bar("Calibrating", len(cases)) as advance:
        calibration, trials, usage = calibrate(cases, names, plan, advance)
    with atomic_file(out) as file:
        file.write(calibration.model_dump_json(indent=0) + "\n")
    failed = sum(trial.outcome.entry is None for trial in trials)
    by_labeller = _right_by_labeller(trials)
    if as_json:
        report = {"schema_version": 1, "out": str(out), "threads": len(trials), "failed": failed}
        click.echo(json.dumps(report | {"cost": usage.cost, "cross_validated": by_labeller}))
    else:
        sent = counted(usage.requests, "request")
        click.echo(f"Fitted on {counted(len(trials) - failed, 'thread')}; {sent} sent.")
        for labeller, counts in by_labeller.items():
            click.echo(
                f"Cross-validated, labelled by {labeller}: {counts['right']:,} of "
                f"{counts['fixes']:,} fixes right."
            )
        click.echo(f"Wrote {out}. Use it with --calibration {out}, or SUMMARIZE_CALIBRATION.")
    if failed:
        say(f"The confidence fit leaves out {counted(failed, 'thread')} that failed.")
        raise SystemExit(1)


def _right_by_labeller(trials: "list[Trial]") -> dict[str, dict[str, int]]:
    from summarizer.labels.label import is_right

    counts: dict[str, dict[str, int]] = {}
    for trial in trials:
        entry, label = trial.outcome.entry, trial.case.label
        if entry and (right := is_right(label, entry.fix_posts, entry.fix)) is not None:
            row = counts.setdefault(label.labeller, {"fixes": 0, "right": 0})
            row["fixes"] += 1
            row["right"] += right
    return counts
