"""Finds a topic and its posts in the shapes that scrapers and API clients give them."""

import functools
import re
from typing import Any

from summarizer.sources.json_values import Json, as_flag, as_number, as_object

CAMEL_CASE_KEYS = ("postStream", "postsCount", "postNumber", "topicId", "createdAt", "deletedAt")
TAKEN_BACK_KEYS = ("hidden", "cooked_hidden", "user_deleted", "deleted_at")
FIELD_DEPTH = 6  # No field that is read lies deeper in a topic.
WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def is_post(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    # A post that has been taken back may come without its text.
    is_stub = "post_number" in value and any(as_flag(value.get(key)) for key in TAKEN_BACK_KEYS)
    if not (is_stub or "cooked" in value or "raw" in value):
        return False
    return any(key in value for key in ("topic_id", "post_number", "topicId", "postNumber"))


def is_record(value: Json) -> bool:
    """Whether these are a topic's own fields, with or without its posts."""
    counted = "posts_count" in value or "postsCount" in value
    return "id" in value and ("archetype" in value or ("title" in value and counted))


def post_rows(topic: Json) -> list[Any] | None:
    """None if the object holds no posts of its own, as a wrapper around other topics' posts."""
    stream = topic.get("post_stream", topic.get("postStream"))
    if isinstance(stream, dict):
        return _rows(stream.get("posts"))
    if not ("title" in topic or is_record(topic)) or is_post(topic):
        return None
    if any(map(is_post, rows := _rows(topic.get("posts")))):
        return rows
    own = {0, as_number(topic.get("id")) or as_number(_topic_id(topic))}
    found: list[Any] = []
    for child in topic.values():
        lists = [inner for inner in as_object(child).values() if isinstance(inner, list)]
        for rows in [[child]] if is_post(child) else [_rows(child), *lists]:
            posts = [row for row in rows if is_post(row)]
            if posts and own.issuperset(as_number(_topic_id(post)) for post in posts):
                found += rows if len(posts) * 2 > len(rows) else posts
    return found if found and any(own) else None


def in_snake_case(value: Json) -> Json:
    """Some API clients rename every key to camel case."""
    rows = [] if "post_stream" in value else post_rows(value) or []
    objects = (value, *map(as_object, rows[:1]))
    if any(key in each for each in objects for key in CAMEL_CASE_KEYS):
        return as_object(_renamed(value, FIELD_DEPTH))
    return value


def _rows(value: object) -> list[Any]:
    """Posts are sometimes saved in an object, under their ids."""
    if isinstance(value, dict):
        return [row for row in value.values() if is_post(row)]
    return value if isinstance(value, list) else []


def _topic_id(value: Json) -> object:
    return value.get("topic_id", value.get("topicId"))


def _renamed(value: object, depth: int) -> object:
    if depth and isinstance(value, dict):
        return {_snake(key): _renamed(child, depth - 1) for key, child in value.items()}
    if depth and isinstance(value, list):
        return [_renamed(child, depth - 1) for child in value]
    return value


@functools.lru_cache(maxsize=1024)
def _snake(key: str) -> str:
    return WORD_START.sub("_", key).lower()
