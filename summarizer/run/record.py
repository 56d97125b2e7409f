"""Describes what a run read, so that a reader of a report can tell that they have the same."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from summarizer.kb.runs import DumpDigest, RunRecord, this_version
from summarizer.messages import printable
from summarizer.run.backlog import Backlog
from summarizer.run.selection import Selection

MOST_FILES_LISTED = 50  # A fetched forum has a file for each thread.
STANDARD_INPUT = Path("-")


def record_of(backlog: Backlog, selection: Selection, failed: int) -> RunRecord:
    choice = [
        *(shlex.join(["--match", text]) for text in selection.match),
        *(shlex.join(["--tag", tag]) for tag in selection.tags),
    ]
    return RunRecord(
        version=this_version(),
        dumps=tuple(d for path in selection.paths for d in _digests(path, backlog.dump.files)),
        choice=tuple(map(printable, choice)),
        read=backlog.threads,
        matched=backlog.threads - backlog.filtered_out,
        failed=failed,
    )


def _digests(given: Path, read: Sequence[Path]) -> Iterator[DumpDigest]:
    files = sorted(file for file in read if file.is_relative_to(given) and file.is_file())
    if given == STANDARD_INPUT or not files:
        name = "standard input" if given == STANDARD_INPUT else printable(given.name)
        yield DumpDigest(name=name, sha256=None)
        return
    folder = Path(given.resolve().name)
    digests = {printable((folder / f.relative_to(given)).as_posix()): _sha256(f) for f in files}
    if len(files) <= MOST_FILES_LISTED:
        yield from (DumpDigest(name=name, sha256=digest) for name, digest in digests.items())
    else:
        listing = "".join(f"{digest}\n" for digest in sorted(digests.values()))
        digest = hashlib.sha256(listing.encode()).hexdigest()
        yield DumpDigest(name=f"{printable(folder.name)}/", sha256=digest, files=len(files))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
