"""The current entry: generated text with the review in force applied, and its indexes."""

from summarizer.entry import Entry, Review
from summarizer.kb.database import Database
from summarizer.kb.documents import dump_entry, load_entry, load_thread
from summarizer.kb.filters import NO_CONFIDENCE
from summarizer.kb.words import indexed_words
from summarizer.thread import Thread

DOCUMENT = "coalesce(documents.reviewed, documents.generated)"
# What a reviewer vouches for. The rest is copied from the thread or describes the run.
WORDING = ("status", "problem", "root_cause", "fix", "fix_posts", "failed_attempts")
FROM_THREAD = ("forum", "url", "title", "created_at", "thread_complete", "errors", "environment")


def same_wording(one: Entry, other: Entry) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in WORDING)


def refresh(
    database: Database, key: int, step: int | None, generated: Entry, thread: Thread
) -> Entry:
    """Puts review `step` in force (None: no review) and returns the entry that results."""
    entry, regenerated = generated, False
    if step is not None:
        entry, regenerated = _reviewed(database, step, generated, thread)
    database.rows(
        "UPDATE entries SET review = ?, status = ?, certainty = ?, state = ?, method = ?,"
        " stale = ?, regenerated = ? WHERE key = ?",
        [step, *filter_values(entry), regenerated, key],
    )
    database.rows(
        "UPDATE documents SET reviewed = ? WHERE key = ?",
        [None if step is None else dump_entry(entry), key],
    )
    return entry


def filter_values(entry: Entry) -> tuple[object, ...]:
    """The columns status, certainty, state, method and stale."""
    certainty = NO_CONFIDENCE if entry.confidence is None else entry.confidence
    return entry.status, certainty, entry.review.state, entry.review.method, entry.review.stale


def index(database: Database, key: int, entry: Entry, thread: Thread) -> None:
    database.rows("DELETE FROM signatures WHERE key = ?", [key])
    for signature in {error.signature for error in entry.errors}:
        database.rows("INSERT OR IGNORE INTO signatures VALUES (?, ?)", [signature, key])
    words = indexed_words(entry, thread)
    columns = "title, errors, summary, thread"
    if database.rows(f"SELECT {columns} FROM words WHERE rowid = ?", [key]) != [words]:
        database.rows(
            f"INSERT OR REPLACE INTO words (rowid, {columns}) VALUES (?, ?, ?, ?, ?)", [key, *words]
        )


def _reviewed(
    database: Database, step: int, generated: Entry, thread: Thread
) -> tuple[Entry, bool]:
    """The entry as its reviewer left it, and whether a run has worded it differently since."""
    ((state, method, note, made_at, left, generated_then, thread_then),) = database.rows(
        "SELECT action, method, note, made_at, entry, generated, thread FROM reviews"
        " WHERE step = ?",
        [step],
    )
    entry = load_entry(left)
    review = Review(
        state=state,
        stale=load_thread(thread_then).text_digest != thread.text_digest,
        note=note,
        method=method,
        reviewed_at=made_at,
    )
    changes = {name: getattr(generated, name) for name in FROM_THREAD} | {"review": review}
    if review.stale:
        changes["evidence"] = tuple(
            item
            for item in entry.evidence
            if (post := thread.post(item.post)) and item.quote in post.text
        )
    regenerated = not (
        same_wording(generated, load_entry(generated_then)) or same_wording(generated, entry)
    )
    return entry.model_copy(update=changes), regenerated
