"""`summarize report`"""

from pathlib import Path

import click

from summarizer.cli.filters import filter_options
from summarizer.cli.options import COUNT, json_option, kb_option
from summarizer.cli.output import STDOUT, output
from summarizer.cli.progress import say
from summarizer.facts.families import named, shipped_families
from summarizer.files.outputs import check_output
from summarizer.kb import Filters, KnowledgeBase
from summarizer.publish.report.csv_rows import write_study_csv
from summarizer.publish.report.figures import BY_KEY, SORT_FIGURES, Order
from summarizer.publish.report.keys import find_keys
from summarizer.publish.report.method import ErrorsCounted
from summarizer.publish.report.study import StudyOptions, build_study, cut_to

TERMINAL_SIGNATURES = 15
MOST_ROWS = 200  # Of signatures in the page, and of groups in the page or the terminal.
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


@click.command("report")
@kb_option
@click.option(
    "--by",
    metavar="KEY",
    multiple=True,
    help="Group by year, month, family, category, tag, source, forum, fix_author, "
    "fix_author_role, a package's version (torch, cuda, driver…) or a declared field. "
    "Given twice, it makes a cross table.",
)
@json_option
@click.option(
    "--csv",
    type=OUTPUT,
    is_flag=False,
    flag_value="-",
    help="Write the rows as CSV; without a file, to stdout.",
)
@click.option("--html", type=OUTPUT, help="Write a self-contained page with charts.")
@click.option(
    "--sort",
    type=click.Choice([*SORT_FIGURES, BY_KEY]),
    metavar="FIGURE",
    help=f"Put the largest first: {', '.join(SORT_FIGURES)}. Or '{BY_KEY}', for the rows' names.",
)
@click.option("--reverse", is_flag=True, help="Turn the order round.")
@click.option(
    "--family",
    "names",
    metavar="NAME",
    multiple=True,
    help="Only this family of errors, 'cuda' for the GPU's, or 'all'. May be repeated.",
)
@click.option(
    "--errors",
    type=click.Choice(["all", "main"]),
    default="all",
    show_default=True,
    help="Count a thread under every error pasted in it, or under its main error alone.",
)
@click.option(
    "--limit",
    type=COUNT,
    metavar="N",
    help=f"Signatures, or rows of --by, to show. Default: {TERMINAL_SIGNATURES} signatures in "
    f"the terminal, otherwise {MOST_ROWS}; all in JSON and CSV.",
)
@filter_options
def command(
    kb: Path,
    by: tuple[str, ...],
    as_json: bool,
    csv: Path | None,
    html: Path | None,
    sort: str | None,
    reverse: bool,
    names: tuple[str, ...],
    errors: ErrorsCounted,
    limit: int | None,
    filters: Filters,
) -> None:
    """Show which errors get solved, how fast, and by what."""
    files = [path for path in (csv, html) if path and path != STDOUT]
    if as_json + (csv == STDOUT) + (html == STDOUT) > 1:
        raise click.UsageError("Only one of --json, --csv and --html can take stdout. Name a file.")
    if len({path.resolve() for path in files}) < len(files):
        raise click.UsageError("--csv and --html name the same file.")
    families = filters.own_families or shipped_families()
    only = named(families, names)
    shown = limit or (MOST_ROWS if html or by else TERMINAL_SIGNATURES)
    with KnowledgeBase.open(kb) as base:
        for path in files:
            check_output(path, inputs=[filters.families_file, *base.dump_files()], stores=[kb])
            base.require_match(filters)
        keys = find_keys(by, base.declared_fields(), families)
        options = StudyOptions(
            filters=filters,
            families=families,
            only=only,
            errors=errors,
            keys=keys,
            order=Order(sort, reverse),
            limit=limit if as_json or csv else shown,
            error_rows=as_json or not keys,
        )
        study = build_study(base, options)

    if csv:
        with output(csv) as file:
            write_study_csv(study, file)
    if html:
        from summarizer.publish.report.html_page import report_page

        with output(html) as file:
            file.write(report_page(cut_to(study, shown), keys))
    if as_json:
        with output(STDOUT) as file:
            file.write(study.model_dump_json() + "\n")
    elif csv:
        # A CSV file has no place for these.
        for note in (*study.notes, f"Method: {study.method.paragraph}"):
            say(note)
    elif not html:
        from rich.console import Console, Group

        from summarizer.publish.report.terminal import study_tables

        console = Console()
        console.print(Group(*study_tables(study, keys, console.width)))
        if study.overall:
            say("For a page with charts, add: --html report.html")
    for path in files:
        say(f"Wrote {path}.{' Open it in a browser.' if path == html else ''}")
