"""What a model wrote for an article. A text is used only while its sources are unchanged."""

import re
from collections.abc import Mapping

from summarizer.articles.article import Article, Remedy
from summarizer.entry import Entry, Frozen
from summarizer.thread import digest

REMEDIES_WORDED = 8
MEMBERS_SHOWN = 4

# Code is matched as well as bold text, so that no stars inside it are taken for marks.
_CODE_OR_BOLD = re.compile(
    r"(?P<ticks>`+)[\s\S]*?(?P=ticks)"
    r"|(?<![\w*])\*\*(?![\s/])(?P<bold>(?:`[^`\n]+`|[^*`\n])+)(?<![\s/])\*\*(?![\w*])"
)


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
            text = _without_bold(text, source)
            remedies[place] = remedies[place].but(text=text, worded_by=wording.model)
    if summary := wording.texts.get(digest(sources)):
        summary = _without_bold(summary, "\n".join(sources))
    worded = summary or any(remedy.worded_by for remedy in remedies)
    return article.but(
        remedies=tuple(remedies), summary=summary, worded_by=wording.model if worded else None
    )


def _without_bold(text: str, source: str) -> str:
    """Pages show stars as they are, so the marks of a model's own emphasis are dropped. Stars that
    it copied from the entries are the users' text, and stay."""
    return _CODE_OR_BOLD.sub(
        lambda found: found["bold"] if found["bold"] and found[0] not in source else found[0], text
    )


def _source(remedy: Remedy, entries: Mapping[str, Entry]) -> str:
    best = [entries[each] for each in remedy.entries[:MEMBERS_SHOWN]]
    fixes = [f"Fix: {entry.fix}" for entry in best]
    causes = [f"Cause: {entry.root_cause}" for entry in best if entry.root_cause]
    return "\n".join(dict.fromkeys((*fixes, *causes)))
