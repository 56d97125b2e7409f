"""Topics that their forum has made private or deleted.

Dumps may be read in any order, so a withdrawal records the moment of its copy. Only a newer public
copy brings the topic back, and a private copy that is older than the stored one changes nothing.
"""

from dataclasses import replace

from summarizer.kb import current
from summarizer.kb.database import Database
from summarizer.kb.documents import stored_thread
from summarizer.kb.identities import closest_entry, forget, matching_rows
from summarizer.sources import Moment, moment_of
from summarizer.thread import Identity


def withdraw(database: Database, identity: Identity, moment: Moment, *, private: bool) -> bool:
    row = closest_entry(database, "key, withdrawn", identity)
    if row is None:
        # The title of a topic that was never public is not stored. Without it, only the forum
        # or the date can keep the record from barring another forum's topic.
        if identity.forum or identity.created_at:
            _record(database, replace(identity, title=""), moment, private)
        forget(database, "failures", identity)
        return False
    key, already = row
    thread = stored_thread(database, key)
    stored = moment_of(thread)
    # A record that says that a topic has gone is read as Discourse's, whatever its site.
    if identity.platform not in ("discourse", thread.platform):
        return False
    if not already and stored.is_after(moment):
        return False
    no_earlier_than_stored = replace(
        moment,
        active_at=max(moment.active_at, stored.active_at),
        seen_at=moment.seen_at or stored.seen_at,
    )
    _record(database, thread.identity, no_earlier_than_stored, private)
    forget(database, "failures", identity)
    if not already:
        # With no recipe, the next run that reads a newer public copy makes the entry again.
        database.rows(
            "UPDATE entries SET withdrawn = 1, recipe = '', revision = revision + 1 WHERE key = ?",
            [key],
        )
        current.unindex(database, key)
    return not already


def restore(database: Database, key: int, identity: Identity) -> None:
    """For a topic that a newer copy shows to be public again."""
    database.rows("UPDATE entries SET withdrawn = 0, revision = revision + 1 WHERE key = ?", [key])
    forget(database, "withdrawals", identity)


def is_withdrawn(
    database: Database, identity: Identity, moment: Moment, include_private: bool
) -> bool:
    return any(
        not (moment.is_after(known) or (private and include_private))
        for _, known, private in _recorded(database, identity)
    )


def _record(database: Database, identity: Identity, moment: Moment, private: bool) -> None:
    """Two withdrawals are both kept unless one is surely the later."""
    moment = replace(moment, whole=True, stored=True)
    for rowid, known, was_private in _recorded(database, identity):
        if known.is_after(moment) or (known, was_private) == (moment, private):
            return
        if moment.is_after(known):
            database.rows("DELETE FROM withdrawals WHERE rowid = ?", [rowid])
    about = [identity.topic_id, identity.forum, identity.created_at, identity.title]
    database.rows(
        "INSERT INTO withdrawals VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [*about, moment.views, moment.active_at, moment.seen_at, private],
    )


def _recorded(database: Database, identity: Identity) -> list[tuple[int, Moment, bool]]:
    columns = "rowid, views, shown_at, seen_at, private"
    return [
        (rowid, Moment(views, active_at or "", seen_at or "", stored=True), bool(private))
        for _, (rowid, views, active_at, seen_at, private) in matching_rows(
            database, "withdrawals", columns, identity
        )
    ]
