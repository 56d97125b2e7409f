"""The append-only history of reviews: which one is in force, and moving back and forth in it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from summarizer.entry import Entry
from summarizer.errors import SummarizeError, UsageError
from summarizer.kb import current
from summarizer.kb.current import same_wording
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry, load_thread
from summarizer.kb.filters import Condition
from summarizer.thread import Thread

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
BULK_SIZE = 200  # Entries in one transaction, so that a run never waits long for its turn.
BULK_PAUSE = 0.02  # Seconds. SQLite keeps no queue, so a waiting writer needs a gap.

Item = TypeVar("Item")


class Conflict(SummarizeError):
    """The entry is no longer what the person was looking at."""


class UnknownEntry(UsageError):
    def __init__(self, entry_id: str) -> None:
        super().__init__(f"There is no entry {entry_id} in this knowledge base.")


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewItem:
    """All that a reviewer sees of one entry. A decision on it must name its `revision`."""

    key: int
    revision: int
    step: int | None  # The review in force.
    entry: Entry
    generated: Entry
    regenerated: bool
    shown: bool  # Whether the reviewer may have seen the generated text or another's label.
    withdrawn: bool
    held: bool  # Unpublished, because it uses a post that was hidden or deleted.
    thread: Thread
    thread_reviewed: Thread | None  # Only where the review is stale.


@dataclass(frozen=True, slots=True)
class HistoryStep:
    step: int
    action: str  # A review state, "undone" or "redone".
    method: str | None
    note: str | None
    reviewer: str | None
    made_at: str
    entry: Entry | None  # As the reviewer left it. An undo or a redo has none.


@dataclass(frozen=True, slots=True)
class Decision:
    """One review, which may or may not be in force."""

    step: int
    entry_id: str
    title: str
    state: str
    method: str
    batch: str | None  # Shared by the approvals of one bulk.
    made_at: str


class History:
    """`reviewer` is the person at work, or None if they gave no name."""

    def __init__(self, database: Database, reviewer: str | None = None) -> None:
        self._database = database
        self._reviewer = reviewer

    def item(self, entry_id: str) -> ReviewItem:
        seen, values = seen_by(self._reviewer)
        rows = self._database.rows(
            "SELECT key, revision, review, generated, reviewed, thread,"
            " (SELECT thread FROM reviews WHERE step = entries.review AND entries.stale),"
            f" regenerated, {seen}, withdrawn, held"
            " FROM entries JOIN documents USING (key) JOIN threads USING (key) WHERE id = ?",
            [*values, entry_id],
        )
        if not rows:
            raise UnknownEntry(entry_id)
        key, revision, step, generated, reviewed, thread, thread_reviewed, *flags = rows[0]
        regenerated, shown, withdrawn, held = map(bool, flags)
        return ReviewItem(
            key=key,
            revision=revision,
            step=step,
            entry=load_entry(reviewed or generated),
            generated=load_entry(generated),
            regenerated=regenerated,
            shown=shown,
            withdrawn=withdrawn,
            held=held,
            thread=load_thread(thread),
            thread_reviewed=load_thread(thread_reviewed) if thread_reviewed else None,
        )

    def history(self, entry_id: str) -> list[HistoryStep]:
        rows = self._database.rows(
            "SELECT step, action, method, note, reviewer, made_at, entry FROM reviews"
            " WHERE key = (SELECT key FROM entries WHERE id = ?) ORDER BY step",
            [entry_id],
        )
        return [
            HistoryStep(
                step, action, method, note, reviewer, at, load_entry(entry) if entry else None
            )
            for step, action, method, note, reviewer, at, entry in rows
        ]

    def decision(self, step: int) -> Decision | None:
        return self._decision_where("step = ? AND entry IS NOT NULL", step)

    def latest_bulk(self) -> Decision | None:
        """The latest bulk approval of which some part is still in force."""
        in_force = "SELECT max(review) FROM entries WHERE state = 'approved' AND method = 'bulk'"
        return self._decision_where(f"step = ({in_force})")

    def batch_size(self, batch: str) -> int:
        sql = "SELECT count(*) FROM reviews JOIN entries USING (key)"
        return int(self._database.value(f"{sql} WHERE batch = ? AND review = step", [batch]))

    def undo(self, step: int) -> Decision:
        """Brings back the review before this one, if there was one. A bulk approval is undone
        whole: an entry that has been reviewed again since keeps that review, and is pending once
        that is undone too."""
        decision, changed = self.decision(step), False
        for chunk in in_chunks(self._made_together(step)):
            with self._database.writing(durable=True):
                for one, entry_id in chunk:
                    if (item := self.item(entry_id)).step == one:
                        self._move(item, "undone", self._before(one))
                        changed = True
        if decision and decision.batch:
            changed |= self._mark_batch(decision.batch, undone=True)
        if not (decision and changed):
            raise Conflict("That review has already been undone or replaced.")
        return decision

    def redo(self, step: int) -> Decision:
        """Takes back the undo of this review, or of the whole bulk approval that it is part of."""
        decision, changed = self.decision(step), False
        for chunk in in_chunks(self._made_together(step)):
            with self._database.writing(durable=True):
                for one, entry_id in chunk:
                    if self._redoable(item := self.item(entry_id)) == one:
                        self._move(item, "redone", one)
                        changed = True
        if decision and decision.batch:
            changed |= self._mark_batch(decision.batch, undone=False)
        if not (decision and changed):
            raise Conflict(
                "That review has been redone or replaced since. The entry's history still has it."
            )
        return decision

    def redo_on_entry(self, entry_id: str, revision: int) -> int:
        with self._deciding(entry_id, revision) as item:
            step = self._redoable(item)
            if step is None:
                raise Conflict("This entry has no undo to take back.")
            self._move(item, "redone", step)
            return step

    def undone(self, item: ReviewItem) -> HistoryStep | None:
        """The review that a redo on this entry would bring back."""
        step = self._redoable(item)
        steps = self.history(item.entry.id) if step else []
        return next((one for one in steps if one.step == step), None)

    def restore(self, entry_id: str, revision: int, step: int) -> int:
        """Makes an earlier approval or edit the review in force again, as a new step.

        The copy keeps the thread that its reviewer saw, so it is stale if the thread has changed.
        """
        copied = "key, action, method, note, entry, generated, thread, had_doubts"
        with self._deciding(entry_id, revision) as item:
            restored = self._database.insert(
                f"INSERT INTO reviews ({copied}, reviewer, made_at, replaces)"
                f" SELECT {copied}, ?, ?, ?"
                " FROM reviews WHERE step = ? AND key = ? AND action IN ('approved', 'edited')"
                " AND method != 'bulk'",
                [self._reviewer, now(), item.step, step, item.key],
            )
            if not restored:
                raise UsageError("This entry has no such approval or edit to restore.")
            self._put_in_force(item, restored)
            return restored

    def _redoable(self, item: ReviewItem) -> int | None:
        """The undone review that followed the one in force, unless a newer decision was made."""
        undone = self._database.rows(
            "SELECT replaces FROM reviews WHERE key = ?1 AND action = 'undone'"
            " AND step > (SELECT max(step) FROM reviews WHERE key = ?1 AND entry IS NOT NULL)"
            " ORDER BY step DESC",
            [item.key],
        )
        return next((step for (step,) in undone if self._before(step) == item.step), None)

    def _before(self, step: int) -> int | None:
        """The review that this one replaced, unless that was a bulk approval which is undone."""
        before: int | None = self._database.value(
            "SELECT step FROM reviews WHERE step = (SELECT replaces FROM reviews WHERE step = ?)"
            " AND (batch IS NULL OR batch NOT IN undone_batches)",
            [step],
        )
        return before

    def _mark_batch(self, batch: str, *, undone: bool) -> bool:
        """Returns whether that is a change."""
        with self._database.writing(durable=True):
            was_undone = self._database.value("SELECT ? IN undone_batches", [batch])
            self._database.rows("DELETE FROM undone_batches WHERE batch = ?", [batch])
            if undone:
                self._database.rows("INSERT INTO undone_batches VALUES (?)", [batch])
        return bool(was_undone) != undone

    def _decision_where(self, test: str, *values: object) -> Decision | None:
        rows = self._database.rows(
            "SELECT step, id, title, action, reviews.method, batch, made_at"
            f" FROM reviews CROSS JOIN entries USING (key) WHERE {test}",
            values,
        )
        return Decision(*rows[0]) if rows else None

    def _made_together(self, step: int) -> list[tuple[int, str]]:
        """This step and the others of its bulk, each with the id of its entry."""
        return self._database.rows(
            "SELECT step, id FROM reviews CROSS JOIN entries USING (key)"
            " WHERE step = ?1 OR batch = (SELECT batch FROM reviews WHERE step = ?1)",
            [step],
        )

    @contextmanager
    def _deciding(self, entry_id: str, revision: int) -> Iterator[ReviewItem]:
        with self._database.writing(durable=True):
            item = self.item(entry_id)
            if item.revision != revision or item.withdrawn:
                raise Conflict("Another tab or a run changed this entry, so nothing was saved.")
            yield item

    def _move(self, item: ReviewItem, action: str, to: int | None) -> None:
        self._database.rows(
            "INSERT INTO reviews (key, action, reviewer, made_at, replaces) VALUES (?, ?, ?, ?, ?)",
            [item.key, action, self._reviewer, now(), item.step],
        )
        self._put_in_force(item, to)

    def _put_in_force(self, item: ReviewItem, step: int | None) -> None:
        entry = current.refresh(self._database, item.key, step, item.generated, item.thread)
        if not (item.withdrawn or same_wording(entry, item.entry)):
            current.index(self._database, item.key, entry, item.thread)
        self._database.rows("UPDATE entries SET revision = revision + 1 WHERE key = ?", [item.key])


def in_chunks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """As many items as one transaction should take, with a pause in which others can write."""
    for start in range(0, len(items), BULK_SIZE):
        time.sleep(BULK_PAUSE if start else 0)
        yield items[start : start + BULK_SIZE]


def seen_by(reviewer: str | None) -> Condition:
    """True of the entries that this person cannot label blind. Someone who gave no name may be
    anyone, both now and when an entry was shown."""
    shown = "SELECT 1 FROM shown WHERE shown.key = entries.key"
    if reviewer is None:
        return f"EXISTS ({shown})", []
    return f"EXISTS ({shown} AND shown.reviewer IN ('', ?))", [reviewer]


def now() -> str:
    return datetime.now(UTC).strftime(TIME_FORMAT)
