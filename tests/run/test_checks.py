"""A run's checks: counted beforehand, made once, skipped on request, and given up early."""

import json
from pathlib import Path

import pytest

from summarizer.llm import live_sender
from summarizer.llm.live_sender import TRIAL_CHECKS
from summarizer.run.batch import through_api
from tests.fake_server import BORNE_OUT, FakeServer, completion, error, is_check, no_fault
from tests.run.batch.batch_server import BatchServer, result_line
from tests.run.batch.forum import answer, entries, number_of, run, write_forum


def summarise(server, *options):
    return run("dumps", "--model", "m", "--base-url", server.url, "--price", "10,10", *options)


def checkers():
    return [entry.checked_by for entry in entries()]


def test_a_dry_run_counts_the_checks():
    write_forum(3)
    with FakeServer(answer) as server:
        _, checked, _ = summarise(server, "--dry-run")
        _, plain, _ = summarise(server, "--dry-run", "--no-check")
        _, real, _ = summarise(server)
    assert (plain["requests"], plain["checks"], plain["check"]) == (3, 0, None)
    assert (checked["requests"], checked["checks"]) == (real["requests"], real["checks"]) == (6, 3)
    assert checked["cost"] > plain["cost"]


def test_stored_entries_are_checked_from_their_cached_answers_after_a_notice():
    write_forum(3)
    with FakeServer(answer) as server:
        summarise(server, "--no-check")
        assert (server.checks, checkers()) == ([], [None] * 3)
        _, report, said = summarise(server)
    assert (len(server.requests), report["requests"], checkers()) == (3, 3, ["m"] * 3)
    for words in ("3 stored entries", "3 requests", "about $0.0", "to be checked", "--no-check"):
        assert words in said[said.index("Warning") :]


@pytest.mark.parametrize("options", [(), ("--budget", 3000)])
def test_no_check_leaves_checked_entries_as_they_are(options):
    write_forum(2)
    with FakeServer(answer) as server:
        summarise(server)
        write_forum(3)
        _, report, _ = summarise(server, "--no-check", *options)
    assert (report["unchanged"], checkers()) == (2, ["m", "m", None])


def test_a_checked_entry_stays_until_a_new_check_has_an_answer():
    write_forum(2)
    with FakeServer(answer) as server:
        summarise(server, "--check", "other", "--check-all")
        server.check = lambda body: error(400, "Not this.")
        _, report, _ = summarise(server)
        assert (report["unchecked"], checkers()) == (2, ["other", "other"])
        server.check = no_fault
        summarise(server)
    assert checkers() == ["m", "m"]


@pytest.mark.slow
@pytest.mark.parametrize("stored", [False, True], ids=["new entries", "stored entries"])
@pytest.mark.parametrize(
    "reply", ["No idea.", error(400, "Not this."), error(500)], ids=["invalid", "400", "500"]
)
def test_a_server_that_cannot_answer_checks_gets_only_a_few(monkeypatch, reply, stored):
    monkeypatch.setattr(live_sender, "FIRST_WAIT", 0.0001)
    write_forum(12)
    with FakeServer(answer, check=lambda body: reply) as server:
        if stored:
            summarise(server, "--no-check")
        code, report, said = summarise(server)
        assert len(set(map(number_of, server.checks))) == TRIAL_CHECKS
        assert (code, report["summarized"], report["unchecked"]) == (0, 12, 12)
        assert "no more are sent" in said and "--no-check" in said
        server.check = no_fault
        _, report, _ = summarise(server)
    assert (report["requests"], checkers()) == (12, ["m"] * 12)
    assert not any(entry.warnings for entry in entries())


@pytest.mark.parametrize(
    ("failing", "reply"),
    [(TRIAL_CHECKS - 1, "No idea."), (TRIAL_CHECKS + 1, completion("", refusal="No."))],
    ids=["a few invalid", "filtered"],
)
def test_checks_that_fail_on_their_own_threads_do_not_stop_the_others(failing, reply):
    write_forum(10)
    with FakeServer(answer, check=lambda b: reply if number_of(b) <= failing else BORNE_OUT) as s:
        summarise(s)
    assert checkers() == [None] * failing + ["m"] * (10 - failing)


@pytest.mark.slow
def test_entries_whose_checks_always_fail_do_not_keep_new_ones_from_being_checked():
    def check(body):
        return "No idea." if number_of(body) <= TRIAL_CHECKS else BORNE_OUT

    with FakeServer(answer, check=check) as server:
        for count in (TRIAL_CHECKS, 40 + TRIAL_CHECKS):
            write_forum(count)
            summarise(server, "--concurrency", 1)
    assert checkers() == [None] * TRIAL_CHECKS + ["m"] * 40


@pytest.mark.parametrize(("options", "batches"), [((), 2), (("--no-check",), 1)])
def test_checks_are_a_batchs_second_round(monkeypatch, options, batches):
    monkeypatch.setattr(through_api, "FIRST_POLL_SECONDS", 0.001)
    write_forum(3)
    with BatchServer(answer) as server:
        code, _, _ = run("batch", "dumps", "--model", "m", "--base-url", server.url, *options)
    assert (code, len(server.batches)) == (0, batches)
    assert checkers() == [None if options else "m"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "server_type", "cap"), [("run", FakeServer, 0.4), ("batch", BatchServer, 0.25)]
)
def test_a_cap_is_spent_on_whole_entries(monkeypatch, command, server_type, cap):
    monkeypatch.setattr(through_api, "FIRST_POLL_SECONDS", 0.001)
    write_forum(40)
    with server_type(lambda body: completion(answer(body), usage=(1500, 100))) as server:
        options = ("--base-url", server.url, "--price", "10,10", "--max-cost", cap)
        _, report, _ = run(command, "dumps", "--model", "m", *options)
    assert "cost cap" in report["stopped"]
    answers = report["requests"] - report["checks"]
    # How many answers are still waiting for their check depends on the scheduling.
    assert report["summarized"] > answers / 2 > 4


def test_checks_are_the_second_request_file():
    write_forum(2)
    command, rounds = ("batch", "dumps", "--model", "m", "--requests", "in.jsonl"), []
    run(*command)
    while lines := list(map(json.loads, Path("in.jsonl").read_text().splitlines())):
        rounds.append([is_check(line["body"]) for line in lines])
        Path("out.jsonl").write_text("\n".join(json.dumps(result_line(x, answer)) for x in lines))
        run(*command, "--results", "out.jsonl")
    assert (rounds, checkers()) == ([[False] * 2, [True] * 2], ["m"] * 2)
