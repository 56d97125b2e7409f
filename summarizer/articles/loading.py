"""Articles as the entries stand now. Nothing here asks a model."""

from collections.abc import Iterable, Iterator

from summarizer.articles.article import Article
from summarizer.articles.composing import compose
from summarizer.articles.contents import Contents
from summarizer.articles.members import load_members
from summarizer.articles.placing import LEAST_THREADS
from summarizer.articles.records import Records
from summarizer.articles.workspace import current_records
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.article_store import ArticleStore
from summarizer.kb.filters import EVERYTHING_KEPT


def load_articles(
    kb: KnowledgeBase, filters: Filters = EVERYTHING_KEPT, *, with_hidden: bool = False
) -> list[Article]:
    """The largest first. Filters choose among an article's entries, and leave its id alone."""
    store, records = kb.article_store, current_records(kb).load()
    articles = _composed(store, records, records.articles, filters, with_hidden)
    return sorted(articles, key=lambda each: (-len(each.entries), -each.confirmed, each.id))


def load_article(
    kb: KnowledgeBase,
    article_id: str,
    filters: Filters = EVERYTHING_KEPT,
    *,
    most_threads: int | None = None,
) -> Article | None:
    """The article with this id or, after a merge, with this among its former ids.

    `most_threads` bounds the time that it takes, and acts as a filter for the best fixes."""
    store, records = kb.article_store, current_records(kb)
    article_id = records.current_id(article_id)
    records.load(article_id)
    return next(_composed(store, records, [article_id], filters, most_threads=most_threads), None)


def articles_with(
    kb: KnowledgeBase, entry_id: str, filters: Filters = EVERYTHING_KEPT
) -> list[Article]:
    """A thread is in one article at most."""
    article_id = article_id_of(kb, entry_id)
    article = load_article(kb, article_id, filters) if article_id else None
    return [article] if article and entry_id in article.entries else []


def article_id_of(kb: KnowledgeBase, entry_id: str) -> str | None:
    return article_ids_of(kb, [entry_id]).get(entry_id)


def article_ids_of(kb: KnowledgeBase, entry_ids: Iterable[str]) -> dict[str, str]:
    """The article in which each entry has its place, whether or not either is published."""
    keys = {key: each for each in entry_ids if (key := kb.article_store.key_of(each)) is not None}
    placed = current_records(kb).load_placements(keys).placements if keys else {}
    return {
        entry_id: article_id
        for key, entry_id in keys.items()
        if key in placed and (article_id := placed[key].article)
    }


def _composed(
    store: ArticleStore,
    records: Records,
    article_ids: Iterable[str],
    filters: Filters,
    with_hidden: bool = False,
    most_threads: int | None = None,
) -> Iterator[Article]:
    threads, former_ids = records.threads(), records.former_ids()
    for article_id in article_ids:
        keys = threads.get(article_id)
        if not keys or (records.articles[article_id].hidden and not with_hidden):
            continue
        read = keys
        if most_threads and len(keys) > most_threads:
            read = store.with_best_fixes(filters, keys, most_threads)
        members, _ = load_members(store, read)
        passing = members.keys() & store.passing(filters, read)
        # An article that has fallen to one thread stays. One that a filter cuts to one does not.
        if passing and len(passing) >= min(LEAST_THREADS, len(members)):
            chosen = {key: members[key] for key in passing}
            contents = Contents(records, article_id, keys, chosen)
            yield compose(
                contents,
                former_ids.get(article_id, ()),
                with_hidden=with_hidden,
                own_families=filters.own_families,
            )
