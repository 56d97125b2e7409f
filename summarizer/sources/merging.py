"""Joins the copies of one topic. The result does not depend on the order in which they came."""

import math
from dataclasses import dataclass, field, replace

from summarizer.sources.copies import Copy, RawPost, fullest_forum
from summarizer.sources.moments import Moment
from summarizer.thread import Identity

Age = tuple[float, str]  # The view count, then the time of the last post.


@dataclass
class SameTopic:
    """The copies of one forum's topic, and what they say about it so far."""

    identity: Identity
    slug: str
    copies: list[Copy] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)
    key_of_number: dict[int, int] = field(default_factory=dict)

    def add(self, copy: Copy) -> None:
        known = self.identity
        self.identity = Identity(
            topic_id=copy.topic_id,
            forum=fullest_forum(known.forum or "", copy.forum) or None,
            created_at=known.created_at or copy.created_at or None,
            title=known.title or copy.title,
        )
        self.copies.append(copy)
        ids = {number: key for key, number in copy.numbers().items() if key > 0}
        self.keys.update(ids.values(), copy.stream)
        self.key_of_number.update(ids)
        self.marks.update(_marks(copy))

    def fit(self, copy: Copy) -> tuple[bool, bool] | None:
        """None if the copy is another forum's; otherwise higher is surer."""
        ids = {key: number for key, number in copy.numbers().items() if key > 0}
        shared = not self.keys.isdisjoint(ids)
        other = copy.identity()
        same_name = other.forum or other.title or other.created_at
        if not self.marks.isdisjoint(_marks(copy)) and not self.identity.matches(other):
            other = replace(other, title="")  # The posts are the same, so it was renamed.
        if not self.identity.matches(other):
            return None
        clash = any(self.key_of_number.get(number, key) != key for key, number in ids.items())
        if clash and not shared and not same_name:
            return None
        return shared, copy.slug == self.slug


def split_by_forum(copies: list[Copy]) -> list[list[Copy]]:
    """Copies that share a topic id, as one list for each topic that they really are."""
    groups: list[SameTopic] = []
    # The copies that say most about themselves start the groups, which bare pages and posts then
    # join.
    for copy in sorted(copies, key=_how_telling, reverse=True):
        fits = [(fit, group) for group in groups if (fit := group.fit(copy))]
        if fits:
            max(fits, key=lambda pair: pair[0])[1].add(copy)
        else:
            groups.append(SameTopic(copy.identity(), copy.slug))
            groups[-1].add(copy)
    return [group.copies for group in groups]


def merge(copies: list[Copy]) -> Copy:
    if len(copies) == 1 and _is_tidy(copies[0]):
        return copies[0]
    ages = _ages(copies)
    ranked = sorted(
        zip(ages, map(_tie_break, copies), copies, strict=True), key=lambda row: row[:2]
    )
    newest_first = [copy for _, _, copy in reversed(ranked)]
    newest = newest_first[0]
    withdrawn = {pair for copy in copies for pair in copy.withdrawn} | _deleted(copies, ages)
    marked_at = max((age for age, _, copy in ranked if copy.accepted), default=None)
    accepted = {number for age, _, copy in ranked if age == marked_at for number in copy.accepted}
    return newest._replace(
        forum=fullest_forum(*(copy.forum for copy in newest_first)),
        title=next((copy.title for copy in newest_first if copy.title), ""),
        slug=next((copy.slug for copy in newest_first if copy.slug), ""),
        created_at=next((copy.created_at for copy in newest_first if copy.created_at), ""),
        posts=_newest_posts(copies, withdrawn),
        withdrawn=tuple(sorted(withdrawn)),
        automatic=tuple(sorted({pair for copy in copies for pair in copy.automatic})),
        accepted=tuple(sorted(accepted)),
        stream=next((copy.stream for copy in newest_first if copy.stream), ()),
        posts_count=next((copy.posts_count for copy in newest_first if copy.posts_count), 0),
        loose=all(copy.loose for copy in copies),
        barred=_barred(copies),
        checked_at=max(max(copy.checked_at, copy.last_post_at) for copy in copies),
        first_post=max(copy.first_post for copy in copies),
        views=max((copy.views for copy in copies if copy.views is not None), default=None),
        category=next((copy.category for copy in newest_first if copy.category), ""),
        tags=next((copy.tags for copy in newest_first if copy.tags is not None), None),
        partial=all(copy.partial for copy in copies),
        warnings=newest.warnings if len(copies) == 1 else (),
    )


def _is_tidy(copy: Copy) -> bool:
    """Nearly every topic comes once and in order, and needs no merging."""
    numbers = [post.number for post in copy.posts]
    keys = {post.key for post in copy.posts}
    return not copy.withdrawn and numbers == sorted(set(numbers)) and len(keys) == len(numbers)


def _newest_posts(copies: list[Copy], withdrawn: set[tuple[int, int]]) -> tuple[RawPost, ...]:
    gone_keys = {key for key, _ in withdrawn}
    gone_numbers = {number for _, number in withdrawn}
    oldest_first = sorted(
        (post for copy in copies for post in copy.posts), key=lambda post: (post[2:], post)
    )
    by_key = {post.key: (rank, post) for rank, post in enumerate(oldest_first)}
    by_number = {post.number: post for _, post in sorted(by_key.values())}
    return tuple(
        post
        for number, post in sorted(by_number.items())
        if post.key not in gone_keys and number not in gone_numbers
    )


def _ages(copies: list[Copy]) -> list[Age]:
    """A view count only rises, while the time of the last post goes back when that post is
    deleted. A page without a count takes that of the first scrape that can have had its posts."""
    scrapes = sorted({(copy.views, copy.last_post_at) for copy in copies if copy.views})

    def views_of(copy: Copy) -> float:
        written = copy.last_post_at or max((post.created_at for post in copy.posts), default="")
        fitting = (views for views, last_post_at in scrapes if written and last_post_at >= written)
        return copy.views or next(fitting, math.inf if written and scrapes else 0)

    return [(views_of(copy), copy.last_post_at) for copy in copies]


def _deleted(copies: list[Copy], ages: list[Age]) -> set[tuple[int, int]]:
    """A public scrape does not show a deleted post: it is just missing from a later scrape."""
    last_seen: dict[tuple[int, int], Age] = {}
    for copy, age in zip(copies, ages, strict=True):
        for post in copy.posts:
            last_seen[post[:2]] = max(age, last_seen.get(post[:2], age))
    full = [(age, copy) for copy, age in zip(copies, ages, strict=True) if _lists_all_posts(copy)]
    latest = max((age for age, _ in full), default=None)
    deleted = set()
    for age, copy in full:
        if age != latest:
            continue
        numbers = set(copy.numbers().values())
        listed = {*copy.stream, *copy.numbers()}
        last_key, last_number = max(listed), max(numbers)
        for (key, number), seen in last_seen.items():
            if key in listed or number in numbers or (key < 0 and len(numbers) < len(copy.stream)):
                continue
            # If nothing follows the post, only the view count shows that it had been written.
            followed = number < last_number or 0 < key < last_key
            if (followed and seen <= age) or 0 < seen[0] < age[0] < math.inf:
                deleted.add((key, number))
    return deleted


def _lists_all_posts(copy: Copy) -> bool:
    numbers = copy.numbers().values()
    if copy.loose or copy.partial or 1 not in numbers:
        return False
    if copy.stream:
        return len(copy.stream) >= copy.posts_count
    return 0 < copy.posts_count <= len(numbers)


def _barred(copies: list[Copy]) -> str:
    """A withdrawn topic is public again only if a copy that is surely newer shows it so."""
    public = {Moment(copy.views, copy.checked_at) for copy in copies if not copy.barred}
    barred = ((copy.barred, Moment(copy.views, copy.checked_at)) for copy in copies if copy.barred)
    standing = (cause for cause, then in barred if not any(now.is_after(then) for now in public))
    return max(standing, default="")


def _marks(copy: Copy) -> set[str]:
    return {post.mark() for post in copy.posts if post.key > 1} | ({copy.first_post} - {""})


def _how_telling(copy: Copy) -> tuple[object, ...]:
    known = len(copy.forum), bool(copy.created_at), bool(copy.title)
    return known, copy.last_post_at, copy.views or 0, _tie_break(copy)


def _tie_break(copy: Copy) -> tuple[object, ...]:
    edited = max((post.updated_at for post in copy.posts), default="")
    # The last items only make the choice between equals the same in every order.
    content = copy.forum, copy.title, copy.slug, copy.created_at, copy.posts, copy.accepted
    details = copy.category, copy.tags or (), copy.stream, copy.source
    return len(copy.stream), copy.posts_count, edited, content, details
