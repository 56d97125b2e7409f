"""Tells which of two copies of a topic is the newer, though neither says when it was taken."""

from dataclasses import dataclass
from typing import Self

from summarizer.thread import Thread


def has_more_views(views: int | None, other: int | None) -> bool:
    """False where either count is unknown."""
    return bool(views and other and views > other)


@dataclass(frozen=True, slots=True)
class Moment:
    """When a copy of a topic was taken, as far as the copy tells."""

    views: int | None = None
    at: str | None = None  # The latest time that the copy mentions, in ISO form and UTC.

    @classmethod
    def of(cls, thread: Thread) -> Self:
        times = (time for post in thread.posts for time in (post.created_at, post.updated_at))
        return cls(thread.views, max(filter(None, times), default=None))

    def is_after(self, other: "Moment") -> bool:
        """A view count only rises, while the times go back when the last post is deleted."""
        if has_more_views(other.views, self.views):
            return False
        return has_more_views(self.views, other.views) or self.ends_later_than(other)

    def ends_later_than(self, other: "Moment") -> bool:
        return bool(self.at and other.at and self.at > other.at)

    def or_later(self, other: "Moment") -> "Moment":
        return Moment(
            max(filter(None, (self.views, other.views)), default=None),
            max(filter(None, (self.at, other.at)), default=None),
        )
