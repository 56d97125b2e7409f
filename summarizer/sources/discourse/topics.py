"""What the fields of a Discourse topic mean."""

import html
from collections.abc import Iterator

from summarizer.sources import limits
from summarizer.sources.copies import Copy, Markup, fullest_forum
from summarizer.sources.discourse.address import forum_of_topic, stated_forum
from summarizer.sources.discourse.export import EXPORT_KEY, EXPORT_VERSION
from summarizer.sources.discourse.posts import as_id, as_slug, with_posts
from summarizer.sources.discourse.shapes import post_rows
from summarizer.sources.json_values import (
    Json,
    as_flag,
    as_forum,
    as_instant,
    as_list,
    as_number,
    as_object,
    as_text,
    as_time,
    as_topic_id,
)
from summarizer.sources.notices import Notice

IN_RESTRICTED_CATEGORY = "a topic in a restricted category"


def read_topic(value: Json, source: str) -> Iterator[Copy | Notice]:
    stream = as_object(value.get("post_stream")) or value
    rows = post_rows(value) or []
    owners = [as_number(as_object(row).get("topic_id")) for row in rows]
    topic_id = (
        as_number(value.get("id")) or as_number(value.get("topic_id")) or max(owners, default=0)
    )
    export = as_object(value.get(EXPORT_KEY))
    if not topic_id:
        yield Notice(source, "a topic has no id", damage=bool(rows))
        return
    if as_number(export.get("version")) > EXPORT_VERSION:
        yield Notice(source, "exported by a newer version", "upgrade summarize", damage=True)
        return
    if len(rows) > limits.POSTS:
        yield limits.too_many_posts(topic_id, source)
        return
    if len(set(owners) - {0}) > 1:  # A lost stretch can splice two topics into valid JSON.
        rows = [row for row, owner in zip(rows, owners, strict=True) if owner in (0, topic_id)]
        yield Notice(source, "another topic's posts were left out", f"topic {topic_id}", True)
    markup = Markup.TEXT if export else Markup.MARKDOWN
    copy, unread = with_posts(Copy(topic_id, source), rows, markup)
    if unread:
        detail = f"{unread} in topic {topic_id}"
        yield Notice(source, "posts without text were left out", detail, damage=True)
    marks = [value.get("accepted_answer"), *as_list(value.get("accepted_answers"))]
    marked = {as_number(as_object(mark).get("post_number")) for mark in marks} - {0}
    deleted = _why_deleted(value.get("archetype"), value.get("deleted_at"))
    private = _why_private(value)
    shown = as_forum(export.get("forum")) or copy.forum or forum_of_topic(value)
    yield copy._replace(
        forum=fullest_forum(shown, stated_forum(value)),
        title=as_text(value.get("title")) or html.unescape(as_text(value.get("fancy_title"))),
        slug=as_slug(value.get("slug")) or copy.slug,
        created_at=as_time(value.get("created_at")),
        accepted=tuple(sorted(marked.union(copy.accepted))),
        post_ids=tuple(filter(None, map(as_id, as_list(stream.get("stream"))))),
        posts_count=as_number(value.get("posts_count")),
        active_at=max(as_time(value.get("last_posted_at")), as_time(value.get("deleted_at"))),
        seen_at=as_instant(value.get("checked_at")),
        gone=deleted or private,
        private=bool(private and not deleted),
        views=as_number(value.get("views")) or (0 if value.get("views") == 0 else None),
        category=_category(value),
        category_id=as_number(value.get("category_id")),
        tags=_tags(value.get("tags")),
        platform=as_text(export.get("platform")) or copy.platform,
        url=as_text(export.get("url")),
        site=as_text(export.get("site")),
        license=as_text(export.get("license")),
        first_post=as_text(export.get("first_post")),
        partial=export.get("complete") is False,
        warnings=tuple(map(as_text, as_list(export.get("warnings")))),
    )


def read_post(row: Json, source: str) -> Iterator[Copy | Notice]:
    topic_id = as_number(row.get("topic_id"))
    if not topic_id or not as_number(row.get("post_number")):
        yield Notice(source, "a post has no topic_id or post_number", damage=True)
        return
    copy, unread = with_posts(Copy(topic_id, source, posts_only=True), [row], Markup.MARKDOWN)
    if unread:
        yield Notice(source, "posts without text were left out", f"1 in topic {topic_id}", True)
    title = as_text(row.get("topic_title")) or as_text(row.get("title"))
    yield copy._replace(
        title=title or html.unescape(as_text(row.get("topic_html_title"))),
        posts_count=as_number(row.get("posts_count")) or as_number(row.get("topic_posts_count")),
        gone=_why_deleted(row.get("topic_archetype") or row.get("archetype"), None),
        category=_category(row),
        category_id=as_number(row.get("category_id")),
    )
    if topic := as_object(row.get("topic")):
        yield from read_topic({"id": topic_id} | topic, source)


def read_gone(value: Json, source: str) -> Copy:
    """What `summarize fetch` leaves in the place of a topic that the forum no longer serves. Its
    view count, if it has one, is that of an earlier copy and does not date it."""
    return Copy(
        as_topic_id(value.get("id")),
        source,
        forum=stated_forum(value),
        seen_at=as_instant(value.get("checked_at")),
        gone="a topic that has gone from its forum",
    )


def is_unlisted(topic: Json) -> bool:
    visible = topic.get("visible")
    return isinstance(visible, int | str) and visible != "" and not as_flag(visible)


def _why_private(topic: Json) -> str:
    if any(as_flag(as_object(it).get("read_restricted")) for it in (topic, topic.get("category"))):
        return IN_RESTRICTED_CATEGORY
    return "an unlisted topic" if is_unlisted(topic) else ""


def _why_deleted(archetype: object, deleted_at: object) -> str:
    if archetype == "private_message":
        return "a private message"
    return "a deleted topic" if as_flag(deleted_at) else ""


def _category(value: Json) -> str:
    """Discourse itself gives only the id, but some tools add the name."""
    names = (value.get("category_name"), _name(value.get("category")), value.get("category_slug"))
    return next(filter(None, map(as_text, names)), str(as_number(value.get("category_id")) or ""))


def _tags(value: object) -> tuple[str, ...] | None:
    return tuple(filter(None, map(_name, value))) if isinstance(value, list) else None


def _name(value: object) -> str:
    return as_text(as_object(value).get("name", value))
