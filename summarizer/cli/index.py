"""`summarize index`"""

import contextlib
import json
import logging
import time
from pathlib import Path

import click

from summarizer.cli.options import json_option, kb_option
from summarizer.cli.progress import duration, progress_bar
from summarizer.embedding import install
from summarizer.kb import KnowledgeBase
from summarizer.kb.embeddings import FILE_NAME
from summarizer.messages import counted

logger = logging.getLogger(__name__)

SUGGESTED = ".index-suggested"


@click.command("index")
@kb_option
@json_option
def command(kb: Path, as_json: bool) -> None:
    """Build or update the embedding index.

    With it, search and answer find threads that use other words than yours, and a model is shown
    better candidates for each article. A small model is downloaded once and runs on this
    machine. It is safe to interrupt, and only what has changed is embedded again.
    """
    with KnowledgeBase.open(kb) as base:
        install()
        started = time.monotonic()
        keys = base.entries_to_embed()
        with progress_bar("Indexing", len(keys)) as advance:
            base.embed(keys, advance)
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
    if not (kb / FILE_NAME).is_file() and not said.exists():
        logger.info("%s `summarize index` lets meaning count too, with a small local model.", lack)
        with contextlib.suppress(OSError):  # A read-only folder cannot remember.
            said.touch()
