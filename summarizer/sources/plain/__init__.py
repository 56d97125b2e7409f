"""The plain thread: the form into which any other source can be converted."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from summarizer.sources import limits
from summarizer.sources.copies import HTML, MARKDOWN, Copy, RawPost
from summarizer.sources.interface import Format, Found, Wanted
from summarizer.sources.json_values import (
    Json,
    as_host,
    as_list,
    as_number,
    as_object,
    as_text,
    as_time,
)
from summarizer.sources.masking import mask_secrets
from summarizer.sources.notices import Notice, too_many_posts
from summarizer.sources.parts import Parts
from summarizer.thread import digest

if TYPE_CHECKING:
    from summarizer.sources.plain.model import PlainPost, PlainThread

HASHED_ID_DIGITS = 12  # Hexadecimal; the number still fits a spreadsheet's cell and JavaScript.


class Plain(Format):
    platform = "plain"
    expected = "plain threads (id, title, and posts with text or html)"
    votes_follow_marks = True  # The source is unknown, so it may be such a site.

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._copies: Parts[Copy] = Parts()

    def is_topic(self, value: Json) -> bool:
        posts = map(as_object, as_list(value.get("posts")))
        return ("id" in value or "title" in value) and any(
            "text" in p or "html" in p for p in posts
        )

    def read(self, value: Json, source: str) -> Found:
        from summarizer.sources.plain.model import read_thread  # Other dumps need no pydantic.

        name = mask_secrets(as_text(str(value.get("id", "without an id"))))[:40]
        if len(value["posts"]) > limits.POSTS:
            return [too_many_posts(as_number(value.get("id")), source)]
        thread, faults = read_thread(value)
        cause = "a plain thread's field is left out" if thread else "invalid plain thread"
        if thread:
            copy = _copy(thread, source)
            # With no forum to go by, the date or the title keeps two threads of one id apart.
            self._copies.add(copy.forum or f" {copy.created_at or copy.title}", copy.topic_id, copy)
        return [Notice(source, cause, f"thread {name}, {fault}", True) for fault in faults[:1]]

    def finish(self) -> Iterator[Copy | Notice]:
        """Posts have no ids by which copies could be merged, so the newest copy stands whole."""
        for _, topic_id, copies in self._copies.groups():
            newest = next(copies)
            for copy in copies:
                if copy.url != newest.url and copy.posts[:1] != newest.posts[:1]:
                    detail = f'id {topic_id}; one is left out; give each a "forum" of its own'
                    yield Notice(copy.source, "two plain threads share an id", detail, damage=True)
                newest = max(newest, copy, key=_how_new)
            yield newest

    def close(self) -> None:
        self._copies.close()


def _how_new(copy: Copy) -> tuple[object, ...]:
    """Hiding a post or accepting an answer need not change any date."""
    counts = len(copy.numbers()), len(copy.withdrawn), len(copy.accepted)
    return copy.last_post_at, copy.views or 0, copy.barred, *counts


def _copy(thread: "PlainThread", source: str) -> Copy:
    # As on GitHub, the question carries the thread's date, by which a newer copy is known.
    first, *replies = thread.posts
    first = first.model_copy(update={"updated_at": thread.updated_at or first.updated_at})
    numbered = list(enumerate([first, *replies], 1))
    times = [thread.updated_at, *(t for p in thread.posts for t in (p.created_at, p.updated_at))]
    return Copy(
        as_number(thread.id) or int(digest(str(thread.id))[:HASHED_ID_DIGITS], 16),
        source,
        platform=Plain.platform,
        forum=_forum(thread),
        url=mask_secrets(thread.url or ""),
        title=as_text(thread.title),
        created_at=_time(thread.created_at or thread.posts[0].created_at),
        posts=tuple(_post(post, number) for number, post in numbered if not post.hidden),
        withdrawn=tuple((number, number) for number, post in numbered if post.hidden),
        accepted=tuple(number for number, post in numbered[1:] if post.accepted),
        last_post_at=max(map(_time, times)),
        barred="a deleted topic" if thread.deleted else "",
        partial=thread.complete is False,
        site=as_text(thread.site),
        license=as_text(thread.license),
        views=None if thread.views is None else as_number(thread.views),
        category=as_text(thread.category),
        tags=None if thread.tags is None else tuple(map(as_text, thread.tags)),
    )


def _post(post: "PlainPost", number: int) -> RawPost:
    return RawPost(
        key=number,
        number=number,
        updated_at=_time(post.updated_at),
        form=HTML if post.html else MARKDOWN,
        body=post.html or post.text or "",
        author=as_text(post.author),
        created_at=_time(post.created_at),
        reply_to=post.reply_to if post.reply_to and post.reply_to < number else 0,
        likes=as_number(post.likes),
        staff=bool(post.staff),
        url=mask_secrets(post.url or ""),
        author_url=mask_secrets(post.author_url or ""),
    )


def _forum(thread: "PlainThread") -> str:
    """In HOST/PROJECT/issues/7, ids are unique within HOST/PROJECT; in HOST/tickets/7, HOST."""
    if thread.forum:
        return as_text(thread.forum).rpartition("://")[2].strip("/").lower()
    host = as_host(thread.url)
    folders = urlsplit(thread.url).path.split("/")[1:] if host and thread.url else []
    project = folders[: folders.index(str(thread.id))][:-1] if str(thread.id) in folders else []
    return "/".join([host, *project]).lower()


def _time(moment: datetime | None) -> str:
    return as_time(moment.isoformat()) if moment else ""
