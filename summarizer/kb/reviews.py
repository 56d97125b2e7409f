"""People's decisions on entries: an append-only history, kept apart from generated text."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from summarizer.entry import Entry, Review, ReviewState
from summarizer.errors import SummarizeError, UsageError
from summarizer.kb import current
from summarizer.kb.current import same_wording
from summarizer.kb.database import Database
from summarizer.kb.documents import dump_entry, dump_thread, load_entry, load_thread
from summarizer.kb.edits import Edit, check, edited, labelled_blind
from summarizer.thread import Thread

BULK_SIZE = 200  # Entries a transaction, so that a run never waits long for its turn.
BULK_PAUSE = 0.02  # Seconds. SQLite keeps no queue: a waiting writer needs a gap.


class Conflict(SummarizeError):
    """The entry is no longer what the person was looking at."""


class UnknownEntry(UsageError):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Dossier:
    """All that a reviewer sees of one entry. A decision on it must name its `revision`."""

    key: int
    revision: int
    step: int | None  # The review in force.
    entry: Entry
    generated: Entry
    regenerated: bool
    thread: Thread
    thread_reviewed: Thread | None  # Only where the review is stale.


@dataclass(frozen=True, slots=True)
class Step:
    action: str  # A review state, "undone" or "redone".
    method: str | None
    note: str | None
    made_at: str


@dataclass(frozen=True, slots=True)
class Decision:
    """A review that is in force, and so can be undone."""

    step: int
    entry_id: str
    title: str
    state: str
    method: str
    batch: str | None  # Shared by the approvals of one bulk.


class Reviews:
    """Each decision returns its step in the history, by which it can be undone."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def case(self, entry_id: str) -> Dossier:
        rows = self._database.rows(
            "SELECT key, revision, review, regenerated, generated, reviewed, thread,"
            " (SELECT thread FROM reviews WHERE step = entries.review AND entries.stale)"
            " FROM entries JOIN documents USING (key) JOIN threads USING (key) WHERE id = ?",
            [entry_id],
        )
        if not rows:
            raise UnknownEntry(f"There is no entry {entry_id} in this knowledge base.")
        key, revision, step, regenerated, generated, reviewed, thread, thread_reviewed = rows[0]
        return Dossier(
            key=key,
            revision=revision,
            step=step,
            entry=load_entry(reviewed or generated),
            generated=load_entry(generated),
            regenerated=bool(regenerated),
            thread=load_thread(thread),
            thread_reviewed=load_thread(thread_reviewed) if thread_reviewed else None,
        )

    def history(self, entry_id: str) -> list[Step]:
        rows = self._database.rows(
            "SELECT action, method, note, made_at FROM reviews"
            " WHERE key = (SELECT key FROM entries WHERE id = ?) ORDER BY step",
            [entry_id],
        )
        return [Step(*row) for row in rows]

    def decision(self, step: int) -> Decision | None:
        return self._decision("step = ?", step)

    def latest(self, *, blind: bool = False) -> Decision | None:
        return self._decision("(reviews.method = 'blind' OR NOT ?)", blind)

    def batch_size(self, batch: str) -> int:
        sql = "SELECT count(*) FROM reviews JOIN entries USING (key)"
        return int(self._database.value(f"{sql} WHERE batch = ? AND review = step", [batch]))

    def approve(self, entry_id: str, revision: int) -> int:
        """Approves the current entry. One that a person has worded stays `edited`."""
        with self._deciding(entry_id, revision) as case:
            entry, review = case.entry, case.entry.review
            if review.stale:
                reading = Edit(status=entry.status, fix=entry.fix, fix_posts=entry.fix_posts)
                check(reading, case.thread)
            state: ReviewState = "edited" if self._worded_by_person(case) else "approved"
            note = None if review.state == "rejected" else review.note
            return self._record(case, entry, state, note=note)

    def approve_generated(self, entry_id: str, revision: int) -> int:
        """Gives up the reviewed text for what the latest run wrote."""
        with self._deciding(entry_id, revision) as case:
            return self._record(case, case.generated, "approved")

    def reject(self, entry_id: str, revision: int, note: str | None = None) -> int:
        with self._deciding(entry_id, revision) as case:
            return self._record(case, case.entry, "rejected", note=note)

    def edit(self, entry_id: str, revision: int, edit: Edit, note: str | None = None) -> int:
        """Saving without a change is an approval."""
        with self._deciding(entry_id, revision) as case:
            entry = edited(case.entry, edit, case.thread)
            changed = not same_wording(entry, case.entry) or self._worded_by_person(case)
            return self._record(case, entry, "edited" if changed else "approved", note=note)

    def label_blind(self, entry_id: str, revision: int, edit: Edit, note: str | None = None) -> int:
        with self._deciding(entry_id, revision) as case:
            entry = labelled_blind(case.generated, edit, case.thread)
            return self._record(case, entry, "edited", method="blind", note=note)

    def approve_in_bulk(self, seen: Sequence[tuple[str, int]]) -> int | None:
        """Approves each (id, revision) that is still pending and unchanged."""
        batch, step = secrets.token_hex(8), None
        for start in range(0, len(seen), BULK_SIZE):
            time.sleep(BULK_PAUSE if start else 0)
            with self._database.writing(durable=True):
                for entry_id, revision in seen[start : start + BULK_SIZE]:
                    case = self.case(entry_id)
                    if case.revision == revision and case.step is None:
                        step = self._record(
                            case, case.entry, "approved", method="bulk", batch=batch
                        )
        return step

    def undo(self, step: int) -> Decision:
        """Brings back the review before this one, if there was one. A bulk approval is undone
        whole, but for the entries that have been reviewed again since."""
        with self._database.writing(durable=True):
            decision = self.decision(step)
            if decision is None:
                raise Conflict("That review has already been undone or replaced.")
            self._undo(self.case(decision.entry_id))
        rest = self._database.rows(
            "SELECT step FROM reviews WHERE batch = ? AND step != ?", [decision.batch, step]
        )
        for start in range(0, len(rest), BULK_SIZE):
            time.sleep(BULK_PAUSE if start else 0)
            with self._database.writing(durable=True):
                for (other,) in rest[start : start + BULK_SIZE]:
                    if in_force := self.decision(other):
                        self._undo(self.case(in_force.entry_id))
        return decision

    def redo(self, entry_id: str, revision: int) -> int:
        """Takes back an undo, so that a slip of one key cannot cost an edit."""
        with self._deciding(entry_id, revision) as case:
            step = self._just_undone(case)
            if step is None:
                raise Conflict("This entry has no undo to take back.")
            self._note(case, "redone")
            self._put_in_force(case, step)
            return step

    def undone_blind_label(self, case: Dossier) -> Entry | None:
        sql = "SELECT entry FROM reviews WHERE step = ? AND method = 'blind'"
        document = self._database.value(sql, [self._just_undone(case)])
        return load_entry(document) if document else None

    def _just_undone(self, case: Dossier) -> int | None:
        step: int | None = self._database.value(
            "SELECT CASE action WHEN 'undone' THEN replaces END FROM reviews WHERE key = ?"
            " ORDER BY step DESC LIMIT 1",
            [case.key],
        )
        return step

    def _decision(self, test: str, value: object) -> Decision | None:
        rows = self._database.rows(
            "SELECT step, id, title, action, reviews.method, batch"
            " FROM reviews CROSS JOIN entries USING (key)"
            f" WHERE review = step AND {test} ORDER BY step DESC LIMIT 1",
            [value],
        )
        return Decision(*rows[0]) if rows else None

    @contextmanager
    def _deciding(self, entry_id: str, revision: int) -> Iterator[Dossier]:
        with self._database.writing(durable=True):
            case = self.case(entry_id)
            if case.revision != revision:
                raise Conflict("Another tab or a run changed this entry, so nothing was saved.")
            yield case

    def _worded_by_person(self, case: Dossier) -> bool:
        step = case.step
        while step is not None:
            ((action, step),) = self._database.rows(
                "SELECT action, replaces FROM reviews WHERE step = ?", [step]
            )
            if action != "rejected":
                return bool(action == "edited")
        return False

    def _record(
        self,
        case: Dossier,
        entry: Entry,
        state: ReviewState,
        *,
        method: str = "single",
        note: str | None = None,
        batch: str | None = None,
    ) -> int:
        snapshots = [
            dump_entry(entry.model_copy(update={"review": Review()})),
            dump_entry(case.generated),
            dump_thread(case.thread),
        ]
        self._database.rows(
            "INSERT INTO reviews (key, action, method, note, made_at, batch, replaces, entry,"
            " generated, thread) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [case.key, state, method, note or None, now(), batch, case.step, *snapshots],
        )
        step: int = self._database.value("SELECT last_insert_rowid()")
        self._put_in_force(case, step)
        return step

    def _note(self, case: Dossier, action: str) -> None:
        self._database.rows(
            "INSERT INTO reviews (key, action, made_at, replaces) VALUES (?, ?, ?, ?)",
            [case.key, action, now(), case.step],
        )

    def _undo(self, case: Dossier) -> None:
        self._note(case, "undone")
        before = self._database.value("SELECT replaces FROM reviews WHERE step = ?", [case.step])
        self._put_in_force(case, before)

    def _put_in_force(self, case: Dossier, step: int | None) -> None:
        entry = current.refresh(self._database, case.key, step, case.generated, case.thread)
        if not same_wording(entry, case.entry):
            current.index(self._database, case.key, entry, case.thread)
        self._database.rows("UPDATE entries SET revision = revision + 1 WHERE key = ?", [case.key])


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
