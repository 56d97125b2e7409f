"""Writes what a run has made or learnt of an entry, and reapplies the entry's review."""

import json
from dataclasses import replace

from summarizer.entry import Entry
from summarizer.facts.columns import with_columns
from summarizer.kb import current
from summarizer.kb.changed_posts import carried_over, removed_posts, same_posts, without_posts
from summarizer.kb.database import Database
from summarizer.kb.documents import dump_entry, dump_thread, load_entry, load_thread
from summarizer.kb.lost_words import keep_old_texts, lost_by
from summarizer.thread import Thread


def store(database: Database, entry: Entry, thread: Thread, fingerprint: str, recipe: str) -> None:
    about = [thread.forum, thread.created_at, thread.title, fingerprint, recipe]
    rows = database.rows("SELECT key, review, fingerprint FROM entries WHERE id = ?", [entry.id])
    if rows:
        ((key, step, earlier_fingerprint),) = rows
        earlier, earlier_thread = _stored(database, key)
        same_dump = fingerprint == earlier_fingerprint
        keep_old_texts(database, key, earlier_thread, thread, same_dump=same_dump)
        if same_dump and _reading(earlier_thread) != _reading(thread):
            _reread_snapshots(database, key, earlier_thread, thread)
        # A review page that is open stays valid unless it would now look different.
        changed = (
            earlier.but(provenance=entry.provenance, views=entry.views) != entry
            or earlier_thread.text_digest != thread.text_digest
        )
        database.rows(
            "UPDATE entries SET forum = ?, created_at = ?, title = ?, fingerprint = ?, recipe = ?,"
            " revision = revision + max(?, withdrawn), withdrawn = 0 WHERE key = ?",
            [*about, changed, key],
        )
    else:
        step = None
        key = database.insert(
            "INSERT INTO entries (id, topic_id, forum, created_at, title, fingerprint, recipe,"
            " status, certainty, state, stale, regenerated, revision)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, '', 0, '', 0, 0, 1)",
            [entry.id, entry.topic_id, *about],
        )
        database.rows("INSERT INTO documents VALUES (?, '{}', NULL)", [key])
        database.rows("INSERT INTO threads VALUES (?, '{}')", [key])
    current.index(database, key, _save(database, key, step, entry, thread), thread)


def update_details(
    database: Database,
    entry_id: str,
    views: int | None,
    category: str | None,
    tags: tuple[str, ...] | None,
) -> None:
    stored = database.value("SELECT details FROM entries WHERE id = ?", [entry_id])
    old_views, old_category, old_tags = json.loads(stored) if stored else (None, None, None)
    old_tags = None if old_tags is None else tuple(old_tags)
    if views is not None and views < (old_views or 0):
        return  # A view count only rises, so this copy is older than the stored one.
    views = old_views if views is None else views
    category = category or old_category
    tags = old_tags if tags is None else tags
    # An entry that was stored in format 1 has no details, and so gains its columns here.
    if stored and (views, category, tags) == (old_views, old_category, old_tags):
        return
    with database.writing():
        for key, step in database.rows("SELECT key, review FROM entries WHERE id = ?", [entry_id]):
            entry, thread = _stored(database, key)
            thread = replace(thread, views=views, category=category, tags=tags)
            _save(database, key, step, with_columns(entry, thread), thread)


def withdraw_posts(database: Database, entry_id: str, numbers: set[int]) -> None:
    sql = "SELECT key, review FROM entries WHERE id = ? AND NOT withdrawn"
    for key, step in database.rows(sql, [entry_id]):
        entry, thread = _stored(database, key)
        public = without_posts(thread, numbers)
        if public.posts and public.posts != thread.posts:
            # The stored thread no longer matches the fingerprint, so the next run remakes it.
            database.rows(
                "UPDATE entries SET fingerprint = '', revision = revision + 1 WHERE key = ?", [key]
            )
            keep_old_texts(database, key, thread, public)
            entry = carried_over(entry, thread, public)
            current.index(database, key, _save(database, key, step, entry, public), public)


def _stored(database: Database, key: int) -> tuple[Entry, Thread]:
    ((entry, thread),) = database.rows(
        "SELECT generated, thread FROM documents JOIN threads USING (key) WHERE key = ?", [key]
    )
    return load_entry(entry), load_thread(thread)


def _save(database: Database, key: int, step: int | None, entry: Entry, thread: Thread) -> Entry:
    """Returns the current entry, which is the reviewed one if there is a review."""
    entry = lost_by(database, key, thread).dropped_from(entry)
    details = json.dumps([thread.views, thread.category, thread.tags])
    database.rows("UPDATE entries SET details = ? WHERE key = ?", [details, key])
    database.rows("UPDATE documents SET generated = ? WHERE key = ?", [dump_entry(entry), key])
    database.rows("UPDATE threads SET thread = ? WHERE key = ?", [dump_thread(thread), key])
    return current.refresh(database, key, step, entry, thread)


def _reading(thread: Thread) -> tuple[object, ...]:
    return thread.text_digest, [post.digest for post in thread.posts]


def _reread_snapshots(database: Database, key: int, earlier: Thread, thread: Thread) -> None:
    """The dump is unchanged, so whatever differs between the two threads is only how they were
    read. Reviews of the earlier reading get the new one, which keeps them from turning stale."""
    if any(post.number in thread.withdrawn for post in removed_posts(earlier, thread)):
        return  # The earlier reading missed a deletion, and that is a real change.
    sql = "SELECT step, thread FROM reviews WHERE key = ? AND thread IS NOT NULL"
    for step, seen in database.rows(sql, [key]):
        if same_posts(load_thread(seen), earlier):
            database.rows(
                "UPDATE reviews SET thread = ? WHERE step = ?", [dump_thread(thread), step]
            )
