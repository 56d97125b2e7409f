"""The tables of articles. The records in them are JSON, which `summarizer.articles` reads."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import stored_thread
from summarizer.kb.filters import Filters, condition
from summarizer.kb.lost_words import LostWords, lost_words
from summarizer.kb.migrations import MIGRATIONS
from summarizer.kb.notes import Notes
from summarizer.kb.word_search import BEST_FIXES_FIRST

# A migration may change what every entry says, so the format is part of an entry's revision.
_REVISION = f"'{len(MIGRATIONS)}.' || entries.revision"


class EntryRow(NamedTuple):
    key: int
    published: bool  # Whether an article may show it.
    document: str


class DecisionRow(NamedTuple):
    step: int
    articles: str  # The ids of the articles that it touched, with spaces between them.
    action: str
    reviewer: str | None
    made_at: str
    undone_at: str | None


class ArticleStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def writable(self) -> bool:
        return self._database.writable

    def reading(self) -> AbstractContextManager[None]:
        return self._database.reading()

    def writing(self) -> AbstractContextManager[None]:
        return self._database.writing(durable=True)

    def entries(self, keys: Iterable[int] | None = None) -> Iterator[EntryRow]:
        """In the order in which they were first stored."""
        published, values = condition(self._database, Filters())
        sql = (
            f"SELECT key, {published} AND status != 'not_a_question', {DOCUMENT}"
            f" FROM entries JOIN documents USING (key) WHERE {_among('key', keys)} ORDER BY key"
        )
        read = self._database.stream if keys is None else self._database.rows
        return map(EntryRow._make, read(sql, values))

    def passing(self, filters: Filters, keys: Iterable[int] | None = None) -> set[int]:
        where, values = condition(self._database, filters)
        sql = f"SELECT key FROM entries WHERE {_among('key', keys)} AND {where}"
        return {key for (key,) in self._database.rows(sql, values)}

    def with_best_fixes(self, filters: Filters, keys: Iterable[int], count: int) -> list[int]:
        where, values = condition(self._database, filters)
        sql = (
            f"SELECT key FROM entries WHERE {_among('key', keys)} AND {where}"
            f" ORDER BY {BEST_FIXES_FIRST}, key LIMIT ?"
        )
        return [key for (key,) in self._database.rows(sql, [*values, count])]

    def key_of(self, entry_id: str) -> int | None:
        key: int | None = self._database.value("SELECT key FROM entries WHERE id = ?", [entry_id])
        return key

    def signatures(self, key: int) -> list[str]:
        sql = "SELECT signature FROM signatures WHERE key = ? ORDER BY signature"
        return [signature for (signature,) in self._database.rows(sql, [key])]

    def question(self, key: int) -> str:
        post = stored_thread(self._database, key).question
        return post.text if post else ""

    def post_url(self, key: int, number: int) -> str | None:
        return stored_thread(self._database, key).post_url(number)

    def changed_entries(self) -> dict[int, str]:
        """The present revision of each entry that is new or has changed since it was placed."""
        return dict(
            self._database.rows(
                f"SELECT key, {_REVISION} FROM entries LEFT JOIN placements USING (key)"
                f" WHERE placements.revision IS NOT {_REVISION}"
            )
        )

    def with_lost_words(self, keys: Iterable[int]) -> set[int]:
        """The threads that have been withdrawn, or have lost a post or some words."""
        sql = (
            f"SELECT key FROM entries WHERE {_among('key', keys)}"
            " AND (withdrawn OR key IN (SELECT key FROM old_texts))"
        )
        return {key for (key,) in self._database.rows(sql)}

    def lost_words(self, keys: Iterable[int]) -> LostWords:
        return lost_words(self._database, keys)

    def note(self, article_id: str) -> str | None:
        return Notes(self._database).of(article_id)

    def saves(self) -> int:
        """How often the records have been saved, by which a writer notices another."""
        return int(self._database.value("SELECT saves FROM article_saves"))

    def count_save(self) -> int:
        self._database.rows("UPDATE article_saves SET saves = saves + 1")
        return self.saves()

    def forwards(self) -> dict[str, str]:
        """For each article that has merged into another, the other's id."""
        sql = "SELECT id, merged_into FROM articles WHERE merged_into IS NOT NULL ORDER BY rowid"
        return dict(self._database.rows(sql))

    def is_taken(self, new_id: str) -> bool:
        sql = "SELECT 1 FROM articles WHERE id = ?1 UNION ALL SELECT 1 FROM remedies WHERE id = ?1"
        return bool(self._database.value(sql, [new_id]))

    def articles(self, article_id: str | None = None) -> list[tuple[str, str]]:
        """Each id with its record, the oldest first. Without an id, all of them."""
        return self._records("SELECT id, record FROM articles", "id", article_id)

    def remedies(self, article_id: str | None = None) -> list[tuple[str, str]]:
        return self._records("SELECT id, record FROM remedies", "article", article_id)

    def placements(self, article_id: str | None = None) -> list[tuple[int, str]]:
        sql = "SELECT key, record FROM placements"
        return [(int(key), record) for key, record in self._records(sql, "article", article_id)]

    def placements_of(self, keys: Iterable[int]) -> list[tuple[int, str]]:
        return self._database.rows(
            f"SELECT key, record FROM placements WHERE {_among('key', keys)}"
        )

    def save_article(self, article_id: str, merged_into: str | None, record: str) -> None:
        self._database.rows(
            "INSERT INTO articles VALUES (?1, ?2, ?3)"
            " ON CONFLICT (id) DO UPDATE SET merged_into = ?2, record = ?3",
            [article_id, merged_into, record],
        )

    def save_remedy(self, remedy_id: str, article_id: str, record: str) -> None:
        self._database.rows(
            "INSERT INTO remedies VALUES (?1, ?2, ?3)"
            " ON CONFLICT (id) DO UPDATE SET article = ?2, record = ?3",
            [remedy_id, article_id, record],
        )

    def save_placement(self, key: int, article_id: str | None, revision: str, record: str) -> None:
        sql = "INSERT OR REPLACE INTO placements VALUES (?, ?, ?, ?)"
        self._database.rows(sql, [key, article_id, revision, record])

    def decisions(self) -> list[DecisionRow]:
        """The oldest first."""
        sql = f"SELECT {', '.join(DecisionRow._fields)} FROM article_decisions ORDER BY step"
        return [DecisionRow(*row) for row in self._database.rows(sql)]

    def changes_of(self, step: int) -> str:
        sql = "SELECT changes FROM article_decisions WHERE step = ?"
        return str(self._database.value(sql, [step]))

    def add_decision(
        self, articles: str, action: str, reviewer: str | None, made_at: str, changes: str
    ) -> int:
        return self._database.insert(
            "INSERT INTO article_decisions (articles, action, reviewer, made_at, changes)"
            " VALUES (?, ?, ?, ?, ?)",
            [articles, action, reviewer, made_at, changes],
        )

    def mark_undone(self, step: int, undone_at: str | None) -> None:
        sql = "UPDATE article_decisions SET undone_at = ? WHERE step = ?"
        self._database.rows(sql, [undone_at, step])

    def format_4_threads(self) -> dict[str, list[int]]:
        """The threads of each article id that format 4 gave out, the oldest id first."""
        threads: dict[str, list[int]] = {}
        sql = "SELECT article, key FROM article_history ORDER BY rowid"
        for article_id, key in self._database.rows(sql):
            threads.setdefault(article_id, []).append(key)
        return threads

    def format_4_outlines(self) -> list[str]:
        return [outline for (outline,) in self._database.rows("SELECT outline FROM outlines")]

    def format_4_wordings(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT article, wording FROM wordings"))

    def _records(self, sql: str, column: str, value: str | None) -> list[tuple[str, str]]:
        if value is None:
            return self._database.rows(f"{sql} ORDER BY rowid")
        return self._database.rows(f"{sql} WHERE {column} = ? ORDER BY rowid", [value])


def _among(column: str, keys: Iterable[int] | None) -> str:
    # The keys are numbers, and may be more than SQLite takes as parameters.
    return "1" if keys is None else f"{column} IN ({','.join(map(str, keys))})"
