"""Sorts items into groups of like ones, in time proportional to their number.

Each item in turn joins the most similar group so far, or starts a new one. So a later item never
moves an earlier one, and it is compared with only a few likely groups.
"""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from summarizer.embedding import Vectors

SPOKESMEN = 4  # The first members of a group, with which newcomers are compared.
CANDIDATES = 6  # Groups proposed by shared words, and as many by meaning.
MOST_PER_KEY = 60  # Items remembered for one word or one bucket. A commoner word tells little.
FEW = 400  # Up to this many items, comparing all vectors is quicker than hashing them.
TABLES, BITS = 24, 11  # Two vectors with a cosine of 0.85 share a bucket 19 times in 20.

# 1 or more where two items are alike enough, and None where they must never share a group.
Likeness = Callable[[int, int], float | None]


def group(
    words: Sequence[Collection[str]], likeness: Likeness, vectors: "Vectors | None" = None
) -> list[list[int]]:
    """Positions in `words`, which holds each item's words. Groups keep the order given."""
    groups: list[list[int]] = []
    group_of: dict[int, int] = {}
    with_word: dict[str, list[int]] = defaultdict(list)
    near = None if vectors is None else _NearVectors(vectors)
    for item, own in enumerate(words):
        # Sorted, since the order of a set would break ties differently in each process.
        shared = Counter(chain.from_iterable(with_word[word] for word in sorted(own)))
        likely = [other for other, _ in shared.most_common(CANDIDATES)]
        likely += near.nearest(item) if near else []
        best, chosen = 1.0, len(groups)
        for number in sorted({group_of[other] for other in likely}, reverse=True):
            score = _to_group(item, groups[number][:SPOKESMEN], likeness)
            if score >= best:
                best, chosen = score, number
        if chosen == len(groups):
            groups.append([])
        groups[chosen].append(item)
        if len(groups[chosen]) <= SPOKESMEN:
            group_of[item] = chosen
            for word in own:
                if len(with_word[word]) < MOST_PER_KEY:
                    with_word[word].append(item)
            if near:
                near.remember(item)
    return groups


def _to_group(item: int, spokesmen: list[int], likeness: Likeness) -> float:
    """Halfway between the best score and the mean. By the best alone, a group could grow into a
    chain whose ends are not alike."""
    scores = []
    for other in spokesmen:
        if (score := likeness(item, other)) is None:
            return 0.0
        scores.append(score)
    return (max(scores) + sum(scores) / len(scores)) / 2


class _NearVectors:
    """Finds near vectors among those on the same sides of some random planes."""

    def __init__(self, vectors: "Vectors") -> None:
        import numpy as np

        self._vectors = vectors
        self._buckets: dict[int, list[int]] = defaultdict(list)
        self._keys = None
        if len(vectors) > FEW:
            planes = _planes(vectors.shape[1])
            sides = (vectors @ planes > 0).reshape(-1, TABLES, BITS)
            self._keys = sides @ (1 << np.arange(BITS, dtype="i2")) + (np.arange(TABLES) << BITS)

    def nearest(self, item: int) -> list[int]:
        others = list({*chain.from_iterable(self._buckets[key] for key in self._keys_of(item))})
        order = (self._vectors[others] @ self._vectors[item]).argsort()
        return [others[place] for place in order[-CANDIDATES:]]

    def remember(self, item: int) -> None:
        for key in self._keys_of(item):
            if self._keys is None or len(self._buckets[key]) < MOST_PER_KEY:
                self._buckets[key].append(item)

    def _keys_of(self, item: int) -> list[int]:
        return [0] if self._keys is None else self._keys[item].tolist()


@functools.cache
def _planes(dimensions: int) -> "Vectors":
    import numpy as np

    return np.random.default_rng(0).standard_normal((dimensions, TABLES * BITS), np.float32)
