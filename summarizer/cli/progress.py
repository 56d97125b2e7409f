"""Progress and messages on stderr: a live bar on a terminal, occasional lines in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOG_EVERY_SECONDS = 15


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class _MessageHandler(logging.Handler):
    """Looks stderr up for each message, since a live progress bar replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        mark = "Warning: " if record.levelno >= logging.WARNING else ""
        say(mark + record.getMessage())


@contextmanager
def showing_messages() -> Iterator[None]:
    """Prints what the library logs at the level INFO or above."""
    logger, handler = logging.getLogger("summarizer"), _MessageHandler()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # A dependency may put a handler on the root logger, which would print each message again.
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[], None]]:
    if not sys.stderr.isatty():
        yield _log_lines(title, total)
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        title,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=600,
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)


def _log_lines(title: str, total: int) -> Callable[[], None]:
    started = last = time.monotonic()
    done = 0

    def advance() -> None:
        nonlocal done, last
        done += 1
        now = time.monotonic()
        if now - last >= LOG_EVERY_SECONDS and done < total:
            last = now
            left = duration((now - started) / done * (total - done))
            say(f"{title}: {done:,} of {total:,}, about {left} left")

    return advance
