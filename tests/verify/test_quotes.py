import pytest

from summarizer.thread import Post
from summarizer.verify.quotes import find_quote, segments_quoted
from tests.ask.answering import QUESTION, SPAWN, checked, cite
from tests.builders import make_thread, read


def test_a_quote_must_be_in_its_post_and_is_stored_in_its_words():
    found = checked(SPAWN, evidence=[cite("fix", 2, "use spawn  instead of Forkserver")])
    assert (found.refusals, found.entry.evidence[0].quote) == ((), SPAWN)
    missing = checked(SPAWN, evidence=[cite("fix", 2, "Spawn always works.")])
    assert missing.refusals
    assert (missing.entry.fix, missing.entry.evidence[0].quote) == (SPAWN, SPAWN)


POST = Post(
    number=2, text="> Delete the lot.\n\nNo, @ann: set `pin_memory` to False, then restart."
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Set pin_memory to false", "set `pin_memory` to False,"),
        ("No, @asker: set", "No, @ann: set"),
        ("set […] then restart", "set `pin_memory` to False, then restart."),
        ("restart … set", None),
        ("Delete the lot.", None),
        (" ", None),
    ],
    ids=["markup", "a role for a name", "a cut", "out of order", "another's words", "empty"],
)
def test_a_quote_is_given_in_the_authors_own_words(quote, found):
    assert find_quote(POST, quote) == found


def test_a_quote_brings_its_whole_sentence_and_the_code_that_it_announces():
    reply = "That is common. Set it like this:\n\n```\nworkers = 0\n```\n\nGood luck."
    located, _ = read(make_thread(QUESTION, ("bob", reply)))
    texts = [segment.text for segment in segments_quoted(located.turn(2), ["like this"])]
    assert texts == ["Set it like this:", "```\nworkers = 0\n```"]
