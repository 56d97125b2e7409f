"""The slim copy of a topic that is kept from a dump: all of it, a page of it, or one post."""

import marshal
from typing import NamedTuple

EXPORT_KEY = "summarize_export"
EXPORT_VERSION = 1

HTML, MARKDOWN, TEXT = 2, 1, 0  # Of two copies of one edit, the higher form is kept.


class RawPost(NamedTuple):
    """The fields from `updated_at` on are in the order that decides which copy is the newer."""

    key: int  # The post's id, or minus its number where the dump has no ids.
    number: int
    updated_at: str
    version: int
    form: int
    body: str
    author: str
    created_at: str
    reply_to: int
    likes: int
    staff: bool
    trust_level: int


class Copy(NamedTuple):
    topic_id: int
    source: str
    forum: str = ""
    title: str = ""
    slug: str = ""
    created_at: str = ""
    posts: tuple[RawPost, ...] = ()
    withdrawn: tuple[tuple[int, int], ...] = ()  # Key and number: hidden, deleted, whispered.
    automatic: tuple[tuple[int, int], ...] = ()  # Key and number: nobody's words.
    accepted: tuple[int, ...] = ()
    stream: tuple[int, ...] = ()
    posts_count: int = 0
    age: tuple[str, int] = ("", 0)  # Last post and views: neither falls between two scrapes.
    loose: bool = False  # Posts without their topic's own record.
    barred: str = ""  # Why the topic must not be read, such as being a private message.
    partial: bool = False  # Known to be incomplete, whatever the counts say.
    warnings: tuple[str, ...] = ()

    def numbers(self) -> dict[int, int]:
        """The number of every post seen, public or not, by key."""
        return dict([*(post[:2] for post in self.posts), *self.withdrawn, *self.automatic])

    def pack(self) -> bytes:
        plain = self._replace(posts=tuple(map(tuple, self.posts)))  # type: ignore[arg-type]
        return marshal.dumps(tuple(plain))

    @classmethod
    def unpack(cls, data: bytes) -> "Copy":
        plain = cls._make(marshal.loads(data))
        return plain._replace(posts=tuple(map(RawPost._make, plain.posts)))
