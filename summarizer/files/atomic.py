"""Writing a file so that a reader sees the old content or the new, never a part."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from summarizer.errors import StorageError


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """A UTF-8 text file that replaces `path` only if the block ends without an error.

    Missing folders are made, and line ends are written as given."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device such as /dev/stdout has no old content, and must not be replaced.
            with _open(path, "w") as file:
                yield file
        else:
            with _replacing(path.resolve()) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"Cannot write {path}: {error.strerror or error}. Mend that, or choose another place."
    )


def scratch_beside(path: Path) -> Path:
    """An unused hidden name on the same file system, from which a rename is atomic."""
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.partial")


def remove_scratch(path: Path) -> None:
    """Removes what killed processes left of their attempts to write `path`."""
    for scratch in path.parent.glob(f".{glob.escape(path.name[:40])}.{'[0-9a-f]' * 8}.partial"):
        if scratch.is_dir():
            shutil.rmtree(scratch)
        else:
            scratch.unlink(missing_ok=True)


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_beside(path)
    try:
        with _open(scratch, "x") as file:
            if path.exists():
                shutil.copymode(path, scratch)
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _open(path: Path, mode: Literal["w", "x"]) -> TextIO:
    return path.open(mode, encoding="utf-8", errors="replace", newline="")
