"""The slim copy of a topic that is kept from a dump: all of it, a page of it, or one post."""

from typing import NamedTuple

HTML, MARKDOWN, TEXT = 2, 1, 0  # Of two copies of one edit, the higher form is kept.


class RawPost(NamedTuple):
    """The fields from `updated_at` on are in the order that decides which copy is the newer."""

    key: int  # The post's id, or minus its number where the dump has no ids.
    number: int
    updated_at: str = ""
    version: int = 0
    form: int = MARKDOWN
    body: str = ""
    author: str = ""
    created_at: str = ""
    reply_to: int = 0
    likes: int = 0
    staff: bool = False
    trust_level: int = 0
    url: str = ""
    author_url: str = ""


class Copy(NamedTuple):
    topic_id: int
    source: str
    forum: str = ""  # Where the id is unique: a host, with a path for a repository or subfolder.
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
    platform: str = "discourse"
    url: str = ""
    site: str = ""
    license: str = ""
    views: int | None = None
    category: str = ""
    tags: tuple[str, ...] | None = None

    def numbers(self) -> dict[int, int]:
        """The number of every post seen, public or not, by key."""
        return dict([*(post[:2] for post in self.posts), *self.withdrawn, *self.automatic])
