"""Fills the word index after a migration, and builds or completes the embedding index."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from summarizer.errors import StorageError
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import DamagedDocument, load_entry, load_thread
from summarizer.kb.embeddings import EmbeddingIndex, erase, installed_model, texts_of
from summarizer.kb.words import index_words

TEXTS = (
    f"SELECT key, {DOCUMENT}, thread FROM entries JOIN documents USING (key)"
    " JOIN threads USING (key) WHERE NOT withdrawn"
)


def fill_word_index(database: Database) -> None:
    lacking = "SELECT key FROM entries WHERE key NOT IN (SELECT rowid FROM words)"
    for (key,) in database.rows(lacking):
        for _, entry, thread in database.rows(f"{TEXTS} AND key = ?", [key]):
            # Reading a damaged entry reports the damage, and the other entries stay usable.
            with suppress(DamagedDocument):
                index_words(database, key, load_entry(entry), load_thread(thread))


def outdated_keys(database: Database) -> list[int]:
    """Starts an index if there is none, and returns the keys of the entries that it lacks."""
    index = EmbeddingIndex(database)
    try:
        index.path.touch()
    except OSError as error:
        raise StorageError(f"Cannot write {index.path}: {error.strerror}.") from error
    for (key,) in database.rows("SELECT key FROM entries WHERE withdrawn"):
        erase(database, key)
    return [
        key
        for key, entry, thread in database.stream(f"{TEXTS} ORDER BY key")
        if index.outdated(key, texts_of(load_entry(entry), load_thread(thread)))
    ]


def embed_entries(database: Database, keys: Sequence[int], advance: Callable[[], None]) -> None:
    """Each entry is written as it is done, so an interrupted build loses nothing."""
    index = EmbeddingIndex(database)
    for key in keys:
        # Read again, since a run or a reviewer may have changed the entry meanwhile.
        for _, entry, thread in database.rows(f"{TEXTS} AND key = ?", [key]):
            index.write(key, texts_of(load_entry(entry), load_thread(thread)), installed_model)
        advance()
