"""Finds articles by a pasted error or by some words."""

from collections.abc import Iterable

from summarizer.articles.article import Article
from summarizer.facts.error_lines import main_error_in
from summarizer.locate.terms import stems_of


def matching(articles: Iterable[Article], text: str) -> list[Article]:
    """First come the articles on the text's error, then those that have its words in their own
    title, and then those that have them in a remedy's title or a thread's."""
    error, words = main_error_in(text), stems_of(text)

    def has_words(*texts: str | None) -> bool:
        joined = " ".join(filter(None, texts))
        return text.casefold() in joined.casefold() or bool(words and words <= stems_of(joined))

    def rank(article: Article) -> int | None:
        if text == article.id or (error and error.signature in article.signatures):
            return 0
        if has_words(article.title, article.example, *article.signatures[:1]):
            return 1
        links = [*article.open_threads, *article.other_threads]
        links += (link for remedy in article.remedies for link in remedy.links)
        titles = {*(remedy.title for remedy in article.remedies), *(link.title for link in links)}
        return 2 if any(map(has_words, titles)) else None

    ranked = [(place, article) for article in articles if (place := rank(article)) is not None]
    return [article for _, article in sorted(ranked, key=lambda pair: pair[0])]
