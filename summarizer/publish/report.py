"""Counts, for each error signature and family, how often and how fast it gets solved."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import median
from typing import Any

from summarizer.entry import STATUSES, Entry, Frozen, Status
from summarizer.facts.families import Family
from summarizer.publish.likeness import alike

REPORT_VERSION = 1
USUAL_SHOWN = 3
USUAL_COMPARED = 300  # Grouping compares each text with each group, so it takes the surest only.
EXCERPT_LENGTH = 400
RESOLVED_MEANS = (
    "Resolved means confirmed: the asker or a reviewer says that the fix worked, or it is the "
    "accepted answer. Time to fix is the median time from the question to that fix."
)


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


class Usual(Frozen):
    text: str  # That of the first of `entries`; the others are worded much the same.
    entries: tuple[str, ...]


class Tally(Frozen):
    threads: int
    statuses: dict[Status, int]
    resolved_share: float
    median_hours_to_fix: float | None
    causes: tuple[Usual, ...]
    fixes: tuple[Usual, ...]
    entries: tuple[str, ...]  # Confirmed first, then by confidence.


class SignatureRow(Tally):
    signature: str
    example: str
    family: str | None


class FamilyRow(Tally):
    name: str
    title: str
    signatures: int


class Report(Frozen):
    schema_version: int = REPORT_VERSION
    resolved_means: str = RESOLVED_MEANS
    threads: int
    threads_with_errors: int
    statuses: dict[Status, int]  # Of the threads with errors.
    signature_count: int  # Before any limit.
    families: tuple[FamilyRow, ...]
    signatures: tuple[SignatureRow, ...]
    entries: dict[str, Card]  # Every entry that a row names, by id.


@dataclass(slots=True)
class _Group:
    example: str = ""
    family: Family | None = None
    cases: dict[str, Card] = field(default_factory=dict)
    # An error first met after the fix was posted is not what that fix, or its cause, is about.
    answered: set[str] = field(default_factory=set)

    def add(self, case: Card, *, answered: bool) -> None:
        self.cases[case.id] = case
        if answered:
            self.answered.add(case.id)


def build_report(
    entries: Iterable[Entry],
    families: tuple[Family, ...],
    *,
    only: tuple[Family, ...] = (),
    limit: int | None = None,
) -> Report:
    """`only` keeps the errors of some families; `limit` keeps the commonest signatures."""
    by_signature: dict[str, _Group] = {}
    by_family = {family.name: _Group(family=family) for family in families}
    cases: dict[str, Card] = {}
    threads = 0
    for entry in entries:
        threads += 1
        for error in entry.errors:
            if (group := by_signature.get(error.signature)) is None:
                family = _family_of(error.text, error.signature, families)
                group = by_signature[error.signature] = _Group(error.text, family)
            if only and group.family not in only:
                continue
            case = cases.get(entry.id) or cases.setdefault(entry.id, _case(entry))
            answered = error.post <= max(entry.fix_posts, default=error.post)
            group.add(case, answered=answered)
            if group.family:
                by_family[group.family.name].add(case, answered=answered)

    ranked = _commonest(by_signature)
    sizes = Counter(group.family.name for _, group in ranked if group.family)
    family_rows = tuple(
        FamilyRow(name=name, title=group.family.title, signatures=sizes[name], **_tally(group))
        for name, group in _commonest(by_family)
        if group.family
    )
    rows = tuple(
        SignatureRow(
            signature=signature,
            example=group.example,
            family=group.family.name if group.family else None,
            **_tally(group),
        )
        for signature, group in ranked[:limit]
    )
    return Report(
        threads=threads,
        threads_with_errors=len(cases),
        statuses=_statuses(cases.values()),
        signature_count=len(ranked),
        families=family_rows,
        signatures=rows,
        entries={key: cases[key] for row in (*family_rows, *rows) for key in row.entries},
    )


def duration(hours: float | None) -> str:
    if hours is None:
        return "–"
    if hours < 1:
        return f"{max(1, round(hours * 60))} min"
    return f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"


def _family_of(text: str, signature: str, families: tuple[Family, ...]) -> Family | None:
    return next((item for item in families if item.matches(text) or item.matches(signature)), None)


def _commonest(groups: dict[str, _Group]) -> list[tuple[str, _Group]]:
    met = (pair for pair in groups.items() if pair[1].cases)
    return sorted(met, key=lambda pair: (-len(pair[1].cases), not pair[1].family, pair[0]))


def _tally(group: _Group) -> dict[str, Any]:
    cases = sorted(group.cases.values(), key=_surest_first)
    statuses = _statuses(cases)
    hours = [case.hours_to_fix for case in cases if case.hours_to_fix is not None]
    answered = [case for case in cases if case.id in group.answered]
    return {
        "threads": len(cases),
        "statuses": statuses,
        "resolved_share": round(statuses["confirmed"] / len(cases), 4),
        "median_hours_to_fix": round(median(hours), 3) if hours else None,
        "causes": _usual([(case.id, case.root_cause) for case in answered if case.root_cause]),
        "fixes": _usual([(case.id, case.fix) for case in answered if case.fix]),
        "entries": tuple(case.id for case in cases),
    }


def _surest_first(case: Card) -> tuple[int, float]:
    # A fix without a confidence is one that a reviewer wrote.
    return STATUSES.index(case.status), -(1 if case.confidence is None else case.confidence)


def _statuses(cases: Iterable[Card]) -> dict[Status, int]:
    counts = Counter(case.status for case in cases)
    return {status: counts[status] for status in STATUSES}


def _usual(texts: list[tuple[str, str]]) -> tuple[Usual, ...]:
    groups = alike([text for _, text in texts[:USUAL_COMPARED]])
    return tuple(
        Usual(text=texts[group[0]][1], entries=tuple(texts[member][0] for member in group))
        for group in groups[:USUAL_SHOWN]
    )


def _case(entry: Entry) -> Card:
    return Card(
        id=entry.id,
        title=entry.title,
        url=entry.url,
        status=entry.status,
        confidence=entry.confidence,
        hours_to_fix=_hours_to_fix(entry),
        root_cause=_excerpt(entry.root_cause),
        fix=_excerpt(entry.fix),
    )


def _excerpt(text: str | None) -> str | None:
    if text is None or len(text) <= EXCERPT_LENGTH:
        return text
    return text[:EXCERPT_LENGTH].rsplit(" ", 1)[0] + " …"


def _hours_to_fix(entry: Entry) -> float | None:
    # A fix edited into the question carries the question's time, which says nothing.
    if entry.status != "confirmed" or entry.fix_posts[:1] == (1,):
        return None
    asked, fixed = _moment(entry.created_at), _moment(entry.fixed_at)
    if asked is None or fixed is None or fixed <= asked:
        return None
    return round((fixed - asked).total_seconds() / 3600, 3)


def _moment(text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
