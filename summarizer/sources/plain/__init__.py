"""The plain thread: the form into which any other source can be converted."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from summarizer.sources import limits
from summarizer.sources.copies import Copy, Markup, PostKind, RawPost
from summarizer.sources.interface import Format, Found, Wanted
from summarizer.sources.json_values import (
    Json,
    as_flag,
    as_host,
    as_instant,
    as_list,
    as_number,
    as_object,
    as_text,
    as_topic_id,
)
from summarizer.sources.masking import mask_secrets
from summarizer.sources.merging import likely_age, merge
from summarizer.sources.notices import Notice
from summarizer.sources.parts import Parts
from summarizer.sources.plain.model import PlainPost, PlainThread, read_thread
from summarizer.sources.same_topic import split_by_forum

# Other keys are ignored without a word, but a list under one of these holds somebody's posts.
REPLY_KEYS = ("replies", "comments", "answers")


class Plain(Format):
    platform = "plain"
    expected = "plain threads (id, title, and posts with text or html)"
    votes_follow_marks = True  # The source is unknown, so it may be such a site.

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._copies: Parts[Copy] = Parts()

    def is_topic(self, value: Json) -> bool:
        if _is_deleted(value) and ("posts" in value or "title" in value):
            return True
        posts = map(as_object, as_list(value.get("posts")))
        return ("id" in value or "title" in value) and any(
            "text" in post or "html" in post or as_flag(post.get("hidden")) for post in posts
        )

    def read_other(self, value: Json, source: str) -> Found | None:
        """A deleted thread needs no title or posts. Other keys may show it to be something else."""
        is_thread = _is_deleted(value) and value.keys() <= PlainThread.model_fields.keys()
        return self.read(value, source) if is_thread else None

    def read(self, value: Json, source: str) -> Found:
        name = mask_secrets(as_text(str(value.get("id", "without an id"))))[:40]
        posts = as_list(value.get("posts"))
        if len(posts) > limits.POSTS:
            return [limits.too_many_posts(as_number(value.get("id")), source)]
        thread, faults = read_thread(value)
        if thread is None:
            return [Notice(source, "invalid plain thread", f"thread {name}, {faults[0]}", True)]
        copy = _copy(thread, source)
        self._copies.add(copy.forum, copy.topic_id, copy)
        holders = [value, *map(as_object, posts)]
        unread = (key for key in REPLY_KEYS if any(as_list(it.get(key)) for it in holders))
        faults += [f"{key}: replies are read only from posts" for key in unread]
        cause = "a plain thread's field is left out"
        return [Notice(source, cause, f"thread {name}, {fault}", True) for fault in faults]

    def finish(self) -> Iterator[Copy | Notice]:
        for _, topic_id, copies in self._copies.groups():
            # With no forum to go by, the date or the title keeps two threads of one id apart.
            for group in split_by_forum(list(copies)):
                newest = max(group, key=likely_age)
                for other in (copy for copy in group if _are_two_threads(copy, newest)):
                    detail = f'id {topic_id}; one is left out; give each a "forum" of its own'
                    yield Notice(other.source, "two plain threads share an id", detail, damage=True)
                same = (copy for copy in group if not _are_two_threads(copy, newest))
                yield merge(same, posts_keep_numbers=self.posts_keep_numbers)

    def close(self) -> None:
        self._copies.close()


def _is_deleted(value: Json) -> bool:
    return "id" in value and as_flag(value.get("deleted"))


def _are_two_threads(one: Copy, other: Copy) -> bool:
    questions = one.question(), other.question()
    texts = {question.body for question in questions if question}
    return one.url != other.url and len(texts) > 1


def _copy(thread: PlainThread, source: str) -> Copy:
    ids = [str(post.id or post.url or "") for post in thread.posts]
    uses = Counter(ids)  # The thread's own link may be given for every post.
    posts = [
        _post(post, number, post_id if uses[post_id] == 1 else "")
        for number, (post, post_id) in enumerate(zip(thread.posts, ids, strict=True), 1)
    ]
    if posts and thread.updated_at:
        # As on GitHub, the question carries the thread's date, by which a newer copy is known.
        posts[0] = posts[0]._replace(updated_at=_time(thread.updated_at))
    return Copy(
        as_topic_id(thread.id),
        source,
        platform=Plain.platform,
        forum=_forum(thread),
        url=mask_secrets(thread.url or ""),
        title=as_text(thread.title),
        created_at=_time(thread.created_at) or (posts[0].created_at if posts else ""),
        posts=tuple(posts),
        accepted=tuple(n for n, post in enumerate(thread.posts, 1) if post.accepted and n > 1),
        active_at=_time(thread.updated_at),
        seen_at=_time(thread.checked_at),
        gone="a deleted topic" if thread.deleted else "",
        partial=thread.complete is False,
        site=as_text(thread.site),
        license=as_text(thread.license),
        views=None if thread.views is None else as_number(thread.views),
        category=as_text(thread.category),
        tags=None if thread.tags is None else tuple(map(as_text, thread.tags)),
    )


def _post(post: PlainPost, number: int, post_id: str) -> RawPost:
    read = RawPost(
        number=number,
        # The prefix keeps it from passing for a serial number, which it need not be.
        id=post_id and f"#{mask_secrets(as_text(post_id))}",
        updated_at=_time(post.updated_at),
        markup=Markup.HTML if post.html else Markup.MARKDOWN,
        body=post.html or post.text or "",
        author=as_text(post.author),
        created_at=_time(post.created_at),
        reply_to=post.reply_to if post.reply_to and post.reply_to < number else 0,
        likes=as_number(post.likes),
        staff=bool(post.staff),
        url=mask_secrets(post.url or ""),
        author_url=mask_secrets(post.author_url or ""),
    )
    return read.left_out_as(PostKind.WITHDRAWN) if post.hidden or post.deleted else read


def _forum(thread: PlainThread) -> str:
    """In HOST/PROJECT/issues/7, ids are unique within HOST/PROJECT; in HOST/tickets/7, HOST."""
    if thread.forum:
        return as_text(thread.forum).rpartition("://")[2].strip("/").lower()
    host = as_host(thread.url)
    folders = urlsplit(thread.url).path.split("/")[1:] if host and thread.url else []
    project = folders[: folders.index(str(thread.id))][:-1] if str(thread.id) in folders else []
    return "/".join([host, *project]).lower()


def _time(moment: datetime | None) -> str:
    return as_instant(moment.isoformat()) if moment else ""
