"""Discourse's routes: categories, the listing of topics, and a topic with all its posts."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

import httpx2

from summarizer.errors import UsageError
from summarizer.sources.fetch.address import KEY_VARIABLE, USER_VARIABLE
from summarizer.sources.fetch.client import Disallowed, ForumClient, ForumReply, NoAnswer
from summarizer.sources.json_values import Json, as_list, as_number, as_object, as_text, as_time
from summarizer.thread import digest

POSTS_AT_ONCE = 20
CATEGORIES_NAMED = 30
LOGIN_ROUTE = re.compile(r"/(?:login|session|auth|sso|sign[_-]?in)\b", re.IGNORECASE)
# When one of these differs in the listing, the topic has changed. Views are not among them.
SIGNS_OF_CHANGE = (
    "bumped_at", "last_posted_at", "posts_count", "highest_post_number",
    "has_accepted_answer", "title", "category_id", "tags",
)  # fmt: skip


@dataclass(frozen=True)
class Category:
    id: int
    name: str
    slug: str
    parent: int


@dataclass(frozen=True)
class ListedTopic:
    """A topic as the listing shows it."""

    id: int
    category: int
    bumped_at: str
    signature: str
    pinned: bool


@dataclass(frozen=True)
class Page:
    topics: list[ListedTopic]
    is_last: bool

    @property
    def reaches(self) -> str | None:
        """The time of its oldest topic. Pinned topics come first whatever their age."""
        return next((topic.bumped_at for topic in self.topics[::-1] if not topic.pinned), None)


class Forum:
    def __init__(self, client: ForumClient) -> None:
        self._client = client

    def listing(self, category: str | None) -> Iterator[Page]:
        """Topics by their last activity, newest first."""
        route = f"c/{self._category_route(category)}/l/latest.json" if category else "latest.json"
        url, previous = self._client.address.root.join(route), None
        for number in itertools.count():
            reply = self._client.get(url.copy_with(params={"order": "activity", "page": number}))
            if category and not number and reply.status == 404:
                self.check_access()
                raise self._no_such_category(category)
            listing = self._listing_in(reply)
            rows = map(as_object, as_list(listing.get("topics")))
            topics = [_listed(row) for row in rows if as_number(row.get("id"))]
            if topics == previous:
                raise NoAnswer(f"{reply.url} repeats the page before it. Is a cache in the way?")
            page = Page(topics, is_last=not (topics and listing.get("more_topics_url")))
            yield page
            if page.is_last:
                return
            # Later pages use the address that answered, so a wrong slug is redirected only once.
            url, previous = reply.url, topics

    def check_access(self) -> None:
        self._listing_in(self._client.get("latest.json"))

    def topic(self, topic_id: int) -> Json | None:
        """None if it has been deleted or made private."""
        reply = self._client.get(f"t/{topic_id}.json")
        # A firewall refuses with 403 too, but not in JSON.
        if reply.status in (404, 410) or (reply.status == 403 and reply.data):
            # A revoked key or a new login wall must not withdraw the whole forum.
            self.check_access()
            return None
        topic, posts = reply.data, _posts_in(reply)
        if as_number(topic.get("id")) != topic_id:
            raise NoAnswer(f"{reply.url} gave another topic.")
        stream = map(as_number, as_list(topic["post_stream"].get("stream")))
        missing = [key for key in stream if key not in posts]
        for start in range(0, len(missing), POSTS_AT_ONCE):
            wanted = {"post_ids[]": missing[start : start + POSTS_AT_ONCE]}
            more = self._client.get(httpx2.URL(f"t/{topic_id}/posts.json", params=wanted))
            posts |= _posts_in(more)
        in_order = sorted(posts.values(), key=lambda post: as_number(post.get("post_number")))
        topic["post_stream"]["posts"] = in_order
        if category := self.categories.get(as_number(topic.get("category_id"))):
            topic["category_name"] = category.name
        return topic

    @cached_property
    def categories(self) -> dict[int, Category]:
        """Empty where the forum will not name them, since topics are of use without."""
        for route in ("site.json", "categories.json?include_subcategories=true"):
            try:
                data = self._client.get(route).data
            except Disallowed:
                continue
            rows = as_list((as_object(data.get("category_list")) or data).get("categories"))
            if rows:
                return {category.id: category for category in _categories_in(rows)}
        return {}

    def category_ids(self, wanted: str) -> set[int]:
        """The category's own id and those of its subcategories, as far as they are known."""
        found = self._find_category(wanted)
        ids = {found.id} if found else set()
        while children := {c.id for c in self.categories.values() if c.parent in ids} - ids:
            ids |= children
        return ids

    def _category_route(self, wanted: str) -> str:
        found = self._find_category(wanted)
        return quote(f"{found.slug or '-'}/{found.id}" if found else wanted.strip("/"))

    def _find_category(self, wanted: str) -> Category | None:
        wanted = wanted.strip("/ ").casefold()
        if found := self.categories.get(as_number(wanted.rpartition("/")[2])):
            return found
        matches = [
            category
            for category in self.categories.values()
            if wanted in (category.name.casefold(), category.slug, self._slugs(category))
        ]
        if len(matches) > 1:
            choices = ", ".join(f"{self._slugs(match)}/{match.id}" for match in matches)
            raise UsageError(f"Several categories are called {wanted!r}. Give one of: {choices}")
        return matches[0] if matches else None

    def _slugs(self, category: Category) -> str:
        parent = self.categories.get(category.parent)
        return f"{parent.slug}/{category.slug}" if parent else category.slug

    def _no_such_category(self, wanted: str) -> UsageError:
        known = ", ".join([*map(self._slugs, self.categories.values())][:CATEGORIES_NAMED])
        advice = f"Its categories include: {known}" if known else "Give its SLUG/ID."
        return UsageError(f"The forum has no category {wanted!r}. {advice}")

    def _listing_in(self, reply: ForumReply) -> Json:
        listing = as_object(reply.data.get("topic_list"))
        if reply.status == 200 and isinstance(listing.get("topics"), list):
            return listing
        root = self._client.address.root
        if reply.status in (401, 403) or LOGIN_ROUTE.search(reply.url.path):
            if self._client.has_key:
                raise UsageError(
                    f"{root} refuses the API key. Check {KEY_VARIABLE} and {USER_VARIABLE}."
                )
            raise UsageError(
                f"{root} requires a login, or turns programs away. Ask its owners for an API "
                f"key, and set {KEY_VARIABLE} and {USER_VARIABLE}."
            )
        raise UsageError(
            f"{root} is not a Discourse forum, or shows only a login page: {reply.url} gave "
            f"HTTP {reply.status} and no list of topics.\nGive the address of the forum's front "
            "page, with its subfolder if it has one."
        )


def _posts_in(reply: ForumReply) -> dict[int, Json]:
    posts = as_object(reply.data.get("post_stream")).get("posts")
    if reply.status != 200 or not isinstance(posts, list):
        raise NoAnswer(f"{reply.url} gave HTTP {reply.status} and no posts.")
    return {as_number(post.get("id")): post for post in map(as_object, posts)}


def _listed(row: Json) -> ListedTopic:
    times = (as_time(row.get(name)) for name in ("bumped_at", "last_posted_at", "created_at"))
    return ListedTopic(
        id=as_number(row["id"]),
        category=as_number(row.get("category_id")),
        bumped_at=next(filter(None, times), ""),
        signature=digest([row.get(name) for name in SIGNS_OF_CHANGE]),
        pinned=bool(row.get("pinned") or row.get("pinned_globally")),
    )


def _categories_in(rows: list[object]) -> Iterator[Category]:
    for row in map(as_object, rows):
        if number := as_number(row.get("id")):
            name, slug = as_text(row.get("name")), as_text(row.get("slug"))
            yield Category(number, name, slug, as_number(row.get("parent_category_id")))
        yield from _categories_in(as_list(row.get("subcategory_list")))
