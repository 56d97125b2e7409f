"""A copy of a thread as seen at one moment: all of it, a page of it, or one post."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum
from itertools import takewhile
from typing import NamedTuple

from summarizer.thread import Identity, digest

TAG = re.compile(r"<[^<>]*+>")
LINK_TARGET = re.compile(r'href="([^"]*+)"')


class Markup(IntEnum):
    """Of two copies of one edit of a post, the one with the higher markup is read."""

    TEXT = 0  # Already read into a post's text.
    MARKDOWN = 1
    HTML = 2


class PostKind(Enum):
    PUBLIC = "public"
    AUTOMATIC = "automatic"  # A bot's post, or the forum's own notice.
    WITHDRAWN = "withdrawn"  # Hidden, deleted or private.


@dataclass(frozen=True, slots=True)
class Moment:
    """When a copy was taken, as far as the copy tells. Times are in ISO form and UTC."""

    views: int | None = None
    active_at: str = ""  # The latest date that the copy mentions.
    seen_at: str = ""  # When the copy was taken, where it says so.
    whole: bool = True  # A part of a thread may end early, however late it was taken.
    stored: bool = False  # It comes from the knowledge base, and so from an earlier run.

    def is_after(self, other: "Moment") -> bool:
        """False both ways where nothing tells the two apart."""
        if self.seen_at and other.seen_at and self.seen_at != other.seen_at:
            return self.seen_at > other.seen_at
        # A view count only rises, while the dates go back when the last post is deleted.
        if self.views and other.views and self.views != other.views:
            return self.views > other.views
        if self.seen_at and other.stored and not other.seen_at:
            return self.seen_at > other.active_at
        ends_at = max(other.seen_at, other.active_at) if other.seen_at or other.whole else ""
        return bool(ends_at) and self.active_at > ends_at


class RawPost(NamedTuple):
    """A post as the dump has it. What the dump does not say is empty or zero."""

    number: int
    id: str = ""
    kind: PostKind = PostKind.PUBLIC
    body: str = ""
    markup: Markup = Markup.MARKDOWN
    author: str = ""
    created_at: str = ""
    updated_at: str = ""
    version: int = 0
    reply_to: int = 0
    likes: int = 0
    staff: bool = False
    trust_level: int = 0
    url: str = ""
    author_url: str = ""
    given_digest: str = ""  # Needed only where `body` is no longer what the dump has.

    @property
    def digest(self) -> str:
        return self.given_digest or (digest(self.body)[:16] if self.body else "")

    @property
    def serial(self) -> int:
        """The id as a number, where the site counts its posts as they are written; otherwise 0."""
        return int(self.id) if self.id.isdecimal() else 0

    def mark(self) -> str:
        """Tells the post from another forum's post with the same id, and survives an edit."""
        return digest([self.serial, self.author or self.body])[:12] if self.serial > 1 else ""

    def left_out_as(self, kind: PostKind) -> "RawPost":
        """Only what tells it from other posts, without its text or its author."""
        return RawPost(
            self.number, self.id, kind, created_at=self.created_at, updated_at=self.updated_at
        )


class Copy(NamedTuple):
    topic_id: int
    source: str  # The dump file.
    forum: str = ""  # Where the id is unique: a host, with a path for a repository or subfolder.
    title: str = ""
    slug: str = ""
    created_at: str = ""
    posts: tuple[RawPost, ...] = ()  # Of every kind.
    accepted: tuple[int, ...] = ()  # Post numbers.
    post_ids: tuple[str, ...] = ()  # Of all the thread's posts, where the dump lists them.
    posts_count: int = 0
    active_at: str = ""  # When the thread last changed, where the dump says.
    seen_at: str = ""  # When the copy was taken, where the dump says.
    posts_only: bool = False  # Posts without their topic's own record.
    partial: bool = False  # Known to be incomplete, whatever the counts say.
    without_comments: bool = False  # Its site keeps comments in a file that was not given.
    stored: bool = False  # It comes from the knowledge base.
    gone: str = ""  # Why the whole thread is withdrawn, such as "a private message".
    private: bool = False  # It is gone only by being restricted or unlisted.
    warnings: tuple[str, ...] = ()
    platform: str = "discourse"
    url: str = ""
    site: str = ""
    license: str = ""
    views: int | None = None
    category: str = ""
    category_id: int = 0
    tags: tuple[str, ...] | None = None
    first_post: str = ""  # The first post's mark, where `posts` no longer gives it.

    def readable_posts(self) -> list[RawPost]:
        """The public posts, and the notices whose text was kept."""
        return [post for post in self.posts if post.kind is PostKind.PUBLIC or post.body]

    def numbers_of(self, kind: PostKind) -> list[int]:
        return [post.number for post in self.posts if post.kind is kind]

    def question(self) -> RawPost | None:
        return next((p for p in self.posts if p.number == 1 and p.kind is PostKind.PUBLIC), None)

    def identity(self) -> Identity:
        """Its title is not masked yet."""
        question = self.question()
        return Identity(
            topic_id=self.topic_id,
            forum=self.forum or None,
            created_at=self.created_at or None,
            title=self.title,
            first_post=self.first_post or (question and question.mark()) or None,
            platform=self.platform,
        )

    def dates(self) -> set[str]:
        dates = {date for post in self.posts for date in (post.created_at, post.updated_at)}
        return dates | {self.active_at}

    def moment(self) -> Moment:
        whole = not (self.partial if self.gone else self.lacks_posts())
        return Moment(self.views, max(self.dates()), self.seen_at, whole, self.stored)

    def lacks_posts(self) -> bool:
        numbers = {post.number for post in self.posts}
        if self.partial or 1 not in numbers:
            return True
        if self.post_ids and all(post.id for post in self.posts):
            return not {post.id for post in self.posts}.issuperset(self.post_ids)
        expected = len(self.post_ids) or self.posts_count
        # With nothing to count against, a skipped number may be a post that was not saved.
        return len(numbers) < (expected or (max(numbers) if self.posts_only else 0))

    def names_every_post(self) -> bool:
        """Whether a post that it neither holds nor lists was not in the thread at the time."""
        if self.gone or self.posts_only:
            return False
        if self.post_ids:
            # A scrape with a filter lists fewer posts than it counts. `fetch` uses none.
            return bool(self.seen_at) or len(self.post_ids) >= self.posts_count
        is_bare_page = self.platform == "discourse" and not (self.title or self.posts_count)
        return not (is_bare_page or self.lacks_posts())

    def whole_up_to(self) -> int:
        """The number up to which it holds every post that it lists."""
        numbers = {post.id: post.number for post in self.posts}
        return max(map(numbers.__getitem__, takewhile(numbers.get, self.post_ids)), default=0)

    def matches(self, patterns: Sequence[re.Pattern[str]]) -> bool:
        """Whether any pattern is in the title, or in a public post's text or link targets."""
        if any(pattern.search(self.title) for pattern in patterns):
            return True
        for post in self.readable_posts():
            text = post.body
            if post.markup is Markup.HTML:
                text = html.unescape("\n".join([TAG.sub("", text), *LINK_TARGET.findall(text)]))
            if any(pattern.search(text) for pattern in patterns):
                return True
        return False

    def without_posts(self) -> "Copy":
        """All that is kept of a thread that has gone."""
        question = self.question()
        return self._replace(
            posts=(),
            partial=bool(self.posts) and self.lacks_posts(),
            created_at=self.created_at or (question.created_at if question else ""),
            active_at=max(self.dates()),
            first_post=self.identity().first_post or "",
        )


def fullest_forum(*forums: str) -> str:
    """The first that is known, with its subfolder if only another of them shows that."""
    first = next(filter(None, forums), "")
    if "/" in first:
        return first
    return next((forum for forum in forums if forum.startswith(f"{first}/")), first)
