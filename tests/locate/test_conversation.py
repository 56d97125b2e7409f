"""Who answers whom, in threads too long to reread for every post."""

import pickle
import sys
from dataclasses import replace

import pytest

from summarizer.locate.conversation import conversation_of
from summarizer.locate.verdicts import confirmation_of, refutation_of
from tests.builders import make_thread, read

QUESTION = ("ann", "Training stops with CUDA out of memory after an epoch. How can I fix it?")
ADVICE = ("bob", "You should wrap the validation loop in `torch.no_grad()` to free activations.")
CHAT = [(f"member{n}", f"My card has {n} GB.") for n in range(120)]


def lines_run(thread):
    """Counting lines measures work without a clock."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        read(thread)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.slow
@pytest.mark.parametrize(
    "replies",
    [
        [ADVICE, ("ann", "I tried it, but no luck.")],
        [ADVICE, ("ann", "That worked!"), ("ann", "I spoke too soon.")],
        [("ann", "I fixed it by lowering the batch size.")],
        [ADVICE, ("cat", "> Words that nobody in this thread wrote\n\n@bob is right.")],
    ],
    ids=["failing advice", "changing verdicts", "monologue", "quotes and mentions"],
)
def test_work_grows_in_step_with_the_posts(replies):
    read(make_thread(QUESTION, *replies))
    short, long = (
        lines_run(make_thread(QUESTION, *replies * (posts // len(replies)))) for posts in (120, 360)
    )
    assert long < 3.8 * short


def test_a_quotation_finds_its_post_far_back():
    thanks = ("ann", f"> {ADVICE[1]}\n\nThat worked!")
    turns = conversation_of(make_thread(QUESTION, ADVICE, *CHAT, thanks))
    assert turns[-1].answers == (2,)
    assert confirmation_of(turns[1], turns).post == turns[-1].number


def test_a_retraction_counts_however_late_it_comes():
    thread = make_thread(QUESTION, ADVICE, ("ann", "That worked!"), *CHAT, ("ann", "Scratch that."))
    turns = conversation_of(thread)
    assert refutation_of(turns[1], turns).text == "Scratch that."


def test_posts_in_a_row_answer_the_same_posts():
    turns = conversation_of(make_thread(QUESTION, ADVICE, CHAT[0], *[("ann", "Hm.")] * 6))
    assert {turn.answers for turn in turns[3:]} == {(3, 2)}


def test_a_reply_to_a_missing_post_is_harmless():
    thread = make_thread(QUESTION, ADVICE, ("ann", "That worked!"))
    thread = replace(thread, posts=(*thread.posts[:2], replace(thread.posts[2], reply_to=9)))
    assert read(thread)[1].entry.status == "suggested"


def test_a_conversation_can_be_sent_to_another_process():
    turns = conversation_of(make_thread(QUESTION, ADVICE, ("ann", "That worked!")))
    copy = pickle.loads(pickle.dumps(turns))
    assert confirmation_of(copy[1], copy) is copy[2].segments[0]
