"""Whether a search result is close enough to offer. Search ranks whatever it has; an answer must
also know when to keep quiet."""

from collections.abc import Sequence

from summarizer.articles.alike import alike_errors, says_enough
from summarizer.articles.by_words import family_name
from summarizer.kb.query import Query
from summarizer.kb.search import Match

LEAST_FIT = 0.9
COVERAGE_WEIGHT = 0.4
LEAST_COVERAGE = 0.7


def with_same_error(query: Query, matches: Sequence[Match]) -> list[Match]:
    """The matches whose main error is the query's, or is so like it that articles join the two."""
    if not says_enough(query.signature):
        return []
    mains = {
        m.entry.main_error.signature: m.entry.main_error for m in matches if m.entry.main_error
    }
    same = {query.signature}
    if query.error:
        errors = [query.error, *mains.values()]
        groups = alike_errors([each.signature for each in errors], [*map(family_name, errors)])
        same |= {errors[place].signature for group in groups if 0 in group for place in group}
    return [m for m in matches if m.entry.main_error and m.entry.main_error.signature in same]


def fits(query: Query, match: Match) -> bool:
    if match.similarity is None:
        return match.coverage >= LEAST_COVERAGE
    return match.similarity + COVERAGE_WEIGHT * match.coverage >= LEAST_FIT
