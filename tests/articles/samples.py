"""Invented entries for the tests of articles and of search by meaning."""

from summarizer.facts.columns import with_columns
from summarizer.facts.error_lines import find_errors
from summarizer.sources import Moment
from tests.builders import make_entry, make_thread
from tests.kb.samples import store

MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB"


def add(kb, topic_id, fix=None, *, error=MEMORY, title=None, question="It stops.", **fields):
    """Stores a thread with this fix, confirmed unless told otherwise, and gives the entry's id."""
    asked = f"{question}\n\n```\n{error}\n```" if error else question
    thread = make_thread(
        ("ada", asked),
        ("bo", fix or "Any news?"),
        topic_id=topic_id,
        title=title or "Trouble",
        created_at="2024-01-01T00:00:00Z",
        forum="forum.example",
    )
    solved = {"status": "confirmed", "fix": fix, "fix_posts": (2,), "confidence": 0.8}
    given = (solved if fix else {"status": "unresolved"}) | fields
    entry = make_entry(thread, errors=find_errors(thread), **given)
    return store(kb, with_columns(entry, thread), thread)


def withdraw(kb, entry_id):
    kb.withdraw(kb.thread(entry_id).identity, Moment())
