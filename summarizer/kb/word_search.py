"""Ranks entries for words, an error line or a whole traceback.

FTS5's own ranking visits every entry that has any of the words, which for "cuda" is most of them.
So the index only proposes candidates, at a bounded cost, and they are scored here.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from summarizer.kb.database import Database
from summarizer.kb.filters import NO_CONFIDENCE, Filters, condition, marks
from summarizer.kb.query import Query
from summarizer.kb.words import match_all, match_any, telling_words

SAMPLE = 200  # Occurrences of a word from which its frequency is estimated.
RANKED_BUDGET = 3000  # Occurrences that FTS5 is asked to rank.
SCAN_BUDGET = 3000  # Matches of common words among which the best fixes are picked.
CANDIDATES = 50  # Each way of finding candidates proposes this many entries.
MOST_CANDIDATES = 5000
COMMON_WORDS = 5  # At most this many common words are required together.

# What a word is worth by where it occurs: title, errors, summary, thread.
COLUMN_WORTH = (1.0, 1.0, 0.8, 0.6)
OTHER_FORM = 0.85  # Another form of a word, such as "freezing" for "freezes", is worth this much.
# The share of a paste's details that an entry has is squared and multiplied by this, because only
# the thread that the paste came from has nearly all of them.
DETAILS = 0.7
SAME_ERROR = 0.6
# An apt title earns this. It adds nothing to a match on the error, where the fix matters more.
TITLE_FOCUS = 0.2
STATUS_WORTH = {"confirmed": 1.0, "suggested": 0.93, "unresolved": 0.83, "not_a_question": 0.8}
CONFIDENCE_WORTH = 0.03
LEAST_COVERAGE = 0.2
LEAST_SHARE_OF_BEST = 0.35

ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ie[sd]|e[sd]?|s|y)$")
BEST_FIXES_FIRST = (
    f"status = 'confirmed' DESC, status = 'suggested' DESC, certainty = {NO_CONFIDENCE},"
    " certainty DESC"
)


@dataclass(frozen=True, slots=True)
class Term:
    word: str
    stem: str
    entries: int  # About how many have it.
    rarity: float


@dataclass(frozen=True, slots=True)
class WordMatches:
    terms: list[Term]  # The query's main words.
    candidates: list[int]  # The keys of the entries that were scored.
    ranked: list[int]  # The good ones, best first.


def match_words(database: Database, query: Query, filters: Filters, limit: int) -> WordMatches:
    total = database.value("SELECT max(key) FROM entries")
    if not total or not query.main:
        return WordMatches([], [], [])
    main = [_term(database, word, total) for word in query.main]
    details = [_term(database, word, total) for word in query.details]
    details = [term for term in details if term.entries]
    each = min(max(CANDIDATES, limit), MOST_CANDIDATES)
    keys = list(set(_candidates(database, query, main, details, filters, each)))
    scored = sorted(_scores(database, keys, query, main, details, total), reverse=True)
    good = [-key for score, key in scored[:limit] if score >= LEAST_SHARE_OF_BEST * scored[0][0]]
    return WordMatches(main, keys, good)


def worth_of(term: Term, words: str) -> float:
    """1 if `words`, which has a space at each end, has the word; less if it has another form."""
    if f" {term.word} " in words:
        return 1.0
    return OTHER_FORM * (term.word.isalpha() and len(term.stem) > 2 and f" {term.stem}" in words)


def _term(database: Database, word: str, total: int) -> Term:
    entries, last = database.rows(
        "SELECT count(*), max(rowid) FROM (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)",
        [match_all([word]), SAMPLE],
    )[0]
    if entries == SAMPLE:
        # Sampled again further on, since one forum's words may all lie in one part.
        first = database.value(
            "SELECT rowid FROM words WHERE words MATCH ? AND rowid > ? LIMIT 1 OFFSET ?",
            [match_all([word]), middle := max(last, total // 2), SAMPLE - 1],
        )
        later = SAMPLE * (total - middle) // (first - middle) if first else 0
        entries = SAMPLE * middle // last + later
    return Term(word, ENDING.sub("", word), entries, math.log(1 + total / max(entries, 1)))


def _candidates(
    database: Database,
    query: Query,
    main: list[Term],
    details: list[Term],
    filters: Filters,
    each: int,
) -> Iterator[int]:
    where, values = condition(database, filters)
    matching = f"words CROSS JOIN entries ON key = words.rowid WHERE words MATCH ? AND {where}"

    def best_fixes(source: str, value: str) -> list[int]:
        rows = database.rows(
            "SELECT key, status FROM"
            f" (SELECT entries.key, status, certainty FROM {source} LIMIT ?)"
            f" ORDER BY {BEST_FIXES_FIRST} LIMIT ?",
            [value, *values, SCAN_BUDGET, each],
        )
        if len(rows) == each and rows[-1][1] != "confirmed":
            # Confirmed fixes are scarce here, so those beyond the budget are worth fetching.
            rows += database.rows(
                f"SELECT entries.key, status FROM {source} AND status = 'confirmed' LIMIT ?",
                [value, *values, each],
            )
        return [key for key, _ in rows]

    same_error = []
    for signature in query.signatures:
        source = f"signatures CROSS JOIN entries USING (key) WHERE signature = ? AND {where}"
        same_error += best_fixes(source, signature)
    yield from same_error

    known = sorted((term for term in main if term.entries), key=lambda term: term.entries)
    # Sizes are common one by one, but together they single out the thread that a line came from.
    numbers = sorted(
        (term for term in details if term.word in query.numbers), key=lambda term: term.entries
    )
    if len(numbers) > 1:
        words = [term.word for term in numbers[:COMMON_WORDS]]
        yield from best_fixes(matching, f"errors: ({match_all(words)})")

    rare = _within(known, RANKED_BUDGET)
    for words in (rare, _within(details, RANKED_BUDGET // 3)):
        if words:
            sql = f"SELECT key FROM {matching} ORDER BY bm25(words, 3, 3, 2, 1) LIMIT ?"
            yield from (key for (key,) in database.rows(sql, [match_any(words), *values, each]))

    if len(rare) < len(known) and len(same_error) < each:
        # Common words narrow only together. Ask for fewer of them until enough entries answer.
        words = [term.word for term in known[:COMMON_WORDS]]
        yield from best_fixes(matching, f"title: ({match_all(words)})")
        fewer = [words[:count] for count in range(len(words), len(rare), -1)]
        common = [term.word for term in known[len(rare) :][:COMMON_WORDS]]
        for required in (*fewer, *([common] if rare else [])):
            found = best_fixes(matching, match_all(required))
            yield from found
            if len(found) >= each:
                break


def _within(terms: list[Term], budget: int) -> list[str]:
    """The rarest words whose occurrences fit the budget."""
    words = []
    for term in sorted(terms, key=lambda term: term.entries):
        budget -= term.entries
        if budget < 0:
            break
        words.append(term.word)
    return words


def _scores(
    database: Database,
    keys: list[int],
    query: Query,
    main: list[Term],
    details: list[Term],
    total: int,
) -> Iterator[tuple[float, int]]:
    """Each score with its negated key, so that among equals the older entry sorts first."""
    likeness = _error_likeness(database, keys, query)
    main_worth = sum(term.rarity for term in main)
    # The details are measured against two rare words at least, so that a lone "0" counts for
    # little.
    details_worth = max(sum(term.rarity for term in details), 2 * math.log(1 + total))
    stems = tuple(term.stem for term in main)
    for key, status, certainty, *columns in database.rows(
        "SELECT key, status, certainty, words.title, errors, summary, thread"
        f" FROM entries CROSS JOIN words ON words.rowid = key WHERE key IN ({marks(keys)})",
        keys,
    ):
        padded = [f" {column} " for column in columns]
        coverage = sum(term.rarity * _worth(term, padded) for term in main) / main_worth
        if coverage < LEAST_COVERAGE and likeness.get(key, 0) < 1:
            continue
        title = columns[0].split()
        shared = sum(term.rarity * _worth(term, padded, exact=True) for term in details)
        focus = sum(word.startswith(stems) for word in title) / max(len(title), 1)
        score = (
            coverage
            + max(SAME_ERROR * likeness.get(key, 0), TITLE_FOCUS * focus)
            + DETAILS * (shared / details_worth) ** 2
        )
        confidence = 0.5 if certainty == NO_CONFIDENCE else certainty
        yield score * (STATUS_WORTH[status] + CONFIDENCE_WORTH * confidence), -key


def _worth(term: Term, columns: list[str], *, exact: bool = False) -> float:
    best = 0.0
    for column, worth in zip(columns, COLUMN_WORTH, strict=True):
        found = worth_of(term, column)
        if found == 1:
            return max(best, worth)
        if not (exact or best):
            best = worth * found
    return best


def _error_likeness(database: Database, keys: list[int], query: Query) -> dict[int, float]:
    """For each entry, how near its nearest error is to one in the query: 1 is the same."""
    wanted = [set(telling_words(signature)) for signature in query.signatures]
    by_signature: dict[str, float] = dict.fromkeys(query.signatures, 1.0)
    likeness: dict[int, float] = {}
    if not wanted:
        return likeness
    sql = f"SELECT key, signature FROM signatures WHERE key IN ({marks(keys)})"
    for key, signature in database.rows(sql, keys):
        if signature not in by_signature:
            words = set(telling_words(signature))
            overlap = max(len(words & other) / max(len(words | other), 1) for other in wanted)
            by_signature[signature] = 0.9 * overlap**2
        likeness[key] = max(likeness.get(key, 0), by_signature[signature])
    return likeness
