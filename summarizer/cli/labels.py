"""`summarize labels`"""

import json
import logging
from pathlib import Path

import click

from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.options import COUNT, json_option, kb_option
from summarizer.cli.output import STDOUT, output
from summarizer.cli.progress import say
from summarizer.evaluation.label_import import import_labels
from summarizer.files.outputs import check_output
from summarizer.kb import Filters, KnowledgeBase
from summarizer.labels.label import reviewer_name
from summarizer.messages import counted, printable
from summarizer.publish.rows import write_labels
from summarizer.score.agreement import AgreementReport, agreement_report, agreement_rows

LARGEST_SEED = 2**63 - 1  # SQLite stores no larger whole number.
DISAGREEMENTS_SHOWN = 10

logger = logging.getLogger(__name__)


@click.group("labels")
def command() -> None:
    """Draw a random sample for people to label, gather their labels, and compare them."""


@command.command("draw")
@click.argument("size", metavar="N", type=COUNT)
@kb_option
@click.option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    metavar="S",
    help="The same seed draws the same entries. Default: that of the last draw, or 0.",
)
@click.option("--replace", is_flag=True, help="Draw a new sample. All labels are kept.")
@json_option
@family_option
@filter_options
def draw(
    size: int, kb: Path, seed: int | None, replace: bool, as_json: bool, filters: Filters
) -> None:
    """Draw a random sample of N entries, or extend the sample to N."""
    with KnowledgeBase.open(kb) as base:
        earlier = None if replace else base.sample.read()
        sample = base.sample.draw(size, filters, seed=seed, replace=replace)
        items = [base.reviews.item(entry_id) for entry_id in sample.drawn]
    if as_json:
        about = {"id", "topic_id", "forum", "url", "title"}
        rows = [item.entry.model_dump(include=about) | {"seen": item.shown} for item in items]
        click.echo(json.dumps(rows, indent=2))
    added = len(items) - (len(earlier.drawn) if earlier else 0)
    say(
        f"Drew {counted(added, 'entry', 'entries')}. The sample has {len(items):,} of"
        f" {len(sample.population):,}, with seed {sample.draws[-1].seed}."
    )
    if len(items) < size:
        logger.warning(
            "Only %s passed the filters when the sample was first drawn. To take in entries that"
            " came later, add --replace.",
            counted(len(items), "entry", "entries"),
        )
    elif not added:
        say(f"N is the size of the whole sample, so name more than {len(items):,} to extend it.")
    if seen := sum(item.shown for item in items):
        say(f"The review app has already shown {seen:,} of them, whose labels will not be blind.")
    say("Next: summarize review --reviewer YOUR_NAME, and choose Blind labelling.")


@command.command("export")
@kb_option
@click.option(
    "--out",
    type=click.Path(path_type=Path, readable=False),
    default=STDOUT,
    help="A file. Default: stdout.",
)
def export(kb: Path, out: Path) -> None:
    """Write each person's own labels, and the settlements, for `labels import`."""
    with KnowledgeBase.open(kb) as base:
        if out != STDOUT:
            check_output(out, inputs=base.dump_files(), stores=[kb])
        labels = base.own_labels()
    with output(out) as file:
        write_labels(labels, file)
    say(f"Wrote {counted(len(labels), 'label')}.")


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@kb_option
@click.option("--reviewer", metavar="NAME", help="Who made the labels that name nobody.")
def import_(file: Path, kb: Path, reviewer: str | None) -> None:
    """Add a colleague's labels, from `labels export` or from a suite."""
    with KnowledgeBase.open(kb) as base:
        file = file / "labels.jsonl" if file.is_dir() else file
        imported = import_labels(base, file, reviewer_name(reviewer))
    people = ", ".join(f"{count:,} by {name}" for name, count in imported.added.items())
    say(f"Imported {counted(imported.added.total(), 'label')}{people and ': ' + people}.")
    if imported.known:
        say(f"Skipped {imported.known:,} that this knowledge base has, or has in a newer version.")


@command.command("agreement")
@kb_option
@json_option
def agreement(kb: Path, as_json: bool) -> None:
    """Show how far people agree with each other and with the model."""
    with KnowledgeBase.open(kb) as base:
        report = agreement_report(base.labels.with_generated(), base.declared_fields())
        outdated = len(base.labels.outdated())
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    elif report.reviewers:
        _print_agreement(report)
    if not report.reviewers:
        say("Nothing is labelled yet. Start with `summarize labels draw N`.")
    if report.not_blind:
        logger.warning(
            "%s not made blind, which can overstate the agreement.",
            counted(report.not_blind, "label was", "labels were"),
        )
    if outdated:
        logger.warning(
            "%s changed since the labelling. The review app lists them under Labels.",
            counted(outdated, "thread has", "threads have"),
        )


def _print_agreement(report: AgreementReport) -> None:
    people = ", ".join(f"{name} {count:,}" for name, count in report.reviewers.items())
    click.echo(f"Threads labelled: {people}\n")
    rows = agreement_rows(report)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    disputed = report.disagreements
    click.echo(f"\n{counted(len(disputed), 'thread')} to settle, and {report.settled:,} settled.")
    for one in disputed[:DISAGREEMENTS_SHOWN]:
        click.echo(f"  {one.id}  {printable(one.title)} ({', '.join(one.fields)})")
    if disputed:
        say("To see them all and settle them: summarize review, under Labels.")
