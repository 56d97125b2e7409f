"""Labels and reviews as they leave the knowledge base, with nothing that a forum took back."""

from collections.abc import Iterator
from dataclasses import replace

from summarizer.entry import Entry
from summarizer.kb.changed_posts import seen_part
from summarizer.kb.database import Database
from summarizer.kb.documents import load_entry, load_thread, stored_thread
from summarizer.kb.filters import Filters, condition
from summarizer.kb.labels import Labels
from summarizer.kb.lost_words import LostWords, lost_by
from summarizer.labels.label import Label
from summarizer.sources import posts_now
from summarizer.thread import Thread

HAS_LABEL = "entries.key IN (SELECT key FROM labels WHERE NOT undone)"
HAS_REVIEW = "(state IN ('approved', 'edited') AND entries.method != 'bulk')"
FREE_TEXTS = ("root_cause", "fix", "key_facts", "summaries", "note")


def labelled(database: Database, filters: Filters) -> Iterator[tuple[Label, Thread]]:
    """Each thread's settled label or, if nobody has labelled it, the review that a person gave
    its entry. With it comes the thread as that person saw it.

    A label is about the thread, so it stands even if the entry is rejected or held back."""
    by_entry = Labels(database).by_entry()
    where, values = condition(database, replace(filters, include_rejected=True, include_held=True))
    for key, entry_id, forum, step in database.rows(
        f"SELECT key, id, forum, review FROM entries WHERE {where}"
        f" AND ({HAS_LABEL} OR {HAS_REVIEW} AND NOT held) ORDER BY topic_id, id",
        values,
    ):
        if entry_id in by_entry:
            label, seen = by_entry[entry_id].settled, _last_labelled(database, key)
        else:
            label, seen = _review(database, step, forum)
        if label and (public := _public(database, key, label, seen)):
            yield public


def own_labels(database: Database) -> Iterator[Label]:
    """Each person's own label, and each settlement."""
    for entry_id, given in Labels(database).by_entry().items():
        key = database.value("SELECT key FROM entries WHERE id = ?", [entry_id])
        lost = lost_by(database, key, stored_thread(database, key))
        for label in filter(None, (*given.labels, given.settlement)):
            yield _without_lost(label, lost)


def _last_labelled(database: Database, key: int) -> Thread:
    sql = "SELECT thread FROM labels WHERE key = ? AND NOT undone ORDER BY step DESC LIMIT 1"
    return load_thread(database.value(sql, [key]))


def _review(database: Database, step: int, forum: str | None) -> tuple[Label, Thread]:
    ((entry, thread, method, reviewer),) = database.rows(
        "SELECT entry, thread, method, reviewer FROM reviews WHERE step = ?", [step]
    )
    origin = {"forum": forum, "blind": method == "blind", "reviewer": reviewer}
    return _label_of(load_entry(entry)).model_copy(update=origin), load_thread(thread)


def _label_of(entry: Entry) -> Label:
    label = Label(
        topic_id=entry.topic_id,
        labelled_by="people",
        status=entry.status,
        fix_posts=entry.fix_posts,
        fix=entry.fix,
    )
    # Null would say that the thread gives no cause, and leaving a box empty does not say that.
    if entry.root_cause:
        label = label.model_copy(update={"root_cause": entry.root_cause})
    # Without a model a field is null because nobody was asked, not because the thread is silent.
    asked = entry.provenance.prompt is not None
    return label.with_fields({k: v for k, v in entry.fields.items() if asked or v is not None})


def _public(
    database: Database, key: int, label: Label, seen: Thread
) -> tuple[Label, Thread] | None:
    """None if every post that gave the labelled fix has gone, which makes the label untrue."""
    now = stored_thread(database, key)
    lost, still_there = lost_by(database, key, now), posts_now(seen, now)
    if label.fix_posts:
        numbers = tuple(still_there[n].number for n in label.fix_posts if n in still_there)
        if not numbers:
            return None
        label = label.model_copy(update={"fix_posts": numbers})
    return _without_lost(label, lost), seen_part(seen, now)


def _without_lost(label: Label, lost: LostWords) -> Label:
    """A text that holds lost words is left out, which in a label means that it is unknown."""
    values = label.model_dump(exclude_unset=True)
    for name in FREE_TEXTS:
        if lost.in_value(values.get(name)):
            del values[name]
    values["fields"] = {
        n: value for n, value in label.fields.items() if not lost.in_field(n, value)
    }
    return Label.model_validate(values)
