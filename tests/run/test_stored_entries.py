"""What was paid for is neither replaced nor paid for again without a word."""

import pytest

from summarizer.run import forecast
from tests.fake_server import FakeServer
from tests.run.batch.batch_server import BatchServer
from tests.run.batch.forum import answer, entries, run, write_forum


def writers():
    return [entry.provenance.model for entry in entries()]


def prompts():
    return {entry.provenance.prompt.partition("+")[0] for entry in entries()}


@pytest.mark.parametrize(
    "weaker", [("none",), ("none", "--refresh"), ("local", "--offline")], ids=" ".join
)
def test_a_weaker_model_leaves_a_capable_ones_entries_alone(weaker):
    write_forum(2)
    with FakeServer(answer) as server:
        run("dumps", "--base-url", server.url)
    before = entries()
    code, report, said = run("dumps", "--model", *weaker)
    assert (code, report["unchanged"], report["kept"], entries()) == (0, 2, 2, before)
    assert "--force" in said


def test_no_model_still_takes_new_and_changed_threads_and_all_with_force():
    write_forum(2)
    with FakeServer(answer) as server:
        run("dumps", "--base-url", server.url)
    write_forum(3)
    run("dumps", "--model", "none")
    assert writers() == ["fake-model", "fake-model", "none"]
    write_forum(1, padding=" It is urgent.")
    run("dumps", "--model", "none")
    assert writers() == ["none", "fake-model", "none"]
    write_forum(3)
    run("dumps", "--model", "none", "--force")
    assert writers() == ["none"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "then", "why", "remedy"),
    [
        (("--prompt", "full@1"), (), "made with the prompt full@1", "add --prompt full@1"),
        (("--model", "old"), ("--model", "new"), "written by old", "name that --model"),
        ((), ("--refresh",), "--refresh is given", "Without it"),
        ((), ("--force", "--cache", "other"), "the cache lacks", "give the --cache"),
    ],
)
@pytest.mark.parametrize("dry", [(), ("--dry-run",)], ids=["run", "dry run"])
def test_a_run_says_how_many_why_and_at_what_cost_before_it_asks_again(
    first, then, why, remedy, dry
):
    write_forum(2)
    with FakeServer(answer) as server:
        command = ("dumps", "--base-url", server.url, "--price", "10,10")
        run(*command, *first)
        write_forum(3)
        _, _, said = run(*command, *then, *dry)
    for words in ("asks again about 2 stored entries", "at about $0.0", why, remedy):
        assert words in said


def test_nothing_is_said_where_the_cache_has_every_reply():
    write_forum(2)
    with FakeServer(answer) as server:
        run("dumps", "--base-url", server.url)
        _, report, said = run("dumps", "--base-url", server.url, "--force")
    assert (report["summarized"], report["requests"], "asks again" in said) == (2, 0, False)


def test_the_notice_for_many_entries_is_scaled_from_a_sample(monkeypatch):
    monkeypatch.setattr(forecast, "NOTICE_SAMPLE", 2)
    write_forum(6)
    with FakeServer(answer) as server:
        run("dumps", "--base-url", server.url)
        _, _, said = run("dumps", "--base-url", server.url, "--refresh")
    assert "roughly 6 stored entries" in said


def test_a_batch_job_goes_on_with_the_prompt_that_it_began_with():
    write_forum(2)
    status = "in_progress"
    with BatchServer(answer, fate=lambda batch: status) as server:
        command = ("batch", "dumps", "--model", "fake", "--base-url", server.url, "--no-wait")
        run(*command, "--prompt", "full@1", "--no-check")
        run(*command, "--no-check")
        status = "completed"
        _, _, said = run(*command, "--no-check")
    assert (server.sizes, prompts()) == ([2], {"full@1"})
    assert "began with --prompt full@1" in said
