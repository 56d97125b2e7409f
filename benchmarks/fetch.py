"""Fetches a loopback forum with more topics than Discourse's lists will page through.

python -m benchmarks.fetch
"""

import functools
import json
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.measure import describe_machine, measure
from tests.sources.fetch.fake_forum import DRIVERS, GENERAL, FakeForum, day, topic

TOPICS_A_DAY = 30
MUTED_EVERY = 20


@click.command()
@click.option("--topics", default=70_000, show_default=True)
def main(topics: int) -> None:
    """Times a first fetch and a refresh, and fails unless every topic arrives."""
    content = [
        topic(
            number,
            bumped_at=day((number - topics) / TOPICS_A_DAY),
            category_id=GENERAL if number % MUTED_EVERY else DRIVERS,
        )
        for number in range(1, topics + 1)
    ]
    click.echo(describe_machine())
    with FakeForum(content) as forum, tempfile.TemporaryDirectory() as folder:
        forum.muted = {DRIVERS}
        # The content does not change, so each list need be sorted only once.
        forum.listed = functools.cache(forum.listed)
        command = [sys.executable, "-m", "summarizer", "fetch", forum.url, "--out", folder]
        for name in ("First fetch", "Refresh"):
            run = measure([*command, "--rpm", "1e9", "--json"])
            report = json.loads(run.stdout)
            saved = len(list(Path(folder, "topics").iterdir()))
            click.echo(
                f"{name}: {report['downloaded']:,} downloaded, {report['requests']:,} requests, "
                f"{run.cpu_seconds:.0f} s of processor time, {run.peak_mb:.0f} MB"
            )
            if saved != topics or not report["complete"]:
                raise click.ClickException(f"Only {saved:,} of {topics:,} topics are saved.")


if __name__ == "__main__":
    main()
