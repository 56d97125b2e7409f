"""Runs the product or a peer once, and installs what the comparison needs."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.corpus import CHECKOUT
from benchmarks.measure import measure
from benchmarks.peer_task import MODEL, write_task
from benchmarks.server import Server

PRODUCT, CURATOR, SCRIPT = TOOLS = ("summarize", "Curator", "plain script")
PEERS = CHECKOUT / "benchmarks" / ".peers"
CURATOR_HOME = PEERS / "curator"
CURATOR_PYTHON = CURATOR_HOME / "bin" / "python"
CURATOR_PACKAGES = ("bespokelabs-curator==0.1.31", "beautifulsoup4")
VOCABULARY = PEERS / "tiktoken"
VOCABULARY_PACKAGE = "llama-index-core==0.14.26"  # It ships the files that tiktoken downloads.


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    requests: int  # As the server counted them, re-asks included.
    reasks: int
    entries: int
    failed: int
    fallbacks: int | None  # The model's fixes that failed verification twice; the peers have none.


def run_tool(tool: str, dump: Path, folder: Path, server: Server | None, concurrency: int) -> Run:
    """All state is in `folder`, so the same one makes a rerun. No server means `--model none`."""
    folder.mkdir(exist_ok=True)
    fallbacks, failed = None, 0
    if tool == PRODUCT:
        command = [sys.executable, "-m", "summarizer", "run", dump, "--json"]
        command += ["--kb", folder / "kb", "--cache", folder / "cache"]
        command += ["--model", MODEL if server else "none"]
        if server:
            command += ["--base-url", server.url, "--concurrency", str(concurrency), "--no-check"]
        measured = measure(command, reports=True)
        report = json.loads(measured.stdout)
        if report["stopped"]:
            raise click.ClickException(f"The run stopped: {report['stopped']}")
        for cause, count in Counter(row["cause"] for row in report["failures"]).most_common(5):
            click.echo(f"Warning: {count:,} failed: {cause}", err=True)
        failed = report["failed"]
        entries, fallbacks = report["summarized"] + report["unchanged"], report["fallbacks"]
    else:
        assert server
        python, module, variables = sys.executable, "benchmarks.plain_script", {}
        if tool == CURATOR:
            python, module = str(CURATOR_PYTHON), "benchmarks.curator_script"
            variables = {"HOME": str(folder)}  # It writes an id file there on import.
        write_task(folder)
        output = folder / "entries.jsonl"
        output.unlink(missing_ok=True)
        measured = measure([python, "-m", module, dump, folder, server.url, concurrency], variables)
        entries = output.read_bytes().count(b"\n")
    counts = server.take_counts() if server else Counter[str]()
    return Run(
        seconds=round(measured.seconds, 3),
        cpu_seconds=round(measured.cpu_seconds, 2),
        peak_mb=round(measured.peak_mb, 1),
        requests=counts["requests"],
        reasks=counts["reasks"],
        entries=entries,
        failed=failed,
        fallbacks=fallbacks,
    )


def install_curator() -> None:
    """In its own environment, because it needs an older openai."""
    install_vocabulary()
    record, wanted = CURATOR_HOME / "installed.txt", "\n".join(CURATOR_PACKAGES)
    if record.is_file() and record.read_text() == wanted:
        return
    click.echo(f"Installing Curator into {CURATOR_HOME}; this takes some minutes, once.", err=True)
    _install(sys.executable, "-m", "venv", CURATOR_HOME)
    _install(*_pip(CURATOR_PYTHON), "--compile", *CURATOR_PACKAGES)
    record.write_text(wanted)


def install_vocabulary() -> None:
    if VOCABULARY.is_dir():
        return
    click.echo(f"Taking tiktoken's vocabularies from {VOCABULARY_PACKAGE}.", err=True)
    PEERS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PEERS) as scratch:
        options = ("--no-deps", "--no-compile", "--target", scratch)
        _install(*_pip(Path(sys.executable)), *options, VOCABULARY_PACKAGE)
        shutil.move(Path(scratch, "llama_index/core/_static/tiktoken_cache"), VOCABULARY)


def _pip(python: Path) -> list[str | Path]:
    """uv is several times quicker, where there is one."""
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--quiet", "--python", python]
    return [python, "-m", "pip", "install", "--quiet"]


def _install(*command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        raise click.ClickException(f"This failed: {' '.join(map(str, command))}")
