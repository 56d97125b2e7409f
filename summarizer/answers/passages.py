"""How much of what one text says another says too, in the same words or in like ones."""

import functools
import math
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from summarizer.kb.database import Database
from summarizer.kb.embeddings import MOST_CHARACTERS, installed_model
from summarizer.kb.word_search import Terms
from summarizer.kb.words import terms_of
from summarizer.locate.terms import without_links

if TYPE_CHECKING:
    from summarizer.embedding import Vectors

PASSAGES_KEPT_IN_MEMORY = 2000


@dataclass(frozen=True, slots=True)
class Passage:
    rarities: dict[str, float]  # By term.
    vectors: "Vectors | None" = None  # A row for each term, where meanings are compared.
    embedding: "Vectors | None" = None  # Of the whole text, likewise.

    def likeness(self, other: "Passage") -> float:
        """The cosine of their embeddings. Without those, their terms stand in for them."""
        if self.embedding is None or other.embedding is None:
            return math.sqrt(self.share_in(other) * other.share_in(self))
        return float(self.embedding @ other.embedding)

    def share_in(self, *others: "Passage") -> float:
        """Each term counts by its rarity, and by how near the others come to it: 1 or 0 without
        vectors, and otherwise the cosine of their nearest term."""
        found = [self._found_in(other) for other in others if self.rarities and other.rarities]
        nearest = [max(each) for each in zip(*found, strict=True)]
        return fmean(nearest, self.rarities.values()) if nearest else 0.0

    def _found_in(self, other: "Passage") -> list[float]:
        if self.vectors is None or other.vectors is None:
            return [float(term in other.rarities) for term in self.rarities]
        return list(map(float, (self.vectors @ other.vectors.T).max(axis=1)))


class PassageReader:
    """Remembers what it has read, since the same entries come up for many questions."""

    def __init__(self, database: Database) -> None:
        self._rarity = functools.cache(lambda term: Terms(database, [term]).rarity(term))
        self.read = functools.lru_cache(PASSAGES_KEPT_IN_MEMORY)(self._read)

    def _read(self, text: str, *, by_meaning: bool) -> Passage:
        text = without_links(text)[:MOST_CHARACTERS]
        if not (by_meaning and (model := installed_model())):
            return Passage({term: self._rarity(term) for term in terms_of(text)})
        import numpy as np

        embedding, words = model.with_words(text)
        vectors = {terms[0]: words[word] for word in words if (terms := terms_of(word))}
        rarities = {term: self._rarity(term) for term in vectors}
        return Passage(rarities, np.array([*vectors.values()]), embedding)
