"""The articles, where the keeper reads them and has the last word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from summarizer.articles import Remedy, article_id_of
from summarizer.articles.decisions import Decisions
from summarizer.articles.finding import matching
from summarizer.articles.keeper import Keeper
from summarizer.articles.keeper_view import KeeperView, ListedArticle, listed_articles
from summarizer.articles.members import brief
from summarizer.articles.workspace import current_records
from summarizer.errors import StorageError, SummarizeError, UsageError
from summarizer.kb.history import Conflict
from summarizer.review.article_forms import RewriteForm, overview_form, remedy_form
from summarizer.review.context import (
    Action,
    Outcome,
    announce,
    concealed,
    kb,
    number,
    page,
    reviewer,
    showing,
)
from summarizer.review.list_pages import paged
from summarizer.review.team_note import NoteForm, change_note, note_form

REMEDIES_A_PAGE = 40
THREADS_OFFERED = 20  # For moving in.

pages = Blueprint("article", __name__)


@pages.get("/articles")
def articles() -> ResponseReturnValue:
    words, entry_id = request.args.get("title", "").strip(), request.args.get("entry")
    merging = _view(request.args["merge"]).article if request.args.get("merge") else None
    waiting = concealed()
    rows = {row.article.id: row for row in _listed() if waiting.isdisjoint(row.article.entries)}
    found = [row.article for row in rows.values()]
    if entry_id:
        home = article_id_of(kb(), kb().entry(entry_id).id)
        found = [article for article in found if article.id == home]
    if merging:
        showing(merging.entries)
        found = [article for article in found if article.id != merging.id]
    found = matching(found, words) if words else found
    pager = paged(len(found))
    shown = [rows[article.id] for article in found[pager.start : pager.start + pager.size]]
    return page(
        "articles.html",
        rows=[(row, kb().notes.of(row.article.id)) for row in shown],
        count=len(found),
        pager=pager,
        words=words,
        entry_id=entry_id,
        merging=merging,
    )


@pages.get("/article/<article_id>")
def show(article_id: str) -> ResponseReturnValue:
    view, flash = KeeperView.of(kb(), article_id), number("flash") or None
    if view is None and flash:  # A review has just taken its last thread away.
        return redirect(url_for("article.articles", flash=flash))
    view = view or _view(article_id)
    if view.article.id != article_id:
        return redirect(url_for("article.show", article_id=view.article.id, flash=flash))
    return _article_page(view)


@pages.post("/article/<article_id>")
def decide(article_id: str) -> ResponseReturnValue:
    view = _view(article_id)
    try:
        if request.form.get("action") == "read":
            view.mark_read(request.form.get("state", ""))
            return _back_to(article_id)
        step = _decide(Keeper(kb(), article_id, reviewer()), view)
    except (Conflict, UsageError, StorageError) as error:
        return _article_page(view, refusal=str(error)), _status_of(error)
    return _back_to(article_id, **_announced("did", step))


@pages.post("/article/<article_id>/text/<subject>")
def rewrite(article_id: str, subject: str) -> ResponseReturnValue:
    view = _view(article_id)
    remedy = next((each for each in view.article.remedies if each.id == subject), None)
    form = (remedy_form(view, remedy) if remedy else overview_form(view)).posted()
    if form.subject != subject:
        typed = "\n\n".join(text for name, text in request.form.items() if name != "base")
        message = f"That has merged or gone since, so nothing was saved. You typed:\n\n{typed}"
        return _article_page(view, refusal=message), 409
    try:
        resetting = request.form.get("action") == "reset"
        changes = dict.fromkeys(form.saved) if resetting else form.changes()
        if not changes:
            return _back_to(article_id, noted=1)
        step = Keeper(kb(), article_id, reviewer()).rewrite(changes, remedy.id if remedy else None)
    except (Conflict, UsageError, StorageError) as error:
        return _article_page(view, form=replace(form, refusal=str(error))), _status_of(error)
    return _back_to(article_id, **_announced("did", step))


@pages.post("/article/<article_id>/note")
def save_note(article_id: str) -> ResponseReturnValue:
    """An article that has merged into another keeps its note, under its former id."""
    view = _view(article_id)
    if refused := change_note(article_id):
        return _article_page(view, note=refused), refused.status
    return redirect(url_for("article.show", article_id=view.article.id, noted=1), 303)


@pages.post("/articles/undo")
def undo() -> ResponseReturnValue:
    Decisions(kb()).undo(number("step"))
    return _back_to(_subject_of(number("step")), **_announced("undone", number("step")))


@pages.post("/articles/redo")
def redo() -> ResponseReturnValue:
    Decisions(kb()).redo(number("step"))
    return _back_to(_subject_of(number("step")), **_announced("redone", number("step")))


def _decide(keeper: Keeper, view: KeeperView) -> int:
    form = request.form
    remedy, target, entries = (
        form.get("remedy") or None,
        form.get("target", ""),
        form.getlist("entry"),
    )
    match form.get("action"), remedy:
        case ("hide" | "show") as action, _:
            return keeper.set_hidden(remedy, hidden=action == "hide")
        case ("up" | "down") as action, str(remedy_id):
            return keeper.order_remedies(_moved(view, remedy_id, -1 if action == "up" else 1))
        case "order_by_counts", None:
            return keeper.order_remedies([])
        case "merge", str(remedy_id):
            return keeper.merge_remedy(remedy_id, _chosen(target))
        case "merge", None:
            return keeper.merge_into(target)
        case "split", str(remedy_id):
            return keeper.split_remedy(remedy_id, entries)
        case "split", None:
            return keeper.split(entries)
        case "move_to_remedy", _:
            return keeper.move_to_remedy(entries, remedy, _chosen(target))
        case "move_out", str(remedy_id):
            return keeper.move_to_remedy(entries, remedy_id, None)
        case "move_out", None:
            return keeper.move_out(entries)
        case "move_in", None:
            return keeper.move_in(entries)
    raise UsageError("That is not something that can be done to an article.")


def _moved(view: KeeperView, remedy_id: str, by: int) -> list[str]:
    """The order down to the remedy's new place. Below it, the earlier order or the counts go on."""
    order = [remedy.id for remedy in view.article.remedies]
    if remedy_id not in order or not 0 <= order.index(remedy_id) + by < len(order):
        raise Conflict("The remedies have changed since you opened the article.")
    old = order.index(remedy_id)
    order.insert(old + by, order.pop(old))
    decided = [place for place, name in enumerate(order) if name in view.order]
    return order[: max(old, old + by, *decided) + 1]


def _chosen(remedy_id: str) -> str:
    if not remedy_id:
        raise UsageError("Choose a remedy from the list first.")
    return remedy_id


def _listed() -> list[ListedArticle]:
    """Composing a large forum's articles is slow, so they are kept until something changes."""

    def edition() -> object:
        return kb().edition(), kb().article_store.saves()

    kept: tuple[object, list[ListedArticle]] | None = current_app.config.get("ARTICLES")
    if kept is None or kept[0] != edition():
        current_records(kb())  # It may save, and so comes before the edition is read.
        kept = current_app.config["ARTICLES"] = edition(), listed_articles(kb())
    return kept[1]


def _view(article_id: str) -> KeeperView:
    return KeeperView.of(kb(), article_id) or abort(404, f"There is no article {article_id}.")


def _subject_of(step: int) -> str:
    return Decisions(kb()).get(step).articles.split()[0]


def _announced(outcome: Outcome, step: int) -> dict[str, int]:
    verb, _, rest = Decisions(kb()).get(step).action.partition(" ")
    title = f"{verb.lower()} {rest}" if outcome == "undone" else rest
    action = Action(
        blueprint="article", step=step, subject=_subject_of(step), verb=verb, title=title
    )
    return announce(outcome, action)


def _back_to(article_id: str, **values: Any) -> ResponseReturnValue:
    kept: dict[str, Any] = {name: number(name) or None for name in ("page", "remedies")}
    return redirect(url_for("article.show", article_id=article_id, **kept, **values), 303)


def _status_of(error: SummarizeError) -> int:
    return 409 if isinstance(error, Conflict) else 422 if isinstance(error, UsageError) else 503


def _choices(remedies: Sequence[Remedy], first: int) -> dict[str, str]:
    """The remedies to merge or move into: the first ones, and those on this page."""
    numbered = list(enumerate(remedies, 1))
    return {
        remedy.id: f"{place}. {brief(remedy.heading().replace('`', ''), 60)}"
        for place, remedy in (*numbered[:REMEDIES_A_PAGE], *numbered[first:][:REMEDIES_A_PAGE])
    }


def _article_page(
    view: KeeperView,
    *,
    refusal: str | None = None,
    form: RewriteForm | None = None,
    note: NoteForm | None = None,
) -> str:
    article = view.article
    showing(article.entries)
    subjects = [article.id, *filter(kb().notes.of, article.former_ids)]
    notes = {subject: note_form(subject) for subject in subjects}
    first = min(number("remedies"), max(len(article.remedies) - 1, 0))
    remedies = article.remedies[first : first + REMEDIES_A_PAGE]
    forms = [overview_form(view), *(remedy_form(view, each) for each in remedies)]
    # The list of threads is all of the article's, or one remedy's. The new ones come first.
    of_remedy = next((r for r in article.remedies if r.id == request.args.get("of")), None)
    entries = sorted((of_remedy or article).entries, key=lambda each: each not in view.new)
    pager, words = paged(len(entries)), request.args.get("add", "").strip()
    found = kb().search(words, limit=THREADS_OFFERED + len(entries[:200])) if words else []
    left_out = concealed().union(article.entries)
    return page(
        "article.html",
        article=article,
        seen=view,
        refusal=refusal,
        notes=(notes | ({note.subject: note} if note else {})).values(),
        rewrites={each.subject: each for each in (*forms, form) if each},
        remedies=remedies,
        first=first,
        choices=_choices(article.remedies, first),
        remedies_a_page=REMEDIES_A_PAGE,
        of_remedy=of_remedy,
        entries=entries[pager.start : pager.start + pager.size],
        pager=pager,
        words=words,
        offered=[each for each in found if each.id not in left_out][:THREADS_OFFERED],
        history=Decisions(kb()).history([article.id, *article.former_ids]),
    )
