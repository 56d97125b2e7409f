"""What copying a whole post achieves, which a model has to beat to be worth its cost."""

from summarizer.entry import Entry, Provenance
from summarizer.job import Outcome
from summarizer.thread import Post

BASELINES = {
    "first_reply": "First reply",
    "first_answer": "First answer",
    "most_liked": "Most liked",
    "copy_post": "Copy the post",
}
_NO_FIX = Entry(
    id="",
    topic_id=0,
    title="",
    status="unresolved",
    problem="",
    provenance=Provenance(model="baseline", prompt=None, source="", pipeline_version=0),
)


def baseline_claims(outcome: Outcome) -> dict[str, Entry | None]:
    """The entry that each baseline would give, or None where the thread failed."""
    thread, entry = outcome.thread, outcome.entry
    if thread is None:
        return dict.fromkeys(BASELINES)
    located = thread.post(entry.fix_posts[0]) if entry and entry.fix_posts else None
    return {
        "first_reply": _copy(next(iter(thread.replies), None)),
        # A comment or a nested reply has `reply_to`, and an answer to the question has not.
        "first_answer": _copy(next((p for p in thread.replies if not p.reply_to), None)),
        # Of equally liked replies, max() takes the earliest.
        "most_liked": _copy(max(thread.replies, key=lambda post: post.likes, default=None)),
        "copy_post": _copy(located) if entry else None,
    }


def _copy(post: Post | None) -> Entry:
    if post is None:
        return _NO_FIX
    return _NO_FIX.but(status="suggested", fix=post.own_text or post.text, fix_posts=(post.number,))
