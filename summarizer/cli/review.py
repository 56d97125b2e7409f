"""`summarize review`"""

import contextlib
import os
import sys
import threading
import webbrowser
from pathlib import Path

import click

from summarizer.cli.options import families_option, kb_option, option
from summarizer.cli.progress import say
from summarizer.facts.families import load_families
from summarizer.labels.label import reviewer_name


@click.command("review")
@kb_option
@option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Port on 127.0.0.1. By default 8765, or a free one if that is taken.",
)
@option("--reviewer", metavar="NAME", help="Your name, which your reviews and labels carry.")
@families_option
@option("--no-browser", is_flag=True, help="Only print the address.")
def command(
    kb: Path, port: int | None, reviewer: str | None, families_file: Path | None, no_browser: bool
) -> None:
    """Review entries beside their threads, in the browser."""
    from summarizer.review.app import serve

    name = reviewer_name(reviewer)

    def ready(address: str) -> None:
        click.echo(address)
        signed = f" as {name}" if name else ""
        say(f"Reviewing {kb}{signed}. Each decision is saved at once. Ctrl-C stops.")
        if not no_browser and sys.stdout.isatty() and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with contextlib.suppress(KeyboardInterrupt):
        serve(kb, port, name, load_families(families_file) if families_file else (), ready)


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in the user's terminal."""
    named = any(os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    return named or sys.platform in ("darwin", "win32")
