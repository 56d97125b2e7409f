"""Fills in all that can be worked out from what is stored, once, after the migrations have run.

The rest of the package can therefore take every entry and thread to be of the newest format.
"""

import json
from contextlib import suppress

from summarizer.facts.columns import with_columns
from summarizer.kb import current, indexing
from summarizer.kb.database import Database
from summarizer.kb.documents import (
    DamagedDocument,
    dump_entry,
    dump_thread,
    load_entry,
    load_thread,
    stored_thread,
)
from summarizer.kb.lost_words import recover_old_texts
from summarizer.sources import with_addresses

TABLES_WITH_THREADS = ("threads", "reviews", "labels")


def fill_in(database: Database) -> None:
    for key, step in database.rows("SELECT key, review FROM entries"):
        # The other entries stay usable, and reading a damaged one reports the damage.
        with suppress(DamagedDocument):
            _upgrade_threads(database, key)
            _upgrade_entry(database, key, step)
    indexing.fill_word_index(database)


def _upgrade_threads(database: Database, key: int) -> None:
    """Format 1 stored no addresses, and format 4 stored `whole_up_to`, which nothing needs."""
    for table in TABLES_WITH_THREADS:
        sql = f"SELECT rowid, thread FROM {table} WHERE key = ? AND json_valid(thread)"
        for rowid, document in database.rows(sql, [key]):
            values = json.loads(document)
            values.pop("whole_up_to", None)
            thread = load_thread(json.dumps(values))
            upgraded = dump_thread(thread if "url" in values else with_addresses(thread))
            database.rows(f"UPDATE {table} SET thread = ? WHERE rowid = ?", [upgraded, rowid])


def _upgrade_entry(database: Database, key: int, step: int | None) -> None:
    """Gives the entry the columns that need no model, and applies its review and note afresh."""
    thread = stored_thread(database, key)
    stored = load_entry(database.value("SELECT generated FROM documents WHERE key = ?", [key]))
    entry = with_columns(stored, thread)
    database.rows("UPDATE documents SET generated = ? WHERE key = ?", [dump_entry(entry), key])
    recover_old_texts(database, key, thread)
    current.refresh(database, key, step, entry, thread)
