"""What the fields of a Discourse post mean."""

import re
from typing import Any

from summarizer.sources.copies import Copy, Markup, PostKind, RawPost
from summarizer.sources.discourse.address import forum_of_post
from summarizer.sources.discourse.export import EXPORT_KEY
from summarizer.sources.json_values import (
    Json,
    as_flag,
    as_list,
    as_name,
    as_number,
    as_object,
    as_text,
    as_time,
)

MODERATOR_ACTION, SMALL_ACTION, WHISPER = 2, 3, 4
LIKE = 2
SYSTEM_USER = -1

SLUG = re.compile(r"[\w%-]+")
CLOSED_BY_TIMER = re.compile(r"(?:<p>)?This topic (?:was|will be|has been) automatically ")
STOCK_NOTICE = re.compile(
    r"\s*+(?:<p>)?\s*+(?:"
    r"This (?:topic|message) (?:is now|is no longer|(?:is|was|will|will be|has been) "
    r"(?:automatically|temporarily)) (?:an? )?"
    r"(?:close|open|reopen|(?:un)?(?:archiv|pinn|list|lock)ed|(?:in)?visible|banner|delet|bump)"
    r"|This topic will (?:close|open|be published) "
    r"|(?:An?|One|\d++) (?:posts?|messages?|repl(?:y|ies)) (?:was|were) (?:split|merged|moved) "
    r"|I moved (?:an?|one|\d++) posts? to (?:a new|an existing) (?:topic|message)"
    r"|Automatically (?:closed|opened|bumped) )",
    re.IGNORECASE,
)
PLACEHOLDER = re.compile(
    r"(?:<p>)?(?:\((?:post|topic) (?:withdrawn|deleted) by author[^)]{0,99}\)"
    r"|This post was flagged by the community and is temporarily hidden\.)(?:</p>)?\s*+"
)


def with_posts(copy: Copy, rows: list[Any], raw_markup: Markup) -> tuple[Copy, int]:
    """Also returns the count of rows that could not be read."""
    posts, accepted = [], []
    forum, slug, number, unread = "", "", 0, 0
    for row in rows:
        if not isinstance(row, dict):
            unread += 1
            continue
        number = as_number(row.get("post_number")) or number + 1
        forum = forum or forum_of_post(row)
        slug = slug or as_slug(row.get("topic_slug"))
        body, markup = row.get("cooked"), Markup.HTML
        if not (body and isinstance(body, str)) and isinstance(row.get("raw"), str):
            body, markup = row["raw"], raw_markup
        post = _post(row, number, body if isinstance(body, str) else "", markup)
        if _is_withdrawn(row) or PLACEHOLDER.fullmatch(post.body):
            posts.append(post.left_out_as(PostKind.WITHDRAWN))
        elif _is_automatic(row, post.body):
            posts.append(post.left_out_as(PostKind.AUTOMATIC))
        elif not isinstance(body, str):
            unread += 1
        elif as_flag(row.get("accepted_answer")):
            posts.append(post)
            accepted.append(number)
        elif number > 1 and _is_notice(row, body):
            # A notice keeps its text, because stored fingerprints count it.
            posts.append(post._replace(kind=PostKind.AUTOMATIC))
        else:
            posts.append(post)
    filled = copy._replace(forum=forum, slug=slug, posts=tuple(posts), accepted=tuple(accepted))
    return filled, unread


def _is_withdrawn(row: Json) -> bool:
    return (
        as_number(row.get("post_type")) == WHISPER
        or as_flag(row.get("hidden"))
        or as_flag(row.get("cooked_hidden"))
        or as_flag(row.get("user_deleted"))
        or as_flag(row.get("deleted_at"))
    )


def _is_automatic(row: Json, body: str) -> bool:
    if as_number(row.get("post_type")) == SMALL_ACTION or as_flag(row.get("action_code")):
        return True
    # Imports and deleted accounts leave real posts under the system user, so the text decides.
    by_system = row.get("user_id") == SYSTEM_USER or row.get("username") == "system"
    return by_system and bool(CLOSED_BY_TIMER.match(body))


def _is_notice(row: Json, body: str) -> bool:
    """Moderators also give their own advice this type, to have it coloured, so the text decides."""
    by_system = row.get("user_id") == SYSTEM_USER or row.get("username") == "system"
    if as_number(row.get("post_type")) != MODERATOR_ACTION:
        return by_system and bool(STOCK_NOTICE.match(body))
    # The system user's notices count in any language. A second paragraph is the moderator's own.
    return by_system or (body.count("<p>") <= 1 and bool(STOCK_NOTICE.match(body)))


def _post(row: Json, number: int, body: str, markup: Markup) -> RawPost:
    get = row.get
    likes = as_number(get("like_count"))
    for action in as_list(get("actions_summary")):
        if as_object(action).get("id") == LIKE:
            likes = as_number(action.get("count"))
    author = as_text(get("username")) or as_name(get("author") or get("user"))
    if not author and (user_id := as_number(get("user_id"))):
        author = f"user-{user_id}"
    exported = as_object(get(EXPORT_KEY))
    return RawPost(
        number=number,
        id=as_id(get("id")),
        updated_at=as_time(get("updated_at")),
        version=as_number(get("version")),
        markup=markup,
        body=body,
        author=author,
        created_at=as_time(get("created_at")),
        reply_to=as_number(get("reply_to_post_number")),
        likes=likes,
        staff=as_flag(get("staff") or get("moderator") or get("admin")),
        trust_level=as_number(get("trust_level")),
        url=as_text(exported.get("url")),
        author_url=as_text(exported.get("author_url")),
        given_digest=as_text(exported.get("digest")),
    )


def as_id(value: object) -> str:
    return str(as_number(value) or "")


def as_slug(value: object) -> str:
    slug = as_text(value)
    return slug if SLUG.fullmatch(slug) else ""
