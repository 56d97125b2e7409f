"""Proposes which threads and articles a model should see together: those that share a main
error, and those whose words and embeddings are nearest."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from summarizer.articles.members import Member
from summarizer.embedding import DIMENSIONS, Vectors
from summarizer.kb import KnowledgeBase
from summarizer.locate.terms import stems_of

WORD_DIMENSIONS = 512  # Words are hashed to this many, so that they compare as embeddings do.
MOST_COMPARISONS = 25_000_000  # At one time. A larger search is split in two.
ROWS_AT_ONCE = 2000  # Rows are copied in parts, so that no second matrix fills the memory.

Rows = NDArray[np.intp]


class Neighbours(NamedTuple):
    nearness: float
    one: int
    other: int


def thread_vectors(kb: KnowledgeBase, keys: Sequence[int], members: Sequence[Member]) -> Vectors:
    """One row a thread. Where there is an index, words and embeddings count equally."""
    index = kb.embeddings
    vectors = np.zeros((len(keys), WORD_DIMENSIONS + DIMENSIONS * index.exists()), np.float32)
    _add_words(vectors[:, :WORD_DIMENSIONS], members)
    for start in range(0, len(keys) if index.exists() else 0, ROWS_AT_ONCE):
        some = keys[start : start + ROWS_AT_ONCE]
        both = index.vectors("title", some) + index.vectors("question", some)
        vectors[start : start + ROWS_AT_ONCE, WORD_DIMENSIONS:] = normalised(both)
    return normalised(vectors)


def normalised(vectors: Vectors) -> Vectors:
    """Scales each row to length 1, in place."""
    lengths = np.sqrt(np.einsum("kd,kd->k", vectors, vectors))
    vectors /= np.maximum(lengths, 1e-9)[:, None]
    return vectors


def nearest(
    vectors: Vectors, asking: Iterable[int], among: Iterable[int], count: int
) -> list[Neighbours]:
    """Pairs each of the rows `asking` with its nearest rows. All of them must be in `among`."""
    rows = np.fromiter(among, np.intp)
    return list(_nearest(vectors, rows, np.isin(rows, np.fromiter(asking, np.intp)), count))


def pack(pairs: Iterable[Neighbours], sizes: dict[int, int], room: int) -> list[list[int]]:
    """Fills requests of about `room` with the rows of the pairs, each row once. The nearest
    pairs are joined first, for as long as what they join fits into one request."""
    cluster_of: dict[int, list[int]] = {}
    size_of = dict(sizes)  # By a cluster's first row.
    for _, *rows in sorted(pairs, reverse=True):
        clusters = (cluster_of.setdefault(row, [row]) for row in rows)
        smaller, larger = sorted(clusters, key=len)
        if smaller is not larger and size_of[smaller[0]] + size_of[larger[0]] <= room:
            size_of[larger[0]] += size_of[smaller[0]]
            larger += smaller
            cluster_of.update(dict.fromkeys(smaller, larger))
    requests: list[list[int]] = []
    used = room
    for cluster in sorted({c[0]: c for c in cluster_of.values()}.values(), key=len, reverse=True):
        if used + size_of[cluster[0]] > room and not (requests and len(requests[-1]) == 1):
            requests.append([])
            used = 0
        requests[-1] += cluster
        used += size_of[cluster[0]]
    if requests[1:] and len(requests[-1]) == 1:  # A row alone has nothing to be compared with.
        alone = requests.pop()
        requests[-1] += alone
    return requests


def _add_words(vectors: Vectors, members: Sequence[Member]) -> None:
    words = [
        tuple(stems_of(f"{each.title} {each.problem} {each.signature or ''}".replace("_", " ")))
        for each in members
    ]
    counts = Counter(chain.from_iterable(words))
    for row, own in zip(vectors, words, strict=True):
        # A word that only one thread has can match nothing but by a collision.
        for word in sorted(word for word in own if counts[word] > 1):
            place, sign = divmod(zlib.crc32(word.encode(errors="replace")), 2)
            row[place % WORD_DIMENSIONS] += (-1) ** sign * np.log(1 + len(members) / counts[word])
    normalised(vectors)


def _nearest(
    vectors: Vectors, rows: Rows, asks: NDArray[np.bool_], count: int
) -> Iterator[Neighbours]:
    asking = rows[asks]
    if len(asking) * len(rows) > MOST_COMPARISONS:
        for half in np.array_split(_along_main_axis(vectors, rows), 2):
            yield from _nearest(vectors, rows[half], asks[half], count)
    elif len(asking) and (count := min(count, len(rows) - 1)):
        asked, nearness = vectors[asking], np.empty((len(asking), len(rows)), np.float32)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            # Rounding hides the last bits, in which machines differ.
            nearness[:, part] = (asked @ vectors[rows[part]].T).round(4)
        nearness[np.arange(len(asking)), np.flatnonzero(asks)] = -np.inf
        for row, scores in zip(asking.tolist(), nearness, strict=True):
            for place in np.argpartition(scores, -count)[-count:]:
                yield Neighbours(float(scores[place]), row, int(rows[place]))


def _along_main_axis(vectors: Vectors, rows: Rows) -> Rows:
    """The places of the rows along the direction in which they differ most, so that a cut in the
    middle parts few neighbours."""
    sample = vectors[rows[:: len(rows) // 300 + 1]]
    axis = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
    return np.argsort((vectors @ axis)[rows], kind="stable")
