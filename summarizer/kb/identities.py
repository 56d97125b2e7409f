"""Finds the rows that are about a topic, among those of other forums with the same topic id."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from summarizer.kb.database import Database
from summarizer.kb.documents import stored_thread
from summarizer.thread import Identity


def matching_rows(
    database: Database, table: str, columns: str, identity: Identity
) -> Iterator[tuple[Identity, list[Any]]]:
    topic_id = identity.topic_id
    sql = f"SELECT rowid, forum, created_at, title, {columns} FROM {table} WHERE topic_id = ?"
    for rowid, forum, created_at, title, *row in database.rows(sql, [topic_id]):
        known = Identity(topic_id=topic_id, forum=forum, created_at=created_at, title=title)
        if table == "entries" and identity.first_post and not identity.matches(known):
            # A renamed topic is known by its first post, which means reading the stored thread.
            known = replace(known, first_post=stored_thread(database, rowid).first_post)
        if identity.matches(known):
            yield known, row


def closest_entry(database: Database, columns: str, identity: Identity) -> list[Any] | None:
    """None also when two entries fit equally, since a guess could harm another forum's entry."""
    fitting = [
        (_closeness(identity, known), row)
        for known, row in matching_rows(database, "entries", columns, identity)
    ]
    fitting.sort(key=lambda pair: pair[0], reverse=True)
    if not fitting or (len(fitting) > 1 and fitting[0][0] == fitting[1][0]):
        return None
    return fitting[0][1]


def forget(database: Database, table: str, identity: Identity) -> None:
    for _, (rowid,) in matching_rows(database, table, "rowid", identity):
        database.rows(f"DELETE FROM {table} WHERE rowid = ?", [rowid])


def _closeness(identity: Identity, known: Identity) -> tuple[bool, ...]:
    same_forum = (identity.forum or "").casefold() == (known.forum or "").casefold()
    return (
        identity.forum is not None and same_forum,
        identity.created_at is not None and identity.created_at == known.created_at,
        identity.title == known.title,
        same_forum,
    )
