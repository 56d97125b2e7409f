"""`summarize index`"""

import contextlib
import json
import time
from pathlib import Path

import click

from summarizer.cli.options import json_option, kb_option
from summarizer.cli.progress import duration, progress_bar, say
from summarizer.embedding import install, is_installed
from summarizer.kb import KnowledgeBase
from summarizer.kb.embedding import embed_entries, outdated_keys
from summarizer.kb.meanings import FILE_NAME
from summarizer.messages import counted

SUGGESTED = ".index-suggested"


@click.command("index")
@kb_option
@json_option
def command(kb: Path, as_json: bool) -> None:
    """Build or update the index of meanings.

    With it, search finds threads that use other words than yours, and articles merge remedies
    that are worded differently. A small model is downloaded once and runs on this machine.
    It is safe to interrupt, and only what has changed is embedded again.
    """
    with KnowledgeBase.open(kb) as base:
        install(say)
        started = time.monotonic()
        keys = outdated_keys(base.database)
        with progress_bar("Indexing", len(keys)) as advance:
            embed_entries(base.database, keys, advance)
    path = kb / FILE_NAME
    if as_json:
        click.echo(json.dumps({"embedded": len(keys), "path": str(path)}, indent=2))
    elif keys:
        took = duration(time.monotonic() - started)
        click.echo(f"Embedded {counted(len(keys), 'entry', 'entries')} in {took}.")
        click.echo(f"Runs and reviews now keep {path} up to date.")
    else:
        click.echo("Embedded 0 entries: the index is up to date.")


def suggest_index(kb: Path, lack: str) -> None:
    """Says how to get the index, once for each knowledge base."""
    said = kb / SUGGESTED
    if (kb / FILE_NAME).is_file():
        if not is_installed():
            say("The model of the index is not on this machine. `summarize index` downloads it.")
    elif not said.exists():
        say(f"{lack} `summarize index` lets meaning count too, with a small local model.")
        with contextlib.suppress(OSError):  # A read-only folder cannot remember.
            said.touch()
