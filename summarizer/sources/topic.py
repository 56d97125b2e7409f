"""One merged topic of a dump, and its way to a thread and back.

Only `to_thread` always parses HTML, so an unchanged topic is cheap to skip.
"""

import functools
import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from summarizer.errors import ThreadFailed
from summarizer.sources.copies import Copy, Markup, Moment, PostKind, RawPost
from summarizer.sources.formats import format_of, with_addresses
from summarizer.sources.masking import count_masks, mask_secrets
from summarizer.sources.merging import merge
from summarizer.thread import Identity, Post, Thread, digest


@dataclass(frozen=True)
class Topic:
    _copy: Copy
    _given_folder: str = ""  # The forum's path, if the user gave it and the dump does not.

    def __repr__(self) -> str:
        return f"Topic({self._copy.topic_id}, source={self.source!r})"

    @functools.cached_property
    def identity(self) -> Identity:
        return _identity_of(self._copy)

    @property
    def views(self) -> int | None:
        return self._copy.views

    @property
    def category(self) -> str | None:
        return self._copy.category or None

    @property
    def tags(self) -> tuple[str, ...] | None:
        return self._copy.tags

    @functools.cached_property
    def moment(self) -> Moment:
        return self._copy.moment()

    @property
    def source(self) -> str:
        return self._copy.source

    @property
    def has_posts(self) -> bool:
        """False where the dump only shows what has been taken back."""
        return bool(self._copy.readable_posts())

    @property
    def is_gone(self) -> bool:
        """Whether the whole topic is withdrawn, and not just some of its posts."""
        copy = self._copy
        lost_its_question = 1 in copy.numbers_of(PostKind.WITHDRAWN) and not self.has_posts
        return bool(copy.gone) or lost_its_question

    @property
    def is_private(self) -> bool:
        """Whether it is gone only by being restricted or unlisted."""
        return self._copy.private

    @property
    def accepted_posts(self) -> tuple[int, ...]:
        """Only those that the dump holds."""
        numbers = (post.number for post in self._copy.readable_posts())
        return tuple(number for number in numbers if number in self._copy.accepted)

    @property
    def fingerprint(self) -> str:
        """Changes with what a model would be shown, so not with views, category or tags. Stored
        entries and saved evals hold it, so it must stay the same from release to release."""
        copy = self._copy
        withdrawn = copy.numbers_of(PostKind.WITHDRAWN)
        forum = copy.forum.partition("/")[0] + self._given_folder
        parts = [ascii((copy.title, forum, self.accepted_posts, copy.lacks_posts(), withdrawn))]
        for post in copy.readable_posts():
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

    def matches(self, patterns: Sequence[re.Pattern[str]]) -> bool:
        return self._copy.matches(patterns)

    def to_thread(self, stored: Thread | None = None) -> Thread:
        """Reads every post, after merging the topic with the stored thread if there is one."""
        copy = self._merged_with(stored) if stored else self._copy
        return _thread_of(copy, _read(copy))

    def applied_to(self, stored: Thread, *, same_dump: bool = False) -> Thread:
        """The stored thread, brought up to date. It is read again only if a post is new or edited.

        `same_dump` says that it was made from this very topic, which is the only way to know the
        posts of a thread that was stored without digests."""
        copy = self._merged_with(stored)
        known = {post.digest: post.text for post in stored.posts}
        numbered = {post.number: post.text for post in stored.posts if same_dump}
        texts = [known.get(_digest_of(p), numbered.get(p.number)) for p in _members_posts(copy)]
        if None in texts:
            # What has been taken back must go even if a new post cannot be read.
            with suppress(ThreadFailed):
                return _thread_of(copy, _read(copy))
        return _thread_of(copy, [text or "" for text in texts])

    def _merged_with(self, stored: Thread) -> Copy:
        keep_numbers = format_of(stored.platform).posts_keep_numbers
        return merge([_copy_of(stored), self._copy], posts_keep_numbers=keep_numbers)


def moment_of(stored: Thread) -> Moment:
    dates = (date or "" for post in stored.posts for date in (post.created_at, post.updated_at))
    active_at = stored.active_at or max(dates, default="")
    return Moment(stored.views, active_at, stored.seen_at or "", stored.complete, stored=True)


def _identity_of(copy: Copy) -> Identity:
    question = copy.question()
    return replace(
        copy.identity(),
        created_at=copy.created_at or (question and question.created_at) or None,
        title=mask_secrets(copy.title or _title_from(copy.slug)),
    )


def _title_from(slug: str) -> str:
    return slug.replace("-", " ")


def _digest_of(post: RawPost) -> str:
    return post.digest or digest("")[:16]


def _members_posts(copy: Copy) -> list[RawPost]:
    return [post for post in copy.posts if post.kind is PostKind.PUBLIC] or copy.readable_posts()


def _read(copy: Copy) -> list[str]:
    from summarizer.sources.text.posts import texts_of  # beautifulsoup4 is slow to load.

    host, has_bbcode = copy.forum.partition("/")[0], format_of(copy.platform).has_bbcode
    try:
        return texts_of(_members_posts(copy), host, has_bbcode=has_bbcode)
    except Exception as error:  # One post that upsets a parser must not end a forum's run.
        raise ThreadFailed(f"A post cannot be read ({type(error).__name__}).") from error


def _thread_of(copy: Copy, texts: list[str]) -> Thread:
    identity, complete = _identity_of(copy), not copy.lacks_posts()
    read = list(zip(_members_posts(copy), texts, strict=True))
    posts = tuple(
        Post(
            number=post.number,
            text=text,
            id=post.id or None,
            author=mask_secrets(post.author),
            created_at=post.created_at or None,
            updated_at=post.updated_at or None,
            reply_to=post.reply_to or None,
            likes=post.likes,
            staff=post.staff,
            trust_level=post.trust_level,
            edited=post.version > 1,
            accepted=post.number in copy.accepted,
            digest=_digest_of(post),
            url=post.url or None,
            author_url=post.author_url or None,
        )
        for post, text in read
    )
    pairs = [(copy.title, identity.title), *((post.body, text) for post, text in read)]
    thread = Thread(
        topic_id=copy.topic_id,
        title=identity.title,
        posts=posts,
        forum=identity.forum,
        slug=None if count_masks(identity.title) else copy.slug or None,  # It repeats the secret.
        created_at=identity.created_at,
        complete=complete,
        withdrawn=tuple(copy.numbers_of(PostKind.WITHDRAWN)),
        automatic=tuple(copy.numbers_of(PostKind.AUTOMATIC)),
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
        seen_at=copy.seen_at or None,
        active_at=max(copy.dates()) or None,
        post_ids=copy.post_ids if not complete and copy.names_every_post() else (),
        left_out_ids={p.id: p.number for p in copy.posts if p.id and p.kind is not PostKind.PUBLIC},
    )
    return with_addresses(thread)


def _copy_of(stored: Thread) -> Copy:
    """The stored thread as one more copy."""
    ids = {number: post_id for post_id, number in stored.left_out_ids.items()}
    withdrawn = (
        # The dates that these posts had are no later than `active_at`.
        RawPost(number, ids.get(number, ""), PostKind.WITHDRAWN, updated_at=stored.active_at or "")
        for number in stored.withdrawn
    )
    automatic = (RawPost(n, ids.get(n, ""), PostKind.AUTOMATIC) for n in stored.automatic)
    posts = (
        RawPost(
            number=post.number,
            id=post.id or "",
            body=post.text,
            markup=Markup.TEXT,
            author=post.author,
            created_at=post.created_at or "",
            updated_at=post.updated_at or "",
            version=2 if post.edited else 1,
            reply_to=post.reply_to or 0,
            likes=post.likes,
            staff=post.staff,
            trust_level=post.trust_level,
            url=post.url or "",
            author_url=post.author_url or "",
            given_digest=post.digest or "",
        )
        for post in stored.posts
    )
    return Copy(
        topic_id=stored.topic_id,
        source=stored.source,
        forum=stored.forum or "",
        title="" if stored.title == _title_from(stored.slug or "") else stored.title,
        slug=stored.slug or "",
        created_at=stored.created_at or "",
        posts=(*posts, *withdrawn, *automatic),
        accepted=tuple(post.number for post in stored.posts if post.accepted),
        post_ids=stored.post_ids,
        active_at=stored.active_at or "",
        seen_at=stored.seen_at or "",
        partial=not stored.complete,
        stored=True,
        warnings=stored.warnings,
        platform=stored.platform,
        url=stored.url or "",
        site=stored.site or "",
        license=stored.license or "",
        views=stored.views,
        category=stored.category or "",
        tags=stored.tags,
        first_post=stored.first_post or "",
    )
