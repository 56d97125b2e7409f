"""Undo and redo. Each names its step; a tab keeps its own steps in order (static/undo.js)."""

from flask import Blueprint, redirect
from flask.typing import ResponseReturnValue

from summarizer.review.context import announce, go_to, kb, link, number, queue

pages = Blueprint("steps", __name__)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    decision = kb().reviews.undo(number("step"))
    told = announce("undone", decision.step)
    if decision.batch:
        return redirect(link("list.entries", **told), 303)
    return go_to(decision.entry_id, **told)


@pages.post("/redo")
def redo() -> ResponseReturnValue:
    reviews, step = kb().reviews, number("step")
    undone = reviews.decision(step)
    place = queue().place(undone.entry_id) if undone else None
    decision = reviews.redo(step)
    told = announce("redone", step)
    if decision.batch:
        return redirect(link("list.entries", **told), 303)
    return go_to(queue().after_deciding(place), **told)
