"""Threads from sites where a reply to a post is a comment, and not an answer."""

from summarizer.thread import Post, Thread
from tests.builders import read


def test_an_answer_outranks_an_earlier_comment_that_says_as_much():
    posts = (
        Post(number=1, author="ann", text="My export fails with a timeout. How can I fix it?"),
        Post(number=2, author="bob", text="You should raise `max_wait` for it.", reply_to=1),
        Post(number=3, author="cat", text="You should lower `page_size` for it."),
    )

    def best_post(platform):
        thread = Thread(topic_id=1, title="Export fails", posts=posts, platform=platform)
        return next(iter(read(thread)[0].odds))

    assert (best_post("discourse"), best_post("stackexchange")) == (2, 3)
