"""The first pass over the dumps: finds and merges topics, and keeps them in a temporary file."""

import os
import pickle
import re
import tempfile
import threading
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from summarizer.errors import StorageError, UsageError
from summarizer.sources import limits
from summarizer.sources.containers.contents import read_file
from summarizer.sources.containers.files import File, open_files, shown_name
from summarizer.sources.copies import Copy, fullest_forum
from summarizer.sources.discourse import Discourse
from summarizer.sources.formats import FORMATS, Formats
from summarizer.sources.interface import Found, Wanted
from summarizer.sources.json_values import as_forum
from summarizer.sources.merging import merge, split_by_forum
from summarizer.sources.notices import Notice, NoticeLog, describe_notices, too_many_posts
from summarizer.sources.topic import Topic, Withdrawal, withdrawal_in

NOWHERE = -1
CAUSES_NAMED = 5


class Spool:
    """Copies on disk, in a file that has no name and so cannot outlive the process."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self._file = file or tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._size = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        """Lets a forked process hand its dump to the parent, which has the same file open."""
        return _reopened, (self._file.fileno(),)

    def write(self, copy: Copy, previous: int = NOWHERE) -> int:
        """`previous` is the offset of the last copy of the same topic."""
        offset = self._size
        self._file.seek(offset)
        self._size += self._file.write(pickle.dumps((copy, previous)))
        return offset

    def read(self, offset: int) -> tuple[Copy, int, int]:
        """The copy, its size, and the offset of the one before it."""
        with self._lock:
            self._file.seek(offset)
            copy, previous = pickle.load(self._file)
            return copy, self._file.tell() - offset, previous

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()


def _reopened(descriptor: int) -> Spool:
    return Spool(os.fdopen(os.dup(descriptor), "rb"))


class Dump:
    """The topics found, merged, in order of first appearance. It can be iterated many times."""

    def __init__(self, spool: Spool, paths: Sequence[Path], forum: str) -> None:
        self.withdrawals: list[Withdrawal] = []
        self.filtered_out = 0  # Topics that `match` or `tags` dropped during the scan.
        self.log = NoticeLog()
        self._spool = spool
        self._paths = paths
        self._forum = forum
        self._offsets = array("q")

    @property
    def notices(self) -> list[Notice]:
        return self.log.notices()

    def add(self, topic: Copy) -> None:
        if topic.barred or not topic.posts:
            cause = topic.barred or "a topic with no public post in the dump"
            lost = bool(topic.stream) and not (topic.barred or topic.numbers())
            self.log.add(Notice(topic.source, cause, f"topic {topic.topic_id}", damage=lost))
            if withdrawal := withdrawal_in(self._placed(topic)):
                self.withdrawals.append(withdrawal)
        elif len(topic.posts) > limits.POSTS:
            self.log.add(too_many_posts(topic.topic_id, topic.source))
        else:
            self.add_spooled(self._spool.write(topic))

    def add_spooled(self, offset: int) -> None:
        self._offsets.append(offset)

    def require_topics(self) -> None:
        if not (self._offsets or self.filtered_out):
            raise UsageError(_nothing_found(self._paths, self.notices))

    def _placed(self, copy: Copy) -> Copy:
        forum = fullest_forum(copy.forum, self._forum)
        return copy if forum == copy.forum else copy._replace(forum=forum)

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Topic]:
        for offset in self._offsets:
            copy = self._spool.read(offset)[0]
            placed = self._placed(copy)
            yield Topic(placed, "" if placed is copy else self._forum.partition("/")[2])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._spool.close()


def scan(
    paths: Sequence[Path],
    *,
    forum: str | None = None,
    skip: Sequence[Path] = (),
    match: Sequence[re.Pattern[str]] = (),
    tags: Sequence[str] = (),
    file: IO[bytes] | None = None,
) -> Dump:
    """Path("-") is standard input. `forum` serves the topics that do not reveal their host.
    `match` and `tags` let a format drop topics early; the caller still filters what it gets.
    A dump that has withdrawals may have no topics. The topics are kept in `file`, if given."""
    if forum and not as_forum(forum):
        raise UsageError(f"{forum!r} is not a forum's host. Give one like discuss.pytorch.org.")
    spool = None
    formats = Formats(Wanted(match, frozenset(map(str.casefold, tags))))
    try:
        spool = Spool(file)
        dump = Dump(spool, paths, as_forum(forum))
        _fill(dump, open_files(paths, skip, dump.log.add), formats, spool)
        if not dump.withdrawals:
            dump.require_topics()
    except BaseException as error:
        if spool:
            spool.close()
        if isinstance(error, OSError):
            raise StorageError(
                f"Cannot keep a working copy of the dumps: {error.strerror or error}. "
                "Free some space, or set TMPDIR to a folder that has some."
            ) from error
        raise
    finally:
        for kind in formats.all:
            kind.close()
    return dump


def _fill(dump: Dump, files: Iterator[File], formats: Formats, spool: Spool) -> None:
    log = dump.log
    latest: dict[object, int] = {}  # Only this stays in memory. Each copy points to the last.
    unsettled: set[object] = set()
    for copy in _copies((found for file in files for found in read_file(file, formats)), log):
        # A Discourse copy may not reveal its forum, so those with one id are told apart later.
        name: object = (copy.platform, copy.forum, copy.topic_id)
        if copy.platform == Discourse.platform:
            name = copy.topic_id
        previous = latest.get(name, NOWHERE)
        if previous != NOWHERE or not copy.posts:
            unsettled.add(name)
        latest[name] = spool.write(copy, previous)
    for name, offset in latest.items():
        if name in unsettled:
            for topic in _settle(offset, spool, log):
                dump.add(topic)
        else:
            dump.add_spooled(offset)
    for kind in formats.all:
        for topic in _copies(kind.finish(), log):
            dump.add(topic)
        dump.filtered_out += kind.filtered_out
    spool.flush()


def _copies(findings: Found, log: NoticeLog) -> Iterator[Copy]:
    for found in findings:
        if isinstance(found, Notice):
            log.add(found)
        else:
            yield merge([found.without_text() if found.barred else found])


def _settle(offset: int, spool: Spool, log: NoticeLog) -> Iterator[Copy]:
    """The merged topics among the copies that share an id."""
    distinct: dict[tuple[object, ...], Copy] = {}
    total = 0
    while offset != NOWHERE:
        copy, size, offset = spool.read(offset)
        total += 0 if copy[2:] in distinct else size
        distinct[copy[2:]] = copy
        if total > limits.ALL_COPIES_SIZE:
            limit = f"the limit is {limits.ALL_COPIES_SIZE // limits.MEGABYTE} MB in all"
            log.add(Notice(copy.source, "topic too large", f"topic {copy.topic_id}; {limit}", True))
            return
    order = {copy: position for position, copy in enumerate(reversed(distinct.values()))}
    groups = split_by_forum(list(order))
    for group in sorted(groups, key=lambda group: min(order[copy] for copy in group)):
        yield merge(group)


def _nothing_found(paths: Sequence[Path], notices: list[Notice]) -> str:
    lines = describe_notices(notices)
    found = "; ".join(lines[:CAUSES_NAMED]) or "no files"
    if len(lines) > CAUSES_NAMED:
        found += f"; and {len(lines) - CAUSES_NAMED} more"
    expected = "; or ".join(kind.expected for kind in FORMATS.values())
    where = shown_name(paths[0]) if len(paths) == 1 else f"the {len(paths)} paths given"
    return (
        f"No topics in {'standard input' if where == '-' else where}. Expected {expected}.\n"
        f"Found: {found}"
    )
