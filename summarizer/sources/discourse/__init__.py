"""Discourse's JSON: topics, pages of a topic, single posts, and the strays saved among them."""

from dataclasses import replace

from summarizer.sources.discourse import shapes
from summarizer.sources.discourse.categories import RestrictedCategories, categories_in
from summarizer.sources.discourse.topics import is_unlisted, read_gone, read_post, read_topic
from summarizer.sources.interface import Format, Found, Wanted
from summarizer.sources.json_values import Json, as_flag, as_list, as_object, as_text, as_topic_id
from summarizer.sources.notices import Notice
from summarizer.thread import Thread


class Discourse(Format):
    platform = "discourse"
    expected = (
        "Discourse topics (JSON with post_stream, as /t/ID.json gives) or posts with a topic_id"
    )
    topic_keys = ("post_stream", "postStream")
    post_keys = ("cooked", "raw", "post_number", "postNumber")
    has_bbcode = True
    posts_keep_numbers = True

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self.restricted = RestrictedCategories()

    def is_topic(self, value: Json) -> bool:
        return shapes.post_rows(value) is not None

    def is_post(self, value: Json) -> bool:
        return shapes.is_post(value)

    def describes_topic(self, value: Json) -> bool:
        return shapes.is_record(value)

    def read(self, value: Json, source: str) -> Found:
        read = read_topic if self.is_topic(value) else read_post
        return read(shapes.in_snake_case(value), source)

    def read_other(self, value: Json, source: str) -> Found | None:
        # A topic saved apart from its posts still gives them their title, or makes them private.
        if self.describes_topic(value):
            return read_topic(shapes.in_snake_case(value), source)
        if as_flag(value.get("gone")) and as_topic_id(value.get("id")):
            return [read_gone(value, source)]
        if "columns" in value and "rows" in value:
            advice = "save each row as an object that has the columns' names as its keys"
            return [Notice(source, "a Data Explorer result", advice, damage=True)]
        if value.get("error_type") == "rate_limit":
            return [Notice(source, "a saved rate-limit reply")]
        if value.get("errors") or value.get("error"):
            return [Notice(source, "a saved error reply", as_text(value.get("error_type"))[:40])]
        categories = categories_in(value)
        if categories or "topic_list" in value or "category_list" in value:
            self.restricted.add(categories, source)
            rows = map(as_object, as_list(as_object(value.get("topic_list")).get("topics")))
            unlisted = (it for row in filter(is_unlisted, rows) for it in read_topic(row, source))
            return [Notice(source, "a listing of topics or categories"), *unlisted]
        return None

    @staticmethod
    def with_addresses(thread: Thread) -> Thread:
        if not thread.forum:
            return thread
        slug = f"{thread.slug}/" if thread.slug else ""
        url = f"https://{thread.forum}/t/{slug}{thread.topic_id}"
        posts = tuple(replace(post, url=f"{url}/{post.number}") for post in thread.posts)
        return replace(thread, url=url, posts=posts)
