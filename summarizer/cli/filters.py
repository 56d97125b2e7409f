"""The filters that search, articles, report and export share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from summarizer.cli.options import WHOLE_TEXT, families_option, option, with_options
from summarizer.entry import STATUSES
from summarizer.facts.families import load_families, named, shipped_families
from summarizer.kb.filters import STATES, Filters


class Probability(click.ParamType[float]):
    name = "0..1"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number: float = click.FLOAT.convert(value, param, ctx)
        if not 0 <= number <= 1:
            self.fail(f"{value} is not a number from 0 to 1.")
        return number


class NameAndValue(click.ParamType[tuple[str, str]]):
    name = "name=value"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, str]:
        name, equals, wanted = str(value).partition("=")
        if not (name.strip() and equals):
            self.fail(f"'{value}' is not NAME=VALUE, such as fix_kind=workaround.")
        return name.strip(), wanted.strip()


# `report` has a --family of its own, which also chooses the errors that it shows.
family_option = click.option(
    "--family",
    "family_names",
    metavar="NAME",
    multiple=True,
    help="Only this family of errors, 'cuda' for the GPU's, or 'all'. May be repeated.",
)

FILTER_OPTIONS = (
    option(
        "--status",
        "statuses",
        type=click.Choice(STATUSES),
        multiple=True,
        help="Only this status. May be repeated.",
    ),
    option(
        "--state",
        "states",
        type=click.Choice(STATES),
        multiple=True,
        help="Only this review state. May be repeated.",
    ),
    option("--min-confidence", type=Probability(), help="Only fixes at least this certain."),
    option("--max-confidence", type=Probability(), help="Only fixes at most this certain."),
    option(
        "--signature",
        "signatures",
        type=WHOLE_TEXT,
        metavar="TEXT",
        multiple=True,
        help="Only this error signature, or part of one. May be repeated.",
    ),
    option(
        "--forum",
        "forums",
        metavar="HOST[/PATH]",
        multiple=True,
        help="Only this forum. May be repeated.",
    ),
    option(
        "--containing",
        type=WHOLE_TEXT,
        metavar="WORDS",
        multiple=True,
        help="Only entries with all these words. May be repeated.",
    ),
    click.option(
        "--doubted/--undoubted", default=None, help="Only entries with doubts, or without any."
    ),
    click.option(
        "--field",
        "fields",
        type=NameAndValue(),
        multiple=True,
        help="Only this value of a field that the prompt declares. May be repeated.",
    ),
    click.option(
        "--tag", "tags", metavar="TAG", multiple=True, help="Only this tag. May be repeated."
    ),
    click.option(
        "--source",
        "sources",
        metavar="KIND",
        multiple=True,
        help="Only discourse, github-issues, github-discussions, stackexchange or plain. "
        "May be repeated.",
    ),
    option("--include-rejected", is_flag=True, help="Keep the entries that a reviewer rejected."),
    families_option,
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the filter options and hands them to the command as one `filters` argument."""

    @functools.wraps(command)
    def with_filters(*, family_names: tuple[str, ...] = (), **values: Any) -> Any:
        names = {field.name for field in fields(Filters)} - {
            "families",
            "own_families",
            "include_held",
        }
        given = {name: values.pop(name) for name in names}
        own = load_families(given["families_file"]) if given["families_file"] else ()
        chosen = named(own or shipped_families(), family_names) if family_names else ()
        filters = Filters(families=tuple(each.name for each in chosen), own_families=own, **given)
        low, high = filters.min_confidence, filters.max_confidence
        if low is not None and high is not None and low > high:
            raise click.UsageError("--min-confidence is above --max-confidence.")
        return command(filters=filters, **values)

    return with_options(FILTER_OPTIONS, with_filters)
