"""People's decisions on entries. Each is added to the history, apart from generated text."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.entry import Entry, Review, ReviewState
from summarizer.kb.current import given_fields, same_wording
from summarizer.kb.documents import declared_fields, dump_entry, dump_thread
from summarizer.kb.edits import Edit, edited, require_publishable
from summarizer.kb.history import History, ReviewItem, in_chunks, now
from summarizer.kb.lost_words import lost_by


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    total: int


class Reviews(History):
    """Each decision returns its step in the history, by which it can be undone. A note belongs to
    the one decision that it is given with."""

    def approve(self, entry_id: str, revision: int) -> int:
        """Approves the current entry, which settles its doubts."""
        with self._deciding(entry_id, revision) as item:
            return self._accept(item, item.entry.but(doubts=()))

    def approve_generated(self, entry_id: str, revision: int) -> int:
        """Gives up the reviewed text for what the latest run wrote."""
        with self._deciding(entry_id, revision) as item:
            entry, had_doubts = item.generated.but(doubts=()), bool(item.generated.doubts)
            return self._record(item, entry, "approved", had_doubts)

    def reject(self, entry_id: str, revision: int, note: str | None = None) -> int:
        with self._deciding(entry_id, revision) as item:
            return self._record(item, item.entry, "rejected", self._had_doubts(item), note)

    def edit(self, entry_id: str, revision: int, edit: Edit, note: str | None = None) -> int:
        """Saving without a change is an approval."""
        with self._deciding(entry_id, revision) as item:
            entry = edited(item.entry, edit, item.thread, declared_fields(self._database))
            # The team's note has a form of its own, so its lost words do not refuse an edit.
            return self._accept(item, entry.but(note=None), note)

    def approve_in_bulk(self, seen: Sequence[tuple[str, int]]) -> int | None:
        """Approves each (id, revision) that is still pending and unchanged. Nobody has read these
        entries, so their doubts stay."""
        batch, step = secrets.token_hex(8), None
        for chunk in in_chunks(seen):
            with self._database.writing(durable=True):
                for entry_id, revision in chunk:
                    item = self.item(entry_id)
                    if item.revision == revision and item.step is None:
                        doubted = bool(item.entry.doubts)
                        step = self._record(item, item.entry, "approved", doubted, batch=batch)
        return step

    def progress(self) -> Progress:
        ((reviewed, total),) = self._database.rows(
            "SELECT total(state != 'pending'), count(*) FROM entries WHERE NOT withdrawn"
        )
        return Progress(int(reviewed), total)

    def track_record(self, least_confidence: float | None = None) -> tuple[int, int]:
        """Of the undoubted entries that a person has read, how many were approved as they stood,
        and how many there are. The confidence is the one that an entry had before its review."""
        ((right, read),) = self._database.rows(
            "SELECT total(action = 'approved'), count(*)"
            " FROM entries CROSS JOIN reviews ON step = review"
            " WHERE state IN ('approved', 'edited', 'rejected') AND entries.method = 'single'"
            " AND had_doubts = 0 AND (?1 IS NULL OR json_extract(generated, '$.confidence') >= ?1)",
            [least_confidence],
        )
        return int(right), read

    def mark_shown(self, entry_ids: Sequence[str]) -> None:
        """Records that the reviewer has an answer to these threads on screen: the generated text,
        or another person's label."""
        find = (
            "SELECT key, ?2 FROM entries WHERE id IN (SELECT value FROM json_each(?1))"
            " AND NOT EXISTS (SELECT 1 FROM shown WHERE key = entries.key AND reviewer = ?2)"
        )
        if new := self._database.rows(find, [json.dumps(list(entry_ids)), self._reviewer or ""]):
            with self._database.writing():
                for row in new:
                    self._database.rows("INSERT OR IGNORE INTO shown VALUES (?, ?)", row)

    def _accept(self, item: ReviewItem, entry: Entry, note: str | None = None) -> int:
        """A person's words stay `edited` when they are approved."""
        by_a_person = not same_wording(entry, item.entry) or self._was_edited(item)
        state: ReviewState = "edited" if by_a_person else "approved"
        return self._record(item, entry, state, self._had_doubts(item), note)

    def _was_edited(self, item: ReviewItem) -> bool:
        """A rejection changes no text, so the review before it decides."""
        step, state = item.step, "rejected"
        while step is not None and state == "rejected":
            ((state, step),) = self._database.rows(
                "SELECT action, replaces FROM reviews WHERE step = ?", [step]
            )
        return state == "edited"

    def _had_doubts(self, item: ReviewItem) -> bool | None:
        """Whether the generated text that the entry comes from had doubts before anyone settled
        them. None if the entry does not come from generated text."""
        if item.step is None:
            return bool(item.generated.doubts)
        had = self._database.value("SELECT had_doubts FROM reviews WHERE step = ?", [item.step])
        return None if had is None else bool(had)

    def _record(
        self,
        item: ReviewItem,
        entry: Entry,
        state: ReviewState,
        had_doubts: bool | None,
        note: str | None = None,
        *,
        batch: str | None = None,
    ) -> int:
        if state != "rejected" and not batch:
            lost = lost_by(self._database, item.key, item.thread)
            require_publishable(entry.but(review=Review(note=note)), item.thread, lost)
        if not given_fields(item.generated):
            # A run with no model leaves every field null, which does not say that the thread is
            # silent. Such nulls must neither become labels nor hide what a later run finds.
            entry = entry.but(fields=given_fields(entry))
        row = {
            "key": item.key,
            "action": state,
            "method": "bulk" if batch else "single",
            "note": note or None,
            "reviewer": self._reviewer,
            "made_at": now(),
            "batch": batch,
            "replaces": item.step,
            "had_doubts": had_doubts,
            "entry": dump_entry(entry.but(review=Review(), note=None)),
            "generated": dump_entry(item.generated),
            "thread": dump_thread(item.thread),
        }
        step = self._database.insert(
            f"INSERT INTO reviews ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
            list(row.values()),
        )
        if not batch:
            self.mark_shown([entry.id])
        self._put_in_force(item, step)
        return step
