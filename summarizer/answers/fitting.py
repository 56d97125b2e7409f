"""Whether a search result is close enough to offer. Search ranks whatever it has; an answer must
also know when to keep quiet."""

import re
from collections.abc import Sequence

from summarizer.articles.alike import alike_errors, says_enough
from summarizer.articles.by_words import family_name
from summarizer.kb.query import WHOLE_QUESTION_TERMS, Query
from summarizer.kb.search import Match
from summarizer.kb.words import terms_of

# The thresholds were chosen on the even topic ids of benchmarks/answers.py. Most whole questions
# have no answer in a knowledge base, and yet have a like thread there, so they are judged strictly.
SHARED_WORDS_WEIGHT = 0.4  # All the words of a headline count as much as this cosine.
LEAST_FIT = 0.95
LEAST_FIT_OF_A_FEW_WORDS = 0.85
# Without embeddings, these shares of the query's terms must be in the entry.
LEAST_OF_HEADLINE = 0.75
LEAST_OF_WHOLE_QUESTION = 0.25
LEAST_OF_A_FEW_WORDS = 0.65
EXCEPTION = re.compile(r"\w(?:Error|Exception)\b|CUDA error")


def describes_a_case(query: Query) -> bool:
    """Whether it is a whole question even without its error."""
    of_error = terms_of(query.signature) if query.error else []
    return len(set(query.terms).difference(of_error)) >= WHOLE_QUESTION_TERMS


def is_about_its_error(query: Query) -> bool:
    """An exception stops a program, but a message in a log or a status report is often beside the
    point of a question, unless its headline says otherwise."""
    if not (query.error and describes_a_case(query)) or EXCEPTION.search(query.error.text):
        return True
    of_error = set(terms_of(query.signature))
    return 2 * len(of_error.intersection(query.headline)) >= len(of_error)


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
    """For a match that does not share the query's main error."""
    entry = match.entry
    if query.error and (entry.main_error or not query.is_whole_question):
        # Two errors can be much alike in their words and have nothing to do with each other.
        return match.same_error and says_enough(query.signature) and not entry.main_error
    if not (query.is_whole_question or query.has_a_body):
        if match.similarity is None:
            return len(query.terms) > 1 and match.coverage >= LEAST_OF_A_FEW_WORDS
        return match.similarity + SHARED_WORDS_WEIGHT * match.coverage >= LEAST_FIT_OF_A_FEW_WORDS
    return is_close(query, match)


def is_close(query: Query, match: Match) -> bool:
    """Whether the thread asks what a whole question does."""
    entry = match.entry
    told = set(terms_of(f"{entry.title} {entry.problem} {entry.fix or ''}"))
    shared = len(told.intersection(query.headline)) / max(len(query.headline), 1)
    if match.similarity is None:
        return shared >= LEAST_OF_HEADLINE and match.coverage >= LEAST_OF_WHOLE_QUESTION
    return match.similarity + SHARED_WORDS_WEIGHT * shared >= LEAST_FIT
