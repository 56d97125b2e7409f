"""Writes what a run has made or learnt of an entry, and reapplies the entry's review."""

import json

from summarizer.entry import Entry
from summarizer.errors import StorageError
from summarizer.facts.columns import FACTS_VERSION, with_columns, with_facts
from summarizer.kb import current, withdrawals
from summarizer.kb.changed_posts import carried_over, removed_posts, same_posts
from summarizer.kb.database import Database
from summarizer.kb.documents import dump_entry, dump_thread, load_entry, load_thread, stored_thread
from summarizer.kb.lost_words import keep_old_texts, lost_by
from summarizer.sources import Moment, Topic, mask_secrets, moment_of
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


def catch_up(database: Database, entry_id: str, topic: Topic) -> bool:
    """Merges a dump's topic into the stored thread. True if the entry still fits the thread."""
    ((key, fingerprint, details, withdrawn),) = database.rows(
        "SELECT key, fingerprint, details, withdrawn FROM entries WHERE id = ?", [entry_id]
    )
    same_dump = fingerprint == topic.fingerprint
    same_details = details == _details(topic.moment, topic.category, topic.tags)
    if same_dump and same_details and not withdrawn:
        return True
    with database.writing():
        before = stored_thread(database, key)
        after = topic.applied_to(before, same_dump=same_dump)
        if not after.posts:
            withdrawals.withdraw(database, topic.identity, topic.moment, private=False)
            return False
        if withdrawn and topic.has_posts:
            withdrawals.restore(database, key, before.identity)
        same = same_posts(before, after) and (same_dump or _setting(before) == _setting(after))
        update_thread(database, entry_id, after, topic.fingerprint if same and fingerprint else "")
        if any(mask_secrets(post.text) != post.text for post in after.posts):
            # An earlier release missed a secret. With no recipe, the thread is read again.
            database.rows("UPDATE entries SET recipe = '' WHERE key = ?", [key])
            return False
    return bool(same and fingerprint)


def update_thread(database: Database, entry_id: str, thread: Thread, fingerprint: str) -> None:
    """Puts a later state of its thread under an entry. With no fingerprint, the next run makes the
    entry again, and until then the gate holds it back if it has words that the thread has lost."""
    ((key, step, withdrawn),) = database.rows(
        "SELECT key, review, withdrawn FROM entries WHERE id = ?", [entry_id]
    )
    entry, before = _stored(database, key)
    keep_old_texts(database, key, before, thread)
    changed = before.text_digest != thread.text_digest
    database.rows(
        "UPDATE entries SET title = ?, fingerprint = ?, revision = revision + ? WHERE key = ?",
        [thread.title, fingerprint, changed, key],
    )
    entry = with_columns(carried_over(entry, before, thread), thread)
    entry = _save(database, key, step, entry, thread)
    if not withdrawn:
        current.index(database, key, entry, thread)


def reread_facts(database: Database) -> None:
    """Gives every entry the errors and versions that this release reads in its stored thread."""
    if database.value("SELECT version FROM facts_version") == FACTS_VERSION:
        return
    for (key,) in database.rows("SELECT key FROM entries"):
        with database.writing():
            try:
                entry, thread = _stored(database, key)
            except StorageError:
                continue  # The run makes a damaged entry again, or reports it.
            if (reread := with_facts(entry, thread)) == entry:
                continue
            ((step, withdrawn),) = database.rows(
                "SELECT review, withdrawn FROM entries WHERE key = ?", [key]
            )
            database.rows("UPDATE entries SET revision = revision + 1 WHERE key = ?", [key])
            reread = _save(database, key, step, reread, thread)
            if not withdrawn:
                current.index(database, key, reread, thread)
    with database.writing():
        database.rows("UPDATE facts_version SET version = ?", [FACTS_VERSION])


def _details(moment: Moment, category: str | None, tags: tuple[str, ...] | None) -> str:
    """What may differ between two copies that have one fingerprint."""
    return json.dumps([moment.views, category, tags, moment.active_at, moment.seen_at])


def _setting(thread: Thread) -> tuple[object, ...]:
    """What an entry depends on besides the words of the posts."""
    return thread.forum, thread.complete, [(post.author, post.reply_to) for post in thread.posts]


def _stored(database: Database, key: int) -> tuple[Entry, Thread]:
    ((entry, thread),) = database.rows(
        "SELECT generated, thread FROM documents JOIN threads USING (key) WHERE key = ?", [key]
    )
    return load_entry(entry), load_thread(thread)


def _save(database: Database, key: int, step: int | None, entry: Entry, thread: Thread) -> Entry:
    """Returns the current entry, which is the reviewed one if there is a review."""
    entry = lost_by(database, key, thread).dropped_from(entry)
    details = _details(moment_of(thread), thread.category, thread.tags)
    database.rows("UPDATE entries SET details = ? WHERE key = ?", [details, key])
    database.rows("UPDATE documents SET generated = ? WHERE key = ?", [dump_entry(entry), key])
    database.rows("UPDATE threads SET thread = ? WHERE key = ?", [dump_thread(thread), key])
    return current.refresh(database, key, step, entry, thread)


def _reading(thread: Thread) -> tuple[object, ...]:
    return thread.text_digest, [post.digest for post in thread.posts]


def _reread_snapshots(database: Database, key: int, earlier: Thread, thread: Thread) -> None:
    """The dump is unchanged, so whatever differs between the two threads is only how they were
    read. Reviews and labels of the earlier reading get the new one, so they do not turn stale."""
    if any(post.number in thread.withdrawn for post in removed_posts(earlier, thread)):
        return  # The earlier reading missed a deletion, and that is a real change.
    for table in ("reviews", "labels"):
        sql = f"SELECT step, thread FROM {table} WHERE key = ? AND thread IS NOT NULL"
        for step, seen in database.rows(sql, [key]):
            if same_posts(load_thread(seen), earlier):
                update = f"UPDATE {table} SET thread = ? WHERE step = ?"
                database.rows(update, [dump_thread(thread), step])
