"""Tells apart several forums' topics that share an id, where a copy may not name its forum."""

from dataclasses import dataclass, field, replace

from summarizer.sources.copies import Copy, fullest_forum
from summarizer.sources.merging import likely_age
from summarizer.thread import Identity


@dataclass
class SameTopic:
    """The copies of one forum's topic, and what they say about it so far."""

    identity: Identity
    slug: str
    copies: list[Copy] = field(default_factory=list)
    post_ids: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)
    id_of_number: dict[int, str] = field(default_factory=dict)

    def add(self, copy: Copy) -> None:
        known = self.identity
        self.identity = Identity(
            topic_id=copy.topic_id,
            forum=fullest_forum(known.forum or "", copy.forum) or None,
            created_at=known.created_at or copy.created_at or None,
            title=known.title or copy.title,
        )
        self.copies.append(copy)
        ids = {post.number: post.id for post in copy.posts if post.id}
        self.post_ids.update(ids.values(), copy.post_ids)
        self.id_of_number.update(ids)
        self.marks.update(_marks(copy))

    def fit(self, copy: Copy) -> tuple[bool, bool] | None:
        """None if the copy is another forum's; otherwise higher is surer."""
        posts = [post for post in copy.posts if post.id]
        shared = any(post.id in self.post_ids for post in posts)
        other = copy.identity()
        is_named = other.forum or other.title or other.created_at
        if not self.marks.isdisjoint(_marks(copy)) and not self.identity.matches(other):
            other = replace(other, title="")  # The posts are the same, so it was renamed.
        if not self.identity.matches(other):
            return None
        clash = any(self.id_of_number.get(post.number, post.id) != post.id for post in posts)
        if clash and not shared and not is_named:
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


def _marks(copy: Copy) -> set[str]:
    return {copy.first_post, *(post.mark() for post in copy.readable_posts())} - {""}


def _how_telling(copy: Copy) -> tuple[object, ...]:
    return len(copy.forum), bool(copy.created_at), bool(copy.title), likely_age(copy)
