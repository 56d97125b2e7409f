"""Puts a question together with its answers, their comments and their authors' names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from summarizer.sources.copies import Copy, Markup, PostKind, RawPost
from summarizer.sources.json_values import as_number, as_text, as_time
from summarizer.sources.stack_exchange.rows import Row
from summarizer.sources.stack_exchange.sites import license_of

QUESTION, ANSWER = "1", "2"
FIRST_PLANTED_ID = 1_000_000_000
TAG = re.compile(r"[^<>|\s]+")  # Older dumps write "<a><b>", and newer ones "|a|b|".


def tags_of(question: Row) -> tuple[str, ...]:
    return tuple(TAG.findall(as_text(question.get("Tags"))))


def is_planted(post: Row) -> bool:
    """Dumps since 2025 hold invented posts, by the site's own account and under huge ids."""
    return post.get("OwnerUserId") == "-1" and as_number(post["Id"]) >= FIRST_PLANTED_ID


def newest_rows(rows: Iterable[Row]) -> list[Row]:
    """One row for each id, where the same site was dumped more than once."""
    changed = ("DeletionDate", "LastActivityDate", "LastEditDate", "AcceptedAnswerId")

    def age(row: Row) -> tuple[bool, int, list[str]]:
        # A view count only rises, while the last activity goes back when an answer is deleted.
        dates = [row.get(name, "") for name in changed]
        return "DeletionDate" in row, as_number(row.get("ViewCount")), dates

    return list({row["Id"]: row for row in sorted(rows, key=age)}.values())


def build_thread(
    copy: Copy, question: Row, replies: list[Row], name_of: Callable[[int], str]
) -> Copy:
    """Answers and comments come in the order in which they were written. The site's own order,
    by acceptance and votes, would give the accepted answer away in an eval."""
    rows = [question, *sorted(replies, key=_when_written)]
    numbers = {row["Id"]: n for n, row in enumerate(rows, 1) if not _is_comment(row)}
    deleted = {row["Id"] for row in rows if "DeletionDate" in row and not _is_comment(row)}
    authors = _authors(rows, name_of)
    posts = []
    for number, row in enumerate(rows, 1):
        post = _post(row, number, numbers.get(row.get("PostId", ""), 0), authors)
        is_deleted = "DeletionDate" in row or row.get("PostId") in deleted
        posts.append(post.left_out_as(PostKind.WITHDRAWN) if is_deleted else post)
    accepted = numbers.get(question.get("AcceptedAnswerId", ""))
    return copy._replace(
        url=f"/questions/{copy.topic_id}",
        title=as_text(question.get("Title")),
        created_at=as_time(question.get("CreationDate")),
        posts=tuple(posts),
        accepted=(accepted,) if accepted else (),
        active_at=as_time(question.get("DeletionDate")),
        gone=_why_gone(question),
        # A work that adapts posts under several versions of the licence may use the latest.
        license=as_text(max(map(license_of, rows))),
        views=as_number(question["ViewCount"]) if "ViewCount" in question else None,
        tags=tags_of(question),
    )


def _why_gone(question: Row) -> str:
    if is_planted(question):
        return "a question that was planted in the dump"
    return "a deleted topic" if "DeletionDate" in question else ""


def _post(row: Row, number: int, reply_to: int, authors: dict[int, str]) -> RawPost:
    user = _user_of(row)
    kept_name = as_text(row.get("OwnerDisplayName") or row.get("UserDisplayName"))
    route = "posts/comments" if _is_comment(row) else "questions" if number == 1 else "a"
    url = f"/{route}/{as_number(row['Id'])}"
    return RawPost(
        number=number,
        id=url,
        updated_at=as_time(row.get("LastEditDate")),
        version=2 if "LastEditDate" in row else 1,
        markup=Markup.MARKDOWN if _is_comment(row) else Markup.HTML,
        body=row.get("Text") or row.get("Body", ""),
        author=authors.get(user, kept_name),
        created_at=as_time(row.get("CreationDate")),
        reply_to=reply_to,
        likes=as_number(row.get("Score")),
        url=url,
        author_url=f"/users/{user}" if user else "",
    )


def _authors(rows: list[Row], name_of: Callable[[int], str]) -> dict[int, str]:
    """Display names are not unique, and a namesake must not pass for the asker."""
    authors, seen = {}, Counter[str]()
    for user in dict.fromkeys(filter(None, map(_user_of, rows))):
        name = name_of(user) or f"user{user}"
        authors[user] = f"{name} ({user})" if seen[name] else name
        seen[name] += 1
    return authors


def _user_of(row: Row) -> int:
    return as_number(row.get("OwnerUserId") or row.get("UserId"))


def _is_comment(row: Row) -> bool:
    return "PostTypeId" not in row


def _when_written(row: Row) -> tuple[str, bool, int]:
    return row.get("CreationDate", ""), _is_comment(row), as_number(row["Id"])
