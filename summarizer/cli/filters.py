"""The filters that search, report and export share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from summarizer.cli.options import option
from summarizer.entry import STATUSES
from summarizer.kb.filters import STATES, Filters


class Probability(click.ParamType[float]):
    name = "0..1"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number: float = click.FLOAT.convert(value, param, ctx)
        if not 0 <= number <= 1:
            self.fail(f"{value} is not a number from 0 to 1.")
        return number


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
    option("--signature", metavar="TEXT", help="Only this error signature, or part of one."),
    option("--forum", metavar="HOST", help="Only this forum."),
    option("--containing", metavar="WORDS", help="Only entries with all these words."),
    option("--include-rejected", is_flag=True, help="Keep the entries that a reviewer rejected."),
)


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the filter options and hands them to the command as one `filters` argument."""

    @functools.wraps(command)
    def with_filters(*, containing: str | None, **values: Any) -> Any:
        names = (field.name for field in fields(Filters) if field.name != "query")
        filters = Filters(query=containing, **{name: values.pop(name) for name in names})
        low, high = filters.min_confidence, filters.max_confidence
        if low is not None and high is not None and low > high:
            raise click.UsageError("--min-confidence is above --max-confidence.")
        return command(filters=filters, **values)

    decorated: Callable[..., Any] = with_filters
    for add in reversed(FILTER_OPTIONS):
        decorated = add(decorated)
    return decorated
