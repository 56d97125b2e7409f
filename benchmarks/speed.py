"""Runs the product, Curator and a plain script on the same threads against one loopback server.

Each tool sends one request a thread, so the product runs with --no-check. The two default
scenarios take about twelve minutes on two cores.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import click
import tiktoken

from benchmarks.corpus import Topic, load_topics, repeated, write_dump
from benchmarks.measure import describe_machine, measure
from benchmarks.peer_task import plain_text
from benchmarks.server import Server, serving
from benchmarks.tables import print_runs, print_table
from benchmarks.tools import (
    CURATOR,
    PRODUCT,
    SCRIPT,
    TOOLS,
    VOCABULARY,
    Run,
    install_curator,
    install_vocabulary,
    run_tool,
)

THREADS = 10_000
SLOW_SECONDS, SLOW_CONCURRENCY = 2, 128
INSTANT_CONCURRENCY = 64
SCALE = 10
WARM_UP_THREADS = 10
LIGHT_LIBRARIES = {"summarizer", "click"}  # Anything else outside the standard library is heavy.
_LIST_HELP_IMPORTS = """
import atexit, runpy, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
runpy.run_module("summarizer", run_name="__main__")
"""


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most

    def cells(self) -> list[str]:
        value = f"{self.value:,}" if isinstance(self.value, int) else f"{self.value:.3f}"
        if self.met is None:
            return [self.name, value, "", ""]
        target = f"{self.at_least} or more" if self.at_least else f"{self.at_most} or less"
        return [self.name, value, target, "met" if self.met else "MISSED"]


@dataclass(slots=True)
class Bench:
    topics: list[Topic]
    dump: Path
    scratch: Path
    tools: Sequence[str]
    repeats: int
    runs: dict[str, dict[str, Run]] = field(default_factory=dict)

    def compare(
        self, name: str, tools: Sequence[str], dump: Path, server: Server, concurrency: int
    ) -> dict[str, Run]:
        """Each tool's median cold run. The tools take turns, so that drift affects all alike."""
        return self._medians(name, name, tools, dump, server, concurrency)

    @property
    def without_curator(self) -> list[str]:
        """Curator is far behind the script wherever it is left out, and would add minutes."""
        return [tool for tool in self.tools if tool != CURATOR]

    def rerun(self, name: str, cold: str, server: Server, concurrency: int) -> dict[str, Run]:
        return self._medians(name, cold, self.without_curator, self.dump, server, concurrency)

    def _medians(
        self, name: str, state: str, tools: Sequence[str], dump: Path, server: Server, slots: int
    ) -> dict[str, Run]:
        runs: dict[str, list[Run]] = {tool: [] for tool in tools}
        for turn in range(self.repeats):
            for tool in tools:
                run = run_tool(tool, dump, self.scratch / f"{state} {tool} {turn}", server, slots)
                click.echo(f"{name}: {tool}, {run.seconds:.1f} s", err=True)
                runs[tool].append(run)
        self.runs[name] = {
            tool: sorted(runs[tool], key=lambda run: run.seconds)[self.repeats // 2]
            for tool in tools
        }
        return self.runs[name]


def slow_replies(bench: Bench) -> Iterator[Figure]:
    name = f"{SLOW_SECONDS} s replies"
    with serving(SLOW_SECONDS) as server:
        cold = bench.compare(name, bench.without_curator, bench.dump, server, SLOW_CONCURRENCY)

    # Only first requests count: a thread that needs none, and a re-ask, earn nothing.
    shares = {
        tool: (run.requests - run.reasks) * SLOW_SECONDS / SLOW_CONCURRENCY / run.seconds
        for tool, run in cold.items()
    }
    for tool, share in shares.items():
        yield Figure(
            f"{name}: share of the limit, {tool}", share, 0.96 if tool == PRODUCT else None
        )
    if SCRIPT in shares:
        yield Figure(f"{name}: share against {SCRIPT}", shares[PRODUCT] / shares[SCRIPT], 1)


def instant_replies(bench: Bench) -> Iterator[Figure]:
    name = "Instant replies"
    with serving(0) as server:
        runs = bench.compare(name, bench.tools, bench.dump, server, INSTANT_CONCURRENCY)
        again = bench.rerun("Unchanged rerun", name, server, INSTANT_CONCURRENCY)
    for peer in bench.tools[1:]:
        speed = runs[peer].seconds / runs[PRODUCT].seconds
        yield Figure(f"{name}: speed against {peer}", speed, 2 if peer == CURATOR else 1.3)
    for tool, run in runs.items():
        yield Figure(
            f"Processor time a thread in ms, {tool}",
            1000 * run.cpu_seconds / len(bench.topics),
            at_most=12 if tool == PRODUCT else None,
        )
    if SCRIPT in again:
        speed = again[SCRIPT].seconds / again[PRODUCT].seconds
        yield Figure(f"Unchanged rerun: speed against {SCRIPT}", speed, 3)


def ten_times(bench: Bench) -> Iterator[Figure]:
    tenth = write_dump(bench.scratch / "tenth.json", bench.topics[: len(bench.topics) // SCALE])
    with serving(0) as server:
        one, ten = (
            bench.compare(name, [PRODUCT], dump, server, INSTANT_CONCURRENCY)[PRODUCT]
            for name, dump in (("A tenth of the threads", tenth), ("All the threads", bench.dump))
        )
    yield Figure("Ten times the threads: time", ten.seconds / one.seconds, at_most=11)
    yield Figure("Ten times the threads: memory", ten.peak_mb / one.peak_mb, at_most=1.5)


def help_imports(_: Bench) -> Iterator[Figure]:
    measured = measure([sys.executable, "-c", _LIST_HELP_IMPORTS, "--help"])
    imported = {module.partition(".")[0] for module in measured.stderr.split()}
    heavy = sorted(imported - sys.stdlib_module_names - LIGHT_LIBRARIES)
    named = f" ({', '.join(heavy)})" if heavy else ""
    yield Figure(f"--help: libraries imported besides click{named}", len(heavy), at_most=0)
    yield Figure("--help: seconds", measured.seconds)


def tokens_sent(bench: Bench) -> Iterator[Figure]:
    """In o200k tokens of message text. Curator sends what the script does."""
    install_vocabulary()
    os.environ["TIKTOKEN_CACHE_DIR"] = str(VOCABULARY)
    encoding = tiktoken.get_encoding("o200k_base")

    def count(text: str) -> int:
        return len(encoding.encode_ordinary(text))

    plain = sum(
        count("\n\n".join([topic["title"], *map(plain_text, topic["post_stream"]["posts"])]))
        for topic in bench.topics
    )
    yield Figure("Tokens: the threads' plain text", plain)
    for tool in bench.without_curator:
        log = bench.scratch / f"{tool}.jsonl"
        log.touch()
        with serving(0, log) as server:
            run_tool(tool, bench.dump, log.with_suffix(""), server, INSTANT_CONCURRENCY)
        threads = everything = 0
        for line in log.read_bytes().splitlines():
            messages = json.loads(line)
            sizes = [count(message["content"]) for message in messages]
            everything += sum(sizes)
            threads += sizes[-1] * all(message["role"] != "assistant" for message in messages)
        yield Figure(f"Tokens against plain text: {tool}, thread text", threads / plain)
        yield Figure(f"Tokens against plain text: {tool}, all messages", everything / plain)


SCENARIOS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "slow": slow_replies,
    "instant": instant_replies,
    "scale": ten_times,
    "help": help_imports,
    "tokens": tokens_sent,
}


def warm_up(bench: Bench) -> None:
    """Untimed, so that no tool pays for compiling its modules or reading them from disk."""
    if CURATOR in bench.tools:
        install_curator()
    answered = [topic for topic in bench.topics if len(topic["post_stream"]["posts"]) > 1]
    dump = write_dump(bench.scratch / "warm-up.json", answered[:WARM_UP_THREADS])
    with serving(0) as server:
        for tool in bench.tools:
            run_tool(tool, dump, bench.scratch / f"warm-up {tool}", server, INSTANT_CONCURRENCY)


@click.command(help=__doc__)
@click.option(
    "--only",
    type=click.Choice(list(SCENARIOS)),
    multiple=True,
    default=("slow", "instant"),
    show_default=True,
    help="A scenario to run; repeatable. 'instant' includes the unchanged rerun.",
)
@click.option("--dumps", type=click.Path(exists=True, path_type=Path), help="Threads to run on.")
@click.option(
    "--threads",
    type=click.IntRange(min=SCALE),
    default=THREADS,
    show_default=True,
    help="So many threads. Where the dumps hold fewer, they are repeated with other ids and words.",
)
@click.option("--repeats", type=click.IntRange(min=1), default=1, help="Take the median of N runs.")
@click.option("--no-peers", is_flag=True, help="Run the product alone.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def main(
    only: tuple[str, ...],
    dumps: Path | None,
    threads: int,
    repeats: int,
    no_peers: bool,
    as_json: bool,
) -> None:
    machine = describe_machine()
    topics, source = load_topics(dumps, threads)
    source = f"{threads:,} threads, made from {len(topics):,} {source}"
    topics = list(repeated(topics, threads))
    click.echo(f"Running on {source}.", err=True)
    chosen = [name for name in SCENARIOS if name in only]
    with tempfile.TemporaryDirectory(prefix="summarize-speed-") as scratch:
        dump = write_dump(Path(scratch, "topics.json"), topics)
        bench = Bench(topics, dump, Path(scratch), [PRODUCT] if no_peers else TOOLS, repeats)
        if {"slow", "instant"} & {*chosen}:
            warm_up(bench)
        figures = [figure for name in chosen for figure in SCENARIOS[name](bench)]
    if as_json:
        result = {
            "source": source,
            "machine": machine,
            "repeats": repeats,
            "runs": {
                name: {tool: asdict(run) for tool, run in runs.items()}
                for name, runs in bench.runs.items()
            },
            "figures": [asdict(figure) | {"met": figure.met} for figure in figures],
        }
        click.echo(json.dumps(result, indent=2))
        return
    click.echo(f"{source}; {machine}." + f" Medians of {repeats} runs." * (repeats > 1))
    print_runs(bench.runs)
    print_table(("Figure", "Value", "Target", "Result"), [figure.cells() for figure in figures])


if __name__ == "__main__":
    main()
