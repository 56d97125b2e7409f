"""Replaces an exported folder, so that nothing of an earlier export stays and nothing is lost.

A manifest in the folder records the hash of each exported file. A file that is not on it is the
user's, and is left alone. One that the user has edited is copied out of the folder before it is
replaced or removed, since it may hold words that the forum has taken back."""

import hashlib
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TextIO

import filelock
from pydantic import BaseModel

from summarizer.errors import StorageError, UsageError
from summarizer.files.atomic import atomic_file, cannot_write, remove_scratch, scratch_beside

logger = logging.getLogger(__name__)

MANIFEST = ".summarize-export"
MANIFEST_VERSION = 1
HASH_LENGTH = 16
NOT_PLAIN = "not a plain file"
# A page that is named for an entry or an article is the export's, even if no manifest lists it.
PAGE = re.compile(r"docs/(?:entries/\d+-[0-9a-f]{6}(?:-\d+)?|articles/a-[0-9a-f]{10})\.md")


class _Versioned(BaseModel):
    version: int


class _Manifest(_Versioned):
    format: str
    # Each path has its file's hash or, during an update, both hashes with a space between them.
    files: dict[str, str]
    filters: tuple[str, ...] = ()


@dataclass
class _Plan:
    changed: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)  # Those of both kinds that the user edited.


class StagedFiles:
    """The files of an export, kept out of sight until all of them are written."""

    def __init__(self, root: Path, earlier: _Manifest | None) -> None:
        self.root = root
        # The filters of the export that this one replaces, or None if it is the first.
        self.earlier_filters = earlier.filters if earlier else None
        self.hashes: dict[str, str] = {}
        self.settings: set[str] = set()
        self._folders: set[str] = set()

    def write(self, name: str, text: str, *, setting: bool = False) -> None:
        """A `setting` is meant to be edited, so an edited one stays as it is."""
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
def export_folder(
    out: Path, kind: Literal["markdown", "suite"], *, edits: Path, filters: Sequence[str] = ()
) -> Iterator[StagedFiles]:
    """`out` changes only if the block ends without an error. Edited files are kept in `edits`."""
    folder = out.resolve()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{out} is a file, and --format {kind} writes a folder. Change --out.")
    try:
        with _only_writer(folder):
            earlier = _read_manifest(out, kind)
            for place in (folder, folder / "draft", folder / MANIFEST):
                remove_scratch(place)
            # An existing folder may be a mount point, or the only place that can be written to.
            root = scratch_beside(folder / "draft" if folder.exists() else folder)
            draft = StagedFiles(root, earlier)
            try:
                root.mkdir()
                yield draft
                manifest = _Manifest(
                    version=MANIFEST_VERSION,
                    format=kind,
                    files=draft.hashes,
                    filters=tuple(filters),
                )
                if folder.exists():
                    _update(out, draft, earlier.files if earlier else {}, manifest, edits)
                else:
                    _save_manifest(root, manifest)
                    root.rename(folder)
            finally:
                shutil.rmtree(root, ignore_errors=True)
    except OSError as error:
        raise cannot_write(out, error) from error


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    """Of two exports that overlap, each would leave out of its manifest what the other wrote."""
    with ExitStack() as locks:
        try:
            if not folder.exists():
                folder.parent.mkdir(parents=True, exist_ok=True)
                locks.enter_context(_locked(folder.with_name(f".{folder.name[:40]}.lock")))
            if folder.exists():  # It may have appeared just before that lock was free.
                locks.enter_context(_locked(folder / f"{MANIFEST}.lock"))
        except filelock.Timeout as error:
            raise StorageError(
                f"Another export is writing to {folder}. Export again when it has ended."
            ) from error
        yield


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with filelock.FileLock(path, blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes the file only when the lock is released.
                path.unlink()


def _read_manifest(folder: Path, kind: str) -> _Manifest | None:
    try:
        data = (folder / MANIFEST).read_bytes()
        if _Versioned.model_validate_json(data).version > MANIFEST_VERSION:
            raise UsageError(f"{folder} was exported by a newer version. Upgrade, or change --out.")
        manifest = _Manifest.model_validate_json(data)
        if any(Path(name).anchor or ".." in Path(name).parts for name in manifest.files):
            raise ValueError
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise UsageError(
            f"{folder / MANIFEST} is damaged, so your files cannot be told from exported ones. "
            "Choose an empty folder with --out."
        ) from error
    if manifest.format != kind:
        raise UsageError(f"{folder} holds a {manifest.format} export. Choose another --out.")
    return manifest


def _update(
    folder: Path, draft: StagedFiles, listed: dict[str, str], manifest: _Manifest, edits: Path
) -> None:
    """Moves the files into place, and moves them all back on an error. The folder itself stays,
    so that a shell, a web server or a Git checkout in it is not left in a deleted folder."""
    plan = _plan(folder, draft, listed)
    changed, gone = plan.changed, plan.gone
    _keep_edited(folder, plan.edited, edits)
    # Should the process be killed among the renames, the next export knows both versions as ours.
    both = {name: f"{listed.get(name, '')} {draft.hashes[name]}".strip() for name in changed}
    _save_manifest(folder, manifest.model_copy(update={"files": listed | both}))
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
    _save_manifest(folder, manifest)
    for parent in {(folder / name).parent for name in gone}:
        with suppress(OSError):
            parent.rmdir()


def _set_aside(target: Path, old: Path, *, in_use: bool) -> None:
    if in_use:
        with suppress(OSError):  # With a hard link, a reader never finds the file missing.
            old.hardlink_to(target)
            return
    target.replace(old)


def _plan(folder: Path, draft: StagedFiles, listed: dict[str, str]) -> _Plan:
    pages = (path.relative_to(folder).as_posix() for path in folder.glob("docs/*/*.md"))
    exported = dict.fromkeys(filter(PAGE.fullmatch, pages), "") | listed
    plan, in_the_way = _Plan(), []
    for name in draft.hashes | exported:
        present, new = _hash_of(folder / name), draft.hashes.get(name, "")
        written = exported.get(name, "").split()
        is_edited = bool(present) and present not in written
        if present == new or (is_edited and new in written):
            continue  # An edited file stays for as long as its export is unchanged.
        if is_edited and name in draft.settings and name in exported:
            logger.warning(
                "Kept %s, which you edited. Delete it and export again to get the newer one.",
                folder / name,
            )
        elif is_edited and (name not in exported or present == NOT_PLAIN):
            in_the_way += [name] if new else []
        else:
            (plan.changed if new else plan.gone).append(name)
            plan.edited += [name] if is_edited else []
    if in_the_way:
        more = f" and {len(in_the_way) - 1} more" if len(in_the_way) > 1 else ""
        raise UsageError(
            f"Nothing was written: the export would replace {folder / in_the_way[0]}{more}, which "
            "no export wrote. Move that away, or choose another --out."
        )
    return plan


def _keep_edited(folder: Path, names: list[str], edits: Path) -> None:
    if not names:
        return
    edits.mkdir(parents=True, exist_ok=True)
    place = Path(tempfile.mkdtemp(prefix=f"{datetime.now(UTC):%Y-%m-%d}-", dir=edits))
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, place / name)
        logger.warning(
            "Moved %s, which you edited, to %s, because its source has changed or gone.",
            folder / name,
            place / name,
        )


def _hash_of(path: Path) -> str:
    """Empty when nothing is there."""
    if path.is_symlink() or not path.is_file():
        return NOT_PLAIN if os.path.lexists(path) else ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:HASH_LENGTH]


def _save_manifest(folder: Path, manifest: _Manifest) -> None:
    with atomic_file(folder / MANIFEST) as file:
        file.write(manifest.model_dump_json(indent=0))
