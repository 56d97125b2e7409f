"""Topics that their forum has made private or deleted.

Dumps may be read in any order, so a withdrawal records how new its copy was. Only a newer public
copy brings the topic back, and a private copy that is older than the stored one changes nothing.
"""

from summarizer.kb import current
from summarizer.kb.database import Database
from summarizer.kb.documents import stored_thread
from summarizer.kb.identities import closest_entry, forget, matching_rows
from summarizer.sources import Moment
from summarizer.thread import Identity


def withdraw(database: Database, identity: Identity, moment: Moment) -> bool:
    row = closest_entry(database, "key, withdrawn", identity)
    if row is None:
        # The title of a topic that was never public is not stored. Without it, only the forum
        # or the date can keep the record from barring another forum's topic.
        if identity.forum or identity.created_at:
            untitled = Identity(
                topic_id=identity.topic_id, forum=identity.forum, created_at=identity.created_at
            )
            _record(database, untitled, moment)
        forget(database, "failures", identity)
        return False
    key, already = row
    thread = stored_thread(database, key)
    stored = Moment.of(thread)
    if not already and stored.is_after(moment):
        return False
    _record(database, thread.identity, Moment(moment.views, moment.or_later(stored).at))
    forget(database, "failures", identity)
    if not already:
        # With no recipe, the next run that reads a newer public copy makes the entry again.
        database.rows(
            "UPDATE entries SET withdrawn = 1, recipe = '', revision = revision + 1 WHERE key = ?",
            [key],
        )
        current.unindex(database, key)
    return not already


def is_withdrawn(database: Database, identity: Identity, moment: Moment) -> bool:
    return any(not moment.is_after(known) for known in _recorded(database, identity))


def _record(database: Database, identity: Identity, moment: Moment) -> None:
    for known in _recorded(database, identity):
        moment = moment.or_later(known)
    forget(database, "withdrawals", identity)
    about = [identity.topic_id, identity.forum, identity.created_at, identity.title]
    database.rows(
        "INSERT INTO withdrawals VALUES (?, ?, ?, ?, ?, ?, NULL, 0)",
        [*about, moment.views, moment.at],
    )


def _recorded(database: Database, identity: Identity) -> list[Moment]:
    rows = matching_rows(database, "withdrawals", "views, shown_at", identity)
    return [Moment(*row) for _, row in rows]
