"""A team's own note on an entry or an article, which is published with its page.

Like reviews, notes are append-only and kept apart from generated text, so no run touches them.
"""

from dataclasses import dataclass

from summarizer.errors import UsageError
from summarizer.kb import current
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry, stored_thread
from summarizer.kb.edits import lost_word_problem
from summarizer.kb.history import Conflict, now
from summarizer.kb.lost_words import lost_words

LONGEST_NOTE = 20_000


@dataclass(frozen=True, slots=True)
class NoteVersion:
    step: int
    text: str | None  # None where the note was removed.
    made_at: str
    replaces: int | None  # The version that an undo of this one brings back.


class Notes:
    """A subject is an entry's id or an article's. A change must name the `revision` that it saw."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, subject_id: str) -> str | None:
        """The note as Markdown that a person typed, or None."""
        versions = self.history(subject_id)
        return versions[-1].text if versions else None

    def revision(self, subject_id: str) -> int:
        versions = self.history(subject_id)
        return versions[-1].step if versions else 0

    def history(self, subject_id: str) -> list[NoteVersion]:
        sql = "SELECT step, text, made_at, replaces FROM notes WHERE subject = ? ORDER BY step"
        return [NoteVersion(*row) for row in self._database.rows(sql, [subject_id])]

    def save(self, subject_id: str, revision: int, text: str) -> None:
        """An empty text removes the note."""
        if len(text) > LONGEST_NOTE:
            raise UsageError(f"A note holds up to {LONGEST_NOTE:,} characters, not {len(text):,}.")
        note = text.rstrip().lstrip("\n") or None
        with self._database.writing(durable=True):
            self._require(subject_id, revision)
            keys = self._database.rows("SELECT key FROM entries WHERE id = ?", [subject_id])
            if words := lost_words(self._database, (key for (key,) in keys)).found_in(text):
                raise UsageError(lost_word_problem(words))
            if note != self.of(subject_id):
                self._append(subject_id, note, replaces=revision or None)

    def undo(self, subject_id: str, revision: int) -> None:
        """Brings back the version before. The undone text stays in the history."""
        with self._database.writing(durable=True):
            self._require(subject_id, revision)
            versions = {version.step: version for version in self.history(subject_id)}
            latest = versions.get(revision)
            if latest is None or not (latest.text or latest.replaces):
                raise Conflict("This note has no change to undo.")
            if latest.replaces is None:
                self._append(subject_id, None, replaces=None)
            else:
                before = versions[latest.replaces]
                self._append(subject_id, before.text, replaces=before.replaces)

    def _require(self, subject_id: str, revision: int) -> None:
        if revision != self.revision(subject_id):
            raise Conflict("Another tab changed this note, so nothing was saved.")

    def _append(self, subject_id: str, text: str | None, *, replaces: int | None) -> None:
        self._database.rows(
            "INSERT INTO notes (subject, text, made_at, replaces) VALUES (?, ?, ?, ?)",
            [subject_id, text, now(), replaces],
        )
        sql = "SELECT key, review, generated FROM entries JOIN documents USING (key) WHERE id = ?"
        for key, step, generated in self._database.rows(sql, [subject_id]):
            thread = stored_thread(self._database, key)
            current.refresh(self._database, key, step, load_entry(generated), thread)
