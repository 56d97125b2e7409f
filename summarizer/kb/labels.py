"""People's labels, each person's apart from the others' and from the entries.

A label never changes an entry. Labels are only ever added, and the latest one of a person that
has not been undone is in force. So is the latest settlement, whoever made it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from summarizer.entry import Entry
from summarizer.kb.changed_posts import same_posts
from summarizer.kb.database import Database
from summarizer.kb.documents import declared_fields, load_entry, load_thread
from summarizer.kb.filters import Condition
from summarizer.kb.history import Conflict, UnknownEntry, now, seen_by
from summarizer.kb.reviews import Progress
from summarizer.labels.consensus import EntryLabels
from summarizer.labels.label import Label
from summarizer.thread import digest

IN_FORCE = """(NOT undone AND NOT EXISTS (
    SELECT 1 FROM labels AS later
    WHERE later.key = labels.key AND later.settles = labels.settles AND NOT later.undone
    AND (later.settles OR later.reviewer = labels.reviewer) AND later.step > labels.step
))"""
REVISION_DIGITS = 12  # Of a hexadecimal digest, which a form carries as a number.


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredLabel:
    step: int
    entry_id: str
    title: str
    label: Label
    in_force: bool


class Labels:
    """`reviewer` is the person at work, or None if they gave no name."""

    def __init__(self, database: Database, reviewer: str | None = None) -> None:
        self._database = database
        self._reviewer = reviewer

    def by_entry(self) -> dict[str, EntryLabels]:
        """For every labelled entry that is not withdrawn, in the sample or not."""
        stored: defaultdict[str, list[StoredLabel]] = defaultdict(list)
        for one in self._where(f"{IN_FORCE} AND NOT withdrawn"):
            stored[one.entry_id].append(one)
        declared = declared_fields(self._database)
        return {
            entry_id: EntryLabels.of([one.label for one in labels], declared)
            for entry_id, labels in stored.items()
        }

    def with_generated(self) -> list[tuple[Entry, EntryLabels]]:
        """Each labelled entry as the model made it, with its labels."""
        sql = "SELECT generated FROM entries JOIN documents USING (key) WHERE id = ?"
        return [
            (load_entry(self._database.value(sql, [entry_id])), labels)
            for entry_id, labels in self.by_entry().items()
        ]

    def of(self, entry_id: str) -> EntryLabels:
        in_force = self._where(f"{IN_FORCE} AND id = ?", entry_id)
        return EntryLabels.of([one.label for one in in_force], declared_fields(self._database))

    def history(self, entry_id: str, reviewer: str | None, *, settles: bool) -> list[StoredLabel]:
        """All of one person's labels for an entry, or all of its settlements, oldest first."""
        test = "id = ? AND settles = ? AND (settles OR reviewer = ?)"
        return self._where(test, entry_id, settles, reviewer or "")

    def outdated(self) -> set[str]:
        """The entries whose thread has changed since anyone last labelled or settled it."""
        rows = self._database.rows(
            "SELECT id, labels.thread, threads.thread"
            " FROM labels JOIN entries USING (key) JOIN threads USING (key)"
            " WHERE step IN (SELECT max(step) FROM labels WHERE NOT undone GROUP BY key)"
            " AND labels.thread != threads.thread AND NOT withdrawn"
        )
        return {
            entry_id
            for entry_id, then, current in rows
            if not same_posts(load_thread(then), load_thread(current))
        }

    def concealed(self) -> set[str]:
        """The drawn entries whose generated text this person may not see yet."""
        where, values = concealed(self._reviewer)
        sql = f"SELECT id FROM entries WHERE {where} AND NOT withdrawn"
        return {entry_id for (entry_id,) in self._database.rows(sql, values)}

    def progress(self) -> Progress:
        """This person's way through the sample. Without a sample the total is 0."""
        labelled, values = labelled_by(self._reviewer)
        ((done, total),) = self._database.rows(
            f"SELECT total({labelled}), count(*) FROM drawn JOIN entries USING (key)"
            " WHERE NOT withdrawn",
            values,
        )
        if not total:
            sql = f"SELECT count(*) FROM entries WHERE {labelled} AND NOT withdrawn"
            done = self._database.value(sql, values)
        return Progress(int(done), total)

    def entries_of_topic(self, topic_id: int) -> list[tuple[str, str | None]]:
        """The id and the forum of each entry that a label for this topic could mean."""
        return self._database.rows("SELECT id, forum FROM entries WHERE topic_id = ?", [topic_id])

    def revision(self, entry_id: str, *, settles: bool) -> int:
        """Changes with the thread and with the labels that the person has before them. It tells
        nothing of the generated text, and a colleague's blind label leaves it as it is."""
        thread = self._database.value(
            "SELECT thread FROM entries JOIN threads USING (key) WHERE id = ?", [entry_id]
        )
        test = f"{IN_FORCE} AND id = ? AND (? OR reviewer = ? AND NOT settles)"
        steps = [one.step for one in self._where(test, entry_id, settles, self._reviewer or "")]
        return int(digest([load_thread(thread).text_digest, steps])[:REVISION_DIGITS], 16)

    def save(self, entry_id: str, revision: int, label: Label) -> StoredLabel:
        """Stores the person's own label, or a settlement."""
        with self._database.writing(durable=True):
            if revision != self.revision(entry_id, settles=label.settles):
                raise Conflict("The thread or its labels have changed, so nothing was saved.")
            where, values = seen_by(self._reviewer)
            seen = self._database.rows(
                f"SELECT 1 FROM entries WHERE id = ? AND {where}", [entry_id, *values]
            )
            earlier = self.history(entry_id, self._reviewer, settles=label.settles)
            if seen and any(one.in_force and one.label.blind for one in earlier):
                raise Conflict(
                    "You have seen other answers since you labelled this thread, so your blind"
                    " label stays as it is. Settle the thread to correct it."
                )
            blind = not (seen or label.settles)
            origin = {"reviewer": self._reviewer, "blind": blind, "labelled_at": now()}
            step = self._insert(entry_id, label.model_copy(update=origin))
            return self._where("step = ?", step)[0]

    def add(self, labels: Iterable[tuple[str, Label]]) -> None:
        """Stores labels that were made elsewhere, all or none."""
        with self._database.writing(durable=True):
            for entry_id, label in labels:
                self._insert(entry_id, label)

    def undo(self, step: int) -> StoredLabel:
        with self._database.writing(durable=True):
            if not (found := self._where(f"step = ? AND {IN_FORCE}", step)):
                raise Conflict("That label has already been undone or replaced.")
            self._database.rows("UPDATE labels SET undone = 1 WHERE step = ?", [step])
            return found[0]

    def redo(self, step: int) -> StoredLabel:
        with self._database.writing(durable=True):
            was_undone = self._where("step = ? AND undone", step)
            self._database.rows("UPDATE labels SET undone = 0 WHERE step = ?", [step])
            if not (was_undone and self._where(f"step = ? AND {IN_FORCE}", step)):
                raise Conflict("That label has been redone or replaced since.")
            return was_undone[0]

    def _insert(self, entry_id: str, label: Label) -> int:
        step = self._database.insert(
            "INSERT INTO labels (key, reviewer, settles, label, thread)"
            " SELECT key, ?, ?, ?, thread FROM entries JOIN threads USING (key) WHERE id = ?",
            [self._spelling(label.reviewer), label.settles, label.as_json(), entry_id],
        )
        if not step:
            raise UnknownEntry(entry_id)
        return step

    def _spelling(self, reviewer: str | None) -> str:
        """A name that differs from a known one only in case is that person's."""
        sql = "SELECT reviewer FROM labels WHERE reviewer = ? LIMIT 1"
        return self._database.value(sql, [reviewer]) or reviewer or ""

    def _where(self, test: str, *values: object) -> list[StoredLabel]:
        rows: Sequence[tuple[int, str, str, str | None, str, str, int]] = self._database.rows(
            f"SELECT step, id, title, forum, reviewer, label, {IN_FORCE}"
            f" FROM labels JOIN entries USING (key) WHERE {test} ORDER BY topic_id, id, step",
            values,
        )
        return [
            StoredLabel(
                step=step,
                entry_id=entry_id,
                title=title,
                label=self._loaded(document, forum, reviewer),
                in_force=bool(in_force),
            )
            for step, entry_id, title, forum, reviewer, document, in_force in rows
        ]

    def _loaded(self, document: str, forum: str | None, reviewer: str) -> Label:
        try:
            label = Label.model_validate_json(document)
        except ValueError as error:
            raise self._database.damaged("a label cannot be read") from error
        # The forum is the entry's, since a later dump may have revealed it.
        return label.model_copy(update={"forum": forum, "reviewer": reviewer or None})


def labelled_by(reviewer: str | None) -> Condition:
    """True of the entries that this person has labelled."""
    own = "SELECT key FROM labels WHERE NOT undone AND NOT settles AND reviewer = ?"
    return f"entries.key IN ({own})", [reviewer or ""]


def concealed(reviewer: str | None) -> Condition:
    """True of the drawn entries that this person has yet to label or, for someone who gave no
    name, that nobody has labelled."""
    labelled, values = labelled_by(reviewer)
    if reviewer is None:
        labelled, values = "entries.key IN (SELECT key FROM labels WHERE NOT undone)", []
    return f"(entries.key IN (SELECT key FROM drawn) AND NOT {labelled})", values
