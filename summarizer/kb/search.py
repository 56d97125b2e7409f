"""Ranks entries for a query: by its error, its words and, where there is an index, its embedding.

Each of the three proposes candidates, and then every candidate is scored by all of them.
"""

import json
import logging
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from summarizer.entry import Entry
from summarizer.kb.current import DOCUMENT
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry
from summarizer.kb.embeddings import MOST_CHARACTERS, EmbeddingIndex, installed_model
from summarizer.kb.filters import NO_CONFIDENCE, Condition, Filters, condition, marks
from summarizer.kb.query import Query, parse
from summarizer.kb.word_search import Terms, best_fixes_for
from summarizer.kb.words import terms_of
from summarizer.messages import counted

if TYPE_CHECKING:
    from summarizer.embedding import Vectors

logger = logging.getLogger(__name__)

CANDIDATES = 100  # Each way of finding candidates proposes at least this many.
MOST_CANDIDATES = 5000
# The weights below were fitted on the even topic ids of benchmarks/search_quality.py.
WORDS_WEIGHT = 0.4  # The best BM25 score counts as much as this cosine.
FIX_SHARE = 0.4  # The fix has this share in an entry's similarity, and the question has the rest.
NO_FIX = 0.8  # A fix that is missing or far off counts as this much of the question's cosine.
FIX_ALONE = 0.7  # A query may describe only the fix, whose cosine then counts this much.
SAME_ERROR = 1.5  # More than words and similarity reach together.
# The share of a paste's details that an entry has is squared and multiplied by this, because only
# the thread that the paste came from has nearly all of them.
DETAILS_WEIGHT = 0.7
# A whole question seldom repeats another exactly, and a longer discussion covers more of it.
REPLIES_WEIGHT = 0.03
# Among threads with the same error, the fix decides. Among others it only breaks near ties.
STATUS_COST = {"confirmed": 0.0, "suggested": 0.07, "unresolved": 0.17, "not_a_question": 0.2}
STATUS_EFFECT_ON_OTHERS = 0.25
CONFIDENCE_WEIGHT = 0.03
LEAST_SIMILARITY = 0.27  # An entry that has none of the words must be at least this similar.
LEAST_SHARE_OF_BEST = 0.35


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """How well an entry fits a query."""

    key: int
    entry: Entry
    same_error: bool
    words: float  # Its BM25 score, as a share of the best.
    similarity: float | None  # A cosine of embeddings, or None without one.


def ranked_keys(database: Database, text: str, filters: Filters, limit: int) -> list[int]:
    return [match.key for match in Search(database, filters).matches(parse(text), limit)]


class Search:
    """Answers any number of queries, and warns only once if the embeddings cannot all be used."""

    def __init__(self, database: Database, filters: Filters) -> None:
        self._database = database
        self._filters = filters
        self._passing: Condition = condition(database, filters)
        self._index = EmbeddingIndex(database)
        self._embed = installed_model() if self._index.exists() else None
        self._embedded: set[int] = self._index.keys() if self._embed else set()
        if self._index.exists():
            self._warn_of_gaps()

    def matches(self, query: Query, limit: int, *, leaving_out: str = "") -> list[Match]:
        """Best first. `leaving_out` is the id of the entry that the query comes from, which would
        match so well that every other seemed poor."""
        with self._database.reading():
            return self._matches(query, limit, self._passing_but(leaving_out))

    def with_error(self, signature: str, *, leaving_out: str = "") -> list[Entry]:
        """Some entries that have this error, the best fixes first."""
        passing = self._passing_but(leaving_out)
        with self._database.reading():
            keys = best_fixes_for(self._database, signature, passing, CANDIDATES)
            return [self._entry(key) for key in keys]

    def _passing_but(self, entry_id: str) -> Condition:
        where, values = self._passing
        return f"{where} AND id != ?", [*values, entry_id]

    def _entry(self, key: int) -> Entry:
        document = self._database.value(f"SELECT {DOCUMENT} FROM documents WHERE key = ?", [key])
        return self._filters.with_own_families(load_entry(document))

    def _matches(self, query: Query, limit: int, passing: Condition) -> list[Match]:
        database = self._database
        count = min(max(CANDIDATES, limit), MOST_CANDIDATES)
        terms, details = Terms(database, query.terms), Terms(database, query.details)
        similarities = self._similarities(query)
        others = {
            *best_fixes_for(database, query.signature, passing, count),
            *details.best_matches(passing, count),
            *self._most_similar(similarities, passing, count),
        }
        bm25 = terms.best_matches(passing, count, besides=others)
        similarity = {
            key: float(similarities[key])
            for key in others | bm25.keys()
            if similarities is not None and key in self._embedded
        }
        relevance = _relevance(others | bm25.keys(), bm25, similarity)
        least = max(LEAST_SHARE_OF_BEST * max(relevance.values(), default=0), math.ulp(0))
        error_share = terms.share_in(terms_of(query.signature))

        def score(candidate: _Candidate) -> float:
            fit = relevance[candidate.key]
            if candidate.same_error:
                fit = SAME_ERROR + (1 - error_share) * fit
            elif query.is_whole_question:
                fit += REPLIES_WEIGHT * math.log(1 + candidate.replies)
            shared = details.share_in(candidate.terms, out_of_at_least=2)
            return fit * (1 + DETAILS_WEIGHT * shared**2) * candidate.worth

        candidates = [
            candidate
            for candidate in _candidates(database, list(relevance), query.signature)
            if candidate.same_error or relevance[candidate.key] >= least
        ]
        return [
            Match(
                key=candidate.key,
                entry=self._entry(candidate.key),
                same_error=candidate.same_error,
                words=bm25.get(candidate.key, 0) / max(bm25.values(), default=1),
                similarity=similarity.get(candidate.key),
            )
            for candidate in sorted(candidates, key=score, reverse=True)[:limit]
        ]

    def _similarities(self, query: Query) -> "Vectors | None":
        """For every entry, by its key."""
        if not (self._embed and query.terms):
            return None
        [vector] = self._embed([query.gist[:MOST_CHARACTERS]])
        question, fix = self._index.cosines(("question", "fix"), vector)
        both = (1 - FIX_SHARE) * question + FIX_SHARE * fix.clip(NO_FIX * question, None)
        similarities: Vectors = both.clip(FIX_ALONE * fix, None)
        return similarities

    def _most_similar(
        self, similarities: "Vectors | None", passing: Condition, count: int
    ) -> list[int]:
        """Among the entries that pass the filters."""
        if similarities is None:
            return []
        where, values = passing
        (near,) = (similarities >= LEAST_SIMILARITY).nonzero()
        order = near[(-similarities[near]).argsort()]
        found: list[int] = []
        for start in range(0, len(order), 5 * CANDIDATES):
            keys = order[start : start + 5 * CANDIDATES].tolist()
            sql = f"SELECT key FROM entries NOT INDEXED WHERE key IN ({marks(keys)}) AND {where}"
            kept = {key for (key,) in self._database.rows(sql, [*keys, *values])}
            found += (key for key in keys if key in kept)
            if len(found) >= count:
                break
        return found[:count]

    def _warn_of_gaps(self) -> None:
        if not self._embed:
            logger.warning(
                "The embedding model is not on this machine, so search goes by words alone. "
                "`summarize index` downloads it."
            )
            return
        total = self._database.value("SELECT count(*) FROM entries WHERE NOT withdrawn")
        if (lacking := total - len(self._embedded)) > 0:
            logger.warning(
                "The index lacks %s of %s, which search finds by their words alone. Run "
                "`summarize index` to complete it.",
                f"{lacking:,}",
                counted(total, "entry", "entries"),
            )


def _relevance(
    keys: set[int], bm25: dict[int, float], similarity: dict[int, float]
) -> dict[int, float]:
    """An entry without an embedding is taken to be as similar as its words are apt, so that a gap
    in the index does not bury it."""
    best_words = max(bm25.values(), default=1)
    best_similarity = max([1 - WORDS_WEIGHT] if not similarity else [0, *similarity.values()])
    relevance = {}
    for key in keys:
        words = bm25.get(key, 0) / best_words
        cosine = similarity.get(key, words * best_similarity)
        is_related = words or cosine >= LEAST_SIMILARITY
        relevance[key] = max(cosine, 0) + WORDS_WEIGHT * words if is_related else 0
    return relevance


@dataclass(frozen=True, slots=True)
class _Candidate:
    key: int
    status: str
    certainty: float
    replies: int
    same_error: bool
    terms: set[str]

    @property
    def worth(self) -> float:
        confidence = 0.5 if self.certainty == NO_CONFIDENCE else self.certainty
        cost = STATUS_COST[self.status] - CONFIDENCE_WEIGHT * confidence
        return 1 - cost * (1 if self.same_error else STATUS_EFFECT_ON_OTHERS)


def _candidates(database: Database, keys: list[int], signature: str) -> list[_Candidate]:
    rows = database.rows(
        "SELECT key, status, certainty, json_extract(generated, '$.replies'),"
        " EXISTS (SELECT 1 FROM signatures WHERE signature = ? AND signatures.key = entries.key),"
        " words.title || ' ' || errors || ' ' || summary || ' ' || thread"
        " FROM entries CROSS JOIN documents USING (key) CROSS JOIN words ON words.rowid = key"
        " WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key",
        [signature, json.dumps(keys)],
    )
    return [
        _Candidate(key, status, certainty, replies or 0, bool(same_error), set(text.split()))
        for key, status, certainty, replies, same_error, text in rows
    ]
