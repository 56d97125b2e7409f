"""Estimates a share from a model's answers for all threads and people's for a random few.

This is prediction-powered inference with a tuned weight. The model's share is corrected by its mean
error on the labelled threads. A share within a group is a ratio of two such means, so that the
group's membership may be the model's word too.
"""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import NamedTuple

from summarizer.entry import Frozen
from summarizer.score.wilson import Interval, interval

# Intervals from fewer labels than this are too wide to be of use, and cover the truth less often.
FEWEST_LABELS = 20
# A sample in which the model made no mistake would have no variance. So the variance is taken as
# if each way of being right or wrong had been seen this many times more.
PADDING = 1.0
# Counts move in whole steps, so a rare share needs this much more of a thread at either end.
CONTINUITY = 0.25

# Whether a thread has what the share counts, or None for one outside the group that it is of.
Answer = bool | None


class Pair(NamedTuple):
    model: Answer
    label: Answer


class Corrected(Frozen):
    share: float
    interval: Interval
    labelled: int  # The labelled threads that the share is of.


def corrected_share(
    labelled: Mapping[Pair, int], unlabelled: Mapping[Answer, int]
) -> Corrected | None:
    """Takes counts of threads. None if too few labelled threads are in the group."""
    in_group = sum(count for pair, count in labelled.items() if pair.label is not None)
    if in_group < FEWEST_LABELS:
        return None
    n, others = sum(labelled.values()), sum(unlabelled.values())
    padded = {pair: float(count) for pair, count in labelled.items()}
    for pair in (Pair(*answers) for answers in product((False, True), repeat=2)):
        padded[pair] = padded.get(pair, 0) + PADDING

    by_labels = sum(count for pair, count in labelled.items() if pair.label) / in_group
    weight = _weight(padded, by_labels) * others / (others + n)

    def corrected_mean(answers: tuple[Answer, ...]) -> float:
        by_model = _mean((answer in answers, count) for answer, count in unlabelled.items())
        errors = (
            ((pair.label in answers) - weight * (pair.model in answers), count)
            for pair, count in labelled.items()
        )
        return weight * by_model + _mean(errors)

    group = max(corrected_mean((False, True)), in_group / (n + others))
    share = min(max(corrected_mean((True,)) / group, 0.0), 1.0)

    of_model = _variance((_residual(a, share), count) for a, count in unlabelled.items())
    of_errors = _variance(
        (_residual(pair.label, share) - weight * _residual(pair.model, share), count)
        for pair, count in padded.items()
    )
    variance = (weight**2 * of_model / max(others, 1) + of_errors / n) / group**2
    # Wilson's interval, for as many labels as would give this variance with no model. Unlike a
    # normal interval, it leans away from 0 and 1.
    smoothed = (share * in_group + 2 * PADDING) / (in_group + 4 * PADDING)
    worth = smoothed * (1 - smoothed) / variance
    low, _ = interval(max(share * worth - CONTINUITY, 0), worth)
    _, high = interval(min(share * worth + CONTINUITY, worth), worth)
    return Corrected(share=round(share, 4), interval=(low, high), labelled=in_group)


def _weight(labelled: Mapping[Pair, float], share: float) -> float:
    """How far the model's answers predict the labels: 0 ignores them, and 1 trusts them fully."""
    values = [
        (_residual(p.model, share), _residual(p.label, share), n) for p, n in labelled.items()
    ]
    covariance = _mean((model * label, n) for model, label, n in values) - (
        _mean((model, n) for model, _, n in values) * _mean((label, n) for _, label, n in values)
    )
    spread = _variance((model, n) for model, _, n in values)
    return min(max(covariance / spread, 0.0), 1.0)


def _residual(answer: Answer, share: float) -> float:
    """A thread's pull on a ratio. Its variance gives the ratio's, by the delta method."""
    return 0.0 if answer is None else answer - share


def _mean(counted: Iterable[tuple[float, float]]) -> float:
    values = list(counted)
    total = sum(count for _, count in values)
    return sum(value * count for value, count in values) / total if total else 0.0


def _variance(counted: Iterable[tuple[float, float]]) -> float:
    values = list(counted)
    mean = _mean(values)
    return _mean(((value - mean) ** 2, count) for value, count in values)
