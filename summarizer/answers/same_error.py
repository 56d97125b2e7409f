"""Whether an entry has a question's error, and whether the question is about that error at all."""

import re
from collections.abc import Sequence

from summarizer.articles.alike import alike_errors, restates, says_enough
from summarizer.articles.by_words import family_name
from summarizer.entry import Entry, ErrorLine
from summarizer.facts.wrappers import is_wrapper
from summarizer.kb.query import WHOLE_QUESTION_TERMS, Query
from summarizer.kb.search import Match
from summarizer.kb.words import terms_of

EXCEPTION = re.compile(r"\w(?:Error|Exception)\b|CUDA error")
ERRNO = re.compile(r"(?<=\[Errno )\d+(?=\] \w)")
SHORT_POST_TERMS = 5


def is_exception(error: ErrorLine | None) -> bool:
    return bool(error and EXCEPTION.search(error.text))


def describes_a_case(query: Query) -> bool:
    """Whether it is a whole question even without its error."""
    return len(_own_terms(query)) >= WHOLE_QUESTION_TERMS


def is_a_short_post(query: Query) -> bool:
    """Whether it has a title, a body and a sentence or so, unlike an error that is just pasted."""
    return query.has_a_body and len(_own_terms(query)) >= SHORT_POST_TERMS


def _own_terms(query: Query) -> set[str]:
    told = set(query.terms).difference(terms_of(query.signature))
    if not query.error:
        # A line that is only tried as an error has kept its paths, which describe nothing.
        told &= set(terms_of(" ".join(w for w in query.gist.split() if not {"/", "\\"} & set(w))))
    return told


def is_about_its_error(query: Query) -> bool:
    """An exception stops a program, but a message in a log or a status report is often beside the
    point of a question, unless its headline says otherwise."""
    if not (query.error and describes_a_case(query)) or is_exception(query.error):
        return True
    of_error = set(terms_of(query.signature))
    return 2 * len(of_error.intersection(terms_of(query.headline))) >= len(of_error)


def has_the_very_error(query: Query, entry: Entry) -> bool:
    """Whether its main error says all that the query's does."""
    if not (entry.main_error and says_enough(query.signature)):
        return False
    # Each system has its own number for a fault, and prints the same words after it.
    asked, own = (ERRNO.sub("N", each) for each in (query.signature, entry.main_error.signature))
    if asked == own:
        return True
    is_akin = query.error is not None and family_name(query.error) == family_name(entry.main_error)
    return is_akin and restates(query.signature, entry.main_error.signature)


def with_same_error(query: Query, matches: Sequence[Match]) -> list[Entry]:
    """The entries whose main error is the query's, or is so like it that articles join the two.
    After them come those that have no main error, but quote the query's."""
    if not says_enough(query.signature):
        return []
    same = set()
    if error := query.error:
        family = family_name(error)
        for other in filter(None, (match.entry.main_error for match in matches)):
            families = [family, family_name(other)]
            if len(alike_errors([error.signature, other.signature], families)) == 1:
                same.add(other.signature)
    return [
        *(
            entry
            for entry in (match.entry for match in matches)
            if entry.main_error
            if entry.main_error.signature in same or has_the_very_error(query, entry)
        ),
        *(m.entry for m in matches if m.same_error and not m.entry.main_error),
    ]


def other_errors(query: Query) -> list[ErrorLine]:
    """Those that may lead to an article where the main error does not. Beside a main error, a
    warning or a logged message is no sign of what went wrong."""
    return [
        error
        for error in query.errors
        if error != query.error and says_enough(error.signature) and not is_wrapper(error.text)
        if is_exception(error) or not query.error
    ]
