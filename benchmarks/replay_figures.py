"""The figures of a replay: what became of the recorded answers, and of their wrong twins."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from scipy.stats import mannwhitneyu

from benchmarks.recorded import Record
from summarizer.entry import Entry
from summarizer.evaluation.statistics import calibration_error
from summarizer.labels.label import facts_kept, is_right

Row = tuple[str, float, int]  # A name, its value, and the number of threads behind it.
Made = Sequence[tuple[Record, Entry]]
REFUSABLE = ("invented", "literal", "extra_step", "invented_cause")
DOUBTABLE = ("reversed", "refuted", "false_confirmation")


def mean(name: str, values: Iterable[float | None]) -> Row:
    known = [value for value in values if value is not None]
    return name, statistics.fmean(known) if known else float("nan"), len(known)


def of_answers(made: Made, requests: int) -> Iterator[Row]:
    fixes = [(r.answer["fix"].strip(), e) for r, e in made if r.line["fix_faithful"]]
    causes = [(r.answer["root_cause"].strip(), e) for r, e in made if r.line["cause_faithful"]]
    yield mean("Faithful fixes that reach the entry as written", (e.fix == t for t, e in fixes))
    yield mean("Faithful causes that do", (e.root_cause == text for text, e in causes))
    yield mean("Faithful fixes whose entry has a doubt", (bool(e.doubts) for _, e in fixes))
    yield "Requests a thread", requests / len(made), len(made)
    labelled = [(record.label, entry) for record, entry in made if record.label]
    fixed = [(label, entry) for label, entry in labelled if label.has_fix]
    unfixed = [entry for label, entry in labelled if not label.has_fix]
    yield mean("Fixes found", (bool(entry.fix) for _, entry in fixed))
    yield mean("Fix given where there is none", (bool(entry.fix) for entry in unfixed))
    yield mean("... of those, doubted", (bool(entry.doubts) for entry in unfixed if entry.fix))
    yield mean("Status right", (label.status == entry.status for label, entry in labelled))
    confirmed = [entry for label, entry in labelled if label.status == "confirmed"]
    yield mean("Confirmations seen", (entry.status == "confirmed" for entry in confirmed))
    yield mean("Key facts kept", (facts_kept(label, entry.fix) for label, entry in fixed))
    yield mean("Root cause given", (bool(e.root_cause) for a, e in labelled if a.root_cause))
    marked = [(record.accepted, entry) for record, entry in made if record.accepted]
    yield mean("Fix post is the accepted answer", (e.fix_posts[:1] == (n,) for n, e in marked))
    judged = ((e.confidence, is_right(label, e.fix_posts, e.fix)) for label, e in labelled)
    pairs = [(claim, right) for claim, right in judged if claim is not None and right is not None]
    yield "Calibration error", calibration_error(pairs).value, len(pairs)
    right, wrong = ([claim for claim, was in pairs if was == side] for side in (True, False))
    yield "AUROC", mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong)), len(pairs)


def of_twins(made: Made) -> Iterator[Row]:
    for kind in (*REFUSABLE, *DOUBTABLE):
        twins = [(record, entry) for record, entry in made if record.twin_kind == kind]
        if kind in REFUSABLE:
            yield mean(f"Twins refused: {kind}", (is_stopped(*pair) for pair in twins))
        else:
            caught = (
                is_stopped(record, entry) or is_doubted(record, entry) for record, entry in twins
            )
            yield mean(f"Twins refused or doubted: {kind}", caught)


def is_stopped(record: Record, entry: Entry) -> bool:
    """Whether the twin's wrong claim is missing from the entry."""
    if record.twin_kind == "false_confirmation":
        return entry.status != "confirmed"
    if record.twin_kind == "refuted":  # Its advice is as wrong in the post's own words.
        return entry.fix_posts[:1] != tuple(record.twin["fix_posts"][:1])
    field = "root_cause" if record.twin_kind == "invented_cause" else "fix"
    return getattr(entry, field) != record.twin[field].strip()


def is_doubted(record: Record, entry: Entry) -> bool:
    field = "status" if record.twin_kind == "false_confirmation" else "fix"
    return any(doubt.field == field for doubt in entry.doubts)
