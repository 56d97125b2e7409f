"""Features, the fitted weights on them, and the logistic model that joins the two."""

import itertools
import math
from collections.abc import Iterable, Mapping

from pydantic import FiniteFloat

from summarizer.entry import Frozen
from summarizer.locate.segments import Segment

Features = dict[str, float]  # The named numbers that a fitted model sees.
Weights = dict[str, FiniteFloat]
WORD_PREFIX = "w:"
PLATFORM_PREFIX = "on:"
_WORDS_READ = 250


class LocatorWeights(Frozen):
    fix_post: Weights = {}
    has_fix: Weights = {}
    not_a_question: Weights = {}
    fix_sentence: Weights = {}
    cause_sentence: Weights = {}


def log_odds(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    # fsum makes the result independent of the features' order, which follows string hashing.
    return math.fsum(weights[name] * value for name, value in features.items() if name in weights)


def probability(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-max(log_odds(weights, features), -50)))


def word_features(segments: Iterable[Segment], kind: str = "") -> Features:
    every = itertools.chain.from_iterable(segment.words for segment in segments)
    words = set(itertools.islice(every, _WORDS_READ))
    return dict.fromkeys((WORD_PREFIX + kind + word for word in words), (len(words) + 5) ** -0.5)


def present(features: Mapping[str, float]) -> Features:
    return {name: value for name, value in features.items() if value}


def damped(count: float) -> float:
    """A logarithm, so that a large count does not drown the other features."""
    return math.log1p(count) if count > 0 else 0.0
