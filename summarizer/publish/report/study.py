"""Reads the entries, and puts together every figure of the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated

from pydantic import Field, SkipValidation

from summarizer.declared_fields import FIX_KIND
from summarizer.entry import Entry, Frozen, Status
from summarizer.facts.families import EVERY_FAMILY, Family, family_of, named
from summarizer.kb import Filters, KnowledgeBase
from summarizer.publish.report.by_error import (
    Card,
    ErrorCounts,
    FamilyRow,
    FoundError,
    SignatureRow,
)
from summarizer.publish.report.by_key import Group, KeyCounts
from summarizer.publish.report.correction import Corrections, why_uncorrectable
from summarizer.publish.report.figures import (
    OVERALL,
    Ending,
    Figures,
    Order,
    RowId,
    ShareName,
    count_statuses,
    figures_of,
    least_solved,
    result_of,
)
from summarizer.publish.report.keys import NO_MODEL, Key
from summarizer.publish.report.method import ErrorsCounted, Method, MethodCounts

REPORT_VERSION = 1
RESOLVED_MEANS = (
    "Resolved means confirmed: the asker or a reviewer says that the fix worked, or it is the "
    "accepted answer. Time to fix is the median time from the question to that fix."
)


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    filters: Filters
    families: tuple[Family, ...]
    only: tuple[Family, ...] = ()  # Keeps the errors of these families, and threads that hold one.
    errors: ErrorsCounted = "all"
    keys: tuple[Key, ...] = ()
    order: Order
    limit: int | None = None  # It limits the signatures, and the first key's values.
    error_rows: bool = True  # False leaves out the families and signatures, to save their time.

    def errors_of(self, entry: Entry) -> list[FoundError]:
        """The entry's errors that count, with their families where the report needs them."""
        errors = filter(None, [entry.main_error]) if self.errors == "main" else entry.errors
        needs_families = self.error_rows or self.only or any(k.name == "family" for k in self.keys)
        families = self.families if needs_families else ()
        found = (FoundError(error, family_of(error, families)) for error in errors)
        return [each for each in found if not self.only or each.family in self.only]

    def counts(self, errors: Sequence[FoundError]) -> bool:
        """Whether a thread with these errors is among those of the overall figures."""
        return bool(errors or (self.keys and not self.only))

    def rows_of(self, entry: Entry) -> frozenset[RowId]:
        """Every row that counts the entry."""
        errors = self.errors_of(entry)
        if not self.counts(errors):
            return frozenset()
        families = _family_names(errors)
        rows = {OVERALL, *(RowId("family", name) for name in families)}
        rows |= {RowId("signature", found.error.signature) for found in errors}
        if self.keys:
            values = [key.values_of(entry, families) or (None,) for key in self.keys]
            rows |= {RowId("first key", value) for value in values[0]}
            rows |= {RowId("group", combination) for combination in product(*values)}
        return frozenset(rows)

    def described(self) -> tuple[str, ...]:
        family = [f"--family {self._name_of_only()}"] if self.only else []
        return (*self.filters.described(), *family)

    def _name_of_only(self) -> str:
        """Several families go by the name of their group, if they are the whole of it."""
        if len(self.only) > 1:
            for group in [*filter(None, (family.group for family in self.only)), EVERY_FAMILY]:
                if named(self.families, [group]) == self.only:
                    return group
        return ",".join(family.name for family in self.only)


class LeastSolved(Frozen):
    kind: str  # "family", "signature" or the name of a key.
    name: str
    figures: Figures
    clearly_below: bool  # Whether its whole interval lies below the overall share.
    row: Annotated[SkipValidation[RowId], Field(exclude=True)]


class Study(Frozen):
    """What `report --json` prints."""

    schema_version: int = REPORT_VERSION
    resolved_means: str = RESOLVED_MEANS
    threads: int  # These pass every filter but --family.
    threads_with_errors: int  # With --family, only errors of those families count.
    statuses: dict[Status, int]  # Of `threads_with_errors`.
    signature_count: int  # Before any limit.
    families: tuple[FamilyRow, ...]
    signatures: tuple[SignatureRow, ...]
    entries: SkipValidation[dict[str, Card]]  # Every entry that a row names, by id.
    filters: tuple[str, ...]  # As options of the command.
    only_families: tuple[str, ...]
    threads_unfiltered: int
    threads_with_any_error: int
    # These figures are for all the threads if there are keys, and otherwise for those with errors.
    overall: Figures | None
    least_solved: tuple[LeastSolved, ...]
    notes: tuple[str, ...]
    by: tuple[str, ...]
    group_count: int  # Values of the first key, before any limit.
    groups: tuple[Group, ...]
    chosen_by_outcome: bool  # Whether the filters decide how many threads are resolved.
    missing: dict[str, int]  # For each key, the threads that have no value.
    overlapping: tuple[str, ...]  # The keys of which some thread has several values.
    corrected_figure: ShareName  # The share of a group that its `corrected` is of.
    method: Method
    # These are the times to fix that `overall` sums up.
    hours: Annotated[tuple[float, ...], Field(exclude=True)]


class _Counts:
    """Takes the entries that pass the filters, one at a time."""

    def __init__(self, options: StudyOptions) -> None:
        self._options = options
        self.by_error = ErrorCounts()
        self.by_key = KeyCounts(options.keys)
        self.method = MethodCounts()
        self.threads = self.with_any_error = self.by_model = self.dated = 0
        self.results: list[Ending] = []
        self.with_errors: list[Ending] = []

    def add(self, entry: Entry) -> None:
        self.threads += 1
        self.with_any_error += bool(entry.errors)
        self.by_model += entry.provenance.model != NO_MODEL
        self.dated += bool(entry.created_at)
        errors, result = self._options.errors_of(entry), result_of(entry)
        if not self._options.counts(errors):
            return
        self.results.append(result)
        self.method.add(entry)
        if errors:
            self.with_errors.append(result)
        if errors and self._options.error_rows:
            self.by_error.add(entry, result, errors)
        if self._options.keys:
            self.by_key.add(entry, result, _family_names(errors))


def build_study(kb: KnowledgeBase, options: StudyOptions) -> Study:
    counts, sample = _Counts(options), kb.sample.read()
    obstacle = why_uncorrectable(options.filters, options.keys) if sample else None
    corrections = None
    if sample and not obstacle:
        corrections = Corrections(sample, options.keys, options.rows_of)
        corrections.read(kb, options.filters)
    for entry in kb.entries(options.filters):
        counts.add(entry)
        if corrections:
            corrections.add_counted(entry)

    overall = Figures(**figures_of(counts.results)) if counts.results else None
    families = options.order.apply(counts.by_error.family_rows(), lambda r: r.title.casefold())
    signatures = options.order.apply(
        counts.by_error.signature_rows(), lambda row: row.signature.casefold()
    )
    groups = counts.by_key.groups(options.order)
    notes = [*counts.by_key.notes(), *_notes(counts, overall, options), *filter(None, [obstacle])]
    if corrections:
        overall = overall and corrections.applied(overall)
        families = [corrections.applied(row) for row in families]
        signatures = [corrections.applied(row) for row in signatures]
        groups = [corrections.applied(group, whole=group.whole) for group in groups]
        notes += corrections.notes(group.row_id for group in groups)

    chosen_by_outcome = _chooses_by_outcome(options.filters)
    rankings = {} if chosen_by_outcome else _rankings(options.keys, groups, families, signatures)
    if families or signatures:
        counts.by_error.read_remedies(kb, options.filters)
    shown = signatures[: options.limit]
    summarized = max(counts.threads, kb.count(Filters(include_rejected=True)))
    return Study(
        threads=counts.threads,
        threads_with_errors=len(counts.with_errors),
        statuses=count_statuses(counts.with_errors),
        signature_count=len(signatures),
        families=tuple(map(counts.by_error.with_causes_and_fixes, families)),
        signatures=tuple(map(counts.by_error.with_causes_and_fixes, shown)),
        entries={
            key: counts.by_error.cards[key] for row in (*families, *shown) for key in row.entries
        },
        filters=options.described(),
        only_families=tuple(family.name for family in options.only),
        threads_unfiltered=summarized,
        threads_with_any_error=counts.with_any_error,
        overall=overall,
        least_solved=tuple(_least_solved(rankings, overall)),
        notes=tuple(notes),
        by=tuple(key.name for key in options.keys),
        group_count=counts.by_key.first_key_values,
        groups=_first_values(groups, options.limit),
        chosen_by_outcome=chosen_by_outcome,
        missing=counts.by_key.missing,
        overlapping=counts.by_key.overlapping,
        corrected_figure=corrections.group_figure if corrections else "resolved_share",
        method=counts.method.method(
            kb,
            sample,
            summarized=summarized,
            filters=options.described(),
            errors=options.errors,
            corrected=any(row and row.corrected for row in (overall, *families, *groups)),
        ),
        hours=tuple(r.hours_to_fix for r in counts.results if r.hours_to_fix is not None),
    )


def cut_to(study: Study, limit: int) -> Study:
    """The same study with fewer rows."""
    return study.but(signatures=study.signatures[:limit], groups=_first_values(study.groups, limit))


def _family_names(errors: Sequence[FoundError]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(found.family.name for found in errors if found.family))


def _first_values(groups: Sequence[Group], limit: int | None) -> tuple[Group, ...]:
    """The groups of the first key's first values, so that a cross table's rows stay whole."""
    kept = set(list(dict.fromkeys(group.values[0] for group in groups))[:limit])
    return tuple(group for group in groups if group.values[0] in kept)


def _chooses_by_outcome(filters: Filters) -> bool:
    """Only a thread with a fix has a confidence or a kind of fix, so those select by it too."""
    bounded = filters.min_confidence is not None or filters.max_confidence is not None
    return bounded or bool(filters.statuses) or FIX_KIND in dict(filters.fields)


def _rankings(
    keys: Sequence[Key],
    groups: Sequence[Group],
    families: Sequence[FamilyRow],
    signatures: Sequence[SignatureRow],
) -> dict[str, list[tuple[str, Figures]]]:
    """The named rows of each kind, among which the least solved is sought."""
    if not keys:
        return {
            "family": [(row.title, row) for row in families],
            "signature": [(row.signature, row) for row in signatures],
        }
    if any(key.needs_fix for key in keys):
        return {}
    return {
        " and ".join(key.name for key in keys): [
            (", ".join(map(Key.label, keys, group.values)), group)
            for group in groups
            if None not in group.values
        ]
    }


def _least_solved(
    rankings: dict[str, list[tuple[str, Figures]]], overall: Figures | None
) -> Iterator[LeastSolved]:
    for kind, rows in rankings.items():
        if overall and (least := least_solved(rows, overall)):
            name, row = least
            figures = Figures(**{field: getattr(row, field) for field in Figures.model_fields})
            clearly = row.interval[1] < overall.resolved_share
            # Among a key's few values the lowest is often just the largest, which is no finding.
            if clearly or kind in ("family", "signature"):
                yield LeastSolved(
                    kind=kind, name=name, figures=figures, clearly_below=clearly, row=row.row_id
                )


def _notes(counts: _Counts, overall: Figures | None, options: StudyOptions) -> Iterator[str]:
    if overall and not counts.dated:
        yield "The dumps give no dates, so there is no time to fix."
    elif overall and overall.timed < overall.resolved:
        why = "the dumps lack their dates, or the fix was edited into the question"
        yield (
            f"Time to fix rests on {overall.timed:,} of the {overall.resolved:,} resolved threads. "
            f"For the others, {why}."
            if overall.mostly_timed
            else f"Time to fix is not shown. For {overall.resolved - overall.timed:,} of the "
            f"{overall.resolved:,} resolved threads, {why}."
        )
    if counts.threads and not counts.by_model and not options.keys:
        yield (
            "No model wrote these entries, so cause_kind, fix_kind and diagnosis are null, and "
            "causes and fixes are the threads' own sentences. Run again with a --model."
        )
