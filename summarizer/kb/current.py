"""The current entry: generated text with its review and its note applied, and its indexes."""

from summarizer.entry import Entry, FieldValue, Review
from summarizer.facts.columns import with_columns
from summarizer.kb import embeddings, facets
from summarizer.kb.changed_posts import carried_over, cites_removed_post, same_posts
from summarizer.kb.database import Database
from summarizer.kb.documents import declared_fields, dump_entry, load_entry, load_thread
from summarizer.kb.filters import NO_CONFIDENCE
from summarizer.kb.lost_words import lost_by, without_missed_secrets
from summarizer.kb.words import index_words
from summarizer.thread import Thread

DOCUMENT = "coalesce(documents.reviewed, documents.generated)"
TEAM_NOTE = "SELECT text FROM notes WHERE subject = ? ORDER BY step DESC LIMIT 1"
# A review covers these and the declared fields.
WORDING = ("status", "problem", "root_cause", "fix", "fix_posts", "failed_attempts")
# These need no judgement, so a reviewed entry takes them from the latest run.
FROM_THREAD = ("forum", "url", "title", "created_at", "thread_complete", "errors", "environment")


def same_wording(one: Entry, other: Entry) -> bool:
    same_texts = all(getattr(one, name) == getattr(other, name) for name in WORDING)
    return same_texts and given_fields(one) == given_fields(other)


def refresh(
    database: Database, key: int, step: int | None, generated: Entry, thread: Thread
) -> Entry:
    """Puts review `step` in force (None: no review) and returns the entry that results."""
    database.rows("UPDATE entries SET review = ? WHERE key = ?", [step, key])
    entry, regenerated, held = generated, False, False
    if step is not None:
        entry, regenerated, held = _reviewed(database, step, generated, thread)
    if note := database.value(TEAM_NOTE, [generated.id]):
        entry = entry.but(note=note)
    lost = lost_by(database, key, thread)
    if step is not None:
        entry = without_missed_secrets(database, key, lost.dropped_from(entry), lost)
    held = held or cites_removed_post(entry, thread) or bool(lost.in_entry(entry))
    _set_columns(database, key, entry, generated, regenerated=regenerated, held=held)
    database.rows(
        "UPDATE documents SET reviewed = ? WHERE key = ?",
        [None if entry is generated else dump_entry(entry), key],
    )
    return entry


def index(database: Database, key: int, entry: Entry, thread: Thread) -> None:
    database.rows("DELETE FROM signatures WHERE key = ?", [key])
    for signature in {error.signature for error in entry.errors}:
        database.rows("INSERT OR IGNORE INTO signatures VALUES (?, ?)", [signature, key])
    index_words(database, key, entry, thread)
    embeddings.update(database, key, entry, thread)


def unindex(database: Database, key: int) -> None:
    database.rows("DELETE FROM signatures WHERE key = ?", [key])
    database.rows("DELETE FROM words WHERE rowid = ?", [key])
    embeddings.erase(database, key)


def _set_columns(
    database: Database,
    key: int,
    entry: Entry,
    generated: Entry,
    *,
    regenerated: bool,
    held: bool,
) -> None:
    columns = {
        "status": entry.status,
        "certainty": NO_CONFIDENCE if entry.confidence is None else entry.confidence,
        "state": entry.review.state,
        "method": entry.review.method,
        "stale": entry.review.stale,
        "regenerated": regenerated,
        "held": held,
        "doubted": bool(entry.doubts),
        "model": generated.provenance.model,
    }
    assignments = ", ".join(f"{name} = ?" for name in columns)
    database.rows(f"UPDATE entries SET {assignments} WHERE key = ?", [*columns.values(), key])
    facets.index(database, key, entry)


def _reviewed(
    database: Database, step: int, generated: Entry, thread: Thread
) -> tuple[Entry, bool, bool]:
    """The entry as its reviewer left it, whether a run has worded it differently since, and
    whether it cites a post that has been hidden or deleted since."""
    ((state, method, note, reviewer, made_at, left, generated_then, thread_then),) = database.rows(
        "SELECT action, method, note, reviewer, made_at, entry, generated, thread FROM reviews"
        " WHERE step = ?",
        [step],
    )
    seen = load_thread(thread_then)
    stale = not same_posts(seen, thread)
    review = Review(
        state=state, stale=stale, note=note, method=method, reviewed_at=made_at, reviewer=reviewer
    )
    entry = load_entry(left).but(review=review)
    regenerated = not any(
        same_wording(generated.but(fields=_shared_fields(generated, earlier)), earlier)
        for earlier in (load_entry(generated_then), entry)
    )
    entry = carried_over(entry, seen, thread)
    held = cites_removed_post(entry, thread)
    entry = entry.but(**{name: getattr(generated, name) for name in FROM_THREAD})
    if stale:
        still_there = (
            item
            for item in entry.evidence
            if (post := thread.post(item.post)) and item.quote in post.text
        )
        entry = entry.but(evidence=tuple(still_there))
    entry = _with_unseen_fields(database, entry, generated)
    entry = with_columns(entry, thread)
    return entry, regenerated, held


def _with_unseen_fields(database: Database, entry: Entry, generated: Entry) -> Entry:
    """A field that the reviewer never saw takes the model's value, unless it describes a fix or a
    cause that the reviewed entry does not have."""
    unseen = {name: v for name, v in generated.fields.items() if name not in entry.fields}
    if not unseen:
        return entry
    for field in declared_fields(database):
        if field.name in unseen and field.about and not getattr(entry, field.about):
            unseen[field.name] = None
    doubts = (doubt for doubt in generated.doubts if unseen.get(doubt.field) is not None)
    return entry.but(fields=entry.fields | unseen, doubts=(*entry.doubts, *doubts))


def given_fields(entry: Entry) -> dict[str, FieldValue]:
    return {name: value for name, value in entry.fields.items() if value is not None}


def _shared_fields(entry: Entry, other: Entry) -> dict[str, FieldValue]:
    """The fields of `other`, with the values of `entry` where it has those fields too."""
    return {name: entry.fields.get(name, value) for name, value in other.fields.items()}
