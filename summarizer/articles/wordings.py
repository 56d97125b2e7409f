"""What a model wrote for an article. A text is used only while its sources are unchanged."""

from collections.abc import Mapping

from summarizer.articles.article import Article, Remedy
from summarizer.entry import Entry, Frozen
from summarizer.thread import digest

REMEDIES_WORDED = 8
MEMBERS_SHOWN = 4


class Wording(Frozen):
    model: str
    texts: dict[str, str]  # By the digest of the sources that each was written from.


def sources_of(article: Article, entries: Mapping[str, Entry]) -> list[str]:
    """For each of the first remedies, the fixes and causes of its best entries."""
    return [_source(remedy, entries) for remedy in article.remedies[:REMEDIES_WORDED]]


def with_wording(article: Article, entries: Mapping[str, Entry], wording: Wording) -> Article:
    sources = sources_of(article, entries)
    remedies = list(article.remedies)
    for place, source in enumerate(sources):
        if (text := wording.texts.get(digest(source))) and not remedies[place].reviewed:
            remedies[place] = remedies[place].but(text=text, worded_by=wording.model)
    summary = wording.texts.get(digest(sources))
    worded = summary or any(remedy.worded_by for remedy in remedies)
    return article.but(
        remedies=tuple(remedies), summary=summary, worded_by=wording.model if worded else None
    )


def _source(remedy: Remedy, entries: Mapping[str, Entry]) -> str:
    best = [entries[each] for each in remedy.entries[:MEMBERS_SHOWN]]
    fixes = [f"Fix: {entry.fix}" for entry in best]
    causes = [f"Cause: {entry.root_cause}" for entry in best if entry.root_cause]
    return "\n".join(dict.fromkeys((*fixes, *causes)))
