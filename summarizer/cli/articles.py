"""`summarize articles`"""

import json
import textwrap
from pathlib import Path

import click

from summarizer.articles import Article, load_articles
from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.index import suggest_index
from summarizer.cli.options import json_option, kb_option
from summarizer.cli.progress import say
from summarizer.cli.search import CONTROL, WIDTH
from summarizer.kb import Filters, KnowledgeBase

ARTICLES_SHOWN = 20
REMEDIES_SHOWN = 3


@click.command("articles")
@kb_option
@family_option
@filter_options
@json_option
def command(kb: Path, filters: Filters, as_json: bool) -> None:
    """Gather the threads that share an error or a question, with each remedy once."""
    with KnowledgeBase.open(kb) as base:
        articles = load_articles(base, filters)
        if as_json:
            click.echo(json.dumps([each.model_dump(mode="json") for each in articles], indent=2))
        else:
            _print(articles)
    suggest_index(kb, "Remedies and questions were compared by their words alone.")


def _print(articles: list[Article]) -> None:
    if not articles:
        say("No articles: no two entries share an error or a question.")
        return
    for article in articles[:ARTICLES_SHOWN]:
        click.echo(click.style(_line(article.title, WIDTH), bold=True))
        click.echo(
            f"  {len(article.entries):,} threads: {article.confirmed:,} confirmed,"
            f" {article.suggested:,} suggested, {article.unresolved:,} open ({article.id})"
        )
        for remedy in article.remedies[:REMEDIES_SHOWN]:
            counts = {"confirmed": remedy.confirmed, "suggested": remedy.suggested}
            lead = "  - " + ", ".join(f"{n:,} {what}" for what, n in counts.items() if n) + ": "
            click.echo(lead + _line(remedy.text, WIDTH - len(lead)))
        if (more := len(article.remedies) - REMEDIES_SHOWN) > 0:
            click.echo(f"    and {more:,} more")
        click.echo()
    threads = len({entry for article in articles for entry in article.entries})
    noun = "article" if len(articles) == 1 else "articles"
    rest = f", of which {ARTICLES_SHOWN} are shown" if len(articles) > ARTICLES_SHOWN else ""
    click.echo(f"{len(articles):,} {noun} from {threads:,} threads{rest}.")
    click.echo("--json gives everything, and `summarize export --format markdown` makes the pages.")


def _line(text: str, width: int) -> str:
    line = " ".join(CONTROL.sub("", text).replace("```", "").split())
    return line if len(line) <= width else textwrap.wrap(line, width - 4)[0] + " ..."
