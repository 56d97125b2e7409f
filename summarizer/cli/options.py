"""Options that several commands take. Each also comes from SUMMARIZE_<NAME>."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from summarizer.errors import UsageError
from summarizer.llm.extra_body import parse_extra_body
from summarizer.run.settings import Delivery, Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)


class Amount(click.ParamType[float]):
    name = "number"

    def __init__(self, *, zero: bool = False) -> None:
        self.zero = zero

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number: float = click.FLOAT.convert(value, param, ctx)
        if not math.isfinite(number) or number < 0 or (number == 0 and not self.zero):
            self.fail(f"{value} is not a number {'of 0 or more' if self.zero else 'above 0'}.")
        return number


class PriceType(click.ParamType[tuple[str, tuple[float, float]]]):
    """Gives the model's name, which is empty for the run's own model, and its two prices."""

    name = "[model=]in,out"
    envvar_list_splitter = ";"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, tuple[float, float]]:
        model, _, prices = str(value).rpartition("=")
        parts = prices.replace("/", ",").split(",")
        if len(parts) != 2:
            self.fail("give two prices, for input and output, such as 0.10,0.50.")
        first, second = (Amount(zero=True).convert(part, param, ctx) for part in parts)
        return model.strip(), (first, second)


class WholeText(click.types.StringParamType):
    """Text with spaces. click would split the variable of a repeatable option at each of them."""

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        return [rv]


WHOLE_TEXT = WholeText()


def option(flag: str, *names: str, **attributes: Any) -> Decorator:
    variable = "SUMMARIZE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, **attributes)


def since_option(text: str) -> Decorator:
    """The command gets a time in Discourse's spelling, which compares as text, or nothing."""

    def as_time(context: click.Context, parameter: click.Parameter, value: str | None) -> str:
        if value is None:
            return ""
        try:
            moment = datetime.fromisoformat(value)
            utc = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            raise click.BadParameter(f"{value!r} is not a date such as 2026-01-31.") from None
        return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    return click.option("--since", metavar="DATE", callback=as_time, help=text)


families_option = option(
    "--families",
    "families_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own families of errors, in place of those for CUDA and PyTorch.",
)


def with_options(options: Sequence[Decorator], command: Callable[..., Any]) -> Callable[..., Any]:
    for add in reversed(options):
        command = add(command)
    return command


kb_option = option(
    "--kb", type=FOLDER, default="kb", show_default=True, help="The knowledge base's folder."
)
json_option = option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
forum_option = option(
    "--forum", metavar="HOST[/PATH]", help="The forum or repository, where dumps do not name it."
)

REQUEST_OPTIONS = (
    option(
        "--model",
        metavar="MODEL",
        help="An API model name, a GGUF file, 'local' (embedded) or 'none'. A run without it takes "
        "the model of --base-url or OPENAI_API_KEY, or else downloads the embedded one.",
    ),
    option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint."),
    option("--check", metavar="MODEL", help="A second model that settles an entry's doubts."),
    option("--no-check", is_flag=True, help="Do not have a model check what was written."),
    option(
        "--cache",
        type=FOLDER,
        default="cache",
        show_default=True,
        help="The folder of cached replies.",
    ),
    option("--concurrency", type=COUNT, metavar="N", help="Requests in flight at once."),
    option("--timeout", type=Amount(), metavar="SECONDS", help="Longest wait for one reply."),
    option("--context", type=COUNT, metavar="TOKENS", help="The model's context window."),
    option(
        "--extra-body",
        metavar="JSON",
        type=WHOLE_TEXT,
        multiple=True,
        callback=lambda context, parameter, texts: parse_extra_body(*texts),
        help="Fields to add to every request, such as one that turns thinking off. If it is "
        "repeated, the objects are merged.",
    ),
    option(
        "--price",
        "prices",
        type=PriceType(),
        multiple=True,
        help="USD a million input and output tokens, in place of the list price. Repeat it with "
        "MODEL= for the model of --check or --judge.",
    ),
    option(
        "--max-cost",
        type=Amount(zero=True),
        metavar="USD",
        help="Stop before spending more than this.",
    ),
    option("--rpm", type=Amount(), help="Most requests a minute."),
    option("--tpm", type=Amount(), help="Most tokens a minute."),
    option("--refresh", is_flag=True, help="Ask again even where a reply is cached."),
    option("--offline", is_flag=True, help="Send nothing: use cached replies only."),
)
# These bear only on making entries.
ENTRY_OPTIONS = (
    option(
        "--prompt",
        metavar="NAME|FILE",
        help="'full' (default for servers), 'guided' (for embedded models) or your own template.",
    ),
    option("--check-all", is_flag=True, help="Have --check read undoubted entries too."),
    option(
        "--calibration",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Coefficients written by `summarize calibrate`.",
    ),
    option(
        "--budget",
        type=click.IntRange(min=200),
        metavar="TOKENS",
        help="Most tokens of thread text in a prompt.",
    ),
    option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster."),
)


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options of `request_options`, and those for making entries."""
    return request_options(command, ENTRY_OPTIONS)


def request_options(
    command: Callable[..., Any], more: Sequence[Decorator] = ()
) -> Callable[..., Any]:
    """Adds the options for asking a model, and hands them over as one `settings` argument."""

    @functools.wraps(command)
    def with_settings(**values: Any) -> Any:
        named = dict(values["prices"])
        values |= {"price": named.pop("", None), "prices": named}
        given = [field.name for field in fields(Settings) if field.name in values]
        settings = Settings(**{name: values.pop(name) for name in given})
        return command(settings=settings, **values)

    return with_options((*REQUEST_OPTIONS, *more), with_settings)


DELIVERY_OPTIONS = (
    option("--dry-run", is_flag=True, help="Send nothing; show tokens and price."),
    option("--no-wait", is_flag=True, help="Collect what has ended, submit what is due, and exit."),
    option(
        "--requests",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Send nothing; write the requests to this JSONL file.",
    ),
    option(
        "--results",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        multiple=True,
        help="Send nothing; import this result JSONL. May be repeated.",
    ),
)
BATCH_OPTION = option("--batch", is_flag=True, help="Ask through a Batch API, at half price.")


def delivery_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --batch and the options of `batch_options`."""
    return BATCH_OPTION(batch_options(command))


def batch_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options of a batch, and hands them to the command as one `delivery` argument."""

    @functools.wraps(command)
    def with_delivery(*, no_wait: bool, batch: bool = True, **values: Any) -> Any:
        if no_wait and not batch:
            raise UsageError("--no-wait goes with --batch.")
        given = {name: values.pop(name) for name in ("dry_run", "requests", "results")}
        return command(delivery=Delivery(batch=batch, wait=not no_wait, **given), **values)

    return with_options(DELIVERY_OPTIONS, with_delivery)
