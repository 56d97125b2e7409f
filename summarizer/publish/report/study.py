"""Reads the entries once, and puts together every figure of the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, SkipValidation

from summarizer.declared_fields import FIX_KIND
from summarizer.entry import Frozen, Status
from summarizer.facts.families import EVERY_FAMILY, Family
from summarizer.kb import Filters, KnowledgeBase
from summarizer.publish.report.by_error import (
    TEXTS_COMPARED,
    Card,
    ErrorCounts,
    FamilyRow,
    SignatureRow,
    errors_with_families,
)
from summarizer.publish.report.by_key import Group, KeyCounts
from summarizer.publish.report.figures import (
    Figures,
    Order,
    Result,
    count_statuses,
    figures_of,
    least_solved,
    result_of,
)
from summarizer.publish.report.keys import NO_MODEL, Key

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
    keys: tuple[Key, ...] = ()
    order: Order
    limit: int | None = None  # It limits the signatures, and the first key's values.
    error_rows: bool = True  # False leaves out the families and signatures, to save their time.


class LeastSolved(Frozen):
    kind: str  # "family", "signature" or the name of a key.
    name: str
    figures: Figures
    clearly_below: bool  # Whether its whole interval lies below the overall share.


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
    # These are the times to fix that `overall` sums up.
    hours: Annotated[tuple[float, ...], Field(exclude=True)]


def build_study(kb: KnowledgeBase, options: StudyOptions) -> Study:
    by_error, by_key = ErrorCounts(), KeyCounts(options.keys)
    by_family = any(key.name == "family" for key in options.keys)
    needs_families = options.error_rows or options.only or by_family
    threads = with_any_error = by_model = dated = 0
    counted: list[Result] = []
    with_errors: list[Result] = []
    for entry in kb.entries(options.filters):
        threads += 1
        with_any_error += bool(entry.errors)
        by_model += entry.provenance.model != NO_MODEL
        dated += bool(entry.created_at)
        result = result_of(entry)
        errors = []
        if needs_families:
            errors = errors_with_families(entry, options.families, options.only)
        if options.only and not errors:
            continue
        if options.error_rows:
            by_error.add(entry, result, errors)
        if entry.errors:
            with_errors.append(result)
        if options.keys:
            families = tuple(dict.fromkeys(family.name for _, family in errors if family))
            by_key.add(entry, result, families)
            counted.append(result)

    counted = counted if options.keys else with_errors
    overall = Figures(**figures_of(counted)) if counted else None
    chosen_by_outcome = _chooses_by_outcome(options.filters)
    all_families = by_error.family_rows()
    all_signatures = by_error.signature_rows()
    families_shown = options.order.apply(all_families, lambda row: row.title.casefold())
    signatures = options.order.apply(all_signatures, lambda row: row.signature.casefold())
    signatures = signatures[: options.limit]
    rows_shown = (*families_shown, *signatures)
    every_group = by_key.groups(options.order)
    rankings = _rankings(options.keys, every_group, all_families, all_signatures)
    notes = [*by_key.notes(), *_notes_on_dates(overall, any_dated=dated > 0)]
    if any(len(row.entries) > TEXTS_COMPARED for row in rows_shown):
        notes.append(f"Causes and fixes are compared among a row's {TEXTS_COMPARED} surest.")
    if threads and not by_model and not options.keys:
        notes.append(
            "No model wrote these entries, so cause_kind, fix_kind and diagnosis are null, and "
            "causes and fixes are the threads' own sentences. Run again with a --model."
        )
    return Study(
        threads=threads,
        threads_with_errors=len(with_errors),
        statuses=count_statuses(with_errors),
        signature_count=len(all_signatures),
        families=tuple(row.but(**by_error.causes_and_fixes(row, kb)) for row in families_shown),
        signatures=tuple(row.but(**by_error.causes_and_fixes(row, kb)) for row in signatures),
        entries={key: by_error.cards[key] for row in rows_shown for key in row.entries},
        filters=(*options.filters.described(), *_family_filter(options)),
        only_families=tuple(family.name for family in options.only),
        threads_unfiltered=max(threads, kb.count(Filters(include_rejected=True))),
        threads_with_any_error=with_any_error,
        overall=overall,
        least_solved=() if chosen_by_outcome else tuple(_least_solved(rankings, overall)),
        notes=tuple(notes),
        by=tuple(key.name for key in options.keys),
        group_count=by_key.first_key_values,
        groups=_first_values(every_group, options.limit),
        chosen_by_outcome=chosen_by_outcome,
        hours=tuple(r.hours_to_fix for r in counted if r.hours_to_fix is not None),
    )


def cut_to(study: Study, limit: int) -> Study:
    """The same study with fewer rows."""
    return study.but(signatures=study.signatures[:limit], groups=_first_values(study.groups, limit))


def _first_values(groups: Sequence[Group], limit: int | None) -> tuple[Group, ...]:
    """The groups of the first key's first values, so that a cross table's rows stay whole."""
    kept = set(list(dict.fromkeys(group.values[0] for group in groups))[:limit])
    return tuple(group for group in groups if group.values[0] in kept)


def _family_filter(options: StudyOptions) -> list[str]:
    every = options.only == options.families
    names = EVERY_FAMILY if every else ",".join(family.name for family in options.only)
    return [f"--family {names}"] if options.only else []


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
                yield LeastSolved(kind=kind, name=name, figures=figures, clearly_below=clearly)


def _notes_on_dates(overall: Figures | None, *, any_dated: bool) -> Iterator[str]:
    if overall and not any_dated:
        yield "The dumps give no dates, so there is no time to fix."
        return
    if overall is None or overall.timed == overall.resolved:
        return
    why = "the dumps lack their dates, or the fix was edited into the question"
    if overall.mostly_timed:
        yield (
            f"Time to fix rests on {overall.timed:,} of the {overall.resolved:,} resolved threads. "
            f"For the others, {why}."
        )
    else:
        yield (
            f"Time to fix is not shown. For {overall.resolved - overall.timed:,} of the "
            f"{overall.resolved:,} resolved threads, {why}."
        )
