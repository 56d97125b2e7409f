import pytest

from summarizer.entry import Review, how_known
from tests.builders import make_entry, make_thread


@pytest.mark.parametrize(
    ("status", "confirmed_by", "review", "expected"),
    [
        ("confirmed", "asker", Review(), "Confirmed by the asker · not read by a person"),
        (
            "confirmed",
            "accepted_answer",
            Review(state="approved", method="bulk"),
            "Accepted as the answer · not read by a person",
        ),
        (
            "suggested",
            None,
            Review(state="edited", method="single"),
            "Only suggested · read by a person",
        ),
        (
            "unresolved",
            None,
            Review(state="approved", method="single", stale=True),
            "No fix in the thread · read by a person before the thread changed",
        ),
    ],
)
def test_readers_are_told_in_words_how_a_fix_is_known(status, confirmed_by, review, expected):
    thread = make_thread(("ann", "It hangs."))
    entry = make_entry(thread, status=status, confirmed_by=confirmed_by, review=review)
    assert how_known(entry) == expected
