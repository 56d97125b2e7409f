"""The form in which a team writes its note on an entry or an article."""

from dataclasses import dataclass, replace

from flask import request

from summarizer.errors import StorageError, UsageError
from summarizer.kb.edits import same_text
from summarizer.kb.history import Conflict
from summarizer.kb.notes import NoteVersion
from summarizer.review.context import kb, number


@dataclass(frozen=True, slots=True, kw_only=True)
class NoteForm:
    subject: str
    versions: list[NoteVersion]
    saved: str
    text: str
    revision: int
    refusal: str | None = None
    status: int = 200


def note_form(subject: str) -> NoteForm:
    versions = kb().notes.history(subject)
    text, revision = (versions[-1].text or "", versions[-1].step) if versions else ("", 0)
    return NoteForm(subject=subject, versions=versions, saved=text, text=text, revision=revision)


def change_note(subject: str) -> NoteForm | None:
    """Saves or undoes as the request asks. Returns the form to show again if that was refused, or
    if its box holds text that is still unsaved."""
    revision, text = number("revision"), request.form.get("text", "").replace("\r\n", "\n")
    undoing = request.form.get("action") == "undo"
    typed = not undoing or not same_text(text, request.form.get("saved", text))
    try:
        if undoing:
            kb().notes.undo(subject, revision)
        else:
            kb().notes.save(subject, revision, text)
    except (Conflict, UsageError, StorageError) as error:
        form = note_form(subject)
        form = replace(form, refusal=str(error), text=text if typed else form.text)
        if isinstance(error, Conflict):
            return replace(form, status=409)
        return replace(
            form, revision=revision, status=422 if isinstance(error, UsageError) else 503
        )
    if undoing and typed:
        return replace(note_form(subject), refusal="The note has gone back a version.", text=text)
    return None
