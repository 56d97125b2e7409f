"""Measures a whole process, from its start to its exit, with all its children."""

import os
import platform
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import click
import psutil  # type: ignore[import-untyped]

from benchmarks.corpus import CHECKOUT

SAMPLE_SECONDS = 0.1
# Nothing else is passed on, so that no key, endpoint or proxy of the user's reaches a tool.
INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "SYSTEMROOT")


@dataclass(frozen=True, slots=True, kw_only=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # Resident memory summed over the tree, so shared pages count in each process.
    stdout: str
    stderr: str


def measure(
    command: Sequence[object], variables: Mapping[str, str] | None = None, *, reports: bool = False
) -> Measured:
    """Exit 1 is no error for a command that `reports` its failures on standard output."""
    arguments = [str(part) for part in command]
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment.update(variables or {})
    ended = threading.Event()
    peak = 0

    def watch(root: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(SAMPLE_SECONDS):
            peak = max(peak, _resident_bytes(root))

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        cpu_before, started = _children_cpu(), time.perf_counter()
        with subprocess.Popen(
            arguments, cwd=CHECKOUT, env=environment, stdout=out, stderr=err
        ) as process:
            watcher = threading.Thread(target=watch, args=[psutil.Process(process.pid)])
            watcher.start()
            try:
                process.wait()
                seconds = time.perf_counter() - started
            finally:
                process.terminate()
                ended.set()
                watcher.join()
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read(), err.read()
    if process.returncode and not (reports and process.returncode == 1 and stdout):
        raise click.ClickException(
            f"{' '.join(arguments)} exited {process.returncode}:\n{stdout[:1000]}\n{stderr[-2000:]}"
        )
    return Measured(
        seconds=seconds,
        cpu_seconds=_children_cpu() - cpu_before,
        peak_mb=peak / 1e6,
        stdout=stdout,
        stderr=stderr,
    )


def describe_machine() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (
        f"{cores} cores ({platform.machine()}), {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"Python {platform.python_version()}, load {psutil.getloadavg()[0]:.1f} at the start"
    )


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _resident_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total
