"""Describes what a run read, so that a reader of a report can tell that they have the same."""

import contextlib
import hashlib
import shlex
from collections.abc import Sequence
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
    piped = [DumpDigest(name="standard input", sha256=None)] * (STANDARD_INPUT in selection.paths)
    return RunRecord(
        version=this_version(),
        dumps=(*_digests(backlog.dump.files), *piped),
        choice=tuple(map(printable, choice)),
        read=backlog.threads,
        matched=backlog.threads - backlog.filtered_out,
        failed=failed,
    )


def _digests(files: Sequence[Path]) -> list[DumpDigest]:
    each = [DumpDigest(name=printable(file.name), sha256=_sha256(file)) for file in files]
    if len(each) <= MOST_FILES_LISTED:
        return each
    listing = "".join(sorted(f"{dump.sha256}\n" for dump in each))
    digest = hashlib.sha256(listing.encode()).hexdigest()
    return [DumpDigest(name=f"{len(each):,} files", sha256=digest, files=len(each))]


def _sha256(path: Path) -> str | None:
    """A pipe cannot be read twice, and a file may have gone since the run read it."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
