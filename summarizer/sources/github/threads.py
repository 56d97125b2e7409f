"""Puts a GitHub thread together from all that the dumps hold of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar

from summarizer.sources import limits
from summarizer.sources.copies import Copy, Markup, PostKind
from summarizer.sources.github.boilerplate import without_template
from summarizer.sources.github.posts import (
    Address,
    Comment,
    address_of,
    is_comment,
    nodes_of,
    read_comment,
)
from summarizer.sources.interface import Format, Found, Wanted
from summarizer.sources.json_values import Json, as_list, as_number, as_object, as_text
from summarizer.sources.notices import Notice
from summarizer.sources.parts import Parts
from summarizer.thread import Thread

# Several dumps may each hold every comment of a thread, one record at a time.
MOST_RECORDS = 10 * limits.POSTS
NEVER = "9999"


@dataclass(frozen=True, kw_only=True)
class Record:
    """What one JSON object says of a thread: its opening, some of its comments, or both."""

    source: str
    address: Address | None
    comments: list[Comment]
    opening: Comment | None = None
    title: str = ""
    tags: tuple[str, ...] | None = None
    category: str = ""
    expected: int = 0  # The thread has at least this many comments.
    is_whole: bool = False  # It holds every comment that the thread had at the time.
    answer: tuple[str, ...] | None = None  # Empty if there is none, and None if it does not say.

    @property
    def time(self) -> str:
        posts = [comment.post for comment in (self.opening, *self.comments) if comment]
        return max(max(post.created_at, post.updated_at) for post in posts)


def read_opening(value: Json, comments: list[Json], source: str) -> Record:
    """The part of a record that issues and discussions have in common."""
    opening = read_comment(value)
    if opening.post.markup is Markup.MARKDOWN:
        body = without_template(opening.post.body)
        opening = opening._replace(post=opening.post._replace(body=body))
    labels = as_list(value.get("labels")) or nodes_of(value.get("labels"))
    tags = tuple(filter(None, (as_text(as_object(it).get("name") or it) for it in labels)))
    # `gh` gives only the fields asked for, but its comments always have their URLs.
    address = next(filter(None, map(address_of, [value, *comments])), None)
    return Record(
        source=source,
        address=address and address._replace(anchor=""),
        comments=[],
        opening=opening,
        title=as_text(value.get("title")),
        tags=tags if "labels" in value else None,
    )


def unread_comments(rows: list[Json], number: object, source: str) -> list[Notice]:
    if not (count := sum(not is_comment(row) for row in rows)):
        return []
    detail = f"{count} in #{as_number(number)}"
    return [Notice(source, "comments have no body", detail, damage=True)]


class GitHubFormat(Format):
    """Comments may come before their thread or in another file, so they wait on disk."""

    kind: ClassVar[str]  # As in a thread's URL.

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._records: Parts[Record] = Parts()

    def keep(self, record: Record, number: object = None) -> Found:
        if record.address:
            self._records.add(record.address.forum, record.address.number, record)
        elif as_number(number):
            # With no repository to go by, the title keeps two threads of one number apart.
            self._records.add(f" {record.title}", as_number(number), record)
        else:
            return [Notice(record.source, "a GitHub thread has no url or number", damage=True)]
        return ()

    def finish(self) -> Iterator[Copy | Notice]:
        for _, number, group in self._records.groups():
            records = list(islice(group, MOST_RECORDS))
            if len(records) == MOST_RECORDS:
                yield limits.too_many_posts(number, records[0].source)
            else:
                yield _thread(number, records, self.platform)

    def close(self) -> None:
        self._records.close()

    @classmethod
    def with_addresses(cls, thread: Thread) -> Thread:
        """For a dump that has no URLs, and whose repository was given with --forum."""
        if thread.url or "/" not in (thread.forum or ""):
            return thread
        return replace(thread, url=Address(str(thread.forum), cls.kind, thread.topic_id).url)


def _thread(number: int, records: list[Record], platform: str) -> Copy | Notice:
    records.sort(key=lambda record: (record.time, record.is_whole, len(record.comments)))
    with_opening = [(record, record.opening) for record in records if record.opening]
    if not with_opening:
        return Notice(records[0].source, "comments whose thread is not in the dump", f"#{number}")
    newest, opening = with_opening[-1]
    comments = _current_comments(records)
    if opening.by_bot and all(comment.by_bot or comment.hidden for comment in comments):
        return Notice(newest.source, "a thread by bots alone", f"#{number}")
    numbers = {name: n for n, comment in enumerate(comments, 2) for name in comment.names}

    def number_of(names: Iterable[str]) -> int:
        return next((numbers[name] for name in names if name in numbers), 0)

    posts = [opening.post._replace(number=1, id="")]
    for n, comment in enumerate(comments, 2):
        post = comment.post._replace(number=n, reply_to=number_of(comment.parent))
        if comment.hidden or comment.by_bot:
            post = post.left_out_as(PostKind.WITHDRAWN if comment.hidden else PostKind.AUTOMATIC)
        posts.append(post)
    answer = next((it.answer for it in reversed(records) if it.answer is not None), ())
    return Copy(
        number,
        newest.source,
        platform=platform,
        forum=newest.address.forum if newest.address else "",
        url=newest.address.url if newest.address else "",
        title=newest.title,
        created_at=opening.post.created_at,
        posts=tuple(posts),
        accepted=tuple(filter(None, [number_of(answer)])),
        partial=len(comments) < newest.expected,
        gone="a deleted topic" if opening.hidden else "",
        category=newest.category,
        tags=newest.tags,
    )


def _current_comments(oldest_first: list[Record]) -> list[Comment]:
    """The newest copy of each comment, in the order in which they were written. That order says
    nothing of votes or the chosen answer, and a new comment changes no other's number."""
    current: dict[str, Comment] = {}
    first_names: dict[str, str] = {}
    hidden_at: dict[str, str] = {}
    for record in oldest_first:
        time = record.time
        earlier = current
        if record.is_whole:  # What it lacks has been deleted.
            current = {}
        for comment in record.comments:
            key = next(
                (first_names[n] for n in comment.names if n in first_names), comment.names[0]
            )
            first_names |= dict.fromkeys(comment.names, key)
            if comment.hidden:
                # A comment that is saved alone does not tell when its thread was seen.
                hidden_at[key] = time if record.opening else NEVER
            if old := earlier.get(key):
                # Hiding a comment need not change any date, so only a later one brings it back.
                comment = comment._replace(
                    names=tuple({*old.names, *comment.names}),
                    parent=comment.parent or old.parent,
                    hidden=comment.hidden or (old.hidden and time <= hidden_at[key]),
                    by_bot=old.by_bot or comment.by_bot,
                )
            current[key] = comment
    comments = list(current.values())
    if all(comment.post.created_at for comment in comments):
        comments.sort(key=lambda comment: comment.post.created_at)
    return comments
