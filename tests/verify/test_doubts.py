import pytest

from tests.ask.answering import QUESTION, SPAWN, checked, kinds
from tests.builders import make_thread


@pytest.mark.parametrize(
    ("fix", "kind"),
    [
        ("Downgrade to torch 1.9.", "reversed"),
        ("Call `fork()` inside the dataset.", "reversed"),
        ("Pin the memory.", "reversed"),
        ("Do not upgrade to torch 1.9.", "reversed"),
        ("Use forkserver instead of spawn.", "reversed"),
        ("Create the model before the loader.", "reversed"),
        ("Upgrade to torch 1.7.", "changed_number"),
        ("Upgrade to torch 1.9, then reboot.", "new_words"),
    ],
)
def test_what_only_meaning_settles_is_kept_and_doubted(fix, kind):
    result = checked(fix)
    assert (result.entry.fix, result.refusals) == (fix, ())
    assert ("fix", kind) in kinds(result)


def test_a_dropped_not_is_doubted_even_when_the_asker_is_content():
    thread = make_thread(
        ("ann", "I cannot log in. Is the database broken?"),
        ("bob", "Do not delete the database, just log in again."),
        ("ann", "That worked, thanks!"),
    )
    result = checked("Delete the database and log in again.", thread=thread, status="confirmed")
    assert kinds(result) == {("fix", "reversed")}


@pytest.mark.parametrize(
    ("replies", "kind"),
    [
        ([("bob", SPAWN), ("ann", "That didn't help.")], "refuted"),
        ([("bob", "Did you use spawn instead of forkserver? Please post your code.")], "no_fix"),
    ],
)
def test_a_cue_phrase_doubts_and_never_refuses(replies, kind):
    result = checked(SPAWN, thread=make_thread(QUESTION, *replies))
    assert (result.entry.fix, result.refusals) == (SPAWN, ())
    assert ("fix", kind) in kinds(result)


def test_a_model_that_is_unsure_is_doubted():
    assert kinds(checked(SPAWN, confidence=0.4)) == {("fix", "unsure")}


def test_a_guess_that_hardens_into_a_cause_is_doubted():
    thread = make_thread(QUESTION, ("bob", "Maybe the workers inherit a locked mutex. Use spawn."))

    def doubts(cause):
        return kinds(checked("Use spawn.", thread=thread, root_cause=cause))

    assert ("root_cause", "hardened") in doubts("The workers inherit a locked mutex.")
    assert ("root_cause", "hardened") not in doubts("The workers may inherit a locked mutex.")
