"""`summarize articles`"""

import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

import click

from summarizer.articles import Article, load_articles
from summarizer.articles.model_pass import PassReport, ask_model, choose_author, drop_wording
from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.index import suggest_index
from summarizer.cli.options import delivery_options, json_option, kb_option, request_options
from summarizer.cli.progress import progress_bar, say
from summarizer.cli.run_output import print_spending
from summarizer.cli.search import WIDTH
from summarizer.errors import UsageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.llm.request import Usage
from summarizer.messages import counted, dollars, without_controls
from summarizer.run.batch.through_files import check_request_files
from summarizer.run.settings import Delivery, Settings

ARTICLES_SHOWN = 20
REMEDIES_SHOWN = 3
FAILURES_SHOWN = 5
# One of these on the command line brings in a model. A variable in the environment never does,
# so a listing spends nothing.
FOR_A_MODEL = (
    *("model", "base_url", "max_cost", "prompts", "check", "no_check", "force"),
    *("dry_run", "batch", "requests", "results"),
)


@click.command("articles")
@kb_option
@family_option
@filter_options
@request_options
@click.option(
    "--prompt",
    "prompts",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Your own version of a prompt for articles. May be repeated.",
)
@click.option("--force", is_flag=True, help="Ask again what another model or prompt decided.")
@delivery_options
@json_option
def command(
    *,
    kb: Path,
    filters: Filters,
    settings: Settings,
    prompts: tuple[Path, ...],
    force: bool,
    delivery: Delivery,
    as_json: bool,
) -> None:
    """Gather the threads that have the same problem, and sort their fixes into remedies.

    By itself this lists the articles. With --model, --base-url or --max-cost, a model first
    places the new threads and writes what is missing. --model none drops what models wrote.
    """
    context, report = click.get_current_context(), None
    source = context.get_parameter_source
    typed = {name for name in FOR_A_MODEL if source(name) is click.core.ParameterSource.COMMANDLINE}
    if delivery.requests:
        check_request_files(delivery.requests, [*prompts, *delivery.results], [kb, settings.cache])
    with KnowledgeBase.open(kb) as base:
        author = (
            choose_author(delivery.applied_to(settings), prompts, force=force) if typed else None
        )
        if author:
            in_files = delivery.requests or delivery.results
            where = "the text stays on this machine" if in_files else author.model.destination
            say(f"Model: {author.model.name}; {where}.")
            suggest_index(kb, "Threads are proposed to the model by their words alone.")
            report = ask_model(base, author, filters, delivery, progress_bar)
            _print_report(report, delivery)
        elif typed and delivery.in_batches:
            raise UsageError("Batches and files are for a capable model. Name it with --model.")
        elif "model" in typed and str(settings.model).lower() == "none" and not delivery.dry_run:
            drop_wording(base)
        if not delivery.dry_run:
            (_print_json if as_json else _print)(load_articles(base, filters))
        elif as_json:
            click.echo(json.dumps(asdict(report.forecast if report else Usage()), indent=2))
    sys.exit(int(bool(report and (report.failures or report.totals.stopped))))


def _print_report(report: PassReport, delivery: Delivery) -> None:
    say(f"Threads   {report.new_threads:,} new to the model")
    if not delivery.dry_run:
        say(f"Articles  {report.written:,} written or brought up to date")
    print_spending(report.totals, delivery, "request")
    whole = report.forecast
    if delivery.dry_run and whole.requests > report.totals.usage.requests:
        cost = "" if whole.cost is None else f", for {dollars(whole.cost)}"
        say(
            "Later requests depend on these replies. If every new thread joins an article, the"
            f" whole pass takes about {counted(whole.requests, 'request')}, with"
            f" {whole.prompt_tokens:,} tokens in and {whole.completion_tokens:,} out{cost}."
        )
    for failure in report.failures[:FAILURES_SHOWN]:
        say(f"Failed: {failure}")
    if report.failures or report.totals.stopped:
        say("What was answered is stored. Run the same command again for the rest.")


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
            click.echo(lead + _line(remedy.heading(), WIDTH - len(lead)))
        if (more := len(article.remedies) - REMEDIES_SHOWN) > 0:
            click.echo(f"    and {more:,} more")
        click.echo()
    threads = sum(len(article.entries) for article in articles)
    rest = f", of which {ARTICLES_SHOWN} are shown" if len(articles) > ARTICLES_SHOWN else ""
    click.echo(f"{counted(len(articles), 'article')} from {counted(threads, 'thread')}{rest}.")
    click.echo("--json gives everything, and `summarize export --format markdown` makes the pages.")


def _line(text: str, width: int) -> str:
    line = " ".join(without_controls(text).split())
    return line if len(line) <= width else textwrap.wrap(line, width - 4)[0] + " ..."
