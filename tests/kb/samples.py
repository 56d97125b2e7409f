"""Threads and entries that the knowledge base's and the review app's tests share."""

from dataclasses import replace
from pathlib import Path

from summarizer.entry import Evidence
from summarizer.facts.error_lines import find_errors
from summarizer.kb import KnowledgeBase
from summarizer.labels.label import Label
from summarizer.thread import Post
from tests.builders import make_entry, make_thread

QUESTION = "Training stops:\n\n```\nRuntimeError: CUDA error: device-side assert triggered\n```"
ANSWER = "Your labels start at one. Subtract **one** with `labels -= 1` first."


def solved_thread(topic_id=1, **fields):
    posts = ("ada", QUESTION), ("bo", ANSWER), ("ada", "That worked."), ("cy", "Or remap them.")
    return make_thread(*posts, topic_id=topic_id, **fields)


def solved_entry(thread, **fields):
    defaults = {
        "status": "confirmed",
        "confirmed_by": "asker",
        "problem": "An assertion halts training.",
        "errors": find_errors(thread),
        "root_cause": "Classes are numbered wrongly.",
        "fix": "Decrement every target.",
        "fix_posts": (2,),
        "fix_origin": "model",
        "confidence": 0.8,
        "model_confidence": 0.99,
        "evidence": (
            Evidence(field="fix", post=2, quote="Subtract **one** with `labels -= 1` first."),
            Evidence(field="root_cause", post=2, quote="Your labels start at one."),
            Evidence(field="confirmation", post=3, quote="That worked."),
        ),
    }
    return make_entry(thread, **defaults | fields)


def store(kb, entry, thread):
    kb.store(entry, thread, fingerprint=thread.text_digest, recipe="recipe")
    return entry.id


def store_solved(kb, topic_id=1, *, thread=None, **fields):
    thread = thread or solved_thread(topic_id)
    return store(kb, solved_entry(thread, **fields), thread)


def with_reply(thread, text):
    post = Post(number=thread.posts[-1].number + 1, author="ada", text=text)
    return replace(thread, posts=(*thread.posts, post))


def without_posts(thread, numbers):
    withdrawn = {*thread.withdrawn, *numbers}
    posts = tuple(post for post in thread.posts if post.number not in withdrawn)
    return replace(thread, posts=posts, withdrawn=tuple(sorted(withdrawn)))


def hide_posts(kb, entry_id, numbers):
    """As a run does that then stops before it has made the entry again."""
    kb.update_thread(entry_id, without_posts(kb.thread(entry_id), numbers))


def seen(kb, entry_id):
    """The arguments of a decision on the entry as it is now."""
    return entry_id, kb.reviews.item(entry_id).revision


def label_as(reviewer, entry_id, folder="kb", **values):
    """Labels or settles an entry as this person does in the review app."""
    with KnowledgeBase.open(Path(folder), reviewer=reviewer) as kb:
        label = Label(topic_id=kb.entry(entry_id).topic_id, labelled_by="people", **values)
        kb.labels.save(entry_id, kb.labels.revision(entry_id, settles=label.settles), label)
