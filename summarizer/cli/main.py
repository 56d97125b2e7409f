"""The `summarize` command: finds the subcommand and turns errors into short messages."""

import codecs
import gc
import importlib
import io
import json
import os
import sys
from collections import Counter

import click

from summarizer.cli.progress import showing_messages
from summarizer.errors import SummarizeError

# Each is `command` in the module of its name, imported on use so that `--help` stays quick.
COMMANDS = {
    "run": "Make an entry for each thread in your dumps (the default).",
    "fetch": "Make or refresh a dump folder from a live Discourse forum.",
    "review": "Review entries in the browser.",
    "labels": "Draw a sample for people to label, gather their labels, and compare them.",
    "search": "Find entries by words or a pasted error.",
    "answer": "Write a reply to a traceback or a question, or to open threads.",
    "mcp": "Serve the knowledge base to a coding assistant.",
    "index": "Let search and answer go by meaning, with a small local model.",
    "articles": "Gather the threads about each error or question, with their remedies.",
    "report": "Show which errors get solved, and how.",
    "export": "Write entries as JSONL, CSV, a Markdown site or an eval suite.",
    "eval": "Score a model and prompt on labelled threads.",
    "calibrate": "Refit the choice of fix posts, and the confidence, on your labels.",
    "batch": "Like run, but through a Batch API, at half price.",
}

# A large article is tens of thousands of objects, none of them garbage. At Python's default
# threshold, looking through them again and again takes a third of the time that it needs to open.
GC_THRESHOLD = 50_000


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and args[0] not in (*COMMANDS, "--help", "-h", "--version"):
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _warn_of_repeated_options(click.Context(command, ctx, resilient_parsing=True), rest)
        return name, command, rest

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"summarizer.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def _warn_of_repeated_options(ctx: click.Context, args: list[str]) -> None:
    """click keeps the last value without a word, where the user may have meant them all."""
    *_, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if (
            times > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            click.echo(
                f"Warning: {option.opts[0]} takes one value and was given {times}. "
                "The last one counts.",
                err=True,
            )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="discourse-summarize")
@click.pass_context
def cli(context: click.Context) -> None:
    """Turn forum dumps into a knowledge base of causes and fixes.

    Dumps may come from Discourse, GitHub or Stack Exchange, or be plain JSON threads. Start with
    `summarize DUMP_FOLDER --model none`. `summarize COMMAND --help` lists a command's options.
    """
    context.with_resource(showing_messages())


def _escaped_as_in_json(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    # Forum text holds characters that the terminal's encoding may lack. Python escapes those on
    # stderr, but in a form that would make the output of --json invalid.
    codecs.register_error("json", _escaped_as_in_json)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="json")
    try:
        cli(prog_name="summarize")
    except SummarizeError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        click.echo(f"Error: {place}{error.strerror or error}", err=True)
        sys.exit(1)
