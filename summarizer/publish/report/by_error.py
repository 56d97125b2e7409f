"""Counts the threads of each error signature and family, with their causes and fixes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from summarizer.articles.alike import alike_advice
from summarizer.entry import STATUSES, Doubt, Entry, ErrorLine, Frozen, Status
from summarizer.facts.families import Family, family_of
from summarizer.kb import KnowledgeBase
from summarizer.publish.report.figures import Figures, Result, figures_of

TEXTS_KEPT = 3
# Only a row's surest texts are grouped, since grouping all would take most of a report's time.
TEXTS_COMPARED = 300

ErrorAndFamily = tuple[ErrorLine, Family | None]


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

    def doubts_about(self, name: str) -> list[Doubt]:
        """A doubt about the status is one about whether the fix worked."""
        names = ("fix", "status") if name == "fix" else (name,)
        return [doubt for doubt in self.doubts if doubt.field in names]


class Alike(Frozen):
    """Causes, or fixes, that say the same."""

    text: str  # The first of `entries` says it in these words.
    entries: tuple[str, ...]

    @property
    def usual(self) -> bool:
        return len(self.entries) > 1


class ErrorRow(Figures):
    causes: tuple[Alike, ...] = ()
    fixes: tuple[Alike, ...] = ()
    entries: tuple[str, ...]  # Confirmed first, then by confidence.


class SignatureRow(ErrorRow):
    signature: str
    example: str
    family: str | None


class FamilyRow(ErrorRow):
    name: str
    title: str
    signatures: int
    signature_threads: dict[str, int]  # The commonest first, whatever the report's limit.


@dataclass(slots=True)
class _Tally:
    """What has been counted so far for one signature or one family."""

    example: str = ""
    family: Family | None = None
    results: dict[str, Result] = field(default_factory=dict)
    # An error first met after the fix was posted is not what that fix, or its cause, is about.
    answered: set[str] = field(default_factory=set)
    signature_threads: Counter[str] = field(default_factory=Counter)  # Only for a family.


def errors_with_families(
    entry: Entry, families: tuple[Family, ...], only: tuple[Family, ...]
) -> list[ErrorAndFamily]:
    """Each of the entry's errors with its family. `only` keeps the errors of some families."""
    errors = [(error, family_of(error, families)) for error in entry.errors]
    return [(error, family) for error, family in errors if not only or family in only]


class ErrorCounts:
    """Takes entries one at a time."""

    def __init__(self) -> None:
        self.cards: dict[str, Card] = {}
        self._by_signature: dict[str, _Tally] = defaultdict(_Tally)
        self._by_family: dict[str, _Tally] = defaultdict(_Tally)

    def add(self, entry: Entry, result: Result, errors: Sequence[ErrorAndFamily]) -> None:
        if errors:
            self.cards[entry.id] = _card(entry, result)
        for error, family in errors:
            tallies = [self._by_signature[error.signature]]
            if family:
                tallies.append(self._by_family[family.name])
            for tally in tallies:
                tally.example, tally.family = tally.example or error.text, tally.family or family
                tally.results[entry.id] = result
                if error.post <= max(entry.fix_posts, default=error.post):
                    tally.answered.add(entry.id)
        # A thread that repeats an error counts once for it.
        for name, signature in dict.fromkeys((f.name, e.signature) for e, f in errors if f):
            self._by_family[name].signature_threads[signature] += 1

    def family_rows(self) -> list[FamilyRow]:
        return [
            FamilyRow(
                name=name,
                title=tally.family.title if tally.family else name,
                signatures=len(tally.signature_threads),
                signature_threads=dict(tally.signature_threads.most_common()),
                entries=self._surest_first(tally.results),
                **figures_of([*tally.results.values()]),
            )
            for name, tally in sorted(self._by_family.items())
        ]

    def signature_rows(self) -> list[SignatureRow]:
        rows = (
            SignatureRow(
                signature=signature,
                example=tally.example,
                family=tally.family.name if tally.family else None,
                entries=self._surest_first(tally.results),
                **figures_of([*tally.results.values()]),
            )
            for signature, tally in self._by_signature.items()
        )
        return sorted(rows, key=lambda row: (not row.family, row.signature))

    def causes_and_fixes(
        self, row: FamilyRow | SignatureRow, kb: KnowledgeBase
    ) -> dict[str, tuple[Alike, ...]]:
        """The row's `causes` and `fixes`, which are worth working out only if it is shown."""
        if isinstance(row, FamilyRow):
            tally = self._by_family[row.name]
        else:
            tally = self._by_signature[row.signature]
        cards = [self.cards[key] for key in row.entries if key in tally.answered]
        return {"causes": _alike(cards, "root_cause", kb), "fixes": _alike(cards, "fix", kb)}

    def _surest_first(self, entry_ids: Iterable[str]) -> tuple[str, ...]:
        def rank(entry_id: str) -> tuple[int, float]:
            card = self.cards[entry_id]
            # A fix without a confidence is one that a reviewer wrote.
            return STATUSES.index(card.status), -(1 if card.confidence is None else card.confidence)

        return tuple(sorted(entry_ids, key=rank))


def _alike(
    cards: list[Card], name: Literal["fix", "root_cause"], kb: KnowledgeBase
) -> tuple[Alike, ...]:
    stated = [(card.id, text) for card in cards if (text := getattr(card, name))]
    texts = dict(stated[:TEXTS_COMPARED])
    ids, alike = list(texts), sorted(alike_advice([*texts.values()]), key=len, reverse=True)
    groups = [[ids[place] for place in places] for places in alike]
    return tuple(Alike(text=texts[ids[0]], entries=tuple(ids)) for ids in groups[:TEXTS_KEPT])


def _card(entry: Entry, result: Result) -> Card:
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
    )
