"""Ranks entries for a query: by its words and, where there is an index, by its meaning too."""

from typing import TYPE_CHECKING

from summarizer.kb.database import Database
from summarizer.kb.filters import Filters, condition, marks
from summarizer.kb.meanings import MOST_CHARACTERS, Meanings, installed
from summarizer.kb.query import parse
from summarizer.kb.word_search import STATUS_WORTH, Term, WordMatches, match_words, worth_of

if TYPE_CHECKING:
    from summarizer.embedding import Vectors

NEAREST = 100  # Entries proposed by their meaning.
# These weights were fitted on half of the queries of benchmarks/search_quality.py.
# The fix has this share in an entry's nearness to a query, and the question has the rest.
FIX_SHARE = 0.4
NO_FIX = 0.8  # A fix that is missing or far off counts as this much of the question's cosine.
# A query may describe only the fix, so an entry scores at least this much of its fix's cosine.
FIX_ALONE = 0.7
WORDS_WORTH = 0.32
# A usual entry has this many different words. In a longer one, a match says less.
USUAL_LENGTH = 150
LENGTH_EFFECT = 0.3
# A match inside a name, such as "shader" in "SetShaderParameter", is worth this much.
INSIDE_A_WORD = 0.7
EVERY_WORD = 0.1
STATUS_EFFECT = 0.25
LEAST_MEANING = 0.27  # An entry that the words did not find must be at least this near.
LEAST_SHARE_OF_BEST = 0.5


def ranked_keys(database: Database, text: str, filters: Filters, limit: int) -> list[int]:
    query = parse(text)
    words = match_words(database, query, filters, limit)
    # A pasted error is best matched letter for letter, so meaning only fills the places left.
    known = "SELECT 1 FROM signatures WHERE signature = ? LIMIT 1"
    exact = query.pasted or any(database.value(known, [each]) for each in query.signatures)
    first = words.ranked if exact else []
    meanings = Meanings(database)
    if not words.terms or len(first) >= limit or not meanings.exists():
        return words.ranked
    if (embed := installed()) is None:
        return words.ranked
    vector = embed([(" ".join(query.signatures) if query.pasted else "") or text[:MOST_CHARACTERS]])
    fused = _fused(database, words, _nearness(meanings, vector[0]), filters, limit)
    return list(dict.fromkeys((*first, *fused)))[:limit]


def _nearness(meanings: Meanings, vector: "Vectors") -> "Vectors":
    question, fix = meanings.cosines(("question", "fix"), vector)
    both = (1 - FIX_SHARE) * question + FIX_SHARE * fix.clip(NO_FIX * question, None)
    nearness: Vectors = both.clip(FIX_ALONE * fix, None)
    return nearness


def _fused(
    database: Database, words: WordMatches, nearness: "Vectors", filters: Filters, limit: int
) -> list[int]:
    keys = list({*words.candidates, *_nearest(database, nearness, filters, max(limit, NEAREST))})
    by_words = set(words.ranked)
    scored = []
    for key, status, *columns in database.rows(
        "SELECT key, status, words.title, errors, summary, thread FROM entries"
        f" CROSS JOIN words ON words.rowid = key WHERE key IN ({','.join(map(str, keys))})"
    ):
        meaning = float(nearness[key]) if key < len(nearness) else 0.0
        if key in by_words or meaning >= LEAST_MEANING:
            score = max(meaning, 0) + _word_score(words.terms, " ".join(columns))
            scored.append((score * (1 - STATUS_EFFECT * (1 - STATUS_WORTH[status])), -key))
    scored.sort(reverse=True)
    return [-key for score, key in scored if score >= LEAST_SHARE_OF_BEST * scored[0][0]]


def _nearest(database: Database, nearness: "Vectors", filters: Filters, count: int) -> list[int]:
    """The nearest that pass the filters."""
    where, values = condition(database, filters)
    (near,) = (nearness >= LEAST_MEANING).nonzero()
    order = near[(-nearness[near]).argsort()]
    found: list[int] = []
    for start in range(0, len(order), 5 * NEAREST):
        keys = order[start : start + 5 * NEAREST].tolist()
        sql = f"SELECT key FROM entries NOT INDEXED WHERE key IN ({marks(keys)}) AND {where}"
        passing = {key for (key,) in database.rows(sql, [*keys, *values])}
        found += (key for key in keys if key in passing)
        if len(found) >= count:
            break
    return found[:count]


def _word_score(terms: list[Term], text: str) -> float:
    """The share of the query's words that the entry has anywhere, rare ones counting for more."""
    padded = f" {text} "
    worths = [
        worth_of(term, padded) or INSIDE_A_WORD * (len(term.stem) > 3 and term.stem in text)
        for term in terms
    ]
    found = sum(term.rarity * worth for term, worth in zip(terms, worths, strict=True))
    share = found / sum(term.rarity for term in terms)
    length = 1 + LENGTH_EFFECT * (len(set(text.split())) / USUAL_LENGTH - 1)
    return WORDS_WORTH * share / length + EVERY_WORD * all(worths)
