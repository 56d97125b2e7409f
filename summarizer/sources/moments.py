"""Tells which of two copies of a thread is the newer."""

from dataclasses import dataclass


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
