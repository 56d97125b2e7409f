"""One entry beside its thread, the decisions on it, and their undoing."""

from dataclasses import replace

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from summarizer.entry import Review
from summarizer.errors import StorageError, UsageError
from summarizer.facts.families import families_of
from summarizer.kb.edits import InvalidEdit, lost_word_problems
from summarizer.kb.history import Conflict, ReviewItem
from summarizer.messages import counted
from summarizer.review import highlights, label_pages
from summarizer.review.changes import changes
from summarizer.review.context import (
    Action,
    Outcome,
    announce,
    back_to_article,
    concealed,
    go_to,
    kb,
    link,
    number,
    page,
    public_item,
    queue,
    showing,
    view,
)
from summarizer.review.form import Form, Unsaved, as_edit, entry_texts, label_texts, posted
from summarizer.review.team_note import NoteForm, change_note, note_form
from summarizer.review.view import FIELD_PREFIX

pages = Blueprint("entry", __name__)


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
    item = public_item(entry_id)
    if view().blind:
        return label_pages.blind_page(item)
    if entry_id in concealed():
        return redirect(link("entry.show", entry_id=entry_id, blind=1))
    return _entry_page(item)


@pages.post("/entry/<entry_id>")
def decide(entry_id: str) -> ResponseReturnValue:
    action, item = request.form.get("action", ""), public_item(entry_id)
    if view().blind:
        if action != "edit":
            raise UsageError("Blind labelling only takes labels.")
        return label_pages.save_blind_label(item)
    typed = posted(request.form, _saved_form(item), number("revision"))
    place = queue().place(entry_id)  # Taken first, because an edit moves the entry.
    try:
        step = _apply(action, item, typed)
    except InvalidEdit as error:
        # The form keeps its revision, so a change in another tab is still noticed next time.
        typed = typed if action == "edit" else _saved_form(item)
        typed = replace(typed, problems=_by_box(error.problems, typed))
        if action == "edit" or (typed.problems and action == "approve"):
            return _entry_page(item, Unsaved("edit", "Nothing was saved.", typed)), 422
        return _entry_page(item, Unsaved(action, f"Nothing was saved. {error}", typed)), 422
    except Conflict as error:
        item = public_item(entry_id)
        if action == "edit":
            typed = typed.merged_with(_saved_form(item), kb().declared_fields())
        return _entry_page(item, Unsaved(action, str(error), typed)), 409
    except StorageError as error:
        return _entry_page(item, Unsaved(action, str(error), typed)), 503
    flash = announce_review("redone" if action == "redo" else "did", step)
    if view().article and action != "restore":
        return back_to_article(**flash)
    return go_to(entry_id if action == "restore" else queue().after_deciding(place), **flash)


@pages.post("/entry/<entry_id>/note")
def save_note(entry_id: str) -> ResponseReturnValue:
    public_item(entry_id)
    if unsaved := change_note(entry_id):
        return _entry_page(public_item(entry_id), note=unsaved), unsaved.status
    return go_to(entry_id, noted=1)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    decision = kb().reviews.undo(number("step"))
    flash = announce_review("undone", decision.step)
    if decision.batch:
        return redirect(link("list.entries", **flash), 303)
    return go_to(decision.entry_id, **flash)


@pages.post("/redo")
def redo() -> ResponseReturnValue:
    reviews, step = kb().reviews, number("step")
    undone = reviews.decision(step)
    place = queue().place(undone.entry_id) if undone else None
    decision = reviews.redo(step)
    flash = announce_review("redone", step)
    if decision.batch:
        return redirect(link("list.entries", **flash), 303)
    return go_to(queue().after_deciding(place), **flash)


def announce_review(outcome: Outcome, step: int | None) -> dict[str, int]:
    decision = kb().reviews.decision(step) if step else None
    if decision is None:
        return {}
    title = decision.title
    if decision.batch:
        size = counted(kb().reviews.batch_size(decision.batch), "entry", "entries")
        title = "the bulk approval" if outcome == "undone" else f"{size} in bulk"
    action = Action(
        blueprint="entry",
        step=decision.step,
        subject=decision.batch or decision.entry_id,
        verb=decision.state.capitalize(),
        title=title,
    )
    return announce(outcome, action)


def _apply(action: str, item: ReviewItem, typed: Form) -> int:
    reviews, entry_id, note = kb().reviews, item.entry.id, typed.texts["note"].strip()
    match action:
        case "edit":
            edit = as_edit(typed, item.entry, kb().declared_fields())
            return reviews.edit(entry_id, typed.revision, edit, note)
        case "approve":
            return reviews.approve(entry_id, typed.revision)
        case "approve_generated":
            return reviews.approve_generated(entry_id, typed.revision)
        case "reject":
            return reviews.reject(entry_id, typed.revision, note)
        case "restore":
            return reviews.restore(entry_id, typed.revision, number("step"))
        case "redo":
            return reviews.redo_on_entry(entry_id, typed.revision)
    raise UsageError("That is not something that can be done to an entry.")


def _saved_form(item: ReviewItem) -> Form:
    texts = entry_texts(item.entry, kb().declared_fields())
    return Form(texts=texts, base=texts, revision=item.revision)


def _by_box(problems: dict[str, str], form: Form) -> dict[str, str]:
    """The form's note is the review's. The team's note, which an entry calls `note`, has no box."""
    boxes = {box: box for box in form.texts if box != "note"}
    boxes |= {box.removeprefix(FIELD_PREFIX): box for box in boxes} | {"review": "note"}
    return {boxes[name]: text for name, text in problems.items() if name in boxes}


def _entry_page(
    item: ReviewItem, refusal: Unsaved | None = None, note: NoteForm | None = None
) -> str:
    entry, saved, earlier = item.entry, _saved_form(item), item.thread_reviewed
    showing([entry.id])
    lost = kb().lost_words(entry.id)
    # A new decision replaces the review's note, so lost words in that need no mending.
    problems = lost_word_problems(entry.but(review=Review()), lost)
    saved = replace(saved, problems=_by_box(problems, saved))
    labels, declared = kb().labels.of(entry.id), kb().declared_fields()
    return page(
        "entry.html",
        entry_id=entry.id,
        entry=entry.but(families=families_of(entry.errors, view().families)),
        revision=item.revision,
        thread=item.thread,
        declared=declared,
        saved=saved,
        form=refusal.typed if refusal and refusal.action == "edit" else saved,
        refusal=refusal,
        left=queue().count(),
        in_force=item.step,
        regenerated=item.generated if item.regenerated else None,
        held=item.held,
        lost=lost,
        lost_posts=[number for number in entry.fix_posts if not item.thread.post(number)],
        changes=list(changes(earlier, item.thread)) if earlier else [],
        highlights=highlights.in_posts(entry, item.thread),
        history=kb().reviews.history(entry.id),
        undone=kb().reviews.undone(item),
        labellers=[label.author for label in labels.labels],
        contrary_label=label_texts(labels.settled, declared) if labels.contradicts(entry) else None,
        note=note or note_form(entry.id),
    )
