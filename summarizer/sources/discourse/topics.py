"""What the fields of a Discourse topic or post mean."""

import html
import re
from collections.abc import Iterator
from typing import Any

from summarizer.sources import limits
from summarizer.sources.copies import HTML, MARKDOWN, TEXT, Copy, RawPost
from summarizer.sources.discourse.export import EXPORT_KEY, EXPORT_VERSION
from summarizer.sources.fields import (
    Json,
    as_flag,
    as_host,
    as_list,
    as_number,
    as_object,
    as_text,
    as_time,
)
from summarizer.sources.notices import Notice, too_many_posts

SMALL_ACTION, WHISPER = 3, 4
LIKE = 2
SYSTEM_USER = -1

AVATAR_HOST = re.compile(r"/user_avatar/([^/]{1,253})/")
SLUG = re.compile(r"[\w%-]+")
AUTOMATIC = re.compile(r"(?:<p>)?This topic (?:was|will be|has been) automatically ")
PLACEHOLDER = re.compile(
    r"(?:<p>)?(?:\((?:post|topic) (?:withdrawn|deleted) by author[^)]{0,99}\)"
    r"|This post was flagged by the community and is temporarily hidden\.)(?:</p>)?\s*+"
)


def read_topic(value: Json, source: str) -> Iterator[Copy | Notice]:
    stream = as_object(value.get("post_stream")) or value
    rows = as_list(stream.get("posts"))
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
        yield too_many_posts(topic_id, source)
        return
    if len(set(owners) - {0}) > 1:  # A lost stretch can splice two topics into valid JSON.
        rows = [row for row, owner in zip(rows, owners, strict=True) if owner in (0, topic_id)]
        yield Notice(source, "another topic's posts were left out", f"topic {topic_id}", True)
    copy, unread = _with_posts(Copy(topic_id, source), rows, TEXT if export else MARKDOWN)
    if unread:
        detail = f"{unread} in topic {topic_id}"
        yield Notice(source, "posts without text were left out", detail, damage=True)
    marks = [value.get("accepted_answer"), *as_list(value.get("accepted_answers"))]
    marked = {as_number(as_object(mark).get("post_number")) for mark in marks} - {0}
    last_post = as_time(value.get("last_posted_at"))
    yield copy._replace(
        forum=as_host(export.get("forum")) or copy.forum or _topic_host(value),
        title=as_text(value.get("title")) or html.unescape(as_text(value.get("fancy_title"))),
        slug=_slug(value.get("slug")) or copy.slug,
        created_at=as_time(value.get("created_at")),
        accepted=tuple(sorted(marked.union(copy.accepted))),
        stream=tuple(filter(None, map(as_number, as_list(stream.get("stream"))))),
        posts_count=as_number(value.get("posts_count")),
        age=(
            last_post or max((post.created_at for post in copy.posts), default=""),
            as_number(value.get("views")),
        ),
        barred=_barred(value.get("archetype"), value.get("deleted_at")),
        partial=export.get("complete") is False,
        warnings=tuple(map(as_text, as_list(export.get("warnings")))),
    )


def read_post(row: Json, source: str) -> Iterator[Copy | Notice]:
    topic_id = as_number(row.get("topic_id"))
    if not topic_id or not as_number(row.get("post_number")):
        yield Notice(source, "a post has no topic_id or post_number", damage=True)
        return
    copy, unread = _with_posts(Copy(topic_id, source, loose=True), [row], MARKDOWN)
    if unread:
        yield Notice(source, "posts without text were left out", f"1 in topic {topic_id}", True)
    title = as_text(row.get("topic_title")) or as_text(row.get("title"))
    yield copy._replace(
        title=title or html.unescape(as_text(row.get("topic_html_title"))),
        posts_count=as_number(row.get("posts_count")) or as_number(row.get("topic_posts_count")),
        barred=_barred(row.get("topic_archetype") or row.get("archetype"), None),
    )


def _barred(archetype: object, deleted_at: object) -> str:
    if archetype == "private_message":
        return "a private message"
    return "a deleted topic" if as_flag(deleted_at) else ""


def _with_posts(copy: Copy, rows: list[Any], raw_form: int) -> tuple[Copy, int]:
    """Also returns the count of rows that could not be read."""
    posts, withdrawn, automatic, accepted = [], [], [], []
    forum, slug, number, unread = "", "", 0, 0
    for row in rows:
        if not isinstance(row, dict):
            unread += 1
            continue
        number = as_number(row.get("post_number")) or number + 1
        key = as_number(row.get("id")) or -number
        forum = forum or _avatar_host(row) or _url_host(row.get("post_url"))
        slug = slug or _slug(row.get("topic_slug"))
        body, form = row.get("cooked"), HTML
        if not (body and isinstance(body, str)) and isinstance(row.get("raw"), str):
            body, form = row["raw"], raw_form
        if _is_withdrawn(row) or (isinstance(body, str) and PLACEHOLDER.fullmatch(body)):
            withdrawn.append((key, number))
        elif _is_automatic(row, body):
            automatic.append((key, number))
        elif isinstance(body, str):
            posts.append(_post(row, key, number, body, form))
            if as_flag(row.get("accepted_answer")):
                accepted.append(number)
        else:
            unread += 1
    filled = copy._replace(
        forum=forum,
        slug=slug,
        posts=tuple(posts),
        withdrawn=tuple(withdrawn),
        automatic=tuple(automatic),
        accepted=tuple(accepted),
    )
    return filled, unread


def _is_withdrawn(row: Json) -> bool:
    return (
        as_number(row.get("post_type")) == WHISPER
        or as_flag(row.get("hidden"))
        or as_flag(row.get("cooked_hidden"))
        or as_flag(row.get("user_deleted"))
        or as_flag(row.get("deleted_at"))
    )


def _is_automatic(row: Json, body: object) -> bool:
    if as_number(row.get("post_type")) == SMALL_ACTION or as_flag(row.get("action_code")):
        return True
    # Imports and deleted accounts leave real posts under the system user, so the text decides.
    by_system = row.get("user_id") == SYSTEM_USER or row.get("username") == "system"
    return by_system and isinstance(body, str) and bool(AUTOMATIC.match(body))


def _post(row: Json, key: int, number: int, body: str, form: int) -> RawPost:
    get = row.get
    likes = as_number(get("like_count"))
    for action in as_list(get("actions_summary")):
        if as_object(action).get("id") == LIKE:
            likes = as_number(action.get("count"))
    author = as_text(get("username"))
    if not author and (user_id := as_number(get("user_id"))):
        author = f"user-{user_id}"
    return RawPost(
        key=key,
        number=number,
        updated_at=as_time(get("updated_at")),
        version=as_number(get("version")),
        form=form,
        body=body,
        author=author,
        created_at=as_time(get("created_at")),
        reply_to=as_number(get("reply_to_post_number")),
        likes=likes,
        staff=as_flag(get("staff") or get("moderator") or get("admin")),
        trust_level=as_number(get("trust_level")),
    )


def _topic_host(value: Json) -> str:
    details = as_object(value.get("details"))
    people = [details.get("created_by"), *as_list(details.get("participants"))]
    for topic in as_list(value.get("suggested_topics")) + as_list(value.get("related_topics")):
        people += [
            as_object(poster).get("user") for poster in as_list(as_object(topic).get("posters"))
        ]
    hosts = (_avatar_host(as_object(person)) for person in people)
    return next(filter(None, hosts), "") or _url_host(value.get("url"))


def _avatar_host(person: Json) -> str:
    found = AVATAR_HOST.search(as_text(person.get("avatar_template")))
    return as_host(found[1]) if found else ""


def _url_host(value: object) -> str:
    url = as_text(value)
    return as_host(url) if url.startswith(("http://", "https://")) else ""


def _slug(value: object) -> str:
    slug = as_text(value)
    return slug if SLUG.fullmatch(slug) else ""
