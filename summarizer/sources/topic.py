"""One merged topic. Only `to_thread` parses HTML, so an unchanged topic is cheap to skip."""

import functools
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from summarizer.errors import ThreadFailed
from summarizer.sources.copies import Copy, RawPost
from summarizer.sources.formats import format_of, with_addresses
from summarizer.sources.joining import are_numbered_apart, completed_from
from summarizer.sources.masking import count_masks, mask_secrets
from summarizer.sources.moments import Moment
from summarizer.thread import Identity, Post, Thread, digest


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """What a dump shows to have been taken back from a topic of which it has no public post."""

    identity: Identity
    moment: Moment
    posts: tuple[int, ...] = ()  # Empty if it is the whole topic.


def withdrawal_in(copy: Copy) -> Withdrawal | None:
    numbers = tuple(sorted({number for _, number in copy.withdrawn}))
    if not (copy.barred or numbers):
        return None
    posts = () if copy.barred or 1 in numbers else numbers
    topic = Topic(copy)
    return Withdrawal(topic.identity, topic.moment, posts)


@dataclass(frozen=True)
class Topic:
    _copy: Copy
    _given_folder: str = ""  # The forum's path, if the user gave it and the dump does not.

    def __repr__(self) -> str:
        return f"Topic({self._copy.topic_id}, source={self.source!r})"

    @functools.cached_property
    def identity(self) -> Identity:
        copy = self._copy
        asked_at = next((post.created_at for post in copy.posts if post.number == 1), "")
        return replace(
            copy.identity(),
            created_at=copy.created_at or asked_at or None,
            title=mask_secrets(copy.title or copy.slug.replace("-", " ")),
        )

    @property
    def views(self) -> int | None:
        return self._copy.views

    @property
    def category(self) -> str | None:
        return self._copy.category or None

    @property
    def tags(self) -> tuple[str, ...] | None:
        return self._copy.tags

    @property
    def moment(self) -> Moment:
        return Moment(self._copy.views, self._copy.latest_time() or None)

    @property
    def source(self) -> str:
        return self._copy.source

    @property
    def accepted_posts(self) -> tuple[int, ...]:
        """Only those that the dump holds."""
        return tuple(post.number for post in self._copy.posts if post.number in self._copy.accepted)

    @property
    def fingerprint(self) -> str:
        """Changes with what a model would be shown, so not with views, category or tags. Stored
        entries and saved evals hold it, so it must stay the same from release to release."""
        copy = self._copy
        withdrawn = sorted({number for _, number in copy.withdrawn})
        forum = copy.forum.partition("/")[0] + self._given_folder
        parts = [ascii((copy.title, forum, self.accepted_posts, self._lacks_posts(), withdrawn))]
        for post in copy.posts:
            parts += [f"{post.number} {post.reply_to} {len(post.body)} {post.author}", post.body]
        return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]

    def without_marks(self) -> "Topic":
        posts = self._copy.posts
        if self.votes_follow_marks:
            posts = tuple(post._replace(likes=0) for post in posts)
        return replace(self, _copy=self._copy._replace(accepted=(), posts=posts))

    @property
    def votes_follow_marks(self) -> bool:
        """Whether `without_marks` hides the votes too."""
        return format_of(self._copy.platform).votes_follow_marks

    def has_tag(self, tags: Iterable[str]) -> bool:
        """Whether it has any of them, in any case."""
        return not {tag.casefold() for tag in tags}.isdisjoint(map(str.casefold, self.tags or ()))

    def withdrawn_since(self, stored: Thread) -> tuple[int, ...]:
        """The stored posts that this copy shows to be hidden or deleted. It parses no HTML."""
        bare = with_addresses(self._thread([(post, "") for post in self._members_posts()]))
        joined = completed_from(bare, stored)
        withdrawn = set(joined.withdrawn)
        if are_numbered_apart(bare, stored):
            # A post with no address of its own may only have been edited, unless one is missing.
            suspects = (p for p in stored.posts if p.url or len(joined.posts) < len(stored.posts))
            withdrawn = {p.number for p in suspects if not any(map(p.is_same, joined.posts))}
        return tuple(post.number for post in stored.posts if post.number in withdrawn)

    def matches(self, patterns: Sequence[re.Pattern[str]]) -> bool:
        return self._copy.matches(patterns)

    def to_thread(self) -> Thread:
        from summarizer.sources.text.posts import texts_of  # Loads beautifulsoup4.

        copy, posts = self._copy, self._members_posts()
        host = copy.forum.partition("/")[0]
        try:
            texts = texts_of(posts, host, has_bbcode=format_of(copy.platform).has_bbcode)
        except Exception as error:  # One post that upsets a parser must not end a forum's run.
            raise ThreadFailed(f"A post cannot be read ({type(error).__name__}).") from error
        return with_addresses(self._thread(list(zip(posts, texts, strict=True))))

    def _members_posts(self) -> Sequence[RawPost]:
        automatic = {number for _, number in self._copy.automatic}
        return [p for p in self._copy.posts if p.number not in automatic] or self._copy.posts

    def _thread(self, read: list[tuple[RawPost, str]]) -> Thread:
        copy, identity = self._copy, self.identity
        posts = tuple(
            Post(
                number=post.number,
                text=text,
                author=mask_secrets(post.author),
                created_at=post.created_at or None,
                updated_at=post.updated_at or None,
                reply_to=post.reply_to or None,
                likes=post.likes,
                staff=post.staff,
                trust_level=post.trust_level,
                edited=post.version > 1,
                accepted=post.number in copy.accepted,
                digest=post.digest or digest(post.body)[:16],
                url=post.url or None,
                author_url=post.author_url or None,
            )
            for post, text in read
        )
        title_had_secret = copy.title and copy.title != identity.title  # The slug repeats it.
        pairs = [(copy.title, identity.title), *((post.body, text) for post, text in read)]
        return Thread(
            topic_id=copy.topic_id,
            title=identity.title,
            posts=posts,
            forum=identity.forum,
            slug=None if title_had_secret else copy.slug or None,
            created_at=identity.created_at,
            complete=not self._lacks_posts(),
            whole_up_to=self._whole_up_to(),
            withdrawn=tuple(sorted({number for _, number in copy.withdrawn})),
            automatic=tuple(sorted({number for _, number in copy.automatic})),
            first_post=identity.first_post,
            masked=sum(max(0, count_masks(after) - count_masks(before)) for before, after in pairs),
            source=copy.source,
            warnings=copy.warnings,
            platform=copy.platform,
            url=copy.url or None,
            site=copy.site or None,
            license=copy.license or None,
            views=copy.views,
            category=copy.category or None,
            tags=copy.tags,
        )

    def _whole_up_to(self) -> int:
        copy = self._copy
        seen = copy.numbers()
        if len(copy.stream) < copy.posts_count:
            return 0  # The scrape was filtered, so its list leaves out posts that exist.
        return max((seen[key] for key in takewhile(seen.__contains__, copy.stream)), default=0)

    def _lacks_posts(self) -> bool:
        copy = self._copy
        seen = copy.numbers()
        numbers = set(seen.values())
        if copy.partial or 1 not in numbers:
            return True
        if copy.stream and min(seen) > 0:
            return not seen.keys() >= set(copy.stream)
        expected = len(copy.stream) or copy.posts_count
        # With nothing to count against, a skipped number may be a post that was not saved.
        return len(numbers) < (expected or (max(numbers) if copy.loose else 0))
