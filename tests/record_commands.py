"""Writes the command reference from `--help`: `make docs`."""

from pathlib import Path

import click

from summarizer.cli.main import cli

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

This page is the output of `--help`; `make docs` writes it. [Running](running.md#exit-codes) has
the exit codes.

An option can also come from the environment, unless a note under its command says otherwise:
`--max-cost` is `SUMMARIZE_MAX_COST`. A variable applies to every command that takes it.
"""


def context_of(command, name, parent=None):
    return click.Context(command, parent, name, terminal_width=100, **command.context_settings)


def section(context):
    text = f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    without_variable = [
        f"`{flag}`"
        for option in context.command.params
        if isinstance(option, click.Option) and not option.envvar and not option.hidden
        for flag in (*option.opts, *option.secondary_opts)
    ]
    if context.parent and without_variable:
        text += f"\nNot from the environment: {', '.join(without_variable)}.\n"
    return text


def with_subcommands(context):
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from with_subcommands(context_of(group.get_command(context, name), name, context))


def reference():
    return "\n".join([INTRODUCTION, *map(section, with_subcommands(context_of(cli, "summarize")))])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
