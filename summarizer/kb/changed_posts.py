"""What a change to a thread means for a review of it."""

import re
from collections.abc import Iterable
from dataclasses import replace

from summarizer.entry import Entry
from summarizer.thread import Post, Thread

QUOTED_RUN = 4  # This many words in a row count as a quotation.
SHORTEST_LITERAL = 5  # A word this long with a digit or an underscore counts as one by itself.
# Chinese, Japanese and Thai put no spaces between words, so each character counts as one.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")
_LITERAL = re.compile(r"[\d_]")


def same_posts(one: Thread, other: Thread) -> bool:
    """Whether the forum shows the same thread in both, however each of them was read."""
    return (
        one.title == other.title
        and len(one.posts) == len(other.posts)
        and all(map(_same_post, one.posts, other.posts))
    )


def removed_posts(seen: Thread, now: Thread) -> list[Post]:
    numbers = {post.number for post in now.posts} - set(now.withdrawn)
    return [post for post in seen.posts if post.number not in numbers]


def without_posts(thread: Thread, numbers: Iterable[int]) -> Thread:
    withdrawn = {*thread.withdrawn, *numbers}
    posts = tuple(post for post in thread.posts if post.number not in withdrawn)
    return replace(thread, posts=posts, withdrawn=tuple(sorted(withdrawn)))


def cited_posts(entry: Entry) -> set[int]:
    return {*entry.fix_posts, *(item.post for item in entry.evidence)}


def used_posts(entry: Entry) -> set[int]:
    """The cited posts, and those that its error lines come from."""
    return cited_posts(entry) | {error.post for error in entry.errors}


def uses_removed_posts(entry: Entry, seen: Thread, now: Thread) -> bool:
    """Whether an entry made from `seen` rests on, or quotes, a post that `now` has lost."""
    removed = removed_posts(seen, now)
    if not removed:
        return False
    # The problem is a summary of the first post, though it cites none.
    if {post.number for post in removed} & {1, *cited_posts(entry)}:
        return True
    public = _phrases([now.title, *(post.own_text for post in now.posts)])
    taken_back = _phrases(post.own_text for post in removed) - public
    return not taken_back.isdisjoint(_phrases(_texts(entry)))


def _same_post(one: Post, other: Post) -> bool:
    same_body = one.text == other.text or (one.digest is not None and one.digest == other.digest)
    return same_body and (one.number, one.accepted) == (other.number, other.accepted)


def _texts(entry: Entry) -> list[str]:
    texts = [entry.problem, entry.root_cause, entry.fix, entry.review.note, *entry.failed_attempts]
    texts += [doubt.text for doubt in entry.doubts]
    for value in entry.fields.values():
        texts += value if isinstance(value, tuple) else [value] if isinstance(value, str) else []
    return [text for text in texts if text]


def _phrases(texts: Iterable[str]) -> set[tuple[str, ...]]:
    phrases: set[tuple[str, ...]] = set()
    for text in texts:
        words = _WORD.findall(text.casefold())
        starts = range(max(len(words) - QUOTED_RUN, 0) + 1) if words else ()
        phrases.update(tuple(words[start : start + QUOTED_RUN]) for start in starts)
        phrases.update(
            (word,) for word in words if len(word) >= SHORTEST_LITERAL and _LITERAL.search(word)
        )
    return phrases
