import json
from pathlib import Path

import pytest

import summarizer
from tests.ask.answering import ADVICE, QUESTION, cite
from tests.builders import full_answer, make_topic, summarize, write_dump
from tests.fake_server import FakeServer, error, prompt_of

SPAWN = "Use spawn instead of forkserver."
REVERSED = "Use forkserver instead of spawn."
CAUSE = "The workers inherit a locked mutex."
ASIDE = "My cat sleeps on the server."
BORNE_OUT = dict.fromkeys(
    ("fix_is_faithful", "posts_offer_a_fix", "cause_is_faithful", "asker_confirms"), True
)


def run(fix, ruling, *options):
    """The entry, and the requests that the checking model got."""
    posts = QUESTION, ("cy", ASIDE), ("bob", ADVICE), ("ann", "That fixed it!")
    dump = write_dump(Path("a.json"), make_topic(*posts))
    evidence = [cite("fix", 3, SPAWN), cite("confirmation", 4, "That fixed it!")]
    answer = full_answer(
        fix, [3], status="confirmed", root_cause=CAUSE, evidence=evidence, fix_kind="setting"
    )
    with FakeServer(lambda body: ruling if body["model"] == "second" else answer) as server:
        result = summarize(dump, "--base-url", server.url, "--model", "first", "--json", *options)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["requests"] == len(server.requests)
    return next(summarizer.entries()), [r for r in server.requests if r["model"] == "second"]


def test_a_doubt_lowers_the_confidence_until_a_check_clears_it():
    doubted, _ = run(REVERSED, BORNE_OUT)
    cleared, (request,) = run(REVERSED, BORNE_OUT, "--check", "second")
    assert (len(doubted.doubts), cleared.doubts, cleared.fix) == (1, (), REVERSED)
    assert doubted.confidence <= 0.8 < cleared.confidence
    shown = prompt_of(request)
    assert all(text in shown for text in (REVERSED, CAUSE, SPAWN, "That fixed it!"))
    assert ASIDE not in shown
    assert run(REVERSED, BORNE_OUT, "--check", "second", "--force")[1] == []


def test_only_doubted_entries_are_checked_unless_all_are_asked_for():
    assert run(SPAWN, BORNE_OUT, "--check", "second")[1] == []
    assert len(run(SPAWN, BORNE_OUT, "--check", "second", "--check-all")[1]) == 1


@pytest.mark.parametrize(
    ("denied", "expected"),
    [
        ("fix_is_faithful", ("confirmed", SPAWN, CAUSE, None)),
        ("posts_offer_a_fix", ("unresolved", None, CAUSE, None)),
        ("cause_is_faithful", ("confirmed", REVERSED, None, "setting")),
        ("asker_confirms", ("suggested", REVERSED, CAUSE, "setting")),
    ],
)
def test_a_claim_that_is_not_borne_out_is_refused_alone(denied, expected):
    entry, _ = run(REVERSED, BORNE_OUT | {denied: False}, "--check", "second")
    assert (entry.status, entry.fix, entry.root_cause, entry.fields["fix_kind"]) == expected
    assert not entry.doubts
    assert "failed the check" in entry.warnings[-1]


@pytest.mark.parametrize("ruling", [error(400), dict.fromkeys(BORNE_OUT)], ids=["fails", "silent"])
def test_a_check_that_settles_nothing_leaves_the_doubt(ruling):
    entry, _ = run(REVERSED, ruling, "--check", "second")
    assert (entry.fix, [doubt.kind for doubt in entry.doubts]) == (REVERSED, ["reversed"])


@pytest.mark.parametrize("options", [("--check", "second"), ("--check-all",)])
def test_a_check_with_nothing_to_check_or_to_check_with_is_refused(options):
    dump = write_dump(Path("a.json"), make_topic(QUESTION))
    with FakeServer(lambda body: BORNE_OUT) as server:
        result = summarize(dump, "--model", "none", "--base-url", server.url, *options)
    assert (result.returncode, "--check" in result.stderr) == (2, True)
