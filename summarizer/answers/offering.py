"""Chooses the entries that are worth offering. Search ranks whatever it has, but an answer must
also know when to keep quiet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from summarizer.answers.helpfulness import Fit, Signals, chance_of_any, fit_name, signals_of
from summarizer.answers.passages import PassageReader
from summarizer.answers.same_error import (
    describes_a_case,
    is_a_short_post,
    is_about_its_error,
    is_exception,
)
from summarizer.answers.same_question import Comparison
from summarizer.entry import Entry
from summarizer.kb.query import Query
from summarizer.kb.search import Match

MOST_CANDIDATES = 8
MOST_ENTRIES = 3
# A reply needs these chances of helping. Most whole questions have no answer in a knowledge base,
# and a reply to one is posted for all to read, so they ask the most. Someone who types a few words
# would rather see a near miss than nothing.
LEAST_FOR_A_QUESTION = 0.8
LEAST_FOR_A_FEW_WORDS = 0.15
LEAST_FOR_A_LOOK = 0.65  # From here on, entries are named as related even without a reply.
LEAST_OF_ONE_ENTRY = 0.1
LEAST_FOR_AN_ARTICLE = 0.35  # Of its threads together, where no error leads to it.


@dataclass(frozen=True, slots=True, kw_only=True)
class Shortlist:
    """What search finds for a question."""

    query: Query
    same_error: list[Entry]  # With a fix or without.
    very_error: set[str]  # The ids of those that have a fix, and not merely a like error.
    comparisons: list[Comparison]  # One for each candidate.

    @property
    def candidates(self) -> list[Match]:
        """The best matches that have a fix."""
        return [each.match for each in self.comparisons]

    @property
    def has_few_rivals(self) -> bool:
        return len(self.comparisons) < MOST_CANDIDATES

    @property
    def error_decides(self) -> bool:
        return bool(self.same_error) and is_about_its_error(self.query)

    @property
    def is_only_an_error(self) -> bool:
        """Whether it is a known error, with nothing said that could choose among its fixes."""
        return self.error_decides and not (describes_a_case(self.query) or self.query.has_a_body)

    def signals(self, reader: PassageReader) -> list[Signals]:
        return signals_of(self.query, self.candidates, self.same_error, reader)


@dataclass(frozen=True, slots=True)
class Offer:
    entries: list[Entry]  # The likeliest to help first.
    chances: dict[str, float]  # Of all candidates by id, or empty if the error alone has decided.
    is_worth_a_reply: bool

    def likely_article(self, article_of: Mapping[str, str]) -> Iterator[str]:
        """That of an offered entry, if its threads together are likely enough to help, and likelier
        than those of any other. An entry without an article stands for itself."""
        groups = defaultdict(list)
        for entry_id, chance in self.chances.items():
            groups[article_of.get(entry_id, entry_id)].append(chance)
        offered = [article_of.get(entry.id, entry.id) for entry in self.entries]
        best = max(offered, key=lambda group: chance_of_any(groups[group]))
        if best in article_of.values() and chance_of_any(groups[best]) >= LEAST_FOR_AN_ARTICLE:
            yield best


def offer_for(found: Shortlist, reader: PassageReader, fits: Mapping[str, Fit]) -> Offer:
    entries = [match.entry for match in found.candidates]
    same_error = [entry for entry in entries if entry in found.same_error]
    if found.is_only_an_error:
        return Offer(same_error[:MOST_ENTRIES], {}, is_worth_a_reply=True)
    fit = fits[fit_name(found.query, found.candidates)]
    chances = {e.id: fit.chance(s) for e, s in zip(entries, found.signals(reader), strict=True)}
    entries.sort(key=lambda entry: -chances[entry.id])
    plain = _plain_verdicts(found)
    chances |= plain
    likely = [
        entry
        for entry in entries
        if plain.get(entry.id)
        or (found.error_decides and entry in same_error)
        or (chances[entry.id] >= LEAST_OF_ONE_ENTRY and not _has_another_error(found, entry))
    ]
    likely.sort(key=lambda entry: (entry.id not in found.very_error, not plain.get(entry.id)))
    best = likely[:MOST_ENTRIES]
    chance = chance_of_any(chances[entry.id] for entry in best)
    is_worth_a_reply = chance >= _least_chance(found)
    if is_worth_a_reply or chance >= LEAST_FOR_A_LOOK:
        return Offer(best, chances, is_worth_a_reply)
    # Threads with the asker's error are worth a look, however small their chance.
    related = same_error[:MOST_ENTRIES] if found.error_decides else []
    return Offer(related, chances, is_worth_a_reply=False)


def _plain_verdicts(found: Shortlist) -> dict[str, float]:
    """Chances of 1 or 0 that replace the fitted ones. A duplicate needs no estimate. And the fit
    knows a good match by how it stands out, so among few rivals it asks too little of a few words
    and too much of a whole question. There, a thread is judged by how close it is."""
    verdicts = {}
    for each in found.comparisons:
        entry = each.match.entry
        if each.is_duplicate():
            verdicts[entry.id] = 1.0
        elif found.error_decides and entry in found.same_error:
            continue  # It is offered for its error, whatever its words.
        elif len(found.query.terms) < 2:
            verdicts[entry.id] = 0.0  # One word is a subject, and no question.
        elif found.has_few_rivals:
            if found.query.is_a_few_words and not each.is_close():
                verdicts[entry.id] = 0.0
            elif not found.query.is_a_few_words and each.is_close():
                verdicts[entry.id] = 1.0
    return verdicts


def _has_another_error(found: Shortlist, entry: Entry) -> bool:
    """Two exceptions can be much alike in their words and have nothing to do with each other."""
    is_bare = is_exception(found.query.error) and not describes_a_case(found.query)
    return is_bare and bool(entry.main_error) and entry not in found.same_error


def _least_chance(found: Shortlist) -> float:
    if found.error_decides and _error_is_enough(found):
        return 0
    if found.query.is_a_few_words and not is_exception(found.query.error):
        return LEAST_FOR_A_FEW_WORDS
    return LEAST_FOR_A_QUESTION


def _error_is_enough(found: Shortlist) -> bool:
    """One error has many causes, so where the asker describes a case, its fixes must fit that too.
    Less is asked where there are too few rivals for their chances to be estimated."""
    query = found.query
    solved = {entry.id for entry in found.same_error if entry.status == "confirmed"}
    if found.has_few_rivals:
        return bool(solved) or not describes_a_case(query)
    if is_exception(query.error) and not solved.isdisjoint(found.very_error):
        return True
    return not (describes_a_case(query) or is_a_short_post(query))
