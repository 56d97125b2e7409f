import pytest

from tests.ask.answering import ADVICE, QUESTION, SPAWN, checked, cite, kinds
from tests.builders import make_thread


@pytest.mark.parametrize(
    ("last", "post", "status", "doubted"),
    [
        (("ann", "That fixed it!"), 3, "confirmed", False),
        (("ann", "Danke, damit läuft es jetzt wieder einwandfrei!"), 3, "confirmed", False),
        (("ann", "Thanks, I'll try that."), 3, "confirmed", True),
        (("cy", "That fixed it!"), 3, "suggested", False),
        (("cy", "Training hangs"), 1, "suggested", False),
    ],
    ids=["clear", "German", "vague", "somebody else", "before the fix"],
)
def test_a_confirmation_needs_the_askers_words_from_after_the_fix(last, post, status, doubted):
    thread = make_thread(QUESTION, ("bob", ADVICE), last)
    evidence = [cite("confirmation", post, last[1])]
    result = checked(SPAWN, thread=thread, status="confirmed", evidence=evidence)
    assert result.entry.status == status
    assert (("status", "unconfirmed") in kinds(result)) == doubted


def test_an_asker_who_found_the_fix_confirms_it():
    thread = make_thread(QUESTION, ("ann", f"Found it. {SPAWN}"))
    entry = checked(SPAWN, thread=thread, status="confirmed").entry
    assert (entry.status, entry.confirmed_by) == ("confirmed", "asker")


def test_where_a_dump_names_nobody_any_later_post_may_confirm():
    thread = make_thread(("", QUESTION[1]), ("", ADVICE), ("", "That fixed it!"))
    evidence = [cite("confirmation", 3, "That fixed it!")]
    entry = checked(SPAWN, thread=thread, status="confirmed", evidence=evidence).entry
    assert entry.status == "confirmed"
