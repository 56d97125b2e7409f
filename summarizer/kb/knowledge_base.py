"""What runs and commands do with a knowledge base."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Self

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.errors import StorageError, UsageError
from summarizer.kb import documents, facets, indexing, storing, withdrawals
from summarizer.kb.article_store import ArticleStore
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry, load_thread
from summarizer.kb.embeddings import EmbeddingIndex
from summarizer.kb.filters import EVERYTHING_KEPT, Filters, condition
from summarizer.kb.identities import closest_entry, forget
from summarizer.kb.label_export import labelled, own_labels
from summarizer.kb.labels import Labels
from summarizer.kb.lost_words import LostWords, lost_words
from summarizer.kb.migrations import derived
from summarizer.kb.notes import Notes
from summarizer.kb.query import parse
from summarizer.kb.queue import Queue
from summarizer.kb.reviews import Reviews
from summarizer.kb.runs import Runs
from summarizer.kb.sample import Sampling
from summarizer.kb.search import Search
from summarizer.labels.label import Label
from summarizer.sources import Moment, Topic
from summarizer.thread import Identity, Thread

LOCK_NAME = "run.lock"


@dataclass(frozen=True, slots=True)
class Stored:
    entry_id: str
    fingerprint: str
    recipe: str
    model: str


@dataclass(frozen=True, slots=True)
class Failure:
    topic_id: int
    forum: str | None
    title: str
    cause: str


class KnowledgeBase:
    """`reviewer` is the name that the reviews and labels made through it carry."""

    def __init__(self, database: Database, reviewer: str | None = None) -> None:
        self.database = database
        self.reviewer = reviewer
        self.reviews = Reviews(database, reviewer)
        self.labels = Labels(database, reviewer)
        self.sample = Sampling(database)
        self.runs = Runs(database)
        self.notes = Notes(database)
        self.article_store = ArticleStore(database)
        self.embeddings = EmbeddingIndex(database)
        self.folder = database.path.parent
        self._promised: dict[str, Identity] = {}  # Ids given to entries that are not stored yet.

    @classmethod
    def open(
        cls,
        folder: Path,
        *,
        create: bool = False,
        reviewer: str | None = None,
        read_only: bool = False,
    ) -> Self:
        """With `read_only` it changes nothing, once an older format has been upgraded."""
        database = Database(folder, create=create, after_migration=derived.fill_in)
        database.writable &= not read_only
        return cls(database, reviewer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def writer_lock(self) -> Iterator[None]:
        """Keeps out a second run, which would pay for the same threads. Reviews need no lock."""
        import filelock

        folder = self.folder
        lock = filelock.FileLock(folder / LOCK_NAME, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout as error:
            raise StorageError(
                f"Another run is writing to {folder}. Wait for it, or choose another --kb."
            ) from error
        except OSError as error:
            raise StorageError(
                f"Cannot write to {folder}: {error.strerror}. Choose another folder with --kb."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def lookup(self, identity: Identity) -> Stored | None:
        """The stored copy of a topic, even a withdrawn one."""
        row = closest_entry(self.database, "id, fingerprint, recipe, model", identity)
        return Stored(*row) if row else None

    def new_id(self, identity: Identity) -> str:
        with_forum = identity.new_entry_id(with_forum=True)
        choices = chain(
            (identity.new_entry_id(), with_forum), (f"{with_forum}-{n}" for n in count(2))
        )
        return next(
            choice
            for choice in choices
            if not self.database.value("SELECT 1 FROM entries WHERE id = ?", [choice])
            and self._promised.setdefault(choice, identity) == identity
        )

    def store(self, entry: Entry, thread: Thread, *, fingerprint: str, recipe: str) -> None:
        """Storing a withdrawn topic publishes it again, so a run asks `is_withdrawn` first."""
        with self.database.writing():
            storing.store(self.database, entry, thread, fingerprint, recipe)
            forget(self.database, "failures", thread.identity)
            forget(self.database, "withdrawals", thread.identity)
        self._promised.pop(entry.id, None)

    def catch_up(self, entry_id: str, topic: Topic) -> bool:
        """Merges a dump's topic into the stored thread, and says whether the entry still fits it.

        This too publishes a withdrawn topic again."""
        return storing.catch_up(self.database, entry_id, topic)

    def update_thread(self, entry_id: str, thread: Thread, *, fingerprint: str = "") -> None:
        """Without a `fingerprint`, the next run makes the entry again."""
        with self.database.writing():
            storing.update_thread(self.database, entry_id, thread, fingerprint)

    def withdraw(self, identity: Identity, moment: Moment, *, private: bool = False) -> bool:
        """Unpublishes a topic that has gone, and keeps its reviews. True if an entry left.

        `moment` is that of the copy which shows this. A `private` topic is only restricted or
        unlisted, and comes back in a run that includes such topics."""
        with self.database.writing():
            return withdrawals.withdraw(self.database, identity, moment, private=private)

    def is_withdrawn(
        self, identity: Identity, moment: Moment, include_private: bool = False
    ) -> bool:
        """Whether a public copy of a topic is no newer than the topic's withdrawal."""
        return withdrawals.is_withdrawn(self.database, identity, moment, include_private)

    def topic_ids(self) -> set[int]:
        """Those of all the entries, whatever their forum, and even if withdrawn."""
        return {topic_id for (topic_id,) in self.database.rows("SELECT topic_id FROM entries")}

    def reread_facts(self) -> None:
        """Brings errors and versions up to this release's way of reading them, with no model."""
        storing.reread_facts(self.database)

    def lost_words(self, *entry_ids: str) -> LostWords:
        """The words that no text which rests on these entries' threads may hold."""
        sql = "SELECT key FROM entries WHERE id = ?"
        keys = [key for entry_id in entry_ids for (key,) in self.database.rows(sql, [entry_id])]
        return lost_words(self.database, keys)

    def held_back(self) -> int:
        """How many entries are unpublished because they hold words that their thread has lost."""
        return self.count(Filters(states=("held",), include_held=True))

    def declare_fields(self, prompt_label: str, fields: Iterable[DeclaredField]) -> None:
        with self.database.writing():
            documents.declare(self.database, prompt_label, fields)

    def declared_fields(self, prompt_label: str | None = None) -> tuple[DeclaredField, ...]:
        """One prompt's fields or, by default, those of every prompt that a run has used."""
        return documents.declared_fields(self.database, prompt_label)

    def dump_files(self) -> list[Path]:
        """The files that the entries were made from, as the runs named them."""
        return [Path(name) for name in facets.values_of(self.database, facets.DUMP) if name]

    def record_failure(self, identity: Identity, cause: str) -> None:
        with self.database.writing():
            forget(self.database, "failures", identity)
            self.database.rows(
                "INSERT INTO failures VALUES (?, ?, ?, ?, ?)",
                [identity.topic_id, identity.forum, identity.created_at, identity.title, cause],
            )

    def failures(self) -> list[Failure]:
        sql = "SELECT topic_id, forum, title, cause FROM failures ORDER BY topic_id, forum"
        return [Failure(*row) for row in self.database.rows(sql)]

    def entry(self, entry_id: str) -> Entry:
        return load_entry(self._document(DOCUMENT, "documents", entry_id))

    def published_entry(self, entry_id: str, filters: Filters = EVERYTHING_KEPT) -> Entry | None:
        """The entry, if an export with these filters would have it."""
        where, values = condition(self.database, filters)
        sql = f"SELECT {DOCUMENT} FROM entries JOIN documents USING (key) WHERE id = ? AND {where}"
        document = self.database.value(sql, [entry_id, *values])
        return load_entry(document) if document else None

    def thread(self, entry_id: str) -> Thread:
        return load_thread(self._document("thread", "threads", entry_id))

    def entries(self, filters: Filters = EVERYTHING_KEPT) -> Iterator[Entry]:
        where, values = condition(self.database, filters)
        for (document,) in self.database.stream(
            f"SELECT {DOCUMENT} FROM entries INDEXED BY entries_by_topic"
            f" JOIN documents USING (key) WHERE {where} ORDER BY topic_id, id",
            values,
        ):
            yield filters.with_own_families(load_entry(document))

    def ids(self, filters: Filters = EVERYTHING_KEPT) -> set[str]:
        where, values = condition(self.database, filters)
        rows = self.database.rows(f"SELECT id FROM entries WHERE {where}", values)
        return {entry_id for (entry_id,) in rows}

    def count(self, filters: Filters = EVERYTHING_KEPT) -> int:
        where, values = condition(self.database, filters)
        return int(self.database.value(f"SELECT count(*) FROM entries WHERE {where}", values))

    def require_match(self, filters: Filters) -> None:
        """Called before an output is replaced, so that a mistyped filter cannot empty it.

        A filter whose entries have all been withdrawn or held back passes: they have to go."""
        where, values = condition(self.database, filters, unpublished=True)
        options = " ".join(filters.described())
        if options and not self.database.rows(
            f"SELECT 1 FROM entries WHERE {where} LIMIT 1", values
        ):
            raise UsageError(f"No entry matches {options}, so nothing was written or removed.")

    def search(
        self, query: str, filters: Filters = EVERYTHING_KEPT, limit: int = 10
    ) -> list[Entry]:
        """Best first. The query is words, an error line or a whole traceback."""
        return [match.entry for match in self.searching(filters).matches(parse(query), limit)]

    def searching(self, filters: Filters = EVERYTHING_KEPT) -> Search:
        """For several queries, or to learn how well each entry fits."""
        return Search(self.database, filters)

    def entries_to_embed(self) -> list[int]:
        """Starts an embedding index if there is none, and returns the keys that it lacks."""
        return indexing.outdated_keys(self.database)

    def embed(self, keys: Sequence[int], advance: Callable[[], None] = lambda: None) -> None:
        indexing.embed_entries(self.database, keys, advance)

    def labelled(self, filters: Filters = EVERYTHING_KEPT) -> Iterator[tuple[Label, Thread]]:
        """One label for each thread that people have labelled or reviewed, with that thread."""
        return labelled(self.database, filters)

    def own_labels(self) -> list[Label]:
        return list(own_labels(self.database))

    def queue(self, filters: Filters, *, tab: str, order: str, search: str, blind: bool) -> Queue:
        return Queue(
            self.database,
            filters,
            tab=tab,
            order=order,
            search=search,
            blind=blind,
            reviewer=self.reviewer,
        )

    def edition(self) -> object:
        """Differs whenever an entry has been added, changed, reviewed or withdrawn."""
        sql = "SELECT count(*), total(revision), total(withdrawn) FROM entries"
        return self.database.rows(sql)[0]

    def _document(self, column: str, table: str, entry_id: str) -> str:
        document: str | None = self.database.value(
            f"SELECT {column} FROM entries JOIN {table} USING (key) WHERE id = ?", [entry_id]
        )
        if document is None:
            raise UsageError(f"There is no entry {entry_id} in {self.database.path.parent}.")
        return document
