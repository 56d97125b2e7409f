"""Suites and outcomes for the evaluation tests."""

import json
from pathlib import Path

from summarizer.evaluation.suite import load_suite
from summarizer.job import Outcome
from tests.builders import make_entry, make_topic, write_dump

CAUSE = "The activations of one batch do not fit in memory."
FIX = "Set batch_size to 8 and enable gradient checkpointing."
POSTS = (
    ("ann", "Training stops with an out of memory error. How can I fix it?"),
    ("bob", "Which GPU do you have?"),
    ("cy", f"{CAUSE} {FIX}"),
    ("ann", "Thanks, that worked!"),
)
SOLVED = {
    "status": "confirmed",
    "fix_posts": [3],
    "root_cause": CAUSE,
    "fix": FIX,
    "key_facts": ["batch_size", "checkpointing"],
}
ANSWER = {
    "problem": "Training stops with an out of memory error.",
    "evidence": [
        {"field": "fix", "post": 3, "quote": FIX},
        {"field": "root_cause", "post": 3, "quote": CAUSE},
        {"field": "confirmation", "post": 4, "quote": "Thanks, that worked!"},
    ],
    "failed_attempts": [],
    "status": "confirmed",
    "root_cause": CAUSE,
    "fix": FIX,
    "fix_posts": [3],
    "confidence": 0.9,
}
UNSOLVED = {"status": "unresolved", "fix_posts": [], "root_cause": None, "fix": None}


def write_suite(folder, topics, labels):
    folder = Path(folder)
    write_dump(folder / "dumps" / "topics.json", *topics)
    lines = [json.dumps({"labelled_by": "people"} | label) for label in labels]
    (folder / "labels.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return folder


def solved_suite(folder, ids, **label):
    return write_suite(
        folder,
        [make_topic(*POSTS, topic_id=n, title=f"Out of memory in job {n}") for n in ids],
        [SOLVED | {"topic_id": n} | label for n in ids],
    )


def one_case(label, topic=None):
    folder = write_suite("suite", [topic or make_topic(*POSTS)], [{"topic_id": 1} | label])
    return load_suite(folder, accepted=False).cases[0]


def outcome_of(case, entry=None, **fields):
    """`entry` holds the entry's fields; without it the thread failed."""
    thread = case.topic.to_thread()
    return Outcome(
        identity=case.topic.identity,
        thread=thread,
        entry=None if entry is None else make_entry(thread, **entry),
        failure="No valid reply." if entry is None else None,
        **fields,
    )
