"""Articles as the entries stand now."""

from collections.abc import Iterable, Iterator

from summarizer.articles.article import Article
from summarizer.articles.composing import compose
from summarizer.articles.outlining import LEAST_THREADS, regroup
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.article_store import ArticleStore, Outline
from summarizer.kb.filters import EVERYTHING_KEPT


def load_articles(kb: KnowledgeBase, filters: Filters = EVERYTHING_KEPT) -> list[Article]:
    """The largest first. Filters choose among an article's entries, and leave its id alone."""
    articles = _composed(kb, regroup(kb), ArticleStore(kb.database).passing(filters))
    return sorted(articles, key=lambda each: (-len(each.entries), -each.confirmed, each.id))


def load_article(kb: KnowledgeBase, article_id: str) -> Article | None:
    """The article with this id or, after a merge, with this among its former ids."""
    store = ArticleStore(kb.database)
    outlines = store.outlines_named(article_id) if store.is_current() else regroup(kb)
    named = [each for each in outlines if article_id in (each.id, *each.former_ids)]
    return next(_composed(kb, named), None)


def articles_with(kb: KnowledgeBase, entry_id: str) -> list[Article]:
    store = ArticleStore(kb.database)
    (key,) = store.keys_of([entry_id])
    outlines = store.outlines_near(key) if store.is_current() else regroup(kb)
    articles = _composed(kb, [each for each in outlines if key in each.keys])
    return [article for article in articles if entry_id in article.entries]


def _composed(
    kb: KnowledgeBase, outlines: Iterable[Outline], passing: set[int] | None = None
) -> Iterator[Article]:
    store = ArticleStore(kb.database)
    for outline in outlines:
        members = store.published(key for key in outline.keys if passing is None or key in passing)
        if len(members) >= LEAST_THREADS:
            yield compose(kb, outline, members)
