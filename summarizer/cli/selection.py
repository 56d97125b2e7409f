"""The arguments that choose which threads a command works on."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from summarizer.cli.options import (
    WHOLE_TEXT,
    families_option,
    forum_option,
    kb_option,
    option,
    with_options,
)

SELECTION_OPTIONS = (
    click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path)),
    kb_option,
    forum_option,
    option(
        "--match",
        type=WHOLE_TEXT,
        metavar="REGEX",
        multiple=True,
        help="Only threads whose text matches, or with an error of family:NAME, such as "
        "family:cuda. May be repeated.",
    ),
    families_option,
    option(
        "--tag",
        "tags",
        metavar="TAG",
        multiple=True,
        help="Only threads with this tag. May be repeated.",
    ),
    option(
        "--limit", type=click.IntRange(min=0), metavar="N", help="At most N new or changed threads."
    ),
    option("--force", is_flag=True, help="Rebuild unchanged entries too, reusing cached replies."),
    option(
        "--include-private",
        is_flag=True,
        help="Also read unlisted topics and those of restricted categories.",
    ),
)


def selection_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds those arguments and hands them to the command as one `selection`."""

    @functools.wraps(command)
    def with_selection(*, families_file: Path | None, **values: Any) -> Any:
        from summarizer.run.selection import Selection

        names = "paths", "kb", "forum", "match", "tags", "limit", "force", "include_private"
        chosen = {name: values.pop(name) for name in names}
        return command(selection=Selection(families=families_file, **chosen), **values)

    return with_options(SELECTION_OPTIONS, with_selection)
