"""The locator's fitted coefficients, and the logistic model that applies them."""

import math
from collections.abc import Mapping
from itertools import repeat
from operator import mul

from pydantic import FiniteFloat

from summarizer.entry import Frozen

Weights = dict[str, FiniteFloat]


class LocatorWeights(Frozen):
    fix_post: Weights = {}
    has_fix: Weights = {}
    not_a_question: Weights = {}
    fix_sentence: Weights = {}
    cause_sentence: Weights = {}


def log_odds(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    # fsum makes the result independent of the features' order, which follows string hashing.
    return math.fsum(map(mul, map(weights.get, features, repeat(0.0)), features.values()))


def probability(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-max(log_odds(weights, features), -50)))
