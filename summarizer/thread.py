"""A forum thread as every stage sees it: public posts only, as text, with secrets masked."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter

QUOTE_PREFIX = "> "


@dataclass(frozen=True, kw_only=True)  # Slots would make it several times slower to pickle.
class Post:
    """`text` has Markdown's code, links, lists and tables, but nothing in it is escaped: `_`, `*`,
    `<` and a backslash stand for themselves. Outside code fences, a line that starts with "> " is
    not the author's own: it is a quotation or the preview of a link."""

    number: int
    text: str
    id: str | None = field(default=None, compare=False)  # The site's own, where the dump has it.
    author: str = ""  # Empty when unknown; two unknown authors are not taken for one person.
    created_at: str | None = None
    updated_at: str | None = None
    reply_to: int | None = None
    likes: int = 0
    staff: bool = False
    trust_level: int = 0
    edited: bool = False
    accepted: bool = False
    # It hashes the post as the dump has it, so a new way of reading does not change it.
    digest: str | None = None
    url: str | None = None
    author_url: str | None = None  # The author's profile, where the licence requires a link.

    @property
    def own_text(self) -> str:
        if QUOTE_PREFIX not in self.text:
            return self.text
        return "\n".join(
            line
            for line, in_code in lines_of(self.text)
            if in_code or not line.startswith(QUOTE_PREFIX)
        ).strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """What tells one forum's topic from another forum's topic with the same id."""

    topic_id: int
    forum: str | None = None
    created_at: str | None = None
    title: str = ""
    first_post: str | None = None  # Stands for the first post's id, which outlasts a new title.
    platform: str = field(default="discourse", compare=False)

    def matches(self, other: "Identity") -> bool:
        if self.topic_id != other.topic_id:
            return False
        # A copy may show its forum's host and not the subfolder, so those two may be one forum.
        forums = (self.forum or "").casefold(), (other.forum or "").casefold()
        if all(forums) and not _host_and_folder(*forums):
            return forums[0] == forums[1]
        if self.title and self.title == other.title:
            return True
        if self.created_at and other.created_at:
            return self.created_at == other.created_at
        if self.first_post and self.first_post == other.first_post:
            return True
        return not (self.title and other.title)

    def new_entry_id(self, *, with_forum: bool = False) -> str:
        """Leaves out a Discourse host, which a later dump may reveal, unless the id is taken."""
        with_forum = with_forum or self.platform != "discourse"
        seed = [self.created_at or self.title, self.forum if with_forum else None]
        return f"{self.topic_id}-{digest(seed)[:6]}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    topic_id: int
    title: str
    posts: tuple[Post, ...]  # In order of post number, which may have gaps.
    forum: str | None = None
    url: str | None = None
    slug: str | None = None
    created_at: str | None = None
    complete: bool = True
    withdrawn: tuple[int, ...] = ()  # Numbers of the posts seen hidden, deleted or private.
    automatic: tuple[int, ...] = ()  # Numbers of the posts left out as the forum's own notices.
    first_post: str | None = None  # As in `Identity`.
    masked: int = field(default=0, compare=False)  # Secrets and addresses masked on reading.
    source: str = ""  # The dump file.
    platform: str = "discourse"  # The kind of site that the thread comes from.
    site: str | None = None  # The name to credit, such as "Stack Overflow".
    license: str | None = None
    views: int | None = None
    category: str | None = None
    tags: tuple[str, ...] | None = None  # None where the dump does not say.
    warnings: tuple[str, ...] = ()
    # The rest serves only to merge the thread with later copies of it.
    seen_at: str | None = field(default=None, compare=False)  # When it was fetched.
    active_at: str | None = field(default=None, compare=False)  # The latest date in any copy.
    # The ids of all its posts, if some of them are lacking.
    post_ids: tuple[str, ...] = field(default=(), compare=False)
    # The numbers of the withdrawn and automatic posts, by id.
    left_out_ids: dict[str, int] = field(default_factory=dict, compare=False)

    @property
    def identity(self) -> Identity:
        return Identity(
            topic_id=self.topic_id,
            forum=self.forum,
            created_at=self.created_at,
            title=self.title,
            first_post=self.first_post,
            platform=self.platform,
        )

    @property
    def question(self) -> Post | None:
        return self.post(1)

    @property
    def replies(self) -> tuple[Post, ...]:
        return tuple(post for post in self.posts if post.number != 1)

    @property
    def text_digest(self) -> str:
        """Changes when a reader would see a different thread; a review is stale from then on."""
        return digest([self.title, [(p.number, p.text, p.accepted) for p in self.posts]])

    def post(self, number: int) -> Post | None:
        place = bisect_left(self.posts, number, key=attrgetter("number"))
        found = place < len(self.posts) and self.posts[place].number == number
        return self.posts[place] if found else None

    def post_url(self, number: int) -> str | None:
        post = self.post(number)
        return (post and post.url) or self.url

    def by_asker(self, post: Post) -> bool:
        first = self.posts[0]
        return first.number == 1 and (post.number == 1 or "" != post.author == first.author)

    def without_marks(self) -> "Thread":
        return replace(self, posts=tuple(replace(post, accepted=False) for post in self.posts))


def _host_and_folder(one: str, other: str) -> bool:
    return one != other and (one == other.partition("/")[0] or other == one.partition("/")[0])


def lines_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced code block (the fences included)."""
    fence = ""
    for line in text.split("\n"):
        if fence:
            yield line, True
            if line.startswith(fence) and not line.strip("` "):
                fence = ""
        elif line.startswith("```") and "`" not in line.lstrip("`"):
            fence = line[: len(line) - len(line.lstrip("`"))]
            yield line, True
        else:
            yield line, False


def digest(value: object) -> str:
    """A stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
