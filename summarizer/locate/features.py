"""Features are the named numbers that a fitted model sees. Every kind is built from these."""

import itertools
import math
from collections.abc import Iterable, Mapping

from summarizer.locate.segments import Segment

Features = dict[str, float]
WORD_PREFIX = "w:"
PLATFORM_PREFIX = "on:"
_WORDS_READ = 250


def word_features(segments: Iterable[Segment], kind: str = "") -> Features:
    every = itertools.chain.from_iterable(segment.words for segment in segments)
    words = set(itertools.islice(every, _WORDS_READ))
    return dict.fromkeys(map((WORD_PREFIX + kind).__add__, words), (len(words) + 5) ** -0.5)


def present(features: Mapping[str, float]) -> Features:
    return {name: value for name, value in features.items() if value}


def damped(count: float) -> float:
    """A logarithm, so that a large count does not drown the other features."""
    return math.log1p(count) if count > 0 else 0.0
