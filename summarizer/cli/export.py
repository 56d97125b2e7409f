"""`summarize export`"""

import logging
import re
import shlex
from pathlib import Path
from typing import Literal

import click

from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.options import kb_option, option
from summarizer.cli.output import STDOUT, output
from summarizer.cli.progress import progress_bar
from summarizer.errors import UsageError
from summarizer.files.atomic import remove_scratch
from summarizer.files.outputs import check_output
from summarizer.kb import Filters, KnowledgeBase
from summarizer.messages import counted
from summarizer.publish.folder import StagedFiles, export_folder
from summarizer.publish.rows import read_records, write_csv, write_jsonl, write_suite
from summarizer.publish.site import write_site

logger = logging.getLogger(__name__)

Format = Literal["jsonl", "csv", "markdown", "suite"]
# Pages that the user edited are moved here, since the knowledge base's folder is never published.
EDITED_PAGES = "edited-pages"
SITE_URL = re.compile(r"https?://[\w.-]+(?::\d+)?(?:/[\w./~%+-]*)?")


def _site_url(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    if value and not SITE_URL.fullmatch(value):
        raise click.BadParameter("give the site's address, such as https://example.org/kb/.")
    return value.rstrip("/") + "/" if value else ""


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
@option(
    "--site-url",
    metavar="URL",
    callback=_site_url,
    help="For markdown: where the site will be published, for its sitemap, 404 page and llms.txt.",
)
@family_option
@filter_options
def command(
    kb: Path, kind: Format | None, out: Path | None, site_url: str, filters: Filters
) -> None:
    """Write entries as JSONL, CSV, a site of Markdown pages, or an eval suite."""
    kind = kind or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
    with KnowledgeBase.open(kb) as base:
        if held := base.held_back():
            logger.info(
                f"Held back: {counted(held, 'entry', 'entries')} with text that the forum has since"
                " removed. See `summarize review`."
            )
        if kind in ("jsonl", "csv"):
            _export_rows(base, filters, kind, out or STDOUT, kb)
            return
        if out == STDOUT:
            raise UsageError(f"--format {kind} writes a folder. Name one with --out.")
        folder = out or Path(f"{kb.resolve().name}-{kind}")
        check_output(folder, inputs=base.dump_files(), folder=True)
        options = tuple(filters.described())
        with export_folder(folder, kind, edits=kb / EDITED_PAGES, filters=options) as files:
            # The filters that made the folder are no typing error, even if nothing is left.
            if files.earlier_filters != options:
                base.require_match(filters)
            if kind == "markdown":
                outcome = _write_site(base, filters, files, folder, site_url)
            else:
                outcome = _write_suite(base, filters, files, folder)
        logger.info(outcome)


def _export_rows(base: KnowledgeBase, filters: Filters, kind: str, out: Path, kb: Path) -> None:
    matching = base.count(filters)  # A wrong --field is refused before the header is written.
    if out != STDOUT:
        check_output(out, inputs=[filters.families_file, *base.dump_files()], stores=[kb])
        if not matching and out.is_file() and not _holds_lost_words(base, out, kind):
            base.require_match(filters)
        remove_scratch(out.resolve())
    with output(out) as file:
        if kind == "csv":
            names = [field.name for field in base.declared_fields()]
            count = write_csv(base.entries(filters), file, names)
        else:
            count = write_jsonl(base.entries(filters), file)
    if not count:
        logger.info("No entry matches.")
    if out != STDOUT:
        logger.info(f"Wrote {counted(count, 'entry', 'entries')} to {out}.")


def _holds_lost_words(base: KnowledgeBase, file: Path, kind: str) -> bool:
    """Such a file must be replaced, even if the filters match nothing and so look mistyped."""
    return any(
        base.lost_words(str(record.get("id"))).in_value(record)
        for record in read_records(file, kind)
    )


def _write_site(
    base: KnowledgeBase, filters: Filters, files: StagedFiles, folder: Path, site_url: str
) -> str:
    with progress_bar("Writing pages", base.count(filters)) as advance:
        entries, articles = write_site(base, filters, files, advance, site_url)
    written = f"{counted(entries, 'entry', 'entries')} and {counted(articles, 'article')}"
    serve = shlex.join(["properdocs", "serve", "-f", str(folder / "mkdocs.yml")])
    return f"Wrote {written} to {folder / 'docs'}. To browse: {serve}"


def _write_suite(base: KnowledgeBase, filters: Filters, files: StagedFiles, folder: Path) -> str:
    labels = write_suite(base.labelled(filters), files)
    count, blind = len(labels), sum(label.blind for label in labels)
    if disputed := sum(bool(given.disputed) for given in base.labels.by_entry().values()):
        logger.warning(
            "People disagree on %s. A disputed status leaves the thread out of the suite, and a"
            " disputed field leaves out that field. Settle them in `summarize review`, under"
            " Labels. To send each person's own labels to a colleague: summarize labels export",
            counted(disputed, "thread"),
        )
    if not count and files.earlier_filters is None:
        raise UsageError(
            "No matching entry is labelled, so there is no suite to write. Approve, edit or "
            "label some with `summarize review`; bulk approvals and rejections do not count."
        )
    if not count:
        return f"No matching entry is labelled any more, so the suite in {folder} is now empty."
    score = shlex.join(["summarize", "eval", str(folder)])
    labelled = counted(count, "entry", "entries")
    return f"Wrote labels for {labelled} ({blind:,} blind) to {folder}. Next: {score}"
