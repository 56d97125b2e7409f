"""Reviews as an eval suite labelled by people."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from summarizer.entry import Entry
from summarizer.publish.folder import StagedFiles
from summarizer.sources import topic_json
from summarizer.thread import Thread

LABEL_VERSION = 1


def write_suite(reviewed: Iterable[tuple[Entry, Thread]], files: StagedFiles) -> tuple[int, int]:
    """Each thread is the one that the reviewer saw. Returns the counts of all and blind labels."""
    counts: Counter[bool] = Counter()
    with files.open("dumps/topics.jsonl") as topics, files.open("labels.jsonl") as labels:
        for entry, seen in reviewed:
            thread = replace(seen, forum=seen.forum or entry.forum)
            topics.write(json.dumps(topic_json(thread)) + "\n")
            labels.write(json.dumps(_label(entry, thread)) + "\n")
            counts[entry.review.method == "blind"] += 1
    return counts.total(), counts[True]


def _label(entry: Entry, thread: Thread) -> dict[str, object]:
    label: dict[str, object] = {"schema_version": LABEL_VERSION, "topic_id": entry.topic_id}
    if thread.forum:
        label["forum"] = thread.forum
    label |= {
        "labelled_by": "people",
        "blind": entry.review.method == "blind",
        "status": entry.status,
        "fix_posts": list(entry.fix_posts),
        "fix": entry.fix,
    }
    # Null would say that the thread gives no cause, and leaving a box empty does not say that.
    if entry.root_cause:
        label["root_cause"] = entry.root_cause
    # Without a model a field is null because nobody was asked, not because the thread is silent.
    asked = entry.provenance.prompt is not None or entry.review.method == "blind"
    if fields := {name: v for name, v in entry.fields.items() if asked or v is not None}:
        label["fields"] = fields
    return label
