"""Sums up scored threads into the figures of a report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import get_args

from summarizer.declared_fields import DeclaredField, FieldType
from summarizer.entry import STATUSES, Frozen
from summarizer.evaluation import statistics
from summarizer.evaluation.baselines import BASELINES
from summarizer.evaluation.field_scores import CATEGORICAL, FAILED, NULL, WORDED, categories
from summarizer.evaluation.measures import FIELD_PREFIX, MEASURES, Scores, Stage
from summarizer.evaluation.scoring import Scored
from summarizer.evaluation.statistics import Bin, Figure
from summarizer.evaluation.suite import once_each
from summarizer.labels.label import Labeller

LABELLERS = {
    "people": "labelled by people",
    "blind": "labelled blind by people",
    "model": "model-labelled",
}
OUTCOMES = (*STATUSES, "failed")
_SUMMED_BY = {"rate": statistics.rate, "mean": statistics.mean, "median": statistics.median}


class FieldFigures(Frozen):
    """The figures for one declared field: `accuracy` and `kappa`, or `overlap` for words."""

    type: FieldType
    after: dict[str, Figure]
    before: dict[str, Figure] | None
    confusion: dict[str, dict[str, int]] | None  # Counts by labelled value, then by the entry's.


class Block(Frozen):
    """The figures for threads with one kind of labeller."""

    labelled_by: Labeller
    threads: int
    after: dict[str, Figure]
    before: dict[str, Figure] | None  # None when no model was asked.
    baselines: dict[str, dict[str, Figure]]
    confusion: dict[str, dict[str, int]]  # Counts by labelled status, then by the entry's.
    reliability: list[Bin]
    reliability_before: list[Bin]
    fields: dict[str, FieldFigures]


def blocks_of(threads: Sequence[Scored], fields: Sequence[DeclaredField] = ()) -> list[Block]:
    groups = {
        labeller: [scored for scored in threads if scored.case.label.labeller == labeller]
        for labeller in get_args(Labeller)
    }
    return [_block(labeller, group, fields) for labeller, group in groups.items() if group]


def pooled_blocks(
    suites: Sequence[Sequence[Scored]], fields: Sequence[DeclaredField] = ()
) -> list[Block]:
    """A block for each kind of labeller that several suites have."""
    pooled: list[Scored] = []
    for labeller in get_args(Labeller):
        parts = [[s for s in suite if s.case.label.labeller == labeller] for suite in suites]
        if sum(map(bool, parts)) > 1:
            pooled += once_each(chain(*parts), lambda scored: scored.case.key)
    return blocks_of(pooled, fields)


def _block(labeller: Labeller, threads: list[Scored], fields: Sequence[DeclaredField]) -> Block:
    after, before = [item.after for item in threads], [item.before for item in threads]
    asked = any(item.outcome.unverified for item in threads)
    votes_hidden = any(item.case.topic.votes_follow_marks for item in threads)
    baselines = [name for name in BASELINES if not (name == "most_liked" and votes_hidden)]
    return Block(
        labelled_by=labeller,
        threads=len(threads),
        after=_figures(after),
        before=_figures(before) if asked else None,
        baselines={name: _figures([t.baselines[name] for t in threads]) for name in baselines},
        confusion=_confusion(threads),
        reliability=statistics.reliability(_confidences(after)),
        reliability_before=statistics.reliability(_confidences(before) if asked else []),
        fields={
            field.name: _field_figures(field, labelled, asked=asked)
            for field in fields
            if (labelled := [item for item in threads if field.name in item.case.label.fields])
        },
    )


def _figures(threads: list[Scores]) -> dict[str, Figure]:
    figures = {}
    for measure in MEASURES:
        if measure.kind == "calibration":
            if pairs := _confidences(threads):
                figures[measure.name] = statistics.calibration_error(pairs)
        elif measure.kind == "auroc":
            if area := statistics.auroc(_confidences(threads)):
                figures[measure.name] = area
        elif values := [scores[measure.name] for scores in threads if measure.name in scores]:
            figures[measure.name] = _SUMMED_BY[measure.kind](values)
    return figures


def _field_figures(field: DeclaredField, threads: list[Scored], *, asked: bool) -> FieldFigures:
    def pairs(stage: Stage) -> list[tuple[str, str]]:
        return [categories(field, item.case.label, item.entry_at(stage)) for item in threads]

    def figures(stage: Stage) -> dict[str, Figure]:
        values = [getattr(item, stage)[FIELD_PREFIX + field.name] for item in threads]
        if field.type in WORDED:
            return {"overlap": statistics.mean(values)}
        kappa = statistics.kappa(pairs(stage)) if field.type in CATEGORICAL else None
        return {"accuracy": statistics.rate(values)} | ({"kappa": kappa} if kappa else {})

    return FieldFigures(
        type=field.type,
        after=figures("after"),
        before=figures("before") if asked else None,
        confusion=_field_confusion(field, pairs("after")) if field.type in CATEGORICAL else None,
    )


def _field_confusion(
    field: DeclaredField, pairs: list[tuple[str, str]]
) -> dict[str, dict[str, int]]:
    """A square table of the values that occur, in the declared order."""
    counts, seen = Counter(pairs), {value for pair in pairs for value in pair}
    order = [*field.values, *sorted(seen - {*field.values, NULL, FAILED}), NULL, FAILED]
    values = [value for value in order if value in seen]
    return {
        labelled: {given: counts[labelled, given] for given in values}
        for labelled in values
        if labelled != FAILED
    }


def _confidences(threads: Iterable[Scores]) -> list[tuple[float, float]]:
    return [(s["confidence"], s["right"]) for s in threads if "confidence" in s]


def _confusion(threads: list[Scored]) -> dict[str, dict[str, int]]:
    counts: Counter[tuple[str | None, str]] = Counter(
        (item.case.label.status, item.outcome.entry.status if item.outcome.entry else "failed")
        for item in threads
    )
    return {
        labelled: {given: counts[labelled, given] for given in OUTCOMES}
        for labelled in STATUSES
        if any(counts[labelled, given] for given in OUTCOMES)
    }
