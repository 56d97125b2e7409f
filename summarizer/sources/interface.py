"""The interface behind which each kind of dump is read."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from summarizer.sources.copies import Copy
from summarizer.sources.json_values import Json
from summarizer.sources.notices import Notice
from summarizer.thread import Thread

Found = Iterable[Copy | Notice]


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a run asks for. A format whose dumps are huge may use it to drop topics early."""

    match: Sequence[re.Pattern[str]] = ()
    tags: frozenset[str] = frozenset()  # Case-folded.
    # The ids of the stored threads. No filter drops these, or it would hide what they have lost.
    stored_ids: Container[int] = frozenset()
    include_private: bool = False  # Read restricted and unlisted topics too.


class Format:
    """A format overrides what it needs. It is made once for each scan, so it may gather the parts
    of its topics from several files and hand them over in `finish`."""

    platform: ClassVar[str]  # Every copy that the format gives carries this name.
    expected: ClassVar[str]  # Names the format in the message that no topic was found.
    # JSON keys that only this format's topics, or its posts, have. They show what a stretch of
    # broken JSON held, and whether a large object is one topic or a wrapper around many.
    topic_keys: ClassVar[tuple[str, ...]] = ()
    post_keys: ClassVar[tuple[str, ...]] = ()
    has_bbcode: ClassVar[bool] = False
    # Where a site pins the accepted answer to the top, votes gather on it and give it away.
    votes_follow_marks: ClassVar[bool] = False
    # Without numbers of their own, posts are numbered by position, which a deletion shifts.
    posts_keep_numbers: ClassVar[bool] = False

    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.filtered_out = 0  # Topics dropped early because they are not wanted.

    def claims_file(self, name: str, head: str) -> bool:
        """Whether a file that starts with `head` goes to `read_file` and is not read as JSON."""
        return False

    def read_file(self, name: str, text: Iterator[str]) -> Found:
        return ()

    def is_topic(self, value: Json) -> bool:
        return False

    def is_post(self, value: Json) -> bool:
        """Whether this is a post that can be placed without its topic around it."""
        return False

    def describes_topic(self, value: Json) -> bool:
        """Whether these are a topic's own fields, saved beside its posts. See `read_other`."""
        return False

    def read(self, value: Json, source: str) -> Found:
        """Reads a topic or a post, in the order in which the file has them."""
        return ()

    def read_other(self, value: Json, source: str) -> Found | None:
        """Reads an object that holds no topic or post. None leaves it to the other formats."""
        return None

    def finish(self) -> Found:
        """The topics gathered, each given once, for they are not merged with each other."""
        return ()

    def close(self) -> None:
        """Frees what was gathered. It is called even if the scan fails."""

    @staticmethod
    def with_addresses(thread: Thread) -> Thread:
        """Fills in the URLs, for a format whose copies do not bring their own."""
        return thread
