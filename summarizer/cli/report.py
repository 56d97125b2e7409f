"""`summarize report`"""

from pathlib import Path

import click

from summarizer.cli.export import STDOUT, output
from summarizer.cli.filters import filter_options
from summarizer.cli.options import COUNT, json_option, kb_option, option
from summarizer.kb import Filters, KnowledgeBase

TERMINAL_SIGNATURES = 15
HTML_SIGNATURES = 200


@click.command("report")
@kb_option
@json_option
@click.option(
    "--html",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Write a self-contained page with charts.",
)
@option(
    "--families",
    "families_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own families, in place of those for CUDA and PyTorch.",
)
@click.option(
    "--family", "names", metavar="NAME", multiple=True, help="Only this family, or 'all'."
)
@click.option(
    "--limit",
    type=COUNT,
    metavar="N",
    help=f"Signatures to show. Default: {TERMINAL_SIGNATURES}; {HTML_SIGNATURES} in HTML; "
    "all in JSON.",
)
@filter_options
def command(
    kb: Path,
    as_json: bool,
    html: Path | None,
    families_file: Path | None,
    names: tuple[str, ...],
    limit: int | None,
    filters: Filters,
) -> None:
    """Show which errors get solved, how fast, and by what."""
    from summarizer.facts.families import load_families, named
    from summarizer.publish.report import build_report

    if as_json and html == STDOUT:
        raise click.UsageError("--json takes stdout. Give --html a file.")
    families = load_families(families_file)
    only = named(families, [name for given in names for name in given.split(",")])
    page_limit = limit or HTML_SIGNATURES
    if not as_json:
        limit = page_limit if html else limit or TERMINAL_SIGNATURES
    with KnowledgeBase.open(kb) as base:
        report = build_report(base.entries(filters), families, only=only, limit=limit)

    if html:
        from summarizer.publish.report_html import report_page

        shown = report.model_copy(update={"signatures": report.signatures[:page_limit]})
        with output(html, kb) as file:
            file.write(report_page(shown))
        if html != STDOUT:
            click.echo(f"Wrote {html}. Open it in a browser.", err=True)
    if as_json:
        with output(STDOUT, kb) as file:
            file.write(report.model_dump_json() + "\n")
    elif not html:
        from rich.console import Console, Group

        from summarizer.publish.report_table import report_tables

        with output(STDOUT, kb) as file:
            Console(file=file).print(Group(*report_tables(report)))
        if report.signatures:
            click.echo("For charts and every entry: summarize report --html report.html", err=True)
