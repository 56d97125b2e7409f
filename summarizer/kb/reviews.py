"""People's decisions on entries. Each is added to the history, apart from generated text."""

import secrets
from collections.abc import Sequence

from summarizer.entry import Entry, Review, ReviewState
from summarizer.kb.current import given_fields, same_wording
from summarizer.kb.documents import dump_entry, dump_thread
from summarizer.kb.edits import Edit, check, edited, labelled_blind
from summarizer.kb.history import Conflict, History, ReviewItem, in_turns, now


class Reviews(History):
    """Each decision returns its step in the history, by which it can be undone."""

    def approve(self, entry_id: str, revision: int) -> int:
        """Approves the current entry, which settles its doubts."""
        with self._deciding(entry_id, revision) as item:
            entry = item.entry
            if entry.review.stale or item.held:
                reading = Edit(status=entry.status, fix=entry.fix, fix_posts=entry.fix_posts)
                check(reading, item.thread)
            return self._vouch(item, entry.but(doubts=()), _lasting_note(entry))

    def approve_generated(self, entry_id: str, revision: int) -> int:
        """Gives up the reviewed text for what the latest run wrote."""
        with self._deciding(entry_id, revision) as item:
            entry, had_doubts = item.generated.but(doubts=()), bool(item.generated.doubts)
            return self._record(item, entry, "approved", had_doubts, _lasting_note(item.entry))

    def reject(self, entry_id: str, revision: int, note: str | None = None) -> int:
        """Without a `note` the entry keeps the one that it has."""
        with self._deciding(entry_id, revision) as item:
            note = note or item.entry.review.note
            return self._record(item, item.entry, "rejected", self._had_doubts(item), note)

    def edit(self, entry_id: str, revision: int, edit: Edit, note: str | None = None) -> int:
        """Saving without a change is an approval."""
        with self._deciding(entry_id, revision) as item:
            return self._vouch(item, edited(item.entry, edit, item.thread), note)

    def label_blind(self, entry_id: str, revision: int, edit: Edit, note: str | None = None) -> int:
        """The label counts as an ordinary edit if it was written after a sight of the answer."""
        with self._deciding(entry_id, revision) as item:
            if item.entry.review.method == "single":
                raise Conflict("This entry has a review, which a blind label cannot replace.")
            entry = labelled_blind(item.generated, edit, item.thread)
            same_label = item.entry.review.method == "blind" and same_wording(entry, item.entry)
            method = "blind" if same_label or not item.shown else "single"
            return self._record(item, entry, "edited", None, note, method=method)

    def approve_in_bulk(self, seen: Sequence[tuple[str, int]]) -> int | None:
        """Approves each (id, revision) that is still pending and unchanged. Nobody has read these
        entries, so their doubts stay."""
        batch, step = secrets.token_hex(8), None
        for some in in_turns(seen):
            with self._database.writing(durable=True):
                for entry_id, revision in some:
                    item = self.item(entry_id)
                    if item.revision == revision and item.step is None:
                        doubted = bool(item.entry.doubts)
                        step = self._record(
                            item, item.entry, "approved", doubted, method="bulk", batch=batch
                        )
        return step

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
        """Records that these entries' generated text is on a person's screen."""
        find = "SELECT key FROM entries WHERE id = ? AND key NOT IN shown"
        new = [row for entry_id in entry_ids for row in self._database.rows(find, [entry_id])]
        if new:
            with self._database.writing():
                for row in new:
                    self._database.rows("INSERT OR IGNORE INTO shown VALUES (?)", row)

    def _vouch(self, item: ReviewItem, entry: Entry, note: str | None) -> int:
        """A person's words stay `edited` when they are approved, and a blind label stays blind
        unless it is changed after a sight of the generated text."""
        state_before, method_before = self._last_vouched(item)
        changed = not same_wording(entry, item.entry)
        state: ReviewState = "edited" if changed or state_before == "edited" else "approved"
        method = "blind" if method_before == "blind" and not (changed and item.shown) else "single"
        return self._record(item, entry, state, self._had_doubts(item), note, method=method)

    def _last_vouched(self, item: ReviewItem) -> tuple[str | None, str | None]:
        """The state and method of the review in force or, if that is a rejection, of the one
        whose text was rejected."""
        step = item.step
        while step is not None:
            ((state, method, step),) = self._database.rows(
                "SELECT action, method, replaces FROM reviews WHERE step = ?", [step]
            )
            if state != "rejected":
                return state, method
        return None, None

    def _had_doubts(self, item: ReviewItem) -> bool | None:
        """Whether the generated text that the entry comes from had doubts before anyone settled
        them. None if the entry comes from a blind label."""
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
        method: str = "single",
        batch: str | None = None,
    ) -> int:
        if method != "blind" and not given_fields(item.generated):
            # A run with no model leaves every field null, which does not say that the thread is
            # silent. Such nulls must neither become labels nor hide what a later run finds.
            entry = entry.but(fields=given_fields(entry))
        about = [item.key, state, method, note or None, now(), batch, item.step, had_doubts]
        snapshots = [
            dump_entry(entry.but(review=Review())),
            dump_entry(item.generated),
            dump_thread(item.thread),
        ]
        step = self._database.insert(
            "INSERT INTO reviews (key, action, method, note, made_at, batch, replaces, had_doubts,"
            " entry, generated, thread) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*about, *snapshots],
        )
        if method == "single" and had_doubts is not None:
            self.mark_shown([entry.id])
        self._put_in_force(item, step)
        return step


def _lasting_note(entry: Entry) -> str | None:
    """An approval keeps the review's note, unless that note gives the reason for a rejection."""
    return None if entry.review.state == "rejected" else entry.review.note
