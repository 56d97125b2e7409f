"""Blind labelling, the agreement between people, and the settling of their disagreements.

No template here is handed an entry, so none can show what the model said of a thread.
"""

from collections.abc import Callable
from dataclasses import replace

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from summarizer.errors import StorageError
from summarizer.kb.edits import InvalidEdit
from summarizer.kb.history import Conflict, ReviewItem
from summarizer.kb.labels import StoredLabel
from summarizer.labels.consensus import STATUS, EntryLabels
from summarizer.review.context import (
    Action,
    Outcome,
    announce,
    concealed,
    go_to,
    kb,
    link,
    mark_shown,
    number,
    page,
    public_item,
    queue,
    reviewer,
    view,
)
from summarizer.review.form import Form, Unsaved, as_label, label_texts, posted
from summarizer.review.view import FIELD_PREFIX
from summarizer.score.agreement import agreement_report, agreement_rows

pages = Blueprint("label", __name__)


@pages.get("/labels")
def overview() -> ResponseReturnValue:
    labelled = kb().labels.with_generated()
    report = agreement_report(labelled, kb().declared_fields())
    titles = {entry.id: entry.title for entry, _ in labelled}
    waiting = concealed()
    contradicted = {
        entry.id: entry.title
        for entry, labels in labelled
        if entry.id not in waiting and labels.contradicts(kb().reviews.item(entry.id).entry)
    }
    return page(
        "labels.html",
        sample=kb().sample.read(),
        own=kb().labels.progress(),
        report=report,
        rows=agreement_rows(report),
        settled={entry.id: entry.title for entry, labels in labelled if labels.settlement},
        outdated={entry_id: titles[entry_id] for entry_id in sorted(kb().labels.outdated())},
        contradicted=contradicted,
        concealed=waiting,
    )


@pages.get("/labels/<entry_id>")
def compare(entry_id: str) -> ResponseReturnValue:
    return _settling_page(public_item(entry_id))


@pages.post("/labels/<entry_id>")
def settle(entry_id: str) -> ResponseReturnValue:
    def onwards(flash: dict[str, int]) -> ResponseReturnValue:
        # Opening a thread that the reviewer has yet to label would spoil their blind label.
        disputed = [one for one, labels in kb().labels.by_entry().items() if labels.disputed]
        waiting = concealed()
        if following := next((one for one in disputed if one not in waiting), None):
            return redirect(link("label.compare", entry_id=following, **flash), 303)
        return redirect(link("label.overview", **flash), 303)

    return _save(public_item(entry_id), onwards, settles=True)


@pages.post("/labels/undo")
def undo() -> ResponseReturnValue:
    stored = kb().labels.undo(number("step"))
    return _back_to(stored, "undone")


@pages.post("/labels/redo")
def redo() -> ResponseReturnValue:
    stored = kb().labels.redo(number("step"))
    if view().blind:
        following = queue().after_deciding(queue().place(stored.entry_id))
        return go_to(following, **announce("redone", _action(stored)))
    return _back_to(stored, "redone")


def save_blind_label(item: ReviewItem) -> ResponseReturnValue:
    def onwards(flash: dict[str, int]) -> ResponseReturnValue:
        return go_to(queue().after_deciding(queue().place(item.entry.id)), **flash)

    return _save(item, onwards, settles=False)


def blind_page(item: ReviewItem, refusal: Unsaved | None = None) -> str:
    own = kb().labels.history(item.entry.id, reviewer(), settles=False)
    current = next((one.label for one in own if one.in_force), None)
    saved = _saved_form(item, settles=False)
    return page(
        "blind.html",
        entry_id=item.entry.id,
        thread=item.thread,
        declared=kb().declared_fields(),
        saved=saved,
        form=refusal.typed if refusal else saved,
        refusal=refusal,
        left=queue().count(),
        seen=item.shown,
        labelled=current is not None,
        final=item.shown and current is not None and current.blind,
    )


def _settling_page(item: ReviewItem, refusal: Unsaved | None = None) -> str:
    entry_id, declared = item.entry.id, kb().declared_fields()
    labels, saved = kb().labels.of(entry_id), _saved_form(item, settles=True)
    if not (labels.labels or labels.settlement):
        abort(404, "Nobody has labelled this thread.")
    mark_shown([entry_id])
    own = kb().labels.history(entry_id, reviewer(), settles=False)
    settlements = kb().labels.history(entry_id, reviewer(), settles=True)
    columns = [(label, label_texts(label, declared)) for label in labels.labels]
    return page(
        "settle.html",
        entry_id=entry_id,
        thread=item.thread,
        declared=declared,
        saved=saved,
        form=refusal.typed if refusal else saved,
        refusal=refusal,
        columns=columns,
        boxes=[box for box in saved.texts if any(texts[box] for _, texts in columns)],
        differing=[_box_of(name) for name in labels.differing],
        settlement=labels.settlement,
        revocable=[one for one in (*own, *settlements) if one.in_force],
        outdated=entry_id in kb().labels.outdated(),
    )


def _save(
    item: ReviewItem, onwards: Callable[[dict[str, int]], ResponseReturnValue], *, settles: bool
) -> ResponseReturnValue:
    entry_id, saved = item.entry.id, _saved_form(item, settles=settles)
    typed = posted(request.form, saved, number("revision"))
    refused = _settling_page if settles else blind_page
    try:
        label = as_label(typed, item.thread, kb().declared_fields())
        if settles:
            label = label.model_copy(update={"settles": True})
            _require_decided(replace(kb().labels.of(entry_id), settlement=label))
        stored = kb().labels.save(entry_id, typed.revision, label)
    except InvalidEdit as error:
        typed = replace(typed, problems=error.problems)
        return refused(item, Unsaved("edit", "Nothing was saved.", typed)), 422
    except Conflict as error:
        merged = typed.merged_with(saved, kb().declared_fields())
        return refused(item, Unsaved("edit", str(error), merged)), 409
    except StorageError as error:
        return refused(item, Unsaved("edit", str(error), typed)), 503
    return onwards(announce("did", _action(stored)))


def _require_decided(labels: EntryLabels) -> None:
    if labels.disputed:
        advice = "People differ on this, so give it a value."
        raise InvalidEdit({_box_of(name): advice for name in labels.disputed})


def _saved_form(item: ReviewItem, *, settles: bool) -> Form:
    """It holds the label in force or else the last undone one, so that an undo loses no text. A
    first settlement starts from what people agree on."""
    entry_id, declared = item.entry.id, kb().declared_fields()
    earlier = kb().labels.history(entry_id, reviewer(), settles=settles)
    chosen = [one for one in earlier if one.in_force] or earlier
    label = chosen[-1].label if chosen else None
    if settles and label is None:
        label = kb().labels.of(entry_id).common_ground
    texts = label_texts(label, declared)
    return Form(texts=texts, base=texts, revision=kb().labels.revision(entry_id, settles=settles))


def _box_of(name: str) -> str:
    return name if name == STATUS else FIELD_PREFIX + name


def _back_to(stored: StoredLabel, outcome: Outcome) -> ResponseReturnValue:
    flash = announce(outcome, _action(stored))
    if view().blind:
        return go_to(stored.entry_id, **flash)
    if stored.label.settles and kb().labels.of(stored.entry_id).labels:
        return redirect(link("label.compare", entry_id=stored.entry_id, **flash), 303)
    return redirect(link("label.overview", **flash), 303)


def _action(stored: StoredLabel) -> Action:
    return Action(
        blueprint="label",
        step=stored.step,
        subject=stored.entry_id,
        verb="Settled" if stored.label.settles else "Labelled",
        title=stored.title,
    )
