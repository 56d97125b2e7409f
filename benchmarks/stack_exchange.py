"""Measures the memory that reading a Stack Exchange dump takes, at one size and at ten times it."""

import random
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import click

from benchmarks.measure import describe_machine, measure
from benchmarks.tables import print_table

Row = dict[str, object]

WANTED = 200  # The same number at each size, so that only the reading differs.
PROSE = "<p>The job stops after a while, and the log says nothing about the reason.</p>" * 10
DATE = "2020-01-01T00:00:00.000"
READ_ALL = (
    "import sys, pathlib; from summarizer.sources import scan;"
    "print(sum(1 for _ in scan([pathlib.Path(sys.argv[1])])))"
)


def posts(questions: int) -> Iterator[Row]:
    """All the questions come first, so that each answer lies far from its own."""
    for key in range(1, questions + 1):
        topic = "cuda" if key % (questions // WANTED) == 0 else "java"
        about = {"Title": f"Why does {topic} job {key} stop?", "Tags": f"|{topic}|"}
        yield {"Id": key, "PostTypeId": 1, "Body": PROSE, "OwnerUserId": key, **about}
    parents = [*range(1, questions + 1)] * 2
    random.Random(0).shuffle(parents)
    for key, parent in enumerate(parents, questions + 1):
        owner = key % questions + 1
        yield {"Id": key, "PostTypeId": 2, "ParentId": parent, "Body": PROSE, "OwnerUserId": owner}


def write_site(folder: Path, questions: int) -> int:
    """Returns the size in bytes."""
    comments = range(1, 3 * questions + 1)
    tables: dict[str, Iterable[Row]] = {
        "Posts": posts(questions),
        "Comments": ({"Id": key, "PostId": key, "Text": "Which version?"} for key in comments),
        "Users": ({"Id": key, "DisplayName": f"User {key}"} for key in range(1, questions + 1)),
    }
    folder.mkdir()
    for name, rows in tables.items():
        with (folder / f"{name}.xml").open("w", encoding="utf-8-sig") as file:
            file.write(f'<?xml version="1.0" encoding="utf-8"?>\n<{name.lower()}>\n')
            for row in rows:
                fields = " ".join(f"{key}={quoteattr(str(value))}" for key, value in row.items())
                file.write(f'  <row {fields} CreationDate="{DATE}" />\n')
            file.write(f"</{name.lower()}>")
    return sum(file.stat().st_size for file in folder.iterdir())


@click.command(help=__doc__)
@click.option("--questions", type=click.IntRange(min=WANTED), default=10_000, show_default=True)
def main(questions: int) -> None:
    click.echo(describe_machine())
    rows = []
    for count in (questions, 10 * questions):
        with tempfile.TemporaryDirectory(prefix="summarize-stack-exchange-") as scratch:
            site = Path(scratch, "stackoverflow.com")
            size = write_site(site, count)
            run = [sys.executable, "-m", "summarizer", site, "--model", "none", "--kb"]
            commands: dict[str, list[object]] = {
                "Reading every thread": [sys.executable, "-c", READ_ALL, site],
                "A run with --match": [*run, Path(scratch, "matched"), "--match", "cuda"],
                "A run with --tag": [*run, Path(scratch, "tagged"), "--tag", "cuda"],
            }
            for name, command in commands.items():
                cost = measure(command)
                figures = (count, size / 1e6, cost.cpu_seconds, cost.peak_mb)
                rows.append([name, *(f"{figure:,.0f}" for figure in figures)])
    rows.sort(key=lambda row: row[0])
    print_table(("Task", "Questions", "Dump MB", "CPU seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
