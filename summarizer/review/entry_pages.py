"""One entry beside its thread, and the decisions on it."""

from dataclasses import dataclass, replace
from typing import Any

from flask import Blueprint, abort, request
from flask.typing import ResponseReturnValue

from summarizer.entry import Entry
from summarizer.errors import StorageError, UsageError
from summarizer.kb.changed_posts import removed_posts
from summarizer.kb.edits import InvalidEdit
from summarizer.kb.history import Conflict, Dossier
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
    return _entry_page(_dossier(entry_id))


@pages.post("/entry/<entry_id>")
def decide(entry_id: str) -> ResponseReturnValue:
    action, dossier = request.form.get("action", ""), _dossier(entry_id)
    typed = posted(request.form, _saved_form(dossier), number("revision"))
    place = queue().place(entry_id)  # Taken first, because an edit moves the entry.
    try:
        step = _apply(action, dossier, typed)
    except InvalidEdit as error:
        # The form keeps its revision, so a change in another tab is still noticed next time.
        typed = typed if action == "edit" else _saved_form(dossier)
        refusal = Unsaved("edit", "Nothing was saved.", replace(typed, problems=error.problems))
        return _entry_page(dossier, refusal), 422
    except Conflict as error:
        dossier = _dossier(entry_id)
        merged = typed.merged_with(_saved_form(dossier)) if action == "edit" else typed
        return _entry_page(dossier, Unsaved(action, str(error), merged)), 409
    except StorageError as error:
        return _entry_page(dossier, Unsaved(action, str(error), typed)), 503
    if action == "restore":
        return go_to(entry_id, **announce("did", step))
    told = announce("redone" if action == "redo" else "did", step)
    return go_to(queue().after_deciding(place), **told)


@pages.post("/entry/<entry_id>/note")
def save_note(entry_id: str) -> ResponseReturnValue:
    dossier = _dossier(entry_id)
    if refused := change_note(entry_id):
        return _entry_page(dossier, note=refused), refused.status
    return go_to(entry_id, noted=1)


def _dossier(entry_id: str) -> Dossier:
    dossier = kb().reviews.dossier(entry_id)
    if dossier.withdrawn:
        abort(410, "The forum has made this topic private or deleted it. Its reviews are kept.")
    return dossier


def _apply(action: str, dossier: Dossier, typed: Form) -> int:
    reviews, seen, note = (
        kb().reviews,
        (dossier.entry.id, typed.revision),
        typed.texts["note"].strip(),
    )
    match action, bool(view().blind):
        case "edit", blind:
            edit = as_edit(typed, _editable(dossier), kb().declared_fields())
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


def _editable(dossier: Dossier) -> Entry | None:
    """What the edit form starts from. In blind mode that is the reviewer's own label, if any."""
    if not view().blind or dossier.entry.review.method == "blind":
        return dossier.entry
    undone = kb().reviews.undone(dossier)
    if undone and undone.entry and undone.method == "blind":
        return undone.entry.but(review=undone.entry.review.but(note=undone.note))
    return None


def _saved_form(dossier: Dossier) -> Form:
    return filled(_editable(dossier), kb().declared_fields(), dossier.revision)


def _entry_page(
    dossier: Dossier, refusal: Unsaved | None = None, note: NoteForm | None = None
) -> str:
    entry, saved = dossier.entry, _saved_form(dossier)
    labelled_blind = entry.review.method == "blind"
    shared: dict[str, Any] = {
        "entry_id": entry.id,
        "revision": dossier.revision,
        "thread": dossier.thread,
        "declared": kb().declared_fields(),
        "saved": saved,
        "form": refusal.typed if refusal and refusal.action == "edit" else saved,
        "refusal": refusal,
        "left": queue().count(),
    }
    if view().blind:
        # This template is never handed the generated entry, so it cannot leak it.
        return page("blind.html", shown=dossier.shown, labelled=labelled_blind, **shared)
    if dossier.regenerated or not labelled_blind:
        showing([entry.id])
    earlier = dossier.thread_reviewed
    lost = [post.number for post in removed_posts(earlier, dossier.thread)] if earlier else []
    return page(
        "entry.html",
        entry=entry,
        in_force=dossier.step,
        regenerated=dossier.generated if dossier.regenerated else None,
        held=dossier.held,
        lost_posts=lost or dossier.thread.withdrawn,
        changes=list(changes(earlier, dossier.thread)) if earlier else [],
        highlights=highlights.in_posts(entry, dossier.thread),
        history=kb().reviews.history(entry.id),
        undone=kb().reviews.undone(dossier),
        note=note or note_form(entry.id),
        **shared,
    )
