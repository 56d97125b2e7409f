"""What every page needs of the request that it answers."""

import contextlib
import itertools
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from flask import abort, current_app, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from summarizer.errors import StorageError
from summarizer.kb import KnowledgeBase
from summarizer.kb.history import Conflict, ReviewItem
from summarizer.kb.queue import Queue
from summarizer.review.view import View

LARGEST_NUMBER = 2**62  # SQLite refuses much more.

# An entry that was opened from an article remembers it as far as these, and no further.
ON_ONE_ENTRY = ("entry.show", "entry.decide", "entry.save_note")

# An undo or redo is "refused" if its step can never be taken, and "failed" if it may be retried.
Outcome = Literal["did", "undone", "redone", "refused", "failed"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """Something that a reviewer did. static/undo.js keeps a tab's actions in order."""

    blueprint: str  # Its endpoints `undo` and `redo` take the step.
    step: int
    subject: str = ""  # A new action on the same subject leaves nothing to redo on it.
    verb: str
    title: str


@dataclass(frozen=True, slots=True)
class Flash:
    """The message on the page that follows an action."""

    outcome: Outcome
    action: Action


class Session:
    """One run of the server. A tab's undo and redo reach no further back than its start.

    A flash is named in the address of one redirect, so other tabs never get it, and is given out
    once, so a bookmark or a reload neither repeats it nor offers to undo an old decision."""

    def __init__(self, reviewer: str | None) -> None:
        self.id = secrets.token_hex(8)
        self.reviewer = reviewer
        self._numbers = itertools.count(secrets.randbits(32))
        self._waiting: dict[int, Flash] = {}

    def put(self, flash: Flash) -> int:
        number = next(self._numbers)
        self._waiting[number] = flash
        return number

    def take(self, number: int) -> Flash | None:
        return self._waiting.pop(number, None)


def session() -> Session:
    current: Session = current_app.config["SESSION"]
    return current


def reviewer() -> str | None:
    return session().reviewer


def kb() -> KnowledgeBase:
    """A connection for this request alone, so that a slow page holds up no other."""
    if "kb" not in g:
        g.kb = KnowledgeBase.open(current_app.config["KB_FOLDER"], reviewer=reviewer())
    opened: KnowledgeBase = g.kb
    return opened


def close_kb(error: BaseException | None) -> None:
    if opened := g.pop("kb", None):
        opened.close()


def view() -> View:
    """Only the pages about entries have filters; the others have parameters of their own."""
    if "view" not in g:
        g.view = View()  # If the address cannot be read, this serves the page that says so.
        if request.blueprint != "article":
            g.view = View.read(request.args, current_app.config["OWN_FAMILIES"])
    current: View = g.view
    return current


def queue() -> Queue:
    if "queue" not in g:
        g.queue = view().queue(kb())
    current: Queue = g.queue
    return current


def public_item(entry_id: str) -> ReviewItem:
    item = kb().reviews.item(entry_id)
    if item.withdrawn:
        abort(410, "The forum has made this topic private or deleted it. Its reviews are kept.")
    return item


def number(name: str) -> int:
    """A whole number from the address or the form; 0 where there is none."""
    return min(max(request.values.get(name, 0, type=int), 0), LARGEST_NUMBER)


def link(endpoint: str, **changes: Any) -> str:
    """An address that keeps the tab's filters, but for the changes; None removes one."""
    values: dict[str, Any] = view().parameters | changes
    if endpoint not in ON_ONE_ENTRY:
        values |= {"article": None, "anchor": None}
    return url_for(endpoint, **values)


def go_to(entry_id: str | None, **more: int) -> ResponseReturnValue:
    """Opens an entry or, with none, the page that ends the queue."""
    if entry_id is None:
        return redirect(link("entry.done", **more), 303)
    return redirect(link("entry.show", entry_id=entry_id, **more), 303)


def back_to_article(**more: Any) -> ResponseReturnValue:
    """Returns to the place in the article from which the entry was opened."""
    article_id, anchor = view().article, view().anchor or None
    return redirect(url_for("article.show", article_id=article_id, _anchor=anchor, **more), 303)


def announce(outcome: Outcome, action: Action) -> dict[str, int]:
    """The parameter that makes the next page say what was done, and offer to undo it."""
    return {"flash": session().put(Flash(outcome, action))}


def concealed() -> set[str]:
    """The ids of the drawn entries whose generated text no page may show yet."""
    return kb().labels.concealed()


def showing(entry_ids: Sequence[str]) -> None:
    """Called before any page shows generated text, which rules out a blind label."""
    if waiting := concealed().intersection(entry_ids):
        raise Conflict(
            f"This page draws on {len(waiting):,} of the sample's entries, whose generated text"
            " stays hidden until you have labelled them under Blind labelling."
        )
    mark_shown(entry_ids)


def mark_shown(entry_ids: Sequence[str]) -> None:
    # On a full or read-only disk the page must still open, since it may hold unsaved text.
    with contextlib.suppress(StorageError):
        kb().reviews.mark_shown(entry_ids)


def page(template: str, **values: Any) -> str:
    progress = kb().labels.progress() if view().blind else kb().reviews.progress()
    flash = session().take(number("flash"))
    return render_template(template, view=view(), progress=progress, flash=flash, **values)
