"""`summarize articles`"""

import json
import sys
import textwrap
from dataclasses import fields
from pathlib import Path

import click

from summarizer.articles import Article, load_articles
from summarizer.articles.model_wording import word_articles
from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.index import suggest_index
from summarizer.cli.options import json_option, kb_option, model_options
from summarizer.cli.progress import progress_bar, say
from summarizer.cli.search import WIDTH
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.article_store import ArticleStore
from summarizer.llm.model import Model, choose_model
from summarizer.llm.settings import ModelSettings
from summarizer.messages import counted, without_controls
from summarizer.run.settings import Settings

ARTICLES_SHOWN = 20
REMEDIES_SHOWN = 3
FAILURES_SHOWN = 5
# The model options that only bear on making entries. They are taken, so that a script can pass
# one set of options to every command.
FOR_RUNS = {each.name for each in fields(Settings)} - {each.name for each in fields(ModelSettings)}


@click.command("articles")
@kb_option
@family_option
@filter_options
@model_options
@json_option
def command(kb: Path, filters: Filters, settings: Settings, as_json: bool) -> None:
    """Gather the threads that share an error or a question, with each remedy once.

    With --model, --base-url or --max-cost, a model words each article from its entries, in one
    request. --model none goes back to the entries' own text.
    """
    context, done = click.get_current_context(), True
    for name in sorted(FOR_RUNS):
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            say(f"--{name.replace('_', '-')} has no effect on articles.")
    with KnowledgeBase.open(kb) as base:
        # Only an option brings in a model: listing articles should never cost money unasked.
        asked = settings.model or settings.base_url or settings.max_cost is not None
        model = choose_model(settings) if asked else None
        if settings.model and not model:
            ArticleStore(base.database).forget_wordings()
        articles = load_articles(base, filters)
        if model:
            done = _word(base, articles, model)
            articles = load_articles(base, filters)
    if as_json:
        _print_json(articles)
    else:
        _print(articles)
    suggest_index(kb, "Remedies and questions were compared by their words alone.")
    sys.exit(int(not done))


for parameter in command.params:
    if isinstance(parameter, click.Option) and parameter.name in FOR_RUNS:
        parameter.hidden = True


def _word(base: KnowledgeBase, articles: list[Article], model: Model) -> bool:
    """Whether every request was answered."""
    say(f"Model: {model.name}; {model.destination}.")
    with base.writer_lock():
        report = word_articles(base, articles, model, progress=progress_bar)
    usage = report.usage
    refused = counted(report.refused, "text")
    say(f"Articles  {report.worded:,} worded, {refused} refused by verification")
    say(f"Requests  {usage.requests:,} sent, {counted(usage.cache_hits, 'cache hit')}")
    say(f"Tokens    {usage.prompt_tokens:,} in, {usage.completion_tokens:,} out")
    say("Cost      " + ("unknown (give --price)" if usage.cost is None else f"${usage.cost:,.4f}"))
    for failure in report.failures[:FAILURES_SHOWN]:
        say(f"Failed: {failure}")
    if report.stopped:
        say(f"Stopped: {report.stopped}")
    if report.stopped or report.failures:
        say("The other articles keep their entries' text. Run the same command again for those.")
    return not (report.stopped or report.failures)


def _print_json(articles: list[Article]) -> None:
    """One article at a time, since a large forum's would take much memory as one text."""
    click.echo("[")
    for number, article in enumerate(articles, 1):
        text = json.dumps(article.model_dump(mode="json"), indent=2)
        click.echo(text + "," * (number < len(articles)))
    click.echo("]")


def _print(articles: list[Article]) -> None:
    if not articles:
        say("No articles: no two entries share an error or a question.")
        return
    for article in articles[:ARTICLES_SHOWN]:
        click.echo(click.style(_line(article.title, WIDTH), bold=True))
        click.echo(
            f"  {counted(len(article.entries), 'thread')}: {article.confirmed:,} confirmed,"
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
    rest = f", of which {ARTICLES_SHOWN} are shown" if len(articles) > ARTICLES_SHOWN else ""
    click.echo(f"{counted(len(articles), 'article')} from {counted(threads, 'thread')}{rest}.")
    click.echo("--json gives everything, and `summarize export --format markdown` makes the pages.")


def _line(text: str, width: int) -> str:
    line = " ".join(without_controls(text).replace("```", "").split())
    return line if len(line) <= width else textwrap.wrap(line, width - 4)[0] + " ..."
