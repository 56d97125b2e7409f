"""The slim copy of a topic that is kept from a dump: all of it, a page of it, or one post."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from summarizer.thread import Identity, digest

HTML, MARKDOWN, TEXT = 2, 1, 0  # Of two copies of one edit, the higher form is kept.

TAG = re.compile(r"<[^<>]*+>")
LINK_TARGET = re.compile(r'href="([^"]*+)"')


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
    digest: str = ""  # Needed only where `body` is no longer what the dump has.

    def mark(self) -> str:
        """Tells the post from another forum's post with the same id, and survives an edit."""
        return digest([self.key, self.author or self.body])[:12]


class Copy(NamedTuple):
    topic_id: int
    source: str
    forum: str = ""  # Where the id is unique: a host, with a path for a repository or subfolder.
    title: str = ""
    slug: str = ""
    created_at: str = ""
    posts: tuple[RawPost, ...] = ()
    withdrawn: tuple[tuple[int, int], ...] = ()  # Keys and numbers of the posts taken back.
    automatic: tuple[tuple[int, int], ...] = ()  # The same for the forum's own notices.
    accepted: tuple[int, ...] = ()
    stream: tuple[int, ...] = ()  # The ids of all the topic's posts, where the dump lists them.
    posts_count: int = 0
    last_post_at: str = ""  # It goes back when the last post is deleted.
    checked_at: str = ""  # When the copy was taken or the topic deleted, where the dump says.
    loose: bool = False  # Posts without their topic's own record.
    barred: str = ""  # Why the topic is withdrawn, such as "a private message".
    partial: bool = False  # Known to be incomplete, whatever the counts say.
    warnings: tuple[str, ...] = ()
    platform: str = "discourse"
    url: str = ""
    site: str = ""
    license: str = ""
    views: int | None = None
    category: str = ""
    tags: tuple[str, ...] | None = None
    first_post: str = ""  # The first post's mark, where `posts` no longer gives it.

    def numbers(self) -> dict[int, int]:
        """The number of every post seen, public or not, by key."""
        return dict([*(post[:2] for post in self.posts), *self.withdrawn, *self.automatic])

    def identity(self) -> Identity:
        """Its title is not masked yet."""
        first = next((post for post in self.posts if post.number == 1), None)
        return Identity(
            topic_id=self.topic_id,
            forum=self.forum or None,
            created_at=self.created_at or None,
            title=self.title,
            first_post=self.first_post or (first.mark() if first and first.key > 1 else None),
            platform=self.platform,
        )

    def latest_time(self) -> str:
        times = (max(post.created_at, post.updated_at) for post in self.posts)
        return max(self.last_post_at, self.checked_at, *times)

    def matches(self, patterns: Sequence[re.Pattern[str]]) -> bool:
        """Whether any pattern is in the title, or in a public post's text or link targets."""
        if any(pattern.search(self.title) for pattern in patterns):
            return True
        for post in self.posts:
            text = post.body
            if post.form == HTML:
                text = html.unescape("\n".join([TAG.sub("", text), *LINK_TARGET.findall(text)]))
            if any(pattern.search(text) for pattern in patterns):
                return True
        return False

    def without_text(self) -> "Copy":
        """All that is kept of a withdrawn topic."""
        asked_at = next((post.created_at for post in self.posts if post.number == 1), "")
        return self._replace(
            posts=(),
            created_at=self.created_at or asked_at,
            checked_at=self.latest_time(),
            first_post=self.identity().first_post or "",
        )


def fullest_forum(*forums: str) -> str:
    """The first that is known, with its subfolder if only another of them shows that."""
    first = next(filter(None, forums), "")
    if "/" in first:
        return first
    return next((forum for forum in forums if forum.startswith(f"{first}/")), first)
