"""One entry beside its thread, and the decisions on it."""

from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from summarizer.entry import Entry
from summarizer.errors import StorageError, UsageError
from summarizer.kb.edits import InvalidEdit
from summarizer.kb.reviews import Conflict
from summarizer.review.changes import changes
from summarizer.review.context import kb, link, number, page, view
from summarizer.review.form import Form
from summarizer.review.markup import Highlight

pages = Blueprint("entry", __name__)


@pages.get("/next")
def following() -> ResponseReturnValue:
    queue = view().queue(kb())
    before = request.args.get("before")
    origin = before or request.args.get("after", "")
    entry_id = queue.beside(queue.place(origin), backwards=bool(before))
    if entry_id is None and origin and queue.count():
        entry_id = origin  # The only one left.
    return _go_to(entry_id)


@pages.get("/done")
def done() -> ResponseReturnValue:
    return page("done.html")


@pages.get("/entry/<entry_id>")
def show(entry_id: str) -> ResponseReturnValue:
    return _entry_page(entry_id)


@pages.post("/entry/<entry_id>")
def decide(entry_id: str) -> ResponseReturnValue:
    action, draft = request.form.get("action", ""), Form.read(request.form)
    queue = view().queue(kb())
    place = queue.place(entry_id)  # Taken first, because an edit moves the entry.
    try:
        step = _apply(action, entry_id, draft)
    except InvalidEdit as error:
        typed = draft if action == "edit" else None
        return _entry_page(entry_id, opened="edit", typed=typed, problems=error.problems), 422
    except (Conflict, StorageError) as error:
        again = _entry_page(entry_id, opened=action, typed=draft, refusal=str(error))
        return again, 409 if isinstance(error, Conflict) else 503
    return _go_to(queue.beside(place), did=step)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    undone = kb().reviews.undo(number("step"))
    if undone.batch:
        return redirect(link("list.entries", undone=1), 303)
    return _go_to(undone.entry_id, undone=1)


def _apply(action: str, entry_id: str, draft: Form) -> int:
    reviews, revision, note = kb().reviews, number("revision"), draft.note.strip()
    match action, bool(view().blind):
        case "edit", True:
            return reviews.label_blind(entry_id, revision, draft.edit(), note)
        case "edit", False:
            return reviews.edit(entry_id, revision, draft.edit(), note)
        case "approve", False:
            return reviews.approve(entry_id, revision)
        case "approve_generated", False:
            return reviews.approve_generated(entry_id, revision)
        case "redo", False:
            return reviews.redo(entry_id, revision)
        case "reject", False:
            return reviews.reject(entry_id, revision, note)
    raise UsageError("That is not something that can be done to an entry.")


def _go_to(entry_id: str | None, **more: int) -> ResponseReturnValue:
    if entry_id is None:
        return redirect(link("entry.done", **more), 303)
    return redirect(link("entry.show", entry_id=entry_id, **more), 303)


def _entry_page(
    entry_id: str,
    *,
    opened: str = "",
    typed: Form | None = None,
    problems: dict[str, str] | None = None,
    refusal: str | None = None,
) -> str:
    case = kb().reviews.case(entry_id)
    shared: dict[str, Any] = {
        "entry_id": entry_id,
        "revision": case.revision,
        "thread": case.thread,
        "problems": problems or {},
        "refusal": refusal,
        "left": view().queue(kb()).count(),
    }
    if view().blind:
        # This template is never handed the generated entry, so it cannot leak it.
        own = kb().reviews.undone_blind_label(case)
        return page("blind.html", draft=typed or (Form.of(own) if own else Form()), **shared)
    return page(
        "entry.html",
        own_review=case.step,
        entry=case.entry,
        regenerated=case.generated if case.regenerated else None,
        changes=list(changes(case.thread_reviewed, case.thread)) if case.thread_reviewed else [],
        highlights=_highlights(case.entry),
        history=kb().reviews.history(entry_id),
        opened=opened,
        draft=typed if typed and opened == "edit" else Form.of(case.entry),
        reject_note=typed.note if typed and opened == "reject" else "",
        **shared,
    )


def _highlights(entry: Entry) -> dict[int, list[Highlight]]:
    by_post: dict[int, list[Highlight]] = {}
    for item in entry.evidence:
        by_post.setdefault(item.post, []).append((item.field, item.quote))
    for error in entry.errors:
        by_post.setdefault(error.post, []).append(("error", error.text))
    return by_post
