"""Fits linear choice models on named features, drawn towards earlier weights.

A yes-or-no model is a choice between an option and an empty one. Drawing towards the shipped
weights rather than zero is what lets a few dozen labels adjust a model without wrecking it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array

from summarizer.locate.weights import WORD_PREFIX

MIN_WORD_USES = 30
SMALLEST_WEIGHT = 0.005


@dataclass(frozen=True, slots=True)
class Choice:
    options: Sequence[Mapping[str, float]]
    right: Sequence[bool]  # Any of the right options counts.
    weight: float = 1.0
    forum: str | None = None


def yes_or_no(features: Mapping[str, float], answer: bool, weight: float = 1.0) -> Choice:
    return Choice([features, {}], [answer, not answer], weight)


def _usable(choices: Sequence[Choice], prior: Mapping[str, float]) -> list[str]:
    """A rare word, or one that a single forum of several uses, is jargon or somebody's name."""
    by_forum: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for choice in choices:
        by_forum[choice.forum].update({name for option in choice.options for name in option})
    uses = sum(by_forum.values(), Counter[str]())
    forums = Counter(name for forum, counts in by_forum.items() if forum for name in counts)
    needed = 2 if len(by_forum.keys() - {None}) > 1 else 0
    return [
        name
        for name in uses
        if name in prior
        or WORD_PREFIX not in name
        or (uses[name] >= MIN_WORD_USES and forums[name] >= needed)
    ]


def _matrix(options: Sequence[Mapping[str, float]], names: Sequence[str]) -> csr_array:
    """Has a row for each option and a column for each name. Other features are left out."""
    column_of = {name: column for column, name in enumerate(names)}
    rows, columns, values = [], [], []
    for row, option in enumerate(options):
        for name in option.keys() & column_of.keys():
            rows.append(row)
            columns.append(column_of[name])
            values.append(float(option[name]))
    return csr_array((values, (rows, columns)), shape=(len(options), len(names)))


def fit(
    choices: Sequence[Choice],
    prior: Mapping[str, float],
    *,
    penalty: float,
    word_penalty: float = 1.0,
) -> dict[str, float]:
    choices = [choice for choice in choices if any(choice.right) and not all(choice.right)]
    if not choices:
        return dict(prior)
    names = sorted(_usable(choices, prior))
    matrix = _matrix([option for choice in choices for option in choice.options], names)
    sizes = np.array([len(choice.options) for choice in choices])
    starts = np.cumsum(sizes) - sizes
    right = np.array([flag for choice in choices for flag in choice.right])
    importance = np.array([choice.weight for choice in choices])
    centre = np.array([prior.get(name, 0.0) for name in names])
    pull = np.array([word_penalty if WORD_PREFIX in name else penalty for name in names])
    if not prior and "bias" in names:
        pull[names.index("bias")] = 0.01

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = matrix @ weights
        powers = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-300
        total = np.add.reduceat(powers, starts)
        good = np.add.reduceat(powers * right, starts)
        slope = powers / np.repeat(total, sizes) - powers * right / np.repeat(good, sizes)
        offset = weights - centre
        value = importance @ np.log(total / good) + pull @ offset**2 / 2
        return float(value), matrix.T @ (slope * np.repeat(importance, sizes)) + pull * offset

    fitted = minimize(loss, centre, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    merged = {**prior, **dict(zip(names, map(float, fitted), strict=True))}
    return {n: round(w, 3) for n, w in sorted(merged.items()) if abs(w) >= SMALLEST_WEIGHT}
