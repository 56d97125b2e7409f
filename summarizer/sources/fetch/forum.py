"""Discourse's routes: categories, lists of topics, and a topic with all its posts."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import httpx2

from summarizer.errors import UsageError
from summarizer.sources.fetch.address import KEY_VARIABLE, USER_VARIABLE
from summarizer.sources.fetch.categories import Categories, list_route
from summarizer.sources.fetch.client import Disallowed, ForumClient, ForumReply, NoAnswer
from summarizer.sources.json_values import Json, as_list, as_number, as_object, as_time
from summarizer.thread import digest

LATEST = "latest.json"
POSTS_AT_ONCE = 20
CLOCKS_MAY_DIFFER_BY = timedelta(hours=1)
LOGIN_ROUTE = re.compile(r"/(?:login|session|auth|sso|sign[_-]?in)\b", re.IGNORECASE)
TOPIC_ROUTE = re.compile(r"/t/(?:(?!\d+/)[^/]+/)?(?P<id>\d+)(?:/\d+)?(?:\.json)?/?$")
# Proxies and gateways refuse with the same statuses as Discourse, but without these error types.
DENIALS = ("not_found", "invalid_access", "not_logged_in")
# When one of these differs in the listing, the topic has changed. Views are not among them.
SIGNS_OF_CHANGE = (
    "bumped_at", "last_posted_at", "posts_count", "highest_post_number",
    "has_accepted_answer", "title", "category_id", "tags",
)  # fmt: skip


@dataclass(frozen=True)
class ListedTopic:
    """A topic as a list shows it."""

    id: int
    category: int
    bumped_at: str
    posts_count: int
    signature: str
    pinned: bool
    unlisted: bool  # Staff see unlisted topics in their lists.


@dataclass(frozen=True)
class Page:
    topics: list[ListedTopic]

    @property
    def times(self) -> list[str]:
        """Newest first. Pinned topics are left out, since they lead a list whatever their age."""
        return [topic.bumped_at for topic in self.topics if not topic.pinned]

    def reaches_before(self, time: str) -> bool:
        return bool(self.times) and self.times[-1] < time


@dataclass(frozen=True)
class Denial:
    """Discourse's own word that it does not serve a topic."""

    reason: str  # "deleted", "merged" or "forbidden". Discourse calls most private topics deleted.


class NoList(NoAnswer):
    def __init__(self, reply: ForumReply) -> None:
        super().__init__(f"{reply.url} gave HTTP {reply.status} and no list of topics.")
        self.reply = reply


class Forum:
    def __init__(self, client: ForumClient) -> None:
        self._client = client

    def check_access(self) -> None:
        """Raises unless the address is a Discourse forum that lets this client in."""
        try:
            _list_in(self._client.get(LATEST))
        except NoList as error:
            raise self._why_shut_out(error) from None

    @cached_property
    def categories(self) -> Categories:
        """Empty where the forum will not name them, since topics are of use without."""
        for route in ("site.json", "categories.json?include_subcategories=true"):
            with suppress(Disallowed, NoAnswer):
                data = self._client.get(route).data
                if rows := as_list(
                    (as_object(data.get("category_list")) or data).get("categories")
                ):
                    return Categories(rows)
        return Categories([])

    def route_of(self, category: str) -> str:
        """The route of the list of a category that the user names."""
        if found := self.categories.find(category):
            return found.route
        try:
            _list_in(self._client.get(list_route(category)))
        except NoList:
            raise self.categories.no_such(category) from None
        return list_route(category)

    def pages(self, route: str, *, starting_at: str = "") -> Iterator[Page]:
        """A list of topics by their last activity, newest first, from about that time.

        Discourse refuses pages past a last one, about the 2,000th. The list then goes on as a new
        one, of the topics that have been quiet for as many days as the last one read."""
        days, reached = _whole_days_since(starting_at), ""
        while True:
            try:
                for page in self._pages_quiet_for(route, days):
                    reached = page.times[-1] if page.times else reached
                    yield page
                return
            except NoList as error:
                if error.reply.status != 400:
                    raise
            if _whole_days_since(reached) <= days:
                raise NoAnswer(f"The forum will not show {route} beyond {reached or 'its start'}.")
            days = _whole_days_since(reached)

    def topic(self, topic_id: int) -> Json | Denial:
        reply = self._client.get(f"t/{topic_id}.json")
        if denial := self._denial_in(reply, topic_id):
            return denial
        topic, posts = reply.data, _posts_in(reply)
        if as_number(topic.get("id")) != topic_id:
            raise NoAnswer(f"{reply.url} gave another topic.")
        if not posts:
            raise NoAnswer(f"{reply.url} gave the topic without any post.")
        stream = map(as_number, as_list(topic["post_stream"].get("stream")))
        missing = [key for key in stream if key not in posts]
        for start in range(0, len(missing), POSTS_AT_ONCE):
            wanted = {"post_ids[]": missing[start : start + POSTS_AT_ONCE]}
            more = self._client.get(httpx2.URL(f"t/{topic_id}/posts.json", params=wanted))
            posts |= _posts_in(more)
        in_order = sorted(posts.values(), key=lambda post: as_number(post.get("post_number")))
        topic["post_stream"]["posts"] = in_order
        category_id = as_number(topic.get("category_id"))
        if category := self.categories.by_id.get(category_id):
            topic["category_name"] = category.name
        if category_id in self.categories.restricted or (
            not category and self._needs_key(topic_id)
        ):
            topic["read_restricted"] = True
        return topic

    def can_read(self, topic_id: int) -> bool:
        with suppress(Disallowed, NoAnswer):
            return bool(_posts_in(self._client.get(f"t/{topic_id}.json")))
        return False

    def _pages_quiet_for(self, route: str, days: int) -> Iterator[Page]:
        url, previous = self._client.address.root.join(route), None
        query = {"order": "activity"} | ({"bumped_before": str(days)} if days else {})
        for number in itertools.count():
            params = query | {"page": str(number)}
            reply = self._client.get(url.copy_with(params=params))
            if days and "bumped_before" not in reply.url.params:  # A redirect has dropped it.
                reply = self._client.get(reply.url.copy_with(params=params))
            listing = _list_in(reply)
            rows = map(as_object, listing["topics"])
            page = Page([_listed(row) for row in rows if as_number(row.get("id"))])
            if page == previous:
                raise NoAnswer(f"{reply.url} repeats the page before it. Is a cache in the way?")
            yield page
            if not (page.topics and listing.get("more_topics_url")):
                return
            # Later pages use the address that answered, so a wrong slug is redirected only once.
            url, previous = reply.url, page

    def _denial_in(self, reply: ForumReply, topic_id: int) -> Denial | None:
        route = TOPIC_ROUTE.search(reply.url.path)
        if not route:
            raise NoAnswer(f"It redirects to {reply.url}, which is not a topic.")
        if as_number(route["id"]) != topic_id:
            is_topic = self._client.address.owns(reply.url) or "post_stream" in reply.data
            return Denial("merged") if is_topic else None
        if reply.status in (403, 404, 410) and reply.data.get("error_type") in DENIALS:
            return Denial("forbidden" if reply.status == 403 else "deleted")
        return None

    def _needs_key(self, topic_id: int) -> bool:
        """Where the forum has not described a topic's category, a visitor's request must tell."""
        if not self._client.has_key:
            return False
        reply = self._client.get(f"t/{topic_id}.json", with_key=False)
        if reply.status != 200 and reply.data.get("error_type") not in DENIALS:
            raise NoAnswer("The forum does not say whether its category is restricted.")
        return "post_stream" not in reply.data

    def _why_shut_out(self, error: NoList) -> UsageError:
        root, reply = self._client.address.root, error.reply
        if reply.status not in (401, 403) and not LOGIN_ROUTE.search(reply.url.path):
            return UsageError(
                f"{root} is not a Discourse forum, or shows only a login page: {error}\n"
                "Give the address of the forum's front page, with its subfolder if it has one."
            )
        if self._client.has_key:
            return UsageError(
                f"{root} refuses the API key. Check {KEY_VARIABLE} and {USER_VARIABLE}."
            )
        return UsageError(
            f"{root} requires a login, or turns programs away. Ask its owners for an API key, "
            f"and set {KEY_VARIABLE} and {USER_VARIABLE}."
        )


def _list_in(reply: ForumReply) -> Json:
    listing = as_object(reply.data.get("topic_list"))
    if reply.status != 200 or not isinstance(listing.get("topics"), list):
        raise NoList(reply)
    return listing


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
        posts_count=as_number(row.get("posts_count")),
        signature=digest([row.get(name) for name in SIGNS_OF_CHANGE]),
        pinned=bool(row.get("pinned") or row.get("pinned_globally")),
        unlisted=row.get("visible") is False,
    )


def _whole_days_since(time: str) -> int:
    """Rounded down, so that a list of the topics quiet for that long includes this time."""
    with suppress(ValueError):
        return max(
            0, (datetime.now(UTC) - datetime.fromisoformat(time) - CLOCKS_MAY_DIFFER_BY).days
        )
    return 0
