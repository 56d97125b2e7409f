"""Where `export` and `report` write: a file, or standard output."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from summarizer.files.atomic import atomic_file

STDOUT = Path("-")


@contextmanager
def output(path: Path) -> Iterator[TextIO]:
    """A file that is replaced atomically or, for "-", stdout in UTF-8 whatever the locale."""
    if path == STDOUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        try:
            yield sys.stdout
            sys.stdout.flush()
        except BrokenPipeError:
            # A reader such as `head` has closed the pipe. Python flushes stdout again at exit,
            # which would fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise click.exceptions.Exit(0) from None
        return
    with atomic_file(path) as file:
        yield file
