"""Finds entries by their words, with FTS5's BM25, and by their errors' signatures."""

import json
import math
from collections.abc import Collection, Iterable

from summarizer.kb.database import Database
from summarizer.kb.filters import NO_CONFIDENCE, Condition
from summarizer.kb.words import match_any

BM25 = "bm25(words, 3, 3, 3, 2)"  # The weights of the title, the errors, the summary and the posts.
MOST_TERMS = 48
# Ranking takes time for each entry that has a term, so the commonest terms are left out beyond
# this many occurrences. They would add almost nothing to a score.
MOST_OCCURRENCES = 40_000
BEST_FIXES_FIRST = (
    f"status = 'confirmed' DESC, status = 'suggested' DESC, certainty = {NO_CONFIDENCE},"
    " certainty DESC"
)


class Terms:
    """Some terms of a query, with the number of entries that have each."""

    def __init__(self, database: Database, terms: Iterable[str]) -> None:
        self._database = database
        sql = "SELECT doc FROM word_counts WHERE term = ?"
        self._counts: dict[str, int] = {term: database.value(sql, [term]) or 0 for term in terms}
        self._total: int = database.value("SELECT max(key) FROM entries") or 0

    def rarity(self, term: str) -> float:
        return math.log(1 + self._total / max(self._counts.get(term, 0), 1))

    def share_in(self, present: Collection[str], *, out_of_at_least: int = 0) -> float:
        """The share of the terms that are present, with rare ones counting for more.

        `out_of_at_least` is a number of very rare terms that the whole is taken to be worth."""
        whole = max(sum(map(self.rarity, self._counts)), out_of_at_least * self.rarity(""))
        return sum(self.rarity(term) for term in self._counts if term in present) / (whole or 1)

    def best_matches(
        self, passing: Condition, count: int, *, besides: Collection[int] = ()
    ) -> dict[int, float]:
        """The BM25 score of the best entries by key, and of the entries `besides` if they match."""
        if not (terms := self._rarest()):
            return {}
        where, values = passing
        rows = self._database.rows(
            f"SELECT key, -{BM25} AS score FROM words CROSS JOIN entries ON key = words.rowid"
            f" WHERE words MATCH ? AND {where}"
            " ORDER BY key IN (SELECT value FROM json_each(?)) DESC, score DESC,"
            f" {BEST_FIXES_FIRST} LIMIT ?",
            [match_any(terms), *values, json.dumps(list(besides)), count + len(besides)],
        )
        return dict(rows)

    def _rarest(self) -> list[str]:
        chosen: list[str] = []
        occurrences = 0
        for term in sorted(filter(self._counts.get, self._counts), key=self._counts.__getitem__):
            occurrences += self._counts[term]
            if chosen and occurrences > MOST_OCCURRENCES:
                break
            chosen.append(term)
        return chosen[:MOST_TERMS]


def best_fixes_for(database: Database, signature: str, passing: Condition, count: int) -> list[int]:
    """The keys of entries that have this error."""
    where, values = passing
    rows = database.rows(
        "SELECT key FROM signatures CROSS JOIN entries USING (key)"
        f" WHERE signature = ? AND {where} ORDER BY {BEST_FIXES_FIRST} LIMIT ?",
        [signature, *values, count],
    )
    return [key for (key,) in rows]
