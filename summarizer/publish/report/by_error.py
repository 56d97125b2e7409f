"""Counts the threads of each error signature and family, with their causes and fixes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from summarizer.articles import load_articles
from summarizer.entry import STATUSES, Doubt, Entry, ErrorLine, Frozen, Status, how_known
from summarizer.facts.families import Family
from summarizer.kb import Filters, KnowledgeBase
from summarizer.publish.report.figures import Ending, Figures, RowId, figures_of

TEXTS_KEPT = 3


class FoundError(NamedTuple):
    error: ErrorLine
    family: Family | None


@dataclass(frozen=True, slots=True)
class Card:
    """As much of an entry as a report shows. Whole entries would not fit in memory."""

    id: str
    title: str
    url: str | None
    status: Status
    confidence: float | None
    hours_to_fix: float | None
    root_cause: str | None
    fix: str | None
    doubts: tuple[Doubt, ...]
    fix_author: str | None
    license: str | None
    how_known: str


class Alike(Frozen):
    """A cause or a fix, with those of a row's threads that have it."""

    text: str
    entries: tuple[str, ...]
    title: str | None = None
    remedy: str | None = None  # These ids are null for a thread that is in no article.
    article: str | None = None

    @property
    def usual(self) -> bool:
        return len(self.entries) > 1


class RemedySummary(NamedTuple):
    """A stored remedy, or what one thread that is in no article says."""

    cause: str | None
    fix: str | None
    title: str | None = None
    remedy: str | None = None
    article: str | None = None


class ErrorRow(Figures):
    as_main_error: int  # Those of `threads` in which it is the main error.
    causes: tuple[Alike, ...] = ()
    fixes: tuple[Alike, ...] = ()
    entries: tuple[str, ...]  # Confirmed first, then by confidence.


class SignatureRow(ErrorRow):
    signature: str
    example: str
    family: str | None

    @property
    def row_id(self) -> RowId:
        return RowId("signature", self.signature)


class FamilyRow(ErrorRow):
    name: str
    title: str
    signatures: int
    signature_threads: dict[str, int]  # The commonest first, whatever the report's limit.

    @property
    def row_id(self) -> RowId:
        return RowId("family", self.name)


Row = TypeVar("Row", bound=ErrorRow)


@dataclass(slots=True)
class _Tally:
    """What has been counted so far for one signature or one family."""

    example: str = ""
    family: Family | None = None
    results: dict[str, Ending] = field(default_factory=dict)
    as_main_error: int = 0
    # An error first met after the fix was posted is not what that fix, or its cause, is about.
    answered: set[str] = field(default_factory=set)
    signature_threads: Counter[str] = field(default_factory=Counter)  # Only for a family.


class ErrorCounts:
    """Takes entries one at a time."""

    def __init__(self) -> None:
        self.cards: dict[str, Card] = {}
        self._tallies: dict[RowId, _Tally] = defaultdict(_Tally)
        self._advice: dict[str, list[RemedySummary]] = {}

    def add(self, entry: Entry, result: Ending, errors: Sequence[FoundError]) -> None:
        self.cards[entry.id] = _card(entry, result)
        # Sentences that word rules picked, and that nobody confirmed, are too often no fix at all.
        if entry.fix_origin != "extract" or entry.status == "confirmed":
            self._advice[entry.id] = [RemedySummary(entry.root_cause, entry.fix)]
        for error, family in errors:
            tallies = [self._tallies[RowId("signature", error.signature)]]
            if family:
                tallies.append(self._tallies[RowId("family", family.name)])
                tallies[-1].signature_threads[error.signature] += 1
            for tally in tallies:
                tally.example, tally.family = tally.example or error.text, tally.family or family
                tally.results[entry.id] = result
                tally.as_main_error += error == entry.main_error
                if error.post <= max(entry.fix_posts, default=error.post):
                    tally.answered.add(entry.id)

    def family_rows(self) -> list[FamilyRow]:
        rows = (
            FamilyRow(
                name=tally.family.name,
                title=tally.family.title,
                signatures=len(tally.signature_threads),
                signature_threads=dict(tally.signature_threads.most_common()),
                as_main_error=tally.as_main_error,
                entries=self._surest_first(tally.results),
                **figures_of([*tally.results.values()]),
            )
            for row, tally in self._tallies.items()
            if row.kind == "family" and tally.family
        )
        return sorted(rows, key=lambda row: row.name)

    def signature_rows(self) -> list[SignatureRow]:
        rows = (
            SignatureRow(
                signature=str(row.value),
                example=tally.example,
                family=tally.family.name if tally.family else None,
                as_main_error=tally.as_main_error,
                entries=self._surest_first(tally.results),
                **figures_of([*tally.results.values()]),
            )
            for row, tally in self._tallies.items()
            if row.kind == "signature"
        )
        return sorted(rows, key=lambda row: (not row.family, row.signature))

    def read_remedies(self, kb: KnowledgeBase, filters: Filters) -> None:
        """An article's remedies stand for its threads, as its model and its keeper left them."""
        for article in load_articles(kb, filters):
            remedies: dict[str, list[RemedySummary]] = defaultdict(list)
            for remedy in article.remedies:
                advice = RemedySummary(
                    remedy.cause, remedy.text, remedy.title, remedy.id, article.id
                )
                for entry_id in remedy.entries:
                    remedies[entry_id].append(advice)
            self._advice |= {entry_id: remedies[entry_id] for entry_id in article.entries}

    def with_causes_and_fixes(self, row: Row) -> Row:
        answered = self._tallies[row.row_id].answered
        threads: dict[RemedySummary, list[str]] = defaultdict(list)
        for entry_id in filter(answered.__contains__, row.entries):
            for advice in self._advice.get(entry_id, ()):
                threads[advice].append(entry_id)
        ranked = sorted(threads.items(), key=lambda pair: -len(pair[1]))
        fixes = (
            Alike(text=a.fix, entries=tuple(ids), title=a.title, remedy=a.remedy, article=a.article)
            for a, ids in ranked
            if a.fix
        )
        return row.but(fixes=_largest(fixes), causes=_largest(self._causes(ranked)))

    def _causes(self, ranked: Iterable[tuple[RemedySummary, list[str]]]) -> Iterator[Alike]:
        """A remedy's cause counts only those of its threads that state a cause."""
        for advice, entry_ids in ranked:
            stating = tuple(key for key in entry_ids if self.cards[key].root_cause)
            if advice.cause and stating:
                yield Alike(
                    text=advice.cause, entries=stating, remedy=advice.remedy, article=advice.article
                )

    def _surest_first(self, entry_ids: Iterable[str]) -> tuple[str, ...]:
        def rank(entry_id: str) -> tuple[int, float]:
            card = self.cards[entry_id]
            # A fix without a confidence is one that a reviewer wrote.
            return STATUSES.index(card.status), -(1 if card.confidence is None else card.confidence)

        return tuple(sorted(entry_ids, key=rank))


def _largest(groups: Iterable[Alike]) -> tuple[Alike, ...]:
    return tuple(sorted(groups, key=lambda group: -len(group.entries))[:TEXTS_KEPT])


def _card(entry: Entry, result: Ending) -> Card:
    return Card(
        id=entry.id,
        title=entry.title,
        url=entry.url,
        status=entry.status,
        confidence=entry.confidence,
        hours_to_fix=result.hours_to_fix,
        root_cause=entry.root_cause,
        fix=entry.fix,
        doubts=entry.doubts,
        fix_author=entry.fix_author,
        license=entry.license,
        how_known=how_known(entry),
    )
