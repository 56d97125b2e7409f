"""`summarize search`"""

import json
import logging
import re
import sys
import textwrap
from pathlib import Path

import click

from summarizer.cli.filters import family_option, filter_options
from summarizer.cli.index import suggest_index
from summarizer.cli.options import COUNT, json_option, kb_option
from summarizer.entry import Entry
from summarizer.errors import UsageError
from summarizer.files.reading import decode_blocks
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.words import terms_of
from summarizer.messages import without_controls
from summarizer.thread import lines_of

logger = logging.getLogger(__name__)

COLOURS = {"confirmed": "green", "suggested": "blue", "unresolved": "yellow"}
OPTION = re.compile(r"--?|--?[a-z][\w-]*(?:=.*)?", re.DOTALL)
WIDTH = 100
INDENT = 11
MOST_LINES = 14


class TakesPastedText(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A notebook's traceback starts with dashes, which would pass for an option."""
        pasted = [arg.startswith("-") and not OPTION.fullmatch(arg) for arg in args]
        return super().parse_args(
            ctx, [" " * pad + arg for pad, arg in zip(pasted, args, strict=True)]
        )


@click.command("search", cls=TakesPastedText)
@click.argument("query", nargs=-1)
@kb_option
# Not from SUMMARIZE_LIMIT, which limits a run.
@click.option(
    "--limit",
    type=COUNT,
    default=10,
    show_default=True,
    metavar="N",
    help="Show at most N entries.",
)
@family_option
@filter_options
@json_option
def command(query: tuple[str, ...], kb: Path, limit: int, filters: Filters, as_json: bool) -> None:
    """Find entries by words or a pasted error, best first.

    With no QUERY, or with -, it reads standard input:

    \b
    python train.py 2>&1 | summarize search
    """
    with KnowledgeBase.open(kb) as base:
        text = given_text(query, "search")
        entries = base.search(text, filters, limit)
        links = [_link(base, entry) for entry in entries]
    if as_json:
        click.echo(json.dumps([entry.model_dump(mode="json") for entry in entries], indent=2))
    elif entries:
        asked = set(terms_of(text))
        results = enumerate(zip(entries, links, strict=True), 1)
        click.echo("\n\n".join(_described(rank, *result, asked) for rank, result in results))
    else:
        advice = "other words" if filters == Filters() else "other words or fewer filters"
        logger.info("No entry matches. Try %s.", advice)
    if not as_json:
        suggest_index(kb, "This search went by words alone.")


def given_text(query: tuple[str, ...], command: str) -> str:
    """From the arguments or, with none or with "-", from standard input."""
    text = " ".join(query)
    if query == ("-",) or not (query or sys.stdin.isatty()):
        text = "".join(decode_blocks([sys.stdin.buffer.read()], "replace"))
    if not text.strip():
        raise UsageError(f'Give words or an error to look for: summarize {command} "out of memory"')
    return text


def _link(base: KnowledgeBase, entry: Entry) -> str | None:
    return base.thread(entry.id).post_url(entry.fix_posts[0]) if entry.fix_posts else entry.url


def _described(rank: int, entry: Entry, link: str | None, asked: set[str]) -> str:
    facts = [click.style(entry.status.replace("_", " "), fg=COLOURS.get(entry.status))]
    if entry.confidence is not None:
        facts.append(f"confidence {entry.confidence:.2f}")
    if entry.review.state != "pending":
        facts.append(entry.review.state + (" (stale)" if entry.review.stale else ""))
    facts.append(without_controls(link or f"topic {entry.topic_id}"))
    errors = (error.text for error in entry.errors)
    fields = {
        "Error": max(errors, key=lambda line: len(asked & set(terms_of(line))), default=None),
        "Problem": None if entry.errors or entry.problem == entry.title else entry.problem,
        "Cause": entry.root_cause,
        "Fix": entry.fix,
        "Note": entry.note,
    }
    lines = [click.style(f"{rank}. {without_controls(entry.title)}", bold=True)]
    lines.append("   " + ", ".join(facts))
    lines += [_field(name, text) for name, text in fields.items() if text]
    lines += [_field("Doubt", doubt.text) for doubt in entry.doubts]
    return "\n".join(lines)


def _field(name: str, text: str) -> str:
    lines: list[str] = []
    for line, in_code in lines_of(without_controls(text)):
        # Code is left whole, so that it can be copied.
        lines += (
            [line]
            if in_code
            else textwrap.wrap(line, WIDTH - INDENT, break_long_words=False, break_on_hyphens=False)
        )
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = ["... (--json gives the rest)"]
    return click.style(f"   {name}".ljust(INDENT), dim=True) + ("\n" + " " * INDENT).join(lines)
