"""Discourse's JSON: topics, pages of a topic, single posts, and the strays saved among them."""

from dataclasses import replace

from summarizer.sources.discourse.topics import read_post, read_topic
from summarizer.sources.fields import Json, as_list, as_text
from summarizer.sources.format import Format, Found
from summarizer.sources.notices import Notice
from summarizer.thread import Thread


class Discourse(Format):
    platform = "discourse"
    expected = (
        "Discourse topics (JSON with post_stream, as /t/ID.json gives) or posts with a topic_id"
    )
    topic_keys = ("post_stream",)
    post_keys = ("cooked", "raw", "post_number")
    has_bbcode = True

    def is_topic(self, value: Json) -> bool:
        if "post_stream" in value:
            return isinstance(value["post_stream"], dict)
        posts = as_list(value.get("posts"))
        return "title" in value and any(isinstance(p, dict) and self.is_post(p) for p in posts)

    def is_post(self, value: Json) -> bool:
        has_text = "cooked" in value or "raw" in value
        return has_text and ("topic_id" in value or "post_number" in value)

    def read(self, value: Json, source: str) -> Found:
        return read_topic(value, source) if self.is_topic(value) else read_post(value, source)

    def read_other(self, value: Json, source: str) -> Found | None:
        # A topic saved apart from its posts still gives them their title, or makes them private.
        if {"id", "title"} <= value.keys() and ("posts_count" in value or "archetype" in value):
            return read_topic(value, source)
        if value.get("error_type") == "rate_limit":
            return [Notice(source, "a saved rate-limit reply")]
        if "errors" in value or "error" in value:
            return [Notice(source, "a saved error reply", as_text(value.get("error_type"))[:40])]
        if "topic_list" in value or "category_list" in value:
            return [Notice(source, "a listing of topics or categories")]
        return None

    @staticmethod
    def with_addresses(thread: Thread) -> Thread:
        if not thread.forum:
            return thread
        slug = f"{thread.slug}/" if thread.slug else ""
        return replace(thread, url=f"https://{thread.forum}/t/{slug}{thread.topic_id}")
