"""Ranks entries for words, an error line or a whole traceback."""

from summarizer.kb.database import Database
from summarizer.kb.filters import Filters, condition
from summarizer.kb.words import match_any, telling_words


def ranked_keys(database: Database, query: str, filters: Filters, limit: int) -> list[int]:
    where, values = condition(database, filters)
    rows = database.rows(
        "SELECT key FROM words JOIN entries ON key = words.rowid"
        f" WHERE words MATCH ? AND {where} ORDER BY bm25(words, 4, 4, 2, 1) LIMIT ?",
        [match_any(telling_words(query)) or '""', *values, limit],
    )
    return [key for (key,) in rows]
