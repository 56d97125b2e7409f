"""Builds the index of meanings, or brings it up to date."""

from collections.abc import Callable, Sequence

from summarizer.errors import StorageError
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry, load_thread
from summarizer.kb.meanings import Meanings, erase, installed, texts_of

TEXTS = (
    f"SELECT key, {DOCUMENT}, thread FROM entries JOIN documents USING (key)"
    " JOIN threads USING (key) WHERE NOT withdrawn"
)


def outdated_keys(database: Database) -> list[int]:
    """Starts an index if there is none, and returns the keys of the entries that it lacks."""
    meanings = Meanings(database)
    try:
        meanings.path.touch()
    except OSError as error:
        raise StorageError(f"Cannot write {meanings.path}: {error.strerror}.") from error
    for (key,) in database.rows("SELECT key FROM entries WHERE withdrawn"):
        erase(database, key)
    return [
        key
        for key, entry, thread in database.stream(f"{TEXTS} ORDER BY key")
        if meanings.outdated(key, texts_of(load_entry(entry), load_thread(thread)))
    ]


def embed_entries(database: Database, keys: Sequence[int], advance: Callable[[], None]) -> None:
    """Each entry is written as it is done, so an interrupted build loses nothing."""
    meanings = Meanings(database)
    for key in keys:
        # Read again, since a run or a reviewer may have changed the entry meanwhile.
        for _, entry, thread in database.rows(f"{TEXTS} AND key = ?", [key]):
            meanings.write(key, texts_of(load_entry(entry), load_thread(thread)), installed)
        advance()
