"""Bounds far above real use. An item past one is refused with a notice, and the scan goes on."""

from summarizer.sources.notices import Notice

MEGABYTE = 1 << 20

TOPIC_SIZE = 32 * MEGABYTE  # Characters of JSON.
ALL_COPIES_SIZE = 64 * MEGABYTE  # The text of all differing pages and scrapes of one topic.
POSTS = 10_000  # Discourse itself closes a topic at this many.
ARCHIVE_DEPTH = 3
EXPANSION = 400  # Real dumps shrink 5 to 20 times.
EXPANDED_SIZE = 256 * MEGABYTE  # Any file may unpack to this much, whatever its own size.
STRAYS_IN_A_ROW = 200_000


def expanded_size(packed_size: int) -> int:
    return max(EXPANDED_SIZE, EXPANSION * packed_size)


def too_many_posts(topic_id: int, source: str) -> Notice:
    detail = f"topic {topic_id}; the limit is {POSTS:,}"
    return Notice(source, "topic has too many posts", detail, damage=True)


def too_large(topic_id: int, source: str) -> Notice:
    detail = f"topic {topic_id}; the limit is {ALL_COPIES_SIZE // MEGABYTE} MB in all"
    return Notice(source, "topic too large", detail, damage=True)
