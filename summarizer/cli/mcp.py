"""`summarize mcp`"""

from pathlib import Path

import click

from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.options import kb_option
from summarizer.kb import Filters, KnowledgeBase
from summarizer.mcp_server.server import make_server


@click.command("mcp")
@kb_option
@family_option
@filter_options
def command(kb: Path, filters: Filters) -> None:
    """Serve the knowledge base to a coding assistant, read-only, over standard input and output.

    The assistant's client starts this command. It gets the tools answer, search, article and
    entry, which give only the entries that pass the filters.
    """
    with KnowledgeBase.open(kb) as base:
        base.count(filters)  # A wrong folder or filter is reported before serving starts.
    make_server(kb, filters).run()
