"""`summarize fetch`"""

import json
import logging
import os
import shlex
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from summarizer.cli.options import COUNT, FOLDER, Amount, json_option, since_option
from summarizer.cli.progress import progress_bar
from summarizer.files.outputs import check_output
from summarizer.messages import counted, printable
from summarizer.sources.fetch.address import credentials, parse_address
from summarizer.sources.fetch.download import FetchReport
from summarizer.sources.fetch.sync import FetchOptions, fetch

logger = logging.getLogger(__name__)

REPORT_VERSION = 1
FAILURES_NAMED = 10


# These options ignore SUMMARIZE_LIMIT and SUMMARIZE_RPM, which people set with a model in mind.
@click.command("fetch")
@click.argument("url")
@click.option("--out", type=FOLDER, required=True, help="The dump folder to make or refresh.")
@click.option(
    "--category",
    "categories",
    metavar="NAME|SLUG|ID",
    multiple=True,
    help="Only this category and those below it. Repeat it for more.",
)
@since_option("Only topics active since then.")
@click.option("--limit", type=COUNT, metavar="N", help="Download at most N topics this time.")
@click.option("--rpm", type=Amount(), help="Requests a minute: 150, or 50 with an API key.")
@click.option("--sweep", is_flag=True, help="Check every topic again, for edits and deletions.")
@click.option(
    "--include-private", is_flag=True, help="Also save restricted categories and unlisted topics."
)
@click.option(
    "--confirm-gone", is_flag=True, help="Record topics as gone, however many of them there are."
)
@json_option
def command(url: str, out: Path, as_json: bool, **options: Any) -> None:
    """Make or refresh a dump folder from the Discourse forum at URL.

    A second run asks only for what has changed. For a forum that needs a login, set
    DISCOURSE_API_KEY and DISCOURSE_API_USERNAME.
    """
    check_output(out, folder=True)
    address = parse_address(url)
    report = fetch(
        address,
        out,
        FetchOptions(**options),
        credentials=credentials(address, os.environ),
        progress=partial(progress_bar, "Fetching"),
    )
    for topic_id, cause in list(report.failures.items())[:FAILURES_NAMED]:
        logger.warning("Topic %s failed. %s", topic_id, printable(cause))
    if as_json:
        click.echo(json.dumps({"schema_version": REPORT_VERSION, **asdict(report)}, indent=2))
    else:
        click.echo(_describe(report, out))
    for error in report.errors:
        click.echo(f"Error: {error}", err=True)
    sys.exit(int(bool(report.failures or report.errors)))


def _describe(report: FetchReport, out: Path) -> str:
    counts = {
        "gone": report.gone,
        "left out as private": report.private,
        "forbidden by robots.txt": report.disallowed,
        "failed": len(report.failures),
    }
    others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    requests = counted(report.requests, "request")
    lines = [f"{report.forum}: {report.downloaded:,} downloaded{others}; {requests}."]
    if not report.complete:
        lines.append("The dump is not complete. The same command will try the rest.")
    return "\n".join([*lines, f"Next: summarize {shlex.quote(str(out))}"])
