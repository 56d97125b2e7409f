"""Intervals, calibration and the paired test. Every random draw is seeded."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from summarizer.entry import Frozen
from summarizer.score.agreement import agreement_of
from summarizer.score.wilson import interval

Array = NDArray[np.float64]

SEED = 0
RESAMPLES = 1000
BINS = 10
MOST_ENUMERATED = 16  # With at most this many changed threads, every swap of the runs is tried.
RANDOM_SWAPS = 2**16
CELLS_AT_ONCE = 2**20


class Figure(Frozen):
    """A value over `threads` threads, with its 95% interval. A rate also has its `count`."""

    value: float
    low: float | None
    high: float | None
    threads: int
    count: int | None = None


class Bin(Frozen):
    """Fixes of similar confidence, with its mean and the share of them that are right."""

    confidence: float
    right: Figure


def rate(values: Sequence[float]) -> Figure:
    count, total = round(sum(values)), len(values)
    low, high = interval(count, total)
    return _figure(count / total, low, high, total, count)


def mean(values: Sequence[float]) -> Figure:
    return _bootstrapped(np.array(values), lambda samples: samples.mean(axis=1))


def median(values: Sequence[float]) -> Figure:
    return _bootstrapped(np.array(values), lambda samples: np.median(samples, axis=1))


def calibration_error(pairs: Sequence[tuple[float, float]]) -> Figure:
    """Each pair is a confidence, and 1 if that fix was right or 0 if not."""

    def error(samples: Array) -> Array:
        bins, gaps = _bin_of(samples[..., 0]), samples[..., 0] - samples[..., 1]
        by_bin = [np.mean(gaps * (bins == index), axis=1) for index in range(BINS)]
        return np.asarray(np.abs(by_bin).sum(axis=0))

    return _bootstrapped(np.array(pairs), error)


def auroc(pairs: Sequence[tuple[float, float]]) -> Figure | None:
    """The chance that a right fix has a higher confidence than a wrong one, a tie counting half.
    It is None unless there are fixes of both kinds."""
    from scipy.stats import rankdata

    def area(samples: Array) -> Array:
        right = samples[..., 1].sum(axis=1)
        ranks = (rankdata(samples[..., 0], axis=1) * samples[..., 1]).sum(axis=1)
        return _ratio(ranks - right * (right + 1) / 2, right * (samples.shape[1] - right))

    return _bootstrapped(np.array(pairs), area) if len({r for _, r in pairs}) > 1 else None


def kappa(pairs: Sequence[tuple[str, str]]) -> Figure | None:
    """Cohen's kappa of labelled and given values, as `labels agreement` computes it."""
    found = agreement_of([{"label": labelled, "entry": given} for labelled, given in pairs])
    if found.kappa is None or found.kappa_interval is None:
        return None
    return _figure(found.kappa, *found.kappa_interval, found.threads)


def reliability(pairs: Sequence[tuple[float, float]]) -> list[Bin]:
    rows = np.array(pairs).reshape(-1, 2)
    bins = _bin_of(rows[:, 0])
    groups = (rows[bins == index] for index in np.unique(bins))
    return [
        Bin(confidence=round(group[:, 0].mean(), 4), right=rate(group[:, 1].tolist()))
        for group in groups
    ]


def paired_p_values(losses: Array) -> list[float]:
    """For each column of `losses` (threads by measures; above 0 is worse), the chance that noise
    alone would make any column look as bad.

    If the runs are equally good, swapping them on a thread only flips the signs of its row. Whole
    rows are flipped and the worst column kept (Westfall and Young's max-T), so measures that move
    together cost no power, as they would under Bonferroni's or Holm's correction."""
    changed = losses[np.any(losses != 0, axis=1)]
    if not changed.size:
        return [1.0] * losses.shape[1]
    norms = np.linalg.norm(changed, axis=0)
    scaled = changed / np.where(norms > 0, norms, 1)
    worst = np.concatenate([(signs @ scaled).max(axis=1) for signs in _swaps(len(changed))])
    return [float(np.mean(worst >= observed - 1e-9)) for observed in scaled.sum(axis=0)]


def _swaps(threads: int) -> Iterator[Array]:
    if threads <= MOST_ENUMERATED:
        yield 1.0 - 2 * (np.arange(2**threads)[:, None] >> np.arange(threads) & 1)
        return
    yield np.ones((1, threads))  # Counting the real arrangement keeps a sampled test exact.
    random = np.random.default_rng(SEED)
    for shape in _batches(RANDOM_SWAPS, threads):
        yield np.where(random.integers(2, size=shape, dtype=np.bool_), 1.0, -1.0)


def _batches(draws: int, threads: int) -> Iterator[tuple[int, int]]:
    """Shapes that add up to `draws` rows, each small enough to hold at once."""
    rows = max(1, CELLS_AT_ONCE // threads)
    for start in range(0, draws, rows):
        yield min(rows, draws - start), threads


def _bin_of(confidences: Array) -> NDArray[np.int64]:
    return np.clip((confidences * BINS).astype(np.int64), 0, BINS - 1)


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, np.nan)


def _bootstrapped(rows: Array, statistic: Callable[[Array], Array]) -> Figure:
    """`statistic` takes a stack of samples and gives a value for each, or NaN if it has none."""
    value, total = float(statistic(rows[None])[0]), len(rows)
    if total < 2:
        return Figure(value=round(value, 4), low=None, high=None, threads=total)
    random = np.random.default_rng(SEED)
    draws = [statistic(rows[random.integers(total, size=s)]) for s in _batches(RESAMPLES, total)]
    low, high = np.nanpercentile(np.concatenate(draws), [2.5, 97.5])
    # Resampling inflates the calibration error, so its percentiles can miss the value itself.
    return _figure(value, min(low, value), max(high, value), total)


def _figure(value: float, low: float, high: float, total: int, count: int | None = None) -> Figure:
    return Figure(
        value=round(value, 4), low=round(low, 4), high=round(high, 4), threads=total, count=count
    )
