"""Replaces an exported folder, and leaves alone every file that an export did not write.

A list in the folder records the hash of each exported file. A file that is not on the list, or
whose content is no longer the listed one, is the user's."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TextIO

from pydantic import BaseModel

from summarizer.errors import UsageError
from summarizer.files.atomic import atomic_file, cannot_write, scratch_beside

MANIFEST = ".summarize-export"
MANIFEST_VERSION = 1
HASH_LENGTH = 16


class _Versioned(BaseModel):
    version: int


class _Manifest(_Versioned):
    format: str
    # Each path has its file's hash or, during an update, both hashes with a space between them.
    files: dict[str, str]


class StagedFiles:
    """The files of an export, kept out of sight until all of them are written."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.hashes: dict[str, str] = {}
        self.settings: set[str] = set()
        # Once the export has ended: the files that the user edited, and that it would otherwise
        # have replaced or removed.
        self.not_updated: list[str] = []
        self.not_removed: list[str] = []
        self._folders: set[str] = set()

    def write(self, name: str, text: str, *, setting: bool = False) -> None:
        """A `setting` is meant to be edited, so an edited one does not stop the export."""
        if setting:
            self.settings.add(name)
        data = text.encode(errors="replace")
        self._place(name).write_bytes(data)
        self.hashes[name] = hashlib.sha256(data).hexdigest()[:HASH_LENGTH]

    @contextmanager
    def open(self, name: str) -> Iterator[TextIO]:
        path = self._place(name)
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            yield file
        self.hashes[name] = _hash_of(path)

    def _place(self, name: str) -> Path:
        if (parent := name.rpartition("/")[0]) not in self._folders:
            (self.root / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return self.root / name


@contextmanager
def export_folder(out: Path, kind: Literal["markdown", "suite"]) -> Iterator[StagedFiles]:
    """`out` changes only if the block ends without an error."""
    folder = out.resolve()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{out} is a file, and --format {kind} writes a folder. Change --out.")
    try:
        listed = _listed(out, kind)
        # An existing folder may be a mount point, or the only place that the user can write to.
        draft = StagedFiles(scratch_beside(folder / "draft" if folder.exists() else folder))
        try:
            draft.root.mkdir(parents=True)
            yield draft
            if folder.exists():
                _update(out, draft, listed, kind)
            else:
                _save_manifest(draft.root, kind, draft.hashes)
                draft.root.rename(folder)
        finally:
            shutil.rmtree(draft.root, ignore_errors=True)
    except OSError as error:
        raise cannot_write(out, error) from error


def _listed(folder: Path, kind: str) -> dict[str, str]:
    try:
        data = (folder / MANIFEST).read_bytes()
        if _Versioned.model_validate_json(data).version > MANIFEST_VERSION:
            raise UsageError(f"{folder} was exported by a newer version. Upgrade, or change --out.")
        manifest = _Manifest.model_validate_json(data)
        if any(Path(name).anchor or ".." in Path(name).parts for name in manifest.files):
            raise ValueError
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise UsageError(
            f"{folder / MANIFEST} is damaged, so your files cannot be told from exported ones. "
            "Choose an empty folder with --out."
        ) from error
    if manifest.format != kind:
        raise UsageError(f"{folder} holds a {manifest.format} export. Choose another --out.")
    return manifest.files


def _update(folder: Path, draft: StagedFiles, listed: dict[str, str], kind: str) -> None:
    """Moves the files into place, and moves them all back on an error. The folder itself stays,
    so that a shell, a web server or a Git checkout in it is not left in a deleted folder."""
    changed, gone = _plan(folder, draft, listed)
    # Should the process be killed among the renames, the next export knows both versions as ours.
    both = {name: f"{listed.get(name, '')} {draft.hashes[name]}".strip() for name in changed}
    _save_manifest(folder, kind, listed | both)
    undo: list[tuple[Path, Path]] = []
    try:
        for number, name in enumerate([*changed, *gone]):
            target, new = folder / name, draft.root / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                undo.append((old := draft.root / f"{number}.old", target))
                _set_aside(target, old, in_use=name in draft.hashes)
            if name in draft.hashes:
                undo.append((target, new))
                new.replace(target)
    except BaseException:
        for source, destination in reversed(undo):
            with suppress(OSError):
                source.replace(destination)
        raise
    _save_manifest(folder, kind, draft.hashes)
    for parent in {(folder / name).parent for name in gone}:
        with suppress(OSError):
            parent.rmdir()


def _set_aside(target: Path, old: Path, *, in_use: bool) -> None:
    if in_use:
        with suppress(OSError):  # With a hard link, a reader never finds the file missing.
            old.hardlink_to(target)
            return
    target.replace(old)


def _plan(folder: Path, draft: StagedFiles, listed: dict[str, str]) -> tuple[list[str], list[str]]:
    """The files to put in place, and those to remove."""
    changed: list[str] = []
    in_the_way: list[str] = []
    for name, new in draft.hashes.items():
        present, ours = _hash_of(folder / name), listed.get(name, "").split()
        if present == new:
            continue
        if not present or present in ours:
            changed.append(name)
        elif new not in ours:  # An edited file is no obstacle while its export is unchanged.
            (draft.not_updated if ours and name in draft.settings else in_the_way).append(name)
    if in_the_way:
        more = f" and {len(in_the_way) - 1} more" if len(in_the_way) > 1 else ""
        raise UsageError(
            f"Nothing was written: the export would replace {folder / in_the_way[0]}{more}, which "
            "you made or edited. Move that away, or choose another --out. A note that you attach "
            "in `summarize review` is published with its page, and survives every export."
        )
    gone: list[str] = []
    for name, hashes in listed.items():
        if name not in draft.hashes and (present := _hash_of(folder / name)):
            (gone if present in hashes.split() else draft.not_removed).append(name)
    return changed, gone


def _hash_of(path: Path) -> str:
    """Empty when nothing is there."""
    if path.is_symlink() or not path.is_file():
        return "not a plain file" if os.path.lexists(path) else ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:HASH_LENGTH]


def _save_manifest(folder: Path, kind: str, files: dict[str, str]) -> None:
    manifest = _Manifest(version=MANIFEST_VERSION, format=kind, files=files)
    with atomic_file(folder / MANIFEST) as file:
        file.write(manifest.model_dump_json(indent=0))
