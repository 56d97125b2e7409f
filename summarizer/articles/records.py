"""What is stored of articles: where each thread is, and what a model or the keeper has written.

Counts, orders and the entries' own texts are not stored. They are worked out on each use.
"""

import copy
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, Literal, TypeVar

from pydantic import Field

from summarizer.entry import Frozen
from summarizer.kb.article_store import ArticleStore

Judge = Literal["words", "model", "keeper"]
# An article has a title, a summary and checks. A remedy has a title and the last three.
Part = Literal["title", "summary", "check", "when", "cause", "steps"]
RecordT = TypeVar("RecordT", bound=Frozen)


class Statement(Frozen):
    part: Part
    text: str
    sources: dict[int, str]  # The key of each entry that it rests on, with that entry's digest.


class Wording(Frozen):
    """What a model wrote for an article or a remedy."""

    model: str
    recipe: str  # Stands for the prompt.
    checked: bool = False
    threads: int  # How many threads the article or remedy had then.
    shown: tuple[int, ...] = ()  # Every entry that the model saw, whether or not it named it.
    statements: tuple[Statement, ...] = ()
    # Of a remedy: its place in the model's own order, and whether only old versions need it.
    place: int = 0
    old_versions: bool = False


class ReadMark(Frozen):
    """An article as it was when the keeper last marked it as read."""

    at: str
    marks: frozenset[str]  # One for each thread and text.


class Section(Frozen):
    """What the records of an article and of a remedy have in common."""

    merged_into: str | None = None
    split_from: str | None = None
    wording: Wording | None = None
    rewritten: dict[Part, str] = {}  # By the keeper. An empty text leaves that part out.
    hidden: bool = False
    # The keeper has decided something about it. No model merges it into another.
    kept: bool = False


class ArticleRecord(Section):
    # The keeper's order of remedies. Later ones follow by their counts.
    order: tuple[str, ...] = ()
    reading: ReadMark | None = None
    # A model's work can be cut short, and these say what it still has to look for.
    may_have_twin: bool = False
    may_repeat_remedies: bool = False


class RemedyRecord(Section):
    article: str


class Sorting(Frozen):
    """The remedies that a thread offers, and those that failed in it."""

    by: Judge
    digest: str  # The entry's `text_digest` at the time.
    offers: tuple[str, ...] = ()
    # For each remedy, the place among the entry's failed attempts.
    failed: dict[str, int] = Field(default_factory=dict)
    recipe: str = ""  # Stands for the model and the prompt, if a model decided.


class Placement(Frozen):
    """Where one thread is. A withdrawn thread keeps its place, in case it returns."""

    article: str | None = None
    by: Judge = "words"
    digest: str = ""  # The entry's `problem_digest` at the time.
    recipe: str = ""  # Stands for the model and the prompt, if a model decided.
    pinned: bool = False  # A decision of the keeper rests on it, so only the keeper moves it.
    sorting: Sorting | None = None
    revision: str = ""  # Of the entry, when it was last looked at.
    fix_url: str | None = None  # Kept here so that showing an article reads no thread.


class Records:
    """Some or all of the stored records. They are changed in memory, and `save` writes them."""

    def __init__(self, store: ArticleStore) -> None:
        self.store = store
        self._saves = store.saves()
        self.articles: dict[str, ArticleRecord] = {}  # The oldest first, like the remedies.
        self.remedies: dict[str, RemedyRecord] = {}
        self.placements: dict[int, Placement] = {}
        self._forwards = store.forwards()
        self._saved: dict[str | int, Frozen] = {}

    def load(self, article_id: str | None = None) -> "Records":
        """Adds one article with its remedies and threads or, without an id, everything."""
        self._add(self.articles, ArticleRecord, self.store.articles(article_id))
        self._add(self.remedies, RemedyRecord, self.store.remedies(article_id))
        self._add(self.placements, Placement, self.store.placements(article_id))
        return self

    def load_placements(self, keys: Iterable[int]) -> "Records":
        self._add(self.placements, Placement, self.store.placements_of(keys))
        return self

    def read_through(self, store: ArticleStore) -> "Records":
        """The same records, for a later connection to their knowledge base."""
        records = copy.copy(self)
        records.store = store
        return records

    def is_outdated(self) -> bool:
        """Whether anyone else has saved since these records were read."""
        return self.store.saves() != self._saves

    def save(self) -> None:
        for name, article in self._unsaved(self.articles):
            self.store.save_article(name, article.merged_into, article.model_dump_json())
        for name, remedy in self._unsaved(self.remedies):
            self.store.save_remedy(name, remedy.article, remedy.model_dump_json())
        for key, placement in self._unsaved(self.placements):
            record = placement.model_dump_json(exclude_defaults=True)
            self.store.save_placement(key, placement.article, placement.revision, record)
        self._saves = self.store.count_save()

    def change_article(self, article_id: str, **changes: Any) -> None:
        self.articles[article_id] = self.articles[article_id].but(**changes)

    def change_remedy(self, remedy_id: str, **changes: Any) -> None:
        self.remedies[remedy_id] = self.remedies[remedy_id].but(**changes)

    def change_placement(self, key: int, **changes: Any) -> None:
        self.placements[key] = self.placements.get(key, Placement()).but(**changes)

    def add_article(self, seed: str) -> str:
        article_id = self._new_id("a-", seed)
        self.articles[article_id] = ArticleRecord()
        return article_id

    def add_remedy(self, article_id: str, seed: str) -> str:
        remedy_id = self._new_id("r-", seed)
        self.remedies[remedy_id] = RemedyRecord(article=article_id)
        return remedy_id

    def current_id(self, article_id: str) -> str:
        """The article that this one has merged into, or else itself."""
        record = self.articles.get(article_id)
        heir = record.merged_into if record else self._forwards.get(article_id)
        return self.current_id(heir) if heir else article_id

    def current_remedy(self, remedy_id: str) -> str:
        record = self.remedies.get(remedy_id)
        heir = record and record.merged_into
        return self.current_remedy(heir) if heir else remedy_id

    def former_ids(self) -> dict[str, list[str]]:
        merged = (name for name, record in self.articles.items() if record.merged_into)
        former = defaultdict(list)
        for article_id in dict.fromkeys([*self._forwards, *merged]):
            if (heir := self.current_id(article_id)) != article_id:
                former[heir].append(article_id)
        return former

    def threads(self) -> dict[str, list[int]]:
        """The keys of each article's threads, published or not."""
        threads = defaultdict(list)
        for key, placement in sorted(self.placements.items()):
            if placement.article:
                threads[placement.article].append(key)
        return threads

    def remedies_of(self, key: int) -> tuple[str, ...]:
        """Those that the thread offers, and those that failed in it."""
        sorting = self.placements[key].sorting
        return (*sorting.offers, *sorting.failed) if sorting else ()

    def follow_merges(self) -> None:
        """Moves remedies and threads out of whatever has merged. A thread that has left its
        remedy's article is left unsorted."""
        for remedy_id, remedy in self.remedies.items():
            if (heir := self.current_id(remedy.article)) != remedy.article:
                self.change_remedy(remedy_id, article=heir)
        for key, placement in self.placements.items():
            article_id = placement.article and self.current_id(placement.article)
            sorting = placement.sorting and self._followed(placement.sorting, article_id)
            if article_id != placement.article or sorting is not placement.sorting:
                self.change_placement(key, article=article_id, sorting=sorting)

    def _followed(self, sorting: Sorting, article_id: str | None) -> Sorting | None:
        def is_here(remedy_id: str) -> bool:
            return remedy_id in self.remedies and self.remedies[remedy_id].article == article_id

        offers = tuple(dict.fromkeys(map(self.current_remedy, sorting.offers)))
        tried = ((self.current_remedy(name), place) for name, place in sorting.failed.items())
        failed = {name: place for name, place in tried if is_here(name)}
        if not (article_id and all(map(is_here, offers))):
            return None
        same = (offers, failed) == (sorting.offers, sorting.failed)
        return sorting if same else sorting.but(offers=offers, failed=failed)

    def _new_id(self, prefix: str, seed: str) -> str:
        """An id comes from its first thread, so a rebuilt knowledge base has the same ones."""
        hashes = (hashlib.sha256((seed + "+" * n).encode(errors="replace")) for n in count())
        return next(
            name
            for name in (prefix + each.hexdigest()[:10] for each in hashes)
            if not (name in self.articles or name in self.remedies or self.store.is_taken(name))
        )

    def _add(self, records: dict[Any, Any], kind: type[Frozen], rows: Iterable[Any]) -> None:
        for name, record in rows:
            if name not in records:
                records[name] = self._saved[name] = kind.model_validate_json(record)

    def _unsaved(self, records: dict[Any, RecordT]) -> Iterator[tuple[Any, RecordT]]:
        for name, record in records.items():
            if self._saved.get(name) is not record:
                self._saved[name] = record
                yield name, record
