"""Joins the copies of one topic. The result does not depend on the order in which they came."""

from dataclasses import dataclass, field

from summarizer.sources.copies import Copy, RawPost
from summarizer.thread import Identity


@dataclass
class Group:
    """The copies of one forum's topic, and what they say about it so far."""

    identity: Identity
    slug: str
    copies: list[Copy] = field(default_factory=list)
    keys: set[int] = field(default_factory=set)
    key_of_number: dict[int, int] = field(default_factory=dict)

    def add(self, copy: Copy) -> None:
        known = self.identity
        self.identity = Identity(
            topic_id=copy.topic_id,
            forum=known.forum or copy.forum or None,
            created_at=known.created_at or copy.created_at or None,
            title=known.title or copy.title,
        )
        self.copies.append(copy)
        ids = {number: key for key, number in copy.numbers().items() if key > 0}
        self.keys.update(ids.values(), copy.stream)
        self.key_of_number.update(ids)

    def fit(self, copy: Copy) -> tuple[bool, bool] | None:
        """None if the copy is another forum's; otherwise higher is surer."""
        ids = {key: number for key, number in copy.numbers().items() if key > 0}
        shared = not self.keys.isdisjoint(ids)
        other = _identity(copy)
        same_name = other.forum or other.title or other.created_at
        if not self.identity.matches(other):
            return None
        clash = any(self.key_of_number.get(number, key) != key for key, number in ids.items())
        if clash and not shared and not same_name:
            return None
        return shared, copy.slug == self.slug


def split_by_forum(copies: list[Copy]) -> list[list[Copy]]:
    """Copies that share a topic id, as one list for each topic that they really are."""
    groups: list[Group] = []
    # Those that say most about themselves found the groups; bare pages and posts then join one.
    for copy in sorted(copies, key=_how_telling, reverse=True):
        fits = [(fit, group) for group in groups if (fit := group.fit(copy))]
        if fits:
            max(fits, key=lambda pair: pair[0])[1].add(copy)
        else:
            groups.append(Group(_identity(copy), copy.slug))
            groups[-1].add(copy)
    return [group.copies for group in groups]


def merge(copies: list[Copy]) -> Copy:
    if len(copies) == 1 and _is_tidy(copies[0]):
        return copies[0]
    newest_first = sorted(copies, key=_how_new, reverse=True)
    newest = newest_first[0]
    withdrawn = {pair for copy in copies for pair in copy.withdrawn} | _deleted(newest, copies)
    marked = [copy for copy in newest_first if copy.accepted]
    accepted = {number for copy in marked if copy.age == marked[0].age for number in copy.accepted}
    return newest._replace(
        forum=next((copy.forum for copy in newest_first if copy.forum), ""),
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
        barred=max(copy.barred for copy in copies),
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


def _deleted(newest: Copy, copies: list[Copy]) -> set[tuple[int, int]]:
    """A public scrape does not show a deleted post: it is just missing from a later stream."""
    listed, numbers = set(newest.stream), newest.numbers().values()
    if not listed or len(listed) < newest.posts_count or 1 not in numbers:
        return set()
    last = max(listed)
    return {
        (post.key, post.number)
        for copy in copies
        if "" < copy.age[0] < newest.age[0]
        for post in copy.posts
        if 0 < post.key < last and post.key not in listed and post.number not in numbers
    }


def _identity(copy: Copy) -> Identity:
    return Identity(
        topic_id=copy.topic_id,
        forum=copy.forum or None,
        created_at=copy.created_at or None,
        title=copy.title,
    )


def _how_telling(copy: Copy) -> tuple[object, ...]:
    return bool(copy.forum), bool(copy.created_at), bool(copy.title), _how_new(copy)


def _how_new(copy: Copy) -> tuple[object, ...]:
    edited = max((post.updated_at for post in copy.posts), default="")
    # The last items only make the choice between equals the same in every order.
    content = copy.forum, copy.title, copy.slug, copy.created_at, copy.posts, copy.accepted
    return copy.age, len(copy.stream), copy.posts_count, edited, content, copy.stream, copy.source
