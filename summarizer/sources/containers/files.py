"""Finds the files under the given paths and unpacks them, going by content and not by name."""

import bz2
import gzip
import lzma
import os
import shutil
import stat
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any

from summarizer.errors import UsageError
from summarizer.sources import limits
from summarizer.sources.notices import Notice

STDIN = Path("-")
BLOCK = 256 * 1024
TAR_MAGIC_AT = 257
HEAD = 512
DECOMPRESSORS: dict[bytes, Callable[[Any], BufferedIOBase]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
}
UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z", b"Rar!\x1a": "rar"}
# zipfile raises RuntimeError for a password, and ValueError for some broken headers.
READ_ERRORS = (
    OSError, EOFError, RuntimeError, ValueError,
    zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError,
)  # fmt: skip
TOO_LARGE = "unpacks to more than the limit"

Report = Callable[[Notice], None]


@dataclass
class Allowance:
    """How much one file on disk may still unpack to, and why its reading ended early."""

    left: int
    fault: tuple[str, str] | None = None


@dataclass(frozen=True)
class File:
    name: str
    blocks: Iterator[bytes]
    allowance: Allowance


class Guarded(RawIOBase):
    """Ends at a read error instead of raising it, so that all that came before is kept."""

    def __init__(self, stream: Any, allowance: Allowance) -> None:
        self._read = stream.read1
        self._allowance = allowance
        self._ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        while filled < len(buffer) and not self._ended:
            piece = self._piece(len(buffer) - filled)
            buffer[filled : filled + len(piece)] = piece
            filled += len(piece)
            self._ended = not piece
        return filled

    def _piece(self, size: int) -> bytes:
        allowance = self._allowance
        if allowance.left < 0:
            allowance.fault = allowance.fault or (TOO_LARGE, "unpack it first to read it all")
            return b""
        try:
            piece: bytes = self._read(size)
        except READ_ERRORS as error:
            cause = "cut off" if isinstance(error, EOFError) else "damaged file"
            allowance.fault = allowance.fault or (cause, _reason(error))
            return b""
        allowance.left -= len(piece)
        return piece


def open_files(
    paths: Sequence[Path], skip: Sequence[Path], report: Report, opened: list[Path]
) -> Iterator[File]:
    """Each file must be read before the next is asked for. Those on disk are added to `opened`."""
    for path in paths:
        if path != STDIN and not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise UsageError(f"{shown_name(path)} does not exist. Give a dump file or a folder.")
    skipped = {os.path.realpath(folder) for folder in skip}
    seen: set[str] = set()
    for path in paths:
        if path == STDIN:
            yield from _from_pipe("standard input", sys.stdin.buffer, report)
        else:
            for file in _walk(path, skipped, seen, report):
                opened.append(file)
                yield from _from_disk(file, report)


def shown_name(path: object) -> str:
    """File names need not be text, and may hold terminal escapes."""
    return "".join(char if char.isprintable() else "\ufffd" for char in str(path))


def _walk(root: Path, skipped: set[str], seen: set[str], report: Report) -> Iterator[Path]:
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                real = os.path.realpath(path)
                unwanted = real in skipped or _hidden(path.name)
                if real not in seen and (path is root or not unwanted):
                    seen.add(real)
                    pending.extend(sorted(path.iterdir(), key=str, reverse=True))
            elif stat.S_ISREG(mode) or path is root:
                yield path
            else:
                report(Notice(shown_name(path), "a pipe, socket or device"))
        except OSError as error:
            report(Notice(shown_name(path), "cannot be read", _reason(error), damage=True))


def _hidden(folder: str) -> bool:
    return (folder.startswith(".") and folder not in (".", "..")) or folder == "__MACOSX"


def _in_hidden_folder(member: str) -> bool:
    return any(map(_hidden, member.split("/")[:-1]))


def _from_disk(path: Path, report: Report) -> Iterator[File]:
    name = shown_name(path)
    try:
        with path.open("rb") as stream:
            if path.is_file():
                yield from _from_seekable(name, stream, report)
            else:
                yield from _from_pipe(name, stream, report)
    except OSError as error:
        report(Notice(name, "cannot be read", _reason(error), damage=True))


def _from_pipe(name: str, pipe: IO[bytes], report: Report) -> Iterator[File]:
    # A zip is read from its end, and the limit on unpacking depends on the packed size.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        yield from _from_seekable(name, copy, report)


def _from_seekable(name: str, stream: IO[bytes], report: Report) -> Iterator[File]:
    allowance = Allowance(limits.expanded_size(stream.seek(0, os.SEEK_END)))
    stream.seek(0)
    yield from _unpack(name, stream, allowance, report, depth=0)


def _unpack(
    name: str, stream: Any, allowance: Allowance, report: Report, *, depth: int
) -> Iterator[File]:
    reader = BufferedReader(Guarded(stream, allowance), HEAD)
    head = reader.peek(HEAD)
    decompress = next((fn for magic, fn in DECOMPRESSORS.items() if head.startswith(magic)), None)
    unsupported = next((it for magic, it in UNSUPPORTED.items() if head.startswith(magic)), None)
    is_zip = head.startswith(b"PK\x03\x04")
    is_tar = head.startswith(b"ustar", TAR_MAGIC_AT) and b"\0" in head
    try:
        if unsupported:
            report(Notice(name, "unsupported archive", f"{unsupported}; unpack it first", True))
        elif not (decompress or is_zip or is_tar):
            yield File(name, iter(lambda: reader.read(BLOCK), b""), allowance)
        elif depth == limits.ARCHIVE_DEPTH:
            report(Notice(name, "archives nested too deeply", "unpack it first", damage=True))
        elif decompress:
            with decompress(reader) as inner:
                yield from _unpack(name, inner, allowance, report, depth=depth + 1)
        elif is_tar:
            yield from _tar_members(name, reader, allowance, report, depth + 1)
        elif depth == 0:
            yield from _zip_members(name, stream, allowance, report, depth + 1)
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(reader, copy)
                yield from _zip_members(name, copy, allowance, report, depth + 1)
    except READ_ERRORS as error:
        allowance.fault = allowance.fault or ("damaged archive", _reason(error))
    if allowance.fault:
        report(Notice(name, *allowance.fault, damage=True))
        allowance.fault = None


def _tar_members(
    name: str, stream: IO[bytes], allowance: Allowance, report: Report, depth: int
) -> Iterator[File]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and not _in_hidden_folder(member.name):
                inner = f"{name}/{shown_name(member.name)}"
                yield from _unpack(
                    inner, archive.extractfile(member), allowance, report, depth=depth
                )


def _zip_members(
    name: str, stream: IO[bytes], allowance: Allowance, report: Report, depth: int
) -> Iterator[File]:
    with zipfile.ZipFile(stream) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename.endswith("/") or _in_hidden_folder(member.filename):
                continue
            inner = f"{name}/{shown_name(member.filename)}"
            if member.file_size > limits.expanded_size(member.compress_size):
                report(Notice(inner, TOO_LARGE, "unpack it first to read it", damage=True))
                continue
            try:
                with archive.open(member) as content:
                    yield from _unpack(inner, content, allowance, report, depth=depth)
            except READ_ERRORS as error:
                report(Notice(inner, "cannot be read", _reason(error), damage=True))


def _reason(error: Exception) -> str:
    return shown_name(getattr(error, "strerror", None) or error)[:200]
