"""`summarize export`"""

import shlex
from pathlib import Path

import click

from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.options import kb_option, option
from summarizer.cli.output import STDOUT, output
from summarizer.cli.progress import progress_bar, say
from summarizer.errors import UsageError
from summarizer.files.outputs import check_output
from summarizer.kb import Filters, KnowledgeBase
from summarizer.messages import counted
from summarizer.publish.rows import write_csv, write_jsonl


@click.command("export")
@kb_option
@option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv", "markdown", "suite"], case_sensitive=False),
    help="Default: csv if --out ends in .csv, otherwise jsonl.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, readable=False),
    help="A file for jsonl and csv (default: stdout), or a folder for markdown and suite "
    "(default: kb-markdown, kb-suite).",
)
@family_option
@filter_options
def command(kb: Path, kind: str | None, out: Path | None, filters: Filters) -> None:
    """Write entries as JSONL, CSV, Markdown pages for MkDocs, or an eval suite."""
    kind = kind or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
    with KnowledgeBase.open(kb) as base:
        if held := base.held_back():
            say(
                f"Held back: {counted(held, 'entry', 'entries')} with text from a post that is now"
                " hidden or deleted. See `summarize review`."
            )
        if kind in ("jsonl", "csv"):
            _export_rows(base, filters, kind, out or STDOUT, kb)
            return
        if out == STDOUT:
            raise UsageError(f"--format {kind} writes a folder. Name one with --out.")
        folder = out or Path(f"{kb.resolve().name}-{kind}")
        check_output(folder, inputs=base.dump_files(), folder=True)
        base.require_match(filters)
        (_export_site if kind == "markdown" else _export_suite)(base, filters, folder)


def _export_rows(base: KnowledgeBase, filters: Filters, kind: str, out: Path, kb: Path) -> None:
    if out != STDOUT and out.is_file():
        base.require_match(filters)
    else:
        base.count(filters)  # A wrong --field is refused before the header is written.
    if out != STDOUT:
        check_output(out, inputs=base.dump_files(), stores=[kb])
    with output(out) as file:
        if kind == "csv":
            names = [field.name for field in base.declared_fields()]
            count = write_csv(base.entries(filters), file, names)
        else:
            count = write_jsonl(base.entries(filters), file)
    if not count:
        say("No entry matches.")
    if out != STDOUT:
        say(f"Wrote {counted(count, 'entry', 'entries')} to {out}.")


def _export_site(base: KnowledgeBase, filters: Filters, folder: Path) -> None:
    from summarizer.publish.folder import export_folder
    from summarizer.publish.site import write_site

    with (
        export_folder(folder, "markdown") as files,
        progress_bar("Writing pages", base.count(filters)) as advance,
    ):
        entries, articles = write_site(base, filters, files, advance)
    for names, advice in (
        (files.not_updated, "Delete it and export again to get the newer one."),
        (files.not_removed, "It is no longer exported: delete it if its thread was withdrawn."),
    ):
        for name in names:
            say(f"Warning: kept {folder / name}, which you edited. {advice}")
    written = f"{counted(entries, 'entry', 'entries')} and {counted(articles, 'article')}"
    serve = shlex.join(["mkdocs", "serve", "-f", str(folder / "mkdocs.yml")])
    say(f"Wrote {written} to {folder / 'docs'}. To browse: {serve}")


def _export_suite(base: KnowledgeBase, filters: Filters, folder: Path) -> None:
    from summarizer.publish.suite import write_suite

    count, blind = write_suite(base.labelled(filters), folder)
    score = shlex.join(["summarize", "eval", str(folder)])
    labelled = counted(count, "entry", "entries")
    say(f"Wrote labels for {labelled} ({blind:,} blind) to {folder}. Next: {score}")
