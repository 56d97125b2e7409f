"""The first pass over the dumps: finds and merges topics, and keeps them in a temporary file."""

import pickle
import re
import tempfile
import threading
from array import array
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Self

from summarizer.errors import StorageError, UsageError
from summarizer.sources import limits
from summarizer.sources.containers.contents import read_file
from summarizer.sources.containers.files import File, open_files, shown_name
from summarizer.sources.copies import Copy, PostKind, fullest_forum
from summarizer.sources.formats import FORMATS, Formats, format_of
from summarizer.sources.interface import Found, Wanted
from summarizer.sources.json_values import as_forum
from summarizer.sources.merging import in_order, merge
from summarizer.sources.notices import (
    Notice,
    NoticeLog,
    describe_notices,
)
from summarizer.sources.same_topic import split_by_forum
from summarizer.sources.topic import Topic

NOWHERE = -1
CAUSES_NAMED = 5

Name = int | tuple[str, str, int]  # What the copies that may be of one topic share.


class Spool:
    """Copies on disk, in a file that has no name and so cannot outlive the process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._size = 0
        self._lock = threading.Lock()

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


class Dump:
    """The topics found, merged, in order of first appearance. It can be iterated many times."""

    def __init__(self, spool: Spool, paths: Sequence[Path], forum: str) -> None:
        # The topics with no public post, of which the dump only shows what has been taken back.
        self.withdrawals: list[Topic] = []
        self.filtered_out = 0  # Topics that `match` or `tags` dropped during the scan.
        self.files: list[Path] = []  # The files on disk that were read, in order.
        self.log = NoticeLog()
        self._spool = spool
        self._paths = paths
        self._forum = forum
        self._offsets = array("q")

    @property
    def notices(self) -> list[Notice]:
        return self.log.notices()

    def add(self, copy: Copy) -> None:
        count = len(copy.readable_posts())
        if copy.gone or not count:
            cause = copy.gone or "a topic with no public post in the dump"
            advice = "; --include-private reads it" if copy.private else ""
            lost = bool(copy.post_ids) and not (copy.gone or copy.posts)
            self.log.add(Notice(copy.source, cause, f"topic {copy.topic_id}{advice}", damage=lost))
            if copy.gone or copy.numbers_of(PostKind.WITHDRAWN):
                self.withdrawals.append(self._topic(copy))
        elif count > limits.POSTS:
            self.log.add(limits.too_many_posts(copy.topic_id, copy.source))
        else:
            self.add_spooled(self._spool.write(copy))

    def add_spooled(self, offset: int) -> None:
        self._offsets.append(offset)

    def require_topics(self) -> None:
        if not (self._offsets or self.filtered_out):
            raise UsageError(_nothing_found(self._paths, self.notices))

    def _topic(self, copy: Copy) -> Topic:
        forum = fullest_forum(copy.forum, self._forum)
        if forum == copy.forum:
            return Topic(copy)
        return Topic(copy._replace(forum=forum), self._forum.partition("/")[2])

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Topic]:
        for offset in self._offsets:
            copy, _, _ = self._spool.read(offset)
            yield self._topic(copy)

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
    stored_ids: Container[int] = frozenset(),
    include_private: bool = False,
) -> Dump:
    """Path("-") is standard input. `forum` serves the topics that do not reveal their host.
    `match` and `tags` let a format drop topics early, but for those with `stored_ids`; the caller
    still filters what it gets.
    A dump that has withdrawals may have no topics."""
    if forum and not as_forum(forum):
        raise UsageError(f"{forum!r} is not a forum's host. Give one like discuss.pytorch.org.")
    spool = None
    formats = Formats(
        Wanted(match, frozenset(map(str.casefold, tags)), stored_ids, include_private)
    )
    try:
        spool = Spool()
        dump = Dump(spool, paths, as_forum(forum))
        _fill(dump, open_files(paths, skip, dump.log.add, dump.files), formats, spool)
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
    """A Discourse topic may come in several copies, in any file, so they are merged at the end.
    The other formats gather their own."""
    log, wanted = dump.log, formats.wanted
    latest: dict[Name, int] = {}  # Only this stays in memory. Each copy points to the last.
    to_merge: set[Name] = set()
    folders: set[PurePath] = set()
    for file in files:
        for copy in _copies(read_file(file, formats), wanted, log):
            # A Discourse copy may not reveal its forum, so those with one id are told apart later.
            # An exported suite has other sites' threads in the same form.
            is_export = copy.platform != formats.discourse.platform
            name = (copy.platform, copy.forum, copy.topic_id) if is_export else copy.topic_id
            previous = latest.get(name, NOWHERE)
            if previous != NOWHERE or not copy.readable_posts():
                to_merge.add(name)
            latest[name] = spool.write(copy, previous)
            folders.add(PurePath(file.name).parent)
    restricted = None if wanted.include_private else formats.discourse.restricted
    if restricted:
        restricted.widen_to(folders)
    for name, offset in latest.items():
        if restricted or name in to_merge:
            copies = _distinct_copies(offset, spool, log)
            if restricted:
                copies = [restricted.applied_to(copy) for copy in copies]
            for topic in _topics_among(copies):
                dump.add(topic)
        else:
            dump.add_spooled(offset)
    for kind in formats.all:
        for topic in _copies(kind.finish(), wanted, log):
            dump.add(topic)
        dump.filtered_out += kind.filtered_out
    spool.flush()


def _copies(findings: Found, wanted: Wanted, log: NoticeLog) -> Iterator[Copy]:
    for found in findings:
        if isinstance(found, Notice):
            log.add(found)
        elif found.private and wanted.include_private:
            yield in_order(found._replace(gone="", private=False))
        else:
            yield found.without_posts() if found.gone else in_order(found)


def _distinct_copies(offset: int, spool: Spool, log: NoticeLog) -> list[Copy]:
    """The copies that share an id, in order of appearance. Empty if they are too large together."""
    distinct: dict[Copy, Copy] = {}
    total = 0
    while offset != NOWHERE:
        copy, size, offset = spool.read(offset)
        content = copy._replace(source="")
        total += 0 if content in distinct else size
        distinct[content] = copy
        if total > limits.ALL_COPIES_SIZE:
            log.add(limits.too_large(copy.topic_id, copy.source))
            return []
    return list(reversed(distinct.values()))


def _topics_among(copies: list[Copy]) -> Iterator[Copy]:
    order = {copy: position for position, copy in enumerate(copies)}
    for group in sorted(
        split_by_forum(copies), key=lambda group: min(map(order.__getitem__, group))
    ):
        yield merge(group, posts_keep_numbers=format_of(group[0].platform).posts_keep_numbers)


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
