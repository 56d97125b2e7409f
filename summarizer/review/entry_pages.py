"""One entry beside its thread, and the decisions on it."""

from dataclasses import dataclass, replace
from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from summarizer.entry import Entry
from summarizer.errors import StorageError, UsageError
from summarizer.kb.changed_posts import removed_posts
from summarizer.kb.edits import InvalidEdit
from summarizer.kb.history import Conflict, ReviewItem
from summarizer.review import highlights
from summarizer.review.changes import changes
from summarizer.review.context import announce, go_to, kb, number, page, queue, showing, view
from summarizer.review.form import Form, as_edit, filled, posted
from summarizer.review.team_note import NoteForm, change_note, note_form

pages = Blueprint("entry", __name__)


@dataclass(frozen=True, slots=True)
class Unsaved:
    """A decision that was refused, with what the person had typed."""

    action: str
    message: str
    typed: Form | None = None


@pages.get("/next")
def following() -> ResponseReturnValue:
    before = request.args.get("before")
    origin = before or request.args.get("after", "")
    return go_to(queue().beside(queue().place(origin), backwards=bool(before)))


@pages.get("/done")
def done() -> ResponseReturnValue:
    return page("done.html")


@pages.get("/entry/<entry_id>")
def show(entry_id: str) -> ResponseReturnValue:
    return _entry_page(_item(entry_id))


@pages.post("/entry/<entry_id>")
def decide(entry_id: str) -> ResponseReturnValue:
    action, item = request.form.get("action", ""), _item(entry_id)
    typed = posted(request.form, _saved_form(item), number("revision"))
    place = queue().place(entry_id)  # Taken first, because an edit moves the entry.
    try:
        step = _apply(action, item, typed)
    except InvalidEdit as error:
        # The form keeps its revision, so a change in another tab is still noticed next time.
        typed = typed if action == "edit" else _saved_form(item)
        refusal = Unsaved("edit", "Nothing was saved.", replace(typed, problems=error.problems))
        return _entry_page(item, refusal), 422
    except Conflict as error:
        item = _item(entry_id)
        merged = typed.merged_with(_saved_form(item)) if action == "edit" else typed
        return _entry_page(item, Unsaved(action, str(error), merged)), 409
    except StorageError as error:
        return _entry_page(item, Unsaved(action, str(error), typed)), 503
    if action == "restore":
        return go_to(entry_id, **announce("did", step))
    told = announce("redone" if action == "redo" else "did", step)
    return go_to(queue().after_deciding(place), **told)


@pages.post("/entry/<entry_id>/note")
def save_note(entry_id: str) -> ResponseReturnValue:
    item = _item(entry_id)
    if refused := change_note(entry_id):
        return _entry_page(item, note=refused), refused.status
    return go_to(entry_id, noted=1)


def _item(entry_id: str) -> ReviewItem:
    item = kb().reviews.item(entry_id)
    if item.withdrawn:
        abort(410, "The forum has made this topic private or deleted it. Its reviews are kept.")
    return item


def _apply(action: str, item: ReviewItem, typed: Form) -> int:
    reviews, seen, note = (
        kb().reviews,
        (item.entry.id, typed.revision),
        typed.texts["note"].strip(),
    )
    match action, bool(view().blind):
        case "edit", blind:
            edit = as_edit(typed, _editable(item), kb().declared_fields())
            return (reviews.label_blind if blind else reviews.edit)(*seen, edit, note)
        case "approve", False:
            return reviews.approve(*seen)
        case "approve_generated", False:
            return reviews.approve_generated(*seen)
        case "reject", False:
            return reviews.reject(*seen, note)
        case "restore", False:
            return reviews.restore(*seen, number("step"))
        case "redo", False:
            return reviews.redo_on_entry(*seen)
    raise UsageError("That is not something that can be done to an entry.")


def _editable(item: ReviewItem) -> Entry | None:
    """What the edit form starts from. In blind mode that is the reviewer's own label, if any."""
    if not view().blind or item.entry.review.method == "blind":
        return item.entry
    undone = kb().reviews.undone(item)
    if undone and undone.entry and undone.method == "blind":
        return undone.entry.but(review=undone.entry.review.but(note=undone.note))
    return None


def _saved_form(item: ReviewItem) -> Form:
    return filled(_editable(item), kb().declared_fields(), item.revision)


def _entry_page(
    item: ReviewItem, refusal: Unsaved | None = None, note: NoteForm | None = None
) -> str:
    entry, saved = item.entry, _saved_form(item)
    labelled_blind = entry.review.method == "blind"
    shared: dict[str, Any] = {
        "entry_id": entry.id,
        "revision": item.revision,
        "thread": item.thread,
        "declared": kb().declared_fields(),
        "saved": saved,
        "form": refusal.typed if refusal and refusal.action == "edit" else saved,
        "refusal": refusal,
        "left": queue().count(),
    }
    if view().blind:
        # This template is never handed the generated entry, so it cannot leak it.
        return page("blind.html", shown=item.shown, labelled=labelled_blind, **shared)
    if item.regenerated or not labelled_blind:
        showing([entry.id])
    earlier = item.thread_reviewed
    lost = [post.number for post in removed_posts(earlier, item.thread)] if earlier else []
    return page(
        "entry.html",
        entry=entry,
        in_force=item.step,
        regenerated=item.generated if item.regenerated else None,
        held=item.held,
        lost_posts=lost or item.thread.withdrawn,
        changes=list(changes(earlier, item.thread)) if earlier else [],
        highlights=highlights.in_posts(entry, item.thread),
        history=kb().reviews.history(entry.id),
        undone=kb().reviews.undone(item),
        note=note or note_form(entry.id),
        **shared,
    )
