"""Chooses the article and the entries that answer a text, or finds that none does."""

import functools
import re
from collections.abc import Iterator, Sequence

from summarizer.answers.fitting import (
    describes_a_case,
    fits,
    is_about_its_error,
    is_close,
    with_same_error,
)
from summarizer.answers.reply import MOST_THREADS, article_reply, entries_reply
from summarizer.articles import Article, Remedy, load_article
from summarizer.articles.loading import article_id_of
from summarizer.entry import Entry, Frozen
from summarizer.errors import UsageError
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import EVERYTHING_KEPT
from summarizer.kb.query import parse

MATCHES_CONSIDERED = 30
MOST_ENTRIES = 3
ARTICLES_KEPT_IN_MEMORY = 100


class Answer(Frozen):
    """The result of `summarizer.answer`, and the output of `summarize answer --json`."""

    schema_version: int = 1
    article: Article | None = None
    entries: tuple[Entry, ...] = ()  # Those that fit and have a fix, best first.
    reply: str | None = None  # Markdown. None where the knowledge base has no fix to offer.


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
    def __init__(self, kb: KnowledgeBase, filters: Filters = EVERYTHING_KEPT) -> None:
        """The filters choose the entries that an answer may draw on."""
        self._kb = kb
        self._filters = filters
        self._search = kb.searching(filters)
        self._article = functools.lru_cache(ARTICLES_KEPT_IN_MEMORY)(self._load_article)

    def answer(self, text: str, *, asked_in: Entry | None = None) -> Answer:
        """`asked_in` is the entry that the text comes from, which cannot answer it."""
        if not text.strip():
            raise UsageError("Give an error or a question to answer.")
        query, own_id = parse(text), asked_in.id if asked_in else ""
        matches = self._search.matches(query, MATCHES_CONSIDERED, leaving_out=own_id)
        matches = [match for match in matches if not _links_back(match.entry, asked_in)]
        same_error = with_same_error(query, matches)
        error_decides = bool(same_error) and is_about_its_error(query)
        fitting = [
            match.entry
            for match in matches
            if (
                error_decides or is_close(query, match)
                if match in same_error
                else fits(query, match)
            )
        ]
        # An asker who links a thread has read it.
        entries = [each for each in fitting if each.fix and not _links_to(text, each)][
            :MOST_ENTRIES
        ]
        # The article of a thread that is merely like the question may be about something else.
        leading = [match.entry for match in same_error] or fitting[:1]
        article_ids = filter(None, (article_id_of(self._kb, entry.id) for entry in leading))
        article = next(filter(None, map(self._article, article_ids)), None)
        remedies = _untried_remedies(article, own_id)
        # A bare traceback says nothing that could choose among the remedies.
        if describes_a_case(query):
            remedies = _closest_first(remedies, fitting, keep_others=error_decides)
        reply = article_reply(self._kb, article, remedies, own_id) if article else None
        return Answer(
            article=article,
            entries=tuple(map(_for_readers, entries)),
            reply=reply or entries_reply(self._kb, entries),
        )

    def open_threads(self, since: str = "") -> Iterator[OpenThread]:
        """Newest first. `since` is a time in the form of `Entry.created_at`."""
        unresolved = Filters(statuses=("unresolved",), forums=self._filters.forums)
        recent = [each for each in self._kb.entries(unresolved) if (each.created_at or "") >= since]
        for entry in sorted(recent, key=lambda e: (e.created_at or "", e.topic_id), reverse=True):
            question = self._kb.thread(entry.id).question
            text = f"{entry.title}\n\n{question.text if question else ''}"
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


def _untried_remedies(article: Article | None, asked_in: str) -> list[Remedy]:
    """Without those that come from the asking thread, or that failed there."""
    return [
        remedy
        for remedy in (article.remedies if article else ())
        if remedy.entries
        and asked_in not in {remedy.entries[0], *(link.entry for link in remedy.failed_in)}
    ]


def _closest_first(
    remedies: Sequence[Remedy], closest: Sequence[Entry], *, keep_others: bool
) -> list[Remedy]:
    ranks = {entry.id: rank for rank, entry in enumerate(closest)}
    kept = [each for each in remedies if keep_others or not ranks.keys().isdisjoint(each.entries)]
    return sorted(kept, key=lambda remedy: min(ranks.get(id, len(ranks)) for id in remedy.entries))


def _links_back(entry: Entry, asked_in: Entry | None) -> bool:
    """Whether its fix sends the reader to the very thread that asks."""
    return asked_in is not None and _links_to(entry.fix or "", asked_in)


def _links_to(text: str, entry: Entry) -> bool:
    address = (entry.url or "").partition("//")[2]
    return bool(address and re.search(rf"{re.escape(address)}\b", text))


def _for_readers(entry: Entry) -> Entry:
    """Doubts and the reviewer's name are the team's own business."""
    return entry.but(doubts=(), review=entry.review.but(reviewer=None))
