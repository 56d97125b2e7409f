"""Chooses the article and the entries that answer a text, or finds that none does."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from summarizer.answers.helpfulness import Fit, shipped_fits
from summarizer.answers.offering import MOST_CANDIDATES, MOST_ENTRIES, Offer, Shortlist, offer_for
from summarizer.answers.passages import PassageReader
from summarizer.answers.reply import MOST_THREADS, write_reply
from summarizer.answers.same_error import (
    has_the_very_error,
    is_about_its_error,
    other_errors,
    with_same_error,
)
from summarizer.answers.same_question import Comparison, is_quoted
from summarizer.articles import Article, Remedy, load_article
from summarizer.articles.loading import article_ids_of
from summarizer.entry import Entry, Frozen
from summarizer.errors import UsageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import EVERYTHING_KEPT
from summarizer.kb.query import EDGE, parse
from summarizer.kb.words import both_ends

MATCHES_CONSIDERED = 30
ARTICLES_KEPT_IN_MEMORY = 100


class Answer(Frozen):
    """The result of `summarizer.answer`, and the output of `summarize answer --json`."""

    schema_version: int = 1
    article: Article | None = None
    entries: tuple[Entry, ...] = ()  # Those that fit and have a fix, best first.
    reply: str | None = None  # Markdown. None where no known fix is likely enough to help.


class OpenThread(Frozen):
    """An unresolved thread, with the reply that the knowledge base has for it."""

    id: str
    topic_id: int
    title: str
    url: str | None
    created_at: str | None
    article: str | None  # These two hold ids.
    entries: tuple[str, ...]
    reply: str


class Answerer:
    def __init__(
        self,
        kb: KnowledgeBase,
        filters: Filters = EVERYTHING_KEPT,
        fits: Mapping[str, Fit] | None = None,
    ) -> None:
        """The filters choose the entries that an answer may draw on. A benchmark gives `fits` of
        its own, which have not seen its questions."""
        self._fits = fits or shipped_fits()
        self._kb = kb
        self._filters = filters
        self._search = kb.searching(filters)
        self._reader = PassageReader(kb.database)
        self._article = functools.lru_cache(ARTICLES_KEPT_IN_MEMORY)(self._load_article)

    def answer(self, text: str, *, asked_in: Entry | None = None) -> Answer:
        """`asked_in` is the entry that the text comes from, which cannot answer it."""
        if not text.strip():
            raise UsageError("Give an error or a question to answer.")
        found, own_id = self.shortlist(text, asked_in), asked_in.id if asked_in else ""
        offer = offer_for(found, self._reader, self._fits)
        article = next(filter(None, map(self._article, self._leads(found, offer, own_id))), None)
        tried = _tried_by(own_id, article)
        entries = [entry for entry in offer.entries if entry.id not in tried]
        remedies = _remedies_for(own_id, article, tried)
        remedies, alone = _parts_of_reply(found, entries, article, remedies)
        reply = write_reply(self._kb, article, remedies, alone, own_id)
        return Answer(
            article=article,
            entries=tuple(map(_for_readers, entries)),
            reply=reply if offer.is_worth_a_reply else None,
        )

    def shortlist(self, text: str, asked_in: Entry | None = None) -> Shortlist:
        query, own_id = parse(text), asked_in.id if asked_in else ""
        matches = self._search.matches(query, MATCHES_CONSIDERED, leaving_out=own_id)
        matches = [match for match in matches if not _links_back(match.entry, asked_in)]
        # An asker who links a thread has read it.
        candidates = [m for m in matches if m.entry.fix and not _links_to(text, m.entry)]
        very_error = {m.entry.id for m in candidates if has_the_very_error(query, m.entry)}
        candidates.sort(key=lambda m: (m.entry.id not in very_error, not is_quoted(query, m.entry)))
        same_error = with_same_error(query, matches)
        return Shortlist(
            query=query,
            same_error=same_error,
            very_error=very_error if is_about_its_error(query) else set(),
            comparisons=[
                Comparison(query, match, self._question_of(match.entry), match.entry in same_error)
                for match in candidates[:MOST_CANDIDATES]
            ],
        )

    def _question_of(self, entry: Entry) -> str:
        question = self._kb.thread(entry.id).question
        return both_ends(question.text, EDGE) if question else ""

    def _leads(self, found: Shortlist, offer: Offer, own_id: str) -> Iterator[str]:
        """Ids of articles, the surest first: by the main error, by the entries that are offered,
        and, if no thread has the main error, by the text's other errors. Where the very error has
        a fix, an article without one is about another error."""
        if found.very_error:
            yield from self._articles_of(e for e in found.same_error if e.id in found.very_error)
            return
        yield from self._articles_of(entry for entry in found.same_error if entry.main_error)
        if offer.entries:
            yield from offer.likely_article(article_ids_of(self._kb, offer.chances))
        for error in () if found.same_error else other_errors(found.query):
            yield from self._articles_of(
                entry
                for entry in self._search.with_error(error.signature, leaving_out=own_id)
                if entry.main_error and entry.main_error.signature == error.signature
            )

    def _articles_of(self, entries: Iterable[Entry]) -> Iterable[str]:
        return article_ids_of(self._kb, (entry.id for entry in entries)).values()

    def open_threads(self, since: str = "") -> Iterator[OpenThread]:
        """Newest first. `since` is a time in the form of `Entry.created_at`."""
        unresolved = Filters(statuses=("unresolved",), forums=self._filters.forums)
        recent = [each for each in self._kb.entries(unresolved) if (each.created_at or "") >= since]
        for entry in sorted(recent, key=lambda e: (e.created_at or "", e.topic_id), reverse=True):
            text = f"{entry.title}\n\n{self._question_of(entry)}"
            answer = self.answer(text, asked_in=entry) if text.strip() else Answer()
            if answer.reply:
                yield OpenThread(
                    id=entry.id,
                    topic_id=entry.topic_id,
                    title=entry.title,
                    url=entry.url,
                    created_at=entry.created_at,
                    article=answer.article.id if answer.article else None,
                    entries=tuple(each.id for each in answer.entries),
                    reply=answer.reply,
                )

    def _load_article(self, article_id: str) -> Article | None:
        return load_article(self._kb, article_id, self._filters, most_threads=MOST_THREADS)


def _tried_by(asked_in: str, article: Article | None) -> set[str]:
    """The entries whose remedy has failed in the asking thread."""
    return {
        entry_id
        for remedy in (article.remedies if article else ())
        if any(link.entry == asked_in for link in remedy.failed_in)
        for entry_id in remedy.entries
    }


def _remedies_for(asked_in: str, article: Article | None, tried: set[str]) -> list[Remedy]:
    """Without those that come from the asking thread, or that failed there."""
    # One thread's own entry says as much as its article, unless somebody has summed that up.
    if not article or (len(set(article.entries) - {asked_in}) < 2 and not article.summary):
        return []
    return [
        remedy
        for remedy in article.remedies
        if not tried.issuperset(remedy.entries) and remedy.entries[0] != asked_in
    ]


def _parts_of_reply(
    found: Shortlist, offered: Sequence[Entry], article: Article | None, remedies: Sequence[Remedy]
) -> tuple[list[Remedy], list[Entry]]:
    """An entry is given as its remedy where it has one. If the error decides, its other remedies
    fill the room that is left. None for another error comes before a fix for the very error."""
    if found.is_only_an_error and article and remedies:
        outside = found.very_error.difference(article.entries)
        offered = [entry for entry in offered if entry.id in outside]
    chosen: dict[str, Remedy] = {}
    alone = []
    for entry in offered:
        if remedy := next((each for each in remedies if entry.id in each.entries), None):
            chosen[remedy.id] = remedy
        else:
            alone.append(entry)
    if found.is_only_an_error or (offered and found.error_decides):
        chosen |= {remedy.id: remedy for remedy in remedies}
    first = [each for each in chosen.values() if found.very_error.intersection(each.entries)]
    if found.very_error.intersection(entry.id for entry in alone):
        given = first  # A reply gives its remedies before its entries.
    elif article and len(article.signatures) > 1:
        given = sorted(chosen.values(), key=lambda remedy: remedy not in first)
    else:
        given = list(chosen.values())
    return given[: MOST_ENTRIES - len(alone)], alone


def _links_back(entry: Entry, asked_in: Entry | None) -> bool:
    """Whether its fix sends the reader to the very thread that asks."""
    return asked_in is not None and _links_to(entry.fix or "", asked_in)


def _links_to(text: str, entry: Entry) -> bool:
    address = (entry.url or "").partition("//")[2]
    return bool(address and re.search(rf"{re.escape(address)}\b", text))


def _for_readers(entry: Entry) -> Entry:
    """Doubts and the reviewer's name are the team's own business."""
    return entry.but(doubts=(), review=entry.review.but(reviewer=None))
