"""The articles, where a team reads them and adds its notes."""

from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from summarizer.articles import Article, articles_with, load_article, load_articles
from summarizer.kb.queue import edition
from summarizer.review.context import kb, page, showing
from summarizer.review.list_pages import paged
from summarizer.review.team_note import NoteForm, change_note, note_form

pages = Blueprint("article", __name__)


@pages.get("/articles")
def articles() -> ResponseReturnValue:
    words, entry_id = request.args.get("title", "").strip(), request.args.get("entry")
    among = articles_with(kb(), kb().entry(entry_id).id) if entry_id else _all_articles()
    found = [one for one in among if words.casefold() in one.title.casefold()]
    pager = paged(len(found))
    rows = [(one, kb().notes.of(one.id)) for one in found[pager.start : pager.start + pager.size]]
    return page(
        "articles.html", rows=rows, count=len(found), pager=pager, words=words, entry_id=entry_id
    )


@pages.get("/article/<article_id>")
def show(article_id: str) -> ResponseReturnValue:
    article = _article(article_id)
    if article.id != article_id:
        return redirect(url_for("article.show", article_id=article.id))
    return _article_page(article, note_form(article.id))


@pages.post("/article/<article_id>/note")
def save_note(article_id: str) -> ResponseReturnValue:
    """An article that has merged into another keeps its note, under its former id."""
    article = _article(article_id)
    if refused := change_note(article_id):
        return _article_page(article, refused), refused.status
    return redirect(url_for("article.show", article_id=article.id, noted=1), 303)


def _all_articles() -> list[Article]:
    """Grouping a large knowledge base is slow, so the list is kept until an entry changes."""
    now = edition(kb().database)
    kept: tuple[object, list[Article]] | None = current_app.config.get("ARTICLES")
    if kept is None or kept[0] != now:
        kept = current_app.config["ARTICLES"] = now, load_articles(kb())
    return kept[1]


def _article(article_id: str) -> Article:
    return load_article(kb(), article_id) or abort(404, f"There is no article {article_id}.")


def _article_page(article: Article, note: NoteForm) -> str:
    showing(article.entries)
    subjects = [article.id, *filter(kb().notes.of, article.former_ids)]
    notes = {subject: note_form(subject) for subject in subjects} | {note.subject: note}
    return page("article.html", article=article, notes=notes.values())
