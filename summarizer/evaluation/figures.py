"""Sums up scored threads into the figures of a report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from summarizer.entry import STATUSES, Frozen
from summarizer.evaluation import statistics
from summarizer.evaluation.baselines import BASELINES
from summarizer.evaluation.labels import Labeller
from summarizer.evaluation.measures import MEASURES, Scores
from summarizer.evaluation.scoring import Scored
from summarizer.evaluation.statistics import Bin, Figure

LABELLERS = {
    "people": "labelled by people",
    "blind": "labelled blind by people",
    "model": "model-labelled",
}
OUTCOMES = (*STATUSES, "failed")
_SUMMED_BY = {"rate": statistics.rate, "mean": statistics.mean, "median": statistics.median}


class Block(Frozen):
    """The figures for threads with one kind of labeller."""

    labelled_by: Labeller
    threads: int
    after: dict[str, Figure]
    before: dict[str, Figure] | None  # None when no model was asked.
    baselines: dict[str, dict[str, Figure]]
    confusion: dict[str, dict[str, int]]  # Labelled status, then the entry's.
    reliability: list[Bin]
    reliability_before: list[Bin]


def blocks_of(threads: Sequence[Scored]) -> list[Block]:
    groups = {
        labeller: [scored for scored in threads if scored.case.label.labeller == labeller]
        for labeller in get_args(Labeller)
    }
    return [_block(labeller, group) for labeller, group in groups.items() if group]


def pooled_blocks(suites: Sequence[Sequence[Scored]]) -> list[Block]:
    """A block for each kind of labeller that several suites have."""
    suites_with = Counter(
        labeller for suite in suites for labeller in {item.case.label.labeller for item in suite}
    )
    once_each = {item.case.key: item for suite in suites for item in suite}
    return blocks_of([s for s in once_each.values() if suites_with[s.case.label.labeller] > 1])


def _block(labeller: Labeller, threads: list[Scored]) -> Block:
    after, before = [item.after for item in threads], [item.before for item in threads]
    asked = any(item.outcome.claim for item in threads)
    return Block(
        labelled_by=labeller,
        threads=len(threads),
        after=_figures(after),
        before=_figures(before) if asked else None,
        baselines={name: _figures([t.baselines[name] for t in threads]) for name in BASELINES},
        confusion=_confusion(threads),
        reliability=statistics.reliability(_confidences(after)),
        reliability_before=statistics.reliability(_confidences(before) if asked else []),
    )


def _figures(threads: list[Scores]) -> dict[str, Figure]:
    figures = {}
    for measure in MEASURES:
        if measure.kind == "calibration":
            if pairs := _confidences(threads):
                figures[measure.name] = statistics.calibration_error(pairs)
        elif values := [scores[measure.name] for scores in threads if measure.name in scores]:
            figures[measure.name] = _SUMMED_BY[measure.kind](values)
    return figures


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
