"""Replies and threads that look like a fix and are none."""

import pytest

from tests.builders import make_thread, read

QUESTION = ("ann", "My export job fails with a timeout error every night. How can I fix it?")
ADVICE = ("bob", "You could use `pull_mode` instead, so that idle workers take pages from others.")


def entry_for(*posts, title="Export fails", **fields):
    return read(make_thread(*posts, title=title, **fields))[1].entry


def offers(reply):
    located, _ = read(make_thread(QUESTION, ("bob", reply)))
    return 2 in located.odds


@pytest.mark.parametrize(
    "reply",
    [
        "I have the same problem on version 4.2 with `page_size=500`. My tables are small.",
        "I've just try the exporter and I get a timeout error too. I try smaller pages, but my "
        "job still fails. I would like to know which version is good. I will try older ones.",
        "My job fails as well. I get this error:\n\n"
        "TimeoutError: no reply. Try setting max_wait to avoid this.",
        "screenshot_of_settings1280×720 88.4 KB",
        "[image]",
        "[poll]\n\n> - Use smaller pages\n> - Raise the timeout",
        "The storage servers had a brief outage last night. Everything is back up now.",
        "It was a temporary glitch on the mirror, and it fixed itself.",
        "Run the job under gdb to narrow it down.",
    ],
    ids=[
        "the same trouble",
        "another sufferer's attempts",
        "advice inside a pasted error",
        "a caption",
        "a picture",
        "a poll",
        "an outage",
        "a glitch",
        "only a debugging step",
    ],
)
def test_a_reply_without_advice_offers_nothing(reply):
    assert not offers(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "I had the same problem. I fixed it by setting `page_size=500`.",
        "I have the same problem. You can work around it with `page_size=500`.",
        "The mirror is back up now. Clear the failed job, then run `export --resume`.",
        "I would try a smaller page size.",
        "I restarted the spool daemon, and everything is back to normal.",
        "After emptying the spool folder it is back to normal.",
    ],
)
def test_a_way_out_counts_whoever_gives_it(reply):
    assert offers(reply)


def test_the_end_of_an_outage_is_no_fix():
    entry = entry_for(
        ("ann", "I can't reach the downloads, and get error 503."),
        ("bob", "Our host's certificate had expired, and we have renewed it."),
        ("ann", "Works now, thanks!"),
        title="Download site is down",
    )
    assert (entry.status, entry.fix) == ("unresolved", None)


@pytest.mark.parametrize(
    ("title", "opening"),
    [
        (
            "A new design for the exporter",
            "I propose one queue for each table. Feedback is welcome.",
        ),
        ("[RFC] Paged exports", "Exports would be written a page at a time."),
        ("Which exporter do you run?", "Pick one.\n\n[poll]\n\n> - Old\n> - New"),
    ],
)
def test_a_proposal_or_a_poll_is_not_a_question(title, opening):
    entry = entry_for(("ann", opening), ADVICE, ("ann", "That works."), title=title)
    assert (entry.status, entry.fix) == ("not_a_question", None)


WISH = ("ann", "It would be nice if idle workers could help out. Is there a reason why they don't?")


@pytest.mark.parametrize(
    "reaction",
    [
        "You are right, that solves the ordering.",
        "Yes, that works too, but it needs locks.",
        "It turns out that other exporters share their pages between workers.",
    ],
)
def test_agreeing_in_a_discussion_confirms_nothing(reaction):
    assert entry_for(WISH, ADVICE, ("ann", reaction), title="Idle workers").status != "confirmed"


def test_a_wish_that_a_reply_meets_is_confirmed():
    entry = entry_for(WISH, ADVICE, ("ann", "Thanks, that worked!"), title="Idle workers")
    assert entry.status == "confirmed"


def test_asking_for_opinions_on_some_trouble_is_a_question():
    opening = ("ann", f"{QUESTION[1]} What do you think?")
    assert entry_for(opening, ADVICE, ("ann", "That works.")).status == "confirmed"


@pytest.mark.parametrize("closing", ["Closing.", "Closing this as resolved.", "Resolved by #12."])
def test_closing_a_thread_confirms_no_advice(closing):
    assert entry_for(QUESTION, ADVICE, ("ann", closing)).status != "confirmed"


@pytest.mark.parametrize(
    "reply",
    [
        "You should pick the option that works for you:\n\n[poll]\n\n> - Pages\n> - Timeout",
        "Which default is best?\n\n[poll]\n\n> - Pages\n\nPlease vote by Friday.",
        "Closing as a duplicate of #2, please follow there.",
        "This is a duplicate of https://example.org/t/2. Please continue the discussion there.",
        "Closing in favor of #2.",
        "Let's make a poll to see what people use. Please vote below:\n\n- Pages\n- Timeout",
        "Merged into #14, please continue there.",
    ],
)
def test_a_reply_that_only_runs_the_forum_is_no_fix(reply):
    assert entry_for(QUESTION, ("bob", reply), ("ann", "Thanks!")).fix is None


@pytest.mark.parametrize(
    "rest", ["\n\nWhich do you use?\n\n[poll]\n\n> - Pages", " It is a duplicate of #2."]
)
def test_advice_beside_a_poll_or_a_duplicate_notice_stays(rest):
    assert entry_for(QUESTION, ("bob", ADVICE[1] + rest)).fix == ADVICE[1]
