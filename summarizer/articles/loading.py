"""Articles as the entries stand now."""

import hashlib
from collections import defaultdict

from summarizer.articles.article import Article, Finding, Link, Remedy
from summarizer.articles.remedies import group_alike
from summarizer.entry import STATUSES, Entry
from summarizer.facts.families import load_families
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.filters import EVERYTHING_KEPT


def load_articles(kb: KnowledgeBase, filters: Filters = EVERYTHING_KEPT) -> list[Article]:
    """The largest first."""
    sharing = defaultdict(list)
    for entry in kb.entries(filters):
        if entry.review.state != "rejected":
            for signature in {error.signature for error in entry.errors}:
                sharing[signature].append(entry)
    articles = [_article(kb, *pair) for pair in sharing.items() if len(pair[1]) > 1]
    return sorted(articles, key=lambda article: (-len(article.entries), article.id))


def load_article(kb: KnowledgeBase, article_id: str) -> Article | None:
    return next((article for article in load_articles(kb) if article.id == article_id), None)


def _article(kb: KnowledgeBase, signature: str, entries: list[Entry]) -> Article:
    entries.sort(key=lambda entry: STATUSES.index(entry.status))
    by_id = {entry.id: entry for entry in entries}
    links = {e.id: Link(entry=e.id, title=e.title, url=e.url, status=e.status) for e in entries}
    remedies = [
        Remedy(
            text=by_id[ids[0]].fix or "",
            entries=tuple(ids),
            confirmed=sum(by_id[id].status == "confirmed" for id in ids),
            suggested=sum(by_id[id].status == "suggested" for id in ids),
            cause=by_id[ids[0]].root_cause,
            versions={c.name: (c.version,) for id in ids for c in by_id[id].environment},
            links=tuple(links[id] for id in ids),
        )
        for ids in group_alike({e.id: e.fix for e in entries if e.fix}, "fix", kb)
    ]
    example = next(error.text for error in entries[0].errors if error.signature == signature)
    statuses = [entry.status for entry in entries]
    return Article(
        id="a-" + hashlib.sha256(signature.encode()).hexdigest()[:10],
        kind="error",
        title=signature,
        family=next((family.name for family in load_families() if family.matches(example)), None),
        signatures=(signature,),
        example=example,
        entries=tuple(by_id),
        confirmed=statuses.count("confirmed"),
        suggested=statuses.count("suggested"),
        unresolved=statuses.count("unresolved"),
        resolved_share=round(statuses.count("confirmed") / len(entries), 4),
        remedies=tuple(sorted(remedies, key=lambda remedy: -remedy.confirmed)),
        diagnosis=(),
        failed_attempts=tuple(
            Finding(text=text, entries=(e.id,)) for e in entries for text in e.failed_attempts
        ),
        open_threads=tuple(links[e.id] for e in entries if e.status == "unresolved"),
    )
