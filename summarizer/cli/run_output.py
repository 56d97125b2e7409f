"""A run's report and a dry run's forecast, for a person to read."""

import shlex
import textwrap
from collections import defaultdict

import click

from summarizer.cli.progress import duration, say
from summarizer.entry import Entry
from summarizer.messages import counted, dollars, without_controls
from summarizer.run.forecast import EMBEDDED_SECONDS, SERVER_SECONDS, Forecast
from summarizer.run.loop import Totals
from summarizer.run.report import BatchStatus, RunReport, SuiteBatchReport
from summarizer.run.settings import Delivery
from summarizer.thread import lines_of

WIDTH = 96
SAMPLE_LINES = 8
CAUSES_SHOWN = 5
_COLOURS = {"confirmed": "green", "suggested": "yellow"}


def print_report(report: RunReport, *, as_json: bool) -> None:
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    else:
        for entry in report.samples:
            _print_entry(entry)
        _print_totals(report)
    _print_trouble(report)
    if report.stopped or report.failed:
        say("Finished entries are saved, and the next run takes up the rest.")


def print_forecast(forecast: Forecast, *, as_json: bool, batch: bool = False) -> None:
    if as_json:
        click.echo(forecast.model_dump_json(indent=2))
        return
    click.echo("Dry run: nothing was sent or stored.")
    _row(
        "Threads",
        f"{forecast.threads:,} read, {forecast.to_summarize:,} to summarise",
        {"unchanged": forecast.unchanged, "not matching": forecast.filtered_out},
    )
    _row("Requests", _requests(forecast.requests, "to send", forecast.checks, forecast.cache_hits))
    _row("Tokens", f"{forecast.prompt_tokens:,} in, about {forecast.completion_tokens:,} out")
    _row("Price", _money(forecast.cost, batch=batch))
    time = "up to 24 hours a round" if batch else f"about {duration(forecast.seconds)}"
    _row("Time", time)
    if not forecast.requests:
        return
    click.echo(f"\nTokens are counted with {forecast.token_counting}.")
    if forecast.checks:
        click.echo("A thread with no answer yet is counted with a check, which it may not need.")
    click.echo("Second requests about refused answers come on top.")
    if not batch:
        click.echo(
            f"The time assumes {SERVER_SECONDS:.0f} s a reply from a server, and "
            f"{EMBEDDED_SECONDS:.0f} s from the embedded model."
        )


def print_suite(report: SuiteBatchReport, *, as_json: bool) -> None:
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    else:
        _row(
            "Threads", f"{report.threads:,} read, {report.ready:,} ready, {report.failed:,} failed"
        )
        _row("Requests", _requests(report.requests, "answered", report.checks, report.cache_hits))
        _row("Tokens", f"{report.prompt_tokens:,} in, {report.completion_tokens:,} out")
        _row("Cost", _money(report.cost, batch=True))
    _print_trouble(report)
    if not report.stopped and not report.batch.waiting:
        say("Next: `summarize eval` with the same suites and model options, and --offline.")


def print_batch_status(status: BatchStatus, item: str, *, offline: bool) -> None:
    """Says what is left to do. `item` is the word for what waits, such as "thread"."""
    for warning in status.warnings:
        say(f"Warning: {warning}")
    files = ", ".join(status.request_files)
    if status.requests_written:
        say(
            f"Wrote {counted(status.requests_written, 'request')} to {files}. Run them, then "
            "repeat this command with --results FILE."
        )
    elif files:
        say(f"No request was written: {files} is empty.")
    if status.waiting and status.open_batches:
        say(
            f"{counted(status.waiting, f'{item} is', f'{item}s are')} waiting for "
            f"{', '.join(status.open_batches)}. "
            f"Run the command again{', online,' if offline else ''} to collect and price them."
        )
    elif status.waiting and offline and not files:
        need = counted(status.waiting, f"{item} needs", f"{item}s need")
        say(f"{need} another round. Write it with --requests FILE.")


def print_spending(totals: Totals, delivery: Delivery, item: str) -> None:
    """For work other than a run's. It goes to stderr, and so leaves stdout to the results."""
    usage, verb = totals.usage, "to send" if delivery.dry_run else "sent"
    if delivery.dry_run:
        say("Dry run: nothing was sent or stored.")
    say(f"Requests  {_requests(usage.requests, verb, usage.checks, usage.cache_hits)}")
    say(f"Tokens    {usage.prompt_tokens:,} in, {usage.completion_tokens:,} out")
    say(f"Cost      {_money(usage.cost, batch=delivery.in_batches)}")
    if totals.stopped:
        say(f"Stopped: {totals.stopped}")
    if totals.batch:
        print_batch_status(totals.batch, item, offline=bool(delivery.requests or delivery.results))


def _print_totals(report: RunReport) -> None:
    click.echo()
    _row(
        "Threads",
        f"{report.threads:,} read, {report.summarized:,} summarised",
        {
            "unchanged": report.unchanged,
            "not matching": report.filtered_out,
            "failed": report.failed,
            "left for the next run": report.remaining,
        },
    )
    if report.summarized:
        counts = (f"{n:,} {status.replace('_', ' ')}" for status, n in report.statuses.items())
        _row("Entries", ", ".join(counts))
    if report.doubted:
        _row("Doubted", f"{_entries(report.doubted)}: list them with `export --doubted`")
    if report.unchecked:
        _row("Unchecked", f"{_entries(report.unchecked)}, whose check the next run tries again")
    if report.withdrawn:
        _row("Withdrawn", f"{_entries(report.withdrawn)}, now private or deleted at the source")
    if report.held_back:
        _row(
            "Held back",
            f"{_entries(report.held_back)} with text that the forum has since removed, until "
            "remade or edited",
        )
    if report.masked:
        _row("Masked", counted(report.masked, "secret or address", "secrets and addresses"))
    _row(
        "Requests",
        _requests(report.requests, "sent", report.checks, report.cache_hits),
        {"overruled by verification": report.fallbacks},
    )
    _row("Tokens", f"{report.prompt_tokens:,} in, {report.completion_tokens:,} out")
    _row("Cost", _money(report.cost))
    _row("Time", duration(report.seconds))
    if report.summarized or report.unchanged:
        kb = "" if report.kb == "kb" else f" --kb {shlex.quote(report.kb)}"
        click.echo(f"\nNext: {click.style(f'summarize review{kb}', bold=True)}")


def _print_trouble(report: RunReport | SuiteBatchReport) -> None:
    by_cause = defaultdict(list)
    for failure in report.failures:
        by_cause[failure.cause].append(str(failure.topic_id))
    for cause, topics in sorted(by_cause.items(), key=lambda row: -len(row[1]))[:CAUSES_SHOWN]:
        more = f" and {len(topics) - 3:,} more" if len(topics) > 3 else ""
        say(f"Failed: topic {', '.join(topics[:3])}{more}: {cause}")
    if report.stopped:
        say(f"Stopped: {report.stopped}")


def _print_entry(entry: Entry) -> None:
    confidence = "" if entry.confidence is None else f" {entry.confidence:.2f}"
    status = click.style(f"{entry.status}{confidence}", fg=_COLOURS.get(entry.status))
    click.echo(f"\n{click.style(without_controls(entry.title), bold=True)}  {status}")
    doubts = (("Doubt", doubt.text) for doubt in entry.doubts)
    rows = [("Cause", entry.root_cause), ("Fix", entry.fix), *doubts, ("Thread", entry.url)]
    for name, text in rows:
        lines = [
            part
            for line, code in lines_of(without_controls(text or ""))
            if line.strip() and not line.startswith("```")
            for part in ([f"  {line}"] if code else _wrapped(line))
        ]
        shown = lines if len(lines) <= SAMPLE_LINES else [*lines[:SAMPLE_LINES], "…"]
        for index, line in enumerate(shown):
            click.echo(f"  {click.style(f'{name if index == 0 else chr(32):8}', dim=True)}{line}")


def _requests(count: int, verb: str, checks: int, cache_hits: int) -> str:
    of_them = f" ({counted(checks, 'check')})" if checks else ""
    return f"{count:,} {verb}{of_them}, {counted(cache_hits, 'cache hit')}"


def _entries(count: int) -> str:
    return counted(count, "entry", "entries")


def _wrapped(line: str) -> list[str]:
    return textwrap.wrap(line, WIDTH - 10, break_long_words=False, break_on_hyphens=False)


def _row(name: str, text: str, extras: dict[str, int] | None = None) -> None:
    rest = "".join(f", {count:,} {what}" for what, count in (extras or {}).items() if count)
    click.echo(f"{click.style(f'{name:10}', bold=True)}{text}{rest}")


def _money(cost: float | None, *, batch: bool = False) -> str:
    if cost is None:
        return "unknown (give --price IN,OUT in USD a million tokens)"
    amount = "under $0.0001" if 0 < cost < 0.0001 else dollars(cost)
    return amount + (" at half price" if batch else "")
