"""`summarize answer`"""

import json
import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import click

from summarizer.answers import Answer, Answerer, OpenThread
from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.index import suggest_index
from summarizer.cli.options import COUNT, json_option, kb_option, since_option
from summarizer.cli.search import TakesPastedText, given_text
from summarizer.kb import Filters, KnowledgeBase
from summarizer.messages import counted, without_controls

logger = logging.getLogger(__name__)


@click.command("answer", cls=TakesPastedText)
@click.argument("text", nargs=-1)
@kb_option
@click.option(
    "--open", "for_open", is_flag=True, help="List the unresolved threads that have a reply."
)
@since_option("With --open: only threads started since then.")
@click.option("--limit", type=COUNT, metavar="N", help="With --open: list at most N threads.")
@family_option
@filter_options
@json_option
def command(
    text: tuple[str, ...],
    kb: Path,
    for_open: bool,
    since: str,
    limit: int | None,
    filters: Filters,
    as_json: bool,
) -> None:
    """Write a reply to a traceback or a question, from what the knowledge base knows.

    It needs no language model, and posts nothing. The filters choose the entries that a reply may
    draw on. With no TEXT, or with -, it reads standard input:

    \b
    python train.py 2>&1 | summarize answer
    """
    if for_open and text:
        raise click.UsageError("Give a text or --open, not both.")
    if (since or limit) and not for_open:
        raise click.UsageError("--since and --limit go with --open.")
    with KnowledgeBase.open(kb) as base:
        answerer = Answerer(base, filters)
        if for_open:
            _print_open(islice(answerer.open_threads(since), limit), as_json=as_json)
        else:
            answer = answerer.answer(given_text(text, "answer"))
            if as_json:
                click.echo(json.dumps(answer.model_dump(mode="json"), indent=2))
            elif answer.reply:
                click.echo(answer.reply)
            else:
                _print_without_reply(answer)
    if not as_json:
        suggest_index(kb, "Questions were compared by their words alone.")


def _print_without_reply(answer: Answer) -> None:
    if answer.entries:
        click.echo("No fix is likely enough to help for a reply, but these are worth a look.")
    else:
        click.echo("Nothing in the knowledge base fits this with a fix.")
    if article := answer.article:
        click.echo(without_controls(f"Related article: {article.title} ({article.id})"))
    for entry in answer.entries:
        click.echo(without_controls(f"Related thread: {entry.title} ({entry.url or entry.id})"))


def _print_open(threads: Iterable[OpenThread], *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps([thread.model_dump(mode="json") for thread in threads], indent=2))
        return
    count = 0
    for thread in threads:
        count += 1
        place = thread.url or f"topic {thread.topic_id}"
        click.secho(without_controls(f"===== {thread.title}"), bold=True)
        click.echo(without_controls(f"{place} {(thread.created_at or '')[:10]}".strip()))
        click.echo(f"\n{thread.reply}\n")
    logger.info("The knowledge base has a reply for %s.", counted(count, "open thread"))
