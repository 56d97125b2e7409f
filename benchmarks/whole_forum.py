"""Runs the product on a forum-sized dump: with no model, against a loopback server, and again."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

import click

from benchmarks.corpus import load_topics, repeated, write_dump
from benchmarks.measure import describe_machine
from benchmarks.server import Server, serving
from benchmarks.tables import RUN_COLUMNS, print_table, run_cells
from benchmarks.tools import PRODUCT, run_tool

CONCURRENCY = 64


def megabytes(folder: Path) -> float:
    return round(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6, 1)


@click.command(help=__doc__)
@click.option("--threads", type=click.IntRange(min=1), default=100_000, show_default=True)
@click.option("--dumps", type=click.Path(exists=True, path_type=Path), help="Threads to repeat.")
@click.option("--only", type=click.Choice(["none", "instant"]), help="One of the two first runs.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(threads: int, dumps: Path | None, only: str | None, as_json: bool) -> None:
    machine = describe_machine()
    topics, source = load_topics(dumps, None)
    results, rows = {}, []
    with tempfile.TemporaryDirectory(prefix="summarize-forum-") as scratch:
        click.echo(f"Writing {threads:,} threads to {scratch}.", err=True)
        dump = write_dump(Path(scratch, "forum.json"), repeated(topics, threads))
        source = (
            f"{threads:,} threads in one file of {dump.stat().st_size / 1e6:,.0f} MB, "
            f"made from {min(len(topics), threads):,} {source}"
        )
        state = Path(scratch, "state")

        def record(name: str, server: Server | None) -> None:
            run = run_tool(PRODUCT, dump, state, server, CONCURRENCY)
            click.echo(f"{name}: {run.seconds:,.1f} s, {run.peak_mb:,.0f} MB", err=True)
            if run.entries != threads:
                click.echo(f"Warning: {run.entries:,} entries for {threads:,} threads.", err=True)
            kb, cache = megabytes(state / "kb"), megabytes(state / "cache")
            results[name] = asdict(run) | {"kb_mb": kb, "cache_mb": cache}
            rows.append([name, *run_cells(run), f"{kb:,.0f}", f"{cache:,.0f}"])

        if only != "instant":
            record("--model none", None)
            shutil.rmtree(state)
        if only != "none":
            with serving(0) as server:
                record("Instant replies", server)
                record("Unchanged rerun", server)
    if as_json:
        click.echo(json.dumps({"source": source, "machine": machine, "runs": results}, indent=2))
        return
    click.echo(f"{source}; {machine}.")
    print_table(("Run", *RUN_COLUMNS, "Database MB", "Cache MB"), rows)


if __name__ == "__main__":
    main()
