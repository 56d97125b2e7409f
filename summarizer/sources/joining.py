"""Joins a thread that has just been read with the copy that an earlier run stored."""

from dataclasses import replace

from summarizer.sources.copies import fullest_forum
from summarizer.sources.formats import format_of
from summarizer.sources.moments import Moment, has_more_views
from summarizer.thread import Thread


def completed_from(fresh: Thread, stored: Thread) -> Thread:
    """A partial or older copy loses nothing, and brings back nothing that has been deleted."""
    if are_numbered_apart(fresh, stored):
        now, then = Moment.of(fresh), Moment.of(stored)
        # A part of a thread may end earlier than the stored copy, however many views it has.
        is_older = then.is_after(now) or (then.ends_later_than(now) and not fresh.complete)
        return replace(_reread(stored, fresh), masked=fresh.masked) if is_older else fresh
    if has_more_views(stored.views, fresh.views):
        return replace(_joined(_reread(stored, fresh), fresh), masked=fresh.masked)
    return _joined(fresh, stored)


def are_numbered_apart(fresh: Thread, stored: Thread) -> bool:
    """Where a post's number is its position, a deletion shifts it. Two copies are then joined by
    number only if one may be a part of the other."""
    if format_of(fresh.platform).posts_keep_numbers:
        return False
    now, then = Moment.of(fresh), Moment.of(stored)
    if fresh.complete and (now.at or "") > (then.at or ""):
        return True
    if stored.complete and then.ends_later_than(now):
        return True
    old = {post.number: post for post in stored.posts}
    return any(
        not post.is_same(old[post.number])
        if post.number in old
        else any(map(post.is_same, stored.posts))
        for post in fresh.posts
    )


def _reread(stored: Thread, fresh: Thread) -> Thread:
    """Takes the new reading of each post that both copies have unchanged."""
    texts = {(post.number, post.digest): post.text for post in fresh.posts if post.digest}
    posts = (replace(p, text=texts.get((p.number, p.digest or ""), p.text)) for p in stored.posts)
    return replace(stored, posts=tuple(posts))


def _joined(newer: Thread, older: Thread) -> Thread:
    posts = {post.number: post for post in newer.posts}
    automatic = {*newer.automatic, *older.automatic}
    withdrawn = {*newer.withdrawn, *older.withdrawn}
    # A post that the copy should have had, and lacks, was deleted. If a complete copy only ends
    # early, it may have been taken before the post was written.
    known_up_to = newer.posts[-1].number if newer.complete else newer.whole_up_to
    if newer.complete and has_more_views(newer.views, older.views):
        known_up_to = older.posts[-1].number
    marked = any(post.accepted for post in newer.posts)
    for old in older.posts:
        if new := posts.get(old.number):
            if new.updated_at and (old.updated_at or "") > new.updated_at:
                posts[old.number] = replace(old, accepted=new.accepted)
        elif old.number > known_up_to:
            posts[old.number] = replace(old, accepted=old.accepted and not marked)
        elif old.number not in automatic:
            withdrawn.add(old.number)
    kept = tuple(posts[number] for number in sorted(posts.keys() - withdrawn - automatic))
    added = {post.number for post in newer.posts} - {post.number for post in older.posts}
    titled_by_slug = newer.title == (newer.slug or "").replace("-", " ")
    forum = fullest_forum(newer.forum or "", older.forum or "") or None
    addressed = max(newer, older, key=lambda copy: (copy.forum == forum, bool(copy.slug)))
    return replace(
        newer,
        posts=kept or newer.posts,
        title=(older.title if titled_by_slug else newer.title) or newer.title or older.title,
        forum=forum,
        url=addressed.url or newer.url or older.url,
        slug=newer.slug or older.slug,
        created_at=newer.created_at or older.created_at,
        complete=newer.complete or (older.complete and not added),
        withdrawn=tuple(sorted(withdrawn)),
        automatic=tuple(sorted(automatic)),
        first_post=newer.first_post or older.first_post,
        views=older.views if newer.views is None else newer.views,
        category=newer.category or older.category,
        tags=older.tags if newer.tags is None else newer.tags,
    )
