"""What every page needs of the request that it answers."""

from typing import Any

from flask import current_app, g, render_template, request, url_for

from summarizer.kb import KnowledgeBase
from summarizer.kb.queue import progress
from summarizer.kb.reviews import Decision
from summarizer.review.view import View

LARGEST_NUMBER = 2**62  # SQLite refuses much more.


def kb() -> KnowledgeBase:
    """A connection for this request alone, so that a slow page holds up no other."""
    if "kb" not in g:
        g.kb = KnowledgeBase.open(current_app.config["KB_FOLDER"])
    opened: KnowledgeBase = g.kb
    return opened


def close_kb(error: BaseException | None) -> None:
    if opened := g.pop("kb", None):
        opened.close()


def view() -> View:
    if "view" not in g:
        g.view = View.read(request.args)
    current: View = g.view
    return current


def number(name: str) -> int:
    """A whole number from the address or the form; 0 where there is none."""
    return min(max(request.values.get(name, 0, type=int), 0), LARGEST_NUMBER)


def link(endpoint: str, **changes: Any) -> str:
    """An address that keeps the tab's filters, but for the changes; None removes one."""
    values: dict[str, Any] = view().parameters | changes
    return url_for(endpoint, **values)


def page(template: str, *, own_review: int | None = None, **values: Any) -> str:
    """Undo takes back what was just done, else the review on the page, else the latest one."""
    reviews, blind = kb().reviews, bool(view().blind)
    done = reviews.decision(number("did"))
    undoable: Decision | None = (
        done or reviews.decision(own_review or 0) or reviews.latest(blind=blind)
    )
    return render_template(
        template,
        view=view(),
        progress=progress(kb().database),
        done=done,
        undoable=undoable,
        batch_size=reviews.batch_size(undoable.batch) if undoable and undoable.batch else 0,
        **values,
    )
