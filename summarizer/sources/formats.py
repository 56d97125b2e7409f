"""The formats that are read. An object or a file goes to the first one that claims it."""

import re
from collections.abc import Iterable

from summarizer.sources.copies import Copy
from summarizer.sources.discourse import Discourse
from summarizer.sources.github import GitHubDiscussions, GitHubIssues
from summarizer.sources.interface import Format, Wanted
from summarizer.sources.json_values import Json, as_list, as_object, as_text
from summarizer.sources.notices import Notice
from summarizer.sources.pairing import PostKeys
from summarizer.sources.plain import Plain
from summarizer.sources.stack_exchange import StackExchange
from summarizer.thread import Post, Thread

FORMATS: dict[str, type[Format]] = {
    kind.platform: kind
    for kind in (Discourse, Plain, GitHubDiscussions, GitHubIssues, StackExchange)
}

WRAPPER_DEPTH = 7  # As deep as GraphQL goes: data.repository.discussions.edges[].node, in a list.
TOPIC_ID = re.compile(r'"topic(?:_id|Id)"\s*+:\s*+(\d{1,18})')


def format_of(platform: str) -> type[Format]:
    return FORMATS.get(platform, Format)


def with_addresses(thread: Thread) -> Thread:
    """The thread with its URLs, for a format whose dumps do not give them."""
    return format_of(thread.platform).with_addresses(thread)


def posts_now(seen: Thread, now: Thread) -> dict[int, Post]:
    """For the number of each post in `seen` that is still there, that post in `now`."""
    keys = PostKeys(posts_keep_numbers=format_of(now.platform).posts_keep_numbers)
    before = dict(zip(keys.of(seen.posts), seen.posts, strict=True))
    after = zip(keys.of(now.posts), now.posts, strict=True)
    return {before[key].number: post for key, post in after if key in before}


class Formats:
    """All the formats, for one scan."""

    def __init__(self, wanted: Wanted) -> None:
        self.wanted = wanted
        self.discourse = Discourse(wanted)
        others = (kind(wanted) for kind in FORMATS.values() if kind is not Discourse)
        self.all = [self.discourse, *others]
        self.topic_key = _any_key(key for kind in self.all for key in kind.topic_keys)
        self.post_key = _any_key(key for kind in self.all for key in kind.post_keys)

    def claimant_of(self, name: str, head: str) -> Format | None:
        return next((kind for kind in self.all if kind.claims_file(name, head)), None)

    def is_topic(self, value: Json) -> bool:
        return any(kind.is_topic(value) for kind in self.all)

    def is_post(self, value: Json) -> bool:
        return any(kind.is_post(value) for kind in self.all)

    def is_wrapper(self, start: str) -> bool:
        """Tells the start of `{"topics": [...]}`, which may hold a forum, from one long topic."""
        topics = len(self.topic_key.findall(start))
        return topics > 1 or (topics == 0 and len(set(TOPIC_ID.findall(start))) > 1)

    def items_in(self, value: object, depth: int = WRAPPER_DEPTH) -> list[Json]:
        """The topics and posts in a wrapper. What shares a list with them comes too."""
        if isinstance(value, dict) and (self.is_topic(value) or self.is_post(value)):
            return [value]
        if depth and isinstance(value, dict):
            parts = [(child, self.items_in(child, depth - 1)) for child in value.values()]
            if any(items for _, items in parts):
                return [item for child, items in parts for item in items or self._records(child)]
        if depth and isinstance(value, list):
            found = [(child, self.items_in(child, depth - 1)) for child in value]
            if any(items for _, items in found):
                return [item for child, items in found for item in items or [as_object(child)]]
        return []

    def _records(self, value: object) -> list[Json]:
        objects = map(as_object, as_list(value) or [value])
        return [it for it in objects if any(kind.describes_topic(it) for kind in self.all)]

    def read(self, value: Json, source: str) -> list[Copy | Notice]:
        for kind in self.all:
            if kind.is_topic(value) or kind.is_post(value):
                return list(kind.read(value, source))
        for kind in self.all:
            if (found := kind.read_other(value, source)) is not None:
                return list(found)
        keys = ", ".join(as_text(key)[:30] for key in list(value)[:4])
        return [Notice(source, "JSON that is not a topic", f"keys: {keys}" if keys else "empty")]


def _any_key(keys: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf'"(?:{"|".join(keys)})"\s*+:')
