"""How two states of a thread differ, and what that means for an entry made from the earlier."""

from collections import Counter
from dataclasses import replace

from summarizer.entry import Entry
from summarizer.sources import posts_now
from summarizer.thread import Post, Thread
from summarizer.words import TOKEN

# An entry cites this in the place of a post that has gone, if another post now has its number.
NO_POST = 0


def same_posts(seen: Thread, now: Thread) -> bool:
    """Whether the forum shows the same thread in both, however each of them was read."""
    # Releases differ in which posts they take for a bot's or for the forum's own.
    notices = {*seen.automatic, *now.automatic}
    before, after = ([p for p in each.posts if p.number not in notices] for each in (seen, now))
    return (
        seen.title == now.title
        and len(before) == len(after)
        and all(
            same_text(old, new) and (old.number, old.accepted) == (new.number, new.accepted)
            for old, new in zip(before, after, strict=True)
        )
    )


def same_text(one: Post, other: Post) -> bool:
    return one.text == other.text or (one.digest is not None and one.digest == other.digest)


def removed_posts(seen: Thread, now: Thread) -> list[Post]:
    still_there = posts_now(seen, now)
    return [post for post in seen.posts if post.number not in still_there]


def seen_part(seen: Thread, now: Thread) -> Thread:
    """The thread as it is now, less what has been added since `seen`: new posts, new marks, and
    edits that took no word out."""
    still_there = posts_now(seen, now)
    posts = []
    for earlier in seen.posts:
        if post := still_there.get(earlier.number):
            only_added = Counter(TOKEN.findall(earlier.text)) <= Counter(TOKEN.findall(post.text))
            text = earlier.text if only_added else post.text
            posts.append(replace(post, text=text, accepted=earlier.accepted))
    return replace(now, posts=tuple(posts), complete=seen.complete)


def cited_posts(entry: Entry) -> set[int]:
    return {*entry.fix_posts, *(item.post for item in entry.evidence)}


def used_posts(entry: Entry) -> set[int]:
    """The cited posts, and those that its error lines come from."""
    return cited_posts(entry) | {error.post for error in entry.errors}


def cites_removed_post(entry: Entry, thread: Thread) -> bool:
    return not all(map(thread.post, cited_posts(entry)))


def carried_over(entry: Entry, seen: Thread, now: Thread) -> Entry:
    """An entry that was made from `seen`, with the title, link and post numbers of `now`."""
    still_there = posts_now(seen, now)

    def number_now(number: int) -> int:
        if number in still_there:
            return still_there[number].number
        return NO_POST if now.post(number) else number

    return entry.but(
        title=now.title,
        url=now.url or entry.url,
        problem=now.title if entry.problem == seen.title else entry.problem,
        fix_posts=tuple(map(number_now, entry.fix_posts)),
        evidence=tuple(item.but(post=number_now(item.post)) for item in entry.evidence),
        errors=tuple(e.but(post=number_now(e.post)) for e in entry.errors if e.post in still_there),
    )
