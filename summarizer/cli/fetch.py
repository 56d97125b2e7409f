"""`summarize fetch`"""

import json
import os
import shlex
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from summarizer.cli.options import COUNT, FOLDER, Amount, json_option
from summarizer.cli.progress import progress_bar, say
from summarizer.messages import counted

if TYPE_CHECKING:
    from summarizer.sources.fetch.sync import FetchReport

REPORT_VERSION = 1
FAILURES_NAMED = 10


def _date(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
    from datetime import datetime

    from summarizer.sources.json_values import as_time

    try:
        return "" if value is None else as_time(datetime.fromisoformat(value).isoformat())
    except ValueError:
        raise click.BadParameter(f"{value!r} is not a date such as 2026-01-31.") from None


# These options ignore SUMMARIZE_LIMIT and SUMMARIZE_RPM, which people set with a model in mind.
@click.command("fetch")
@click.argument("url")
@click.option("--out", type=FOLDER, required=True, help="The dump folder to make or refresh.")
@click.option("--category", metavar="NAME|SLUG|ID", help="Only this category and those below it.")
@click.option("--since", metavar="DATE", callback=_date, help="Only topics active since then.")
@click.option("--limit", type=COUNT, metavar="N", help="Download at most N topics this time.")
@click.option("--rpm", type=Amount(), help="Requests a minute: 150, or 50 with an API key.")
@click.option("--sweep", is_flag=True, help="Check every topic again, for edits and deletions.")
@json_option
def command(url: str, out: Path, as_json: bool, **options: Any) -> None:
    """Make or refresh a dump folder from the Discourse forum at URL.

    A second run asks only for what has changed. For a forum that needs a login, set
    DISCOURSE_API_KEY and DISCOURSE_API_USERNAME.
    """
    from summarizer.files.outputs import check_output
    from summarizer.sources.fetch.address import credentials, parse_address
    from summarizer.sources.fetch.sync import FetchOptions, fetch

    check_output(out, folder=True)
    address = parse_address(url)
    report = fetch(
        address,
        out,
        FetchOptions(**options),
        credentials=credentials(address, os.environ),
        notify=say,
        progress=partial(progress_bar, "Fetching"),
    )
    for topic_id, cause in list(report.failures.items())[:FAILURES_NAMED]:
        say(f"Topic {topic_id} failed. {cause}")
    if as_json:
        click.echo(json.dumps({"schema_version": REPORT_VERSION, **asdict(report)}, indent=2))
    else:
        click.echo(_describe(report, out))
    sys.exit(int(bool(report.failures)))


def _describe(report: "FetchReport", out: Path) -> str:
    counts = {
        "gone": report.gone,
        "forbidden by robots.txt": report.disallowed,
        "failed": len(report.failures),
    }
    others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    requests = counted(report.requests, "request")
    lines = [f"{report.forum}: {report.downloaded:,} downloaded{others}; {requests}."]
    if report.failures or not report.complete:
        lines.append("Run the same command again for the rest.")
    return "\n".join([*lines, f"Next: summarize {shlex.quote(str(out))}"])
