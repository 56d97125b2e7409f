"""The one rule for every option that writes a file or a folder: it may not destroy an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from summarizer.errors import UsageError

SQLITE_HEADER = b"SQLite format 3\0"
SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")
# What a knowledge base and a reply cache keep in their folders, by the name of their database.
STORES = {
    "kb.sqlite3": ("a knowledge base", ("run.lock",)),
    "cache.db": ("a reply cache", ("batch",)),
}

Place = str | os.PathLike[str]


def check_output(
    path: Path,
    *,
    inputs: Iterable[Place | None] = (),
    stores: Iterable[Place] = (),
    folder: bool = False,
) -> None:
    """Raises UsageError unless `path` is safe to write. It changes nothing.

    `inputs` are the files and folders that the command reads. Every existing knowledge base and
    cache is recognised without being named; `stores` names those that the command may yet create.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("a file", "folder") if folder else ("a folder", "file")
        raise UsageError(f"{path} is {found}. Name a {wanted} to write.")
    if reason := _store_at(target, {_real(store) for store in stores}) or _input_at(target, inputs):
        raise UsageError(f"{path} is {reason}, so nothing was written. Name another place.")


def _store_at(target: Path, stores: set[Path]) -> str | None:
    for database, (kind, others) in STORES.items():
        if _is_database(target / database):
            return f"the folder of {kind}"
        own = {database, *(database + ending for ending in SQLITE_COMPANIONS), *others}
        for part in (target, *target.parents):
            if part.name in own and (part.parent in stores or (part.parent / database).is_file()):
                return f"part of {kind}"
    if target in stores:
        return "the folder of the knowledge base or the cache"
    names = {target.name.removesuffix(ending) for ending in SQLITE_COMPANIONS}
    if any(_is_database(target.parent / name) for name in names):
        return "a database, such as a knowledge base or a reply cache"
    return None


def _input_at(target: Path, inputs: Iterable[Place | None]) -> str | None:
    """Files are compared by inode, so that neither kind of link can hide one."""
    if not (target.is_file() or target.is_dir()):
        return None
    for given in filter(None, inputs):
        place = _real(given)
        if _same(target, place):
            return f"an input ({given})"
        if target.is_file() and any(_same(target, file) for file in _files_under(place)):
            return f"a file of the input folder {given}"
    return None


def _files_under(place: Path) -> Iterable[Path]:
    visited = set()
    for parent, folders, files in os.walk(place, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
        else:
            visited.add(real)
            yield from (Path(parent, name) for name in files)


def _real(place: Place) -> Path:
    return Path(os.path.realpath(Path(place).expanduser()))


def _same(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def _is_database(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
