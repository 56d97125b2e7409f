"""One article for each error or question that several threads share."""

from summarizer.articles.article import Article, Finding, Link, Remedy
from summarizer.articles.loading import article_id_of, articles_with, load_article, load_articles

__all__ = [
    "Article",
    "Finding",
    "Link",
    "Remedy",
    "article_id_of",
    "articles_with",
    "load_article",
    "load_articles",
]
