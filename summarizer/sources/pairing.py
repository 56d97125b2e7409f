"""Tells which posts in several copies of a thread are one post."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Protocol

SECONDS = len("2026-01-31T09:00:00")  # Dumps differ in the fractions that they give.


class AnyPost(Protocol):
    @property
    def id(self) -> str | None: ...
    @property
    def number(self) -> int: ...
    @property
    def created_at(self) -> str | None: ...
    @property
    def digest(self) -> str | None: ...


class PostKeys:
    """Gives a post the same key in every copy that has it.

    A post is known by its id, and by its number only where there are no ids. Where numbers are
    mere positions, a deletion shifts them, so the date and the text are tried before the number.
    """

    def __init__(self, *, posts_keep_numbers: bool) -> None:
        self._clues = (_id, _number) if posts_keep_numbers else (_id, _date, _text, _number)
        self._keys: defaultdict[Hashable, list[int]] = defaultdict(list)
        self.posts: list[AnyPost] = []  # By key: the first sight of each post that has its id.

    def of(self, posts: Sequence[AnyPost]) -> list[int]:
        """The keys of one copy's posts. No two of them get the same key."""
        found: dict[int, int] = {}
        taken: set[int] = set()
        for clue in self._clues:
            for place, post in enumerate(posts):
                if place not in found and (key := self._known(post, clue, taken)) is not None:
                    found[place] = key
                    taken.add(key)
        return [self._noted(post, found.get(place)) for place, post in enumerate(posts)]

    def _known(
        self, post: AnyPost, clue: Callable[[AnyPost], Hashable], taken: set[int]
    ) -> int | None:
        keys = self._keys.get(clue(post), ())
        return next((k for k in keys if k not in taken and not _differ(post, self.posts[k])), None)

    def _noted(self, post: AnyPost, key: int | None) -> int:
        if key is None:
            key = len(self.posts)
            self.posts.append(post)
        elif not self.posts[key].id:
            self.posts[key] = post
        for value in filter(None, (clue(post) for clue in self._clues)):
            if key not in self._keys[value][-1:]:
                self._keys[value].append(key)
        return key


def _differ(one: AnyPost, other: AnyPost) -> bool:
    """Whether they are surely two posts, as when a number is used again after a split."""
    if one.id and other.id:
        return one.id != other.id
    dates = _date(one), _date(other)
    return all(dates) and dates[0] != dates[1]


def _id(post: AnyPost) -> Hashable:
    return post.id and ("id", post.id)


def _date(post: AnyPost) -> Hashable:
    return post.created_at and ("date", post.created_at[:SECONDS])


def _text(post: AnyPost) -> Hashable:
    return post.digest and ("text", post.digest)


def _number(post: AnyPost) -> Hashable:
    return "number", post.number
