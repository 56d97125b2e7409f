"""What every page needs of the request that it answers."""

import contextlib
from collections.abc import Sequence
from typing import Any

from flask import current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from summarizer.errors import StorageError
from summarizer.kb import KnowledgeBase
from summarizer.kb.queue import Queue, progress
from summarizer.review.news import KINDS, News, Sitting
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


def queue() -> Queue:
    if "queue" not in g:
        g.queue = view().queue(kb())
    current: Queue = g.queue
    return current


def number(name: str) -> int:
    """A whole number from the address or the form; 0 where there is none."""
    return min(max(request.values.get(name, 0, type=int), 0), LARGEST_NUMBER)


def link(endpoint: str, **changes: Any) -> str:
    """An address that keeps the tab's filters, but for the changes; None removes one."""
    values: dict[str, Any] = view().parameters | changes
    return url_for(endpoint, **values)


def go_to(entry_id: str | None, **more: int) -> ResponseReturnValue:
    """Opens an entry or, with none, the page that ends the queue."""
    if entry_id is None:
        return redirect(link("entry.done", **more), 303)
    return redirect(link("entry.show", entry_id=entry_id, **more), 303)


def announce(kind: str, step: int | None) -> dict[str, int]:
    """The parameter that makes the next page say what was done."""
    reviews = kb().reviews
    decision = reviews.decision(step) if step else None
    if decision is None:
        return {}
    entries = reviews.batch_size(decision.batch) if decision.batch else 1
    return _sitting().announce(News(kind, decision, entries))


def showing(entry_ids: Sequence[str]) -> None:
    """Called by every page that shows generated text, which rules out a blind label."""
    # On a full or read-only disk the page must still open, since it may hold unsaved text.
    with contextlib.suppress(StorageError):
        kb().reviews.mark_shown(entry_ids)


def page(template: str, **values: Any) -> str:
    told = (_sitting().take(kind, number(kind)) for kind in KINDS)
    return render_template(
        template,
        view=view(),
        progress=progress(kb().database),
        sitting=_sitting().id,
        news=next(filter(None, told), None),
        **values,
    )


def _sitting() -> Sitting:
    sitting: Sitting = current_app.config["SITTING"]
    return sitting
