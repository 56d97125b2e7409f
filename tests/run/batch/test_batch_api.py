import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from summarizer.run.batch import queue, through_api
from tests.fake_server import DROP, FakeServer, completion, error
from tests.run.batch.batch_server import BatchServer
from tests.run.batch.forum import answer, entries, invention, is_reask, number_of, run, write_forum


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(through_api, "FIRST_POLL_SECONDS", 0.001)
    monkeypatch.setattr(through_api, "SETTLE_SECONDS", 0.01)


def batch(server, *options):
    """Without the check, which would add a round to every count."""
    return run("batch", "dumps", "--model", "m", "--base-url", server.url, "--no-check", *options)


def test_entries_equal_a_live_runs_at_half_the_price_and_fill_the_same_cache():
    write_forum(5)
    known = ("--model", "gpt-4.9")  # Its replies serve on any host.
    with FakeServer(lambda body: completion(answer(body))) as live:
        options = ("dumps", *known, "--base-url", live.url, "--price", "2,10", "--no-check")
        _, direct, _ = run(*options, "--kb", "live", "--cache", "live-cache")
        with BatchServer(lambda body: completion(answer(body))) as server:
            code, report, _ = batch(server, *known, "--price", "2,10")
            _, again, _ = batch(server, *known)
        _, cached, _ = run(*options, "--kb", "other")
    assert (code, report["summarized"], report["requests"]) == (0, 5, 5)
    assert report["cost"] == pytest.approx(direct["cost"] / 2)
    assert entries() == entries("live")
    assert {entry.fix_origin for entry in entries()} == {"model"}
    assert (server.sizes, again["unchanged"]) == ([5], 5)
    assert (cached["requests"], cached["cache_hits"]) == (0, 5)


def test_the_checks_are_a_round_of_their_own():
    write_forum(3)
    with BatchServer(answer) as server:
        code, report, _ = run("batch", "dumps", "--model", "m", "--base-url", server.url)
    assert (code, report["requests"], server.sizes) == (0, 6, [3, 3])
    assert {entry.checked_by for entry in entries()} == {"m"}


@pytest.mark.slow
def test_each_kind_of_bad_reply_gets_its_further_round():
    write_forum(8)
    seen = Counter()

    def script(body):
        number = number_of(body)
        seen[number] += 1
        first_replies = {
            1: "not JSON",
            2: invention(body),
            3: error(500),
            4: completion("{", finish="length"),
            5: error(400, "This model does not support temperature."),
        }
        if number == 6:
            return invention(body)
        if number == 7:
            return completion("", refusal="No.")
        return first_replies.get(number, answer(body)) if seen[number] == 1 else answer(body)

    with BatchServer(script) as server:
        code, report, _ = batch(server)
    assert server.sizes == [8, 6]
    second = {number_of(x["body"]): x["body"] for x in server.lines(server.batches["batch_1"])}
    assert {number for number, body in second.items() if is_reask(body)} == {1, 2, 6}
    assert second[4]["max_tokens"] > second[3]["max_tokens"]
    assert "temperature" not in second[5]
    origins = {entry.topic_id: entry.fix_origin for entry in entries()}
    assert origins == dict.fromkeys((1, 2, 3, 4, 5, 8), "model") | {6: "extract"}
    assert (code, report["requests"]) == (1, 14)
    assert [(f["topic_id"], "refused" in f["cause"]) for f in report["failures"]] == [(7, True)]


def test_a_failure_is_paid_for_once_a_job_and_retried_in_the_next():
    write_forum(2)

    def script(body):
        if number_of(body) == 1:
            return completion("", refusal="No.")
        return answer(body) if is_reask(body) else "not JSON"

    with BatchServer(script) as server:
        for _ in range(3):
            batch(server, "--no-wait")
        assert server.sizes == [2, 1]
        server.script = answer
        code, _, _ = batch(server)
    assert (code, server.sizes, len(entries())) == (0, [2, 1, 1], 2)


def test_a_line_that_keeps_failing_is_given_up():
    write_forum(1)
    with BatchServer(lambda body: error(500)) as server:
        code, report, _ = batch(server)
    assert (code, server.sizes) == (1, [1] * 4)
    assert "Gave up" in report["failures"][0]["cause"]


def test_a_waiting_thread_is_no_failure_and_is_not_submitted_again():
    write_forum(3)
    with BatchServer(answer, fate=lambda _: "in_progress") as server:
        batch(server, "--no-wait")
        write_forum(4)
        code, report, _ = batch(server, "--no-wait")
        assert (code, report["failed"], report["batch"]["waiting"]) == (0, 0, 4)
        assert report["batch"]["open_batches"] == ["batch_0", "batch_1"]
        server.fate = lambda _: "completed"
        batch(server)
    assert (server.sizes, len(entries())) == ([3, 1], 4)


@pytest.mark.parametrize(("limit", "value"), [("MOST_LINES", 2), ("MOST_BYTES", 12_000)])
def test_a_job_is_split_at_the_limits_of_a_batch(monkeypatch, limit, value):
    monkeypatch.setattr(queue, limit, value)
    write_forum(7)
    with BatchServer(answer) as server:
        batch(server)
    sizes = [len(server.files[b["input_file_id"]]) for b in server.batches.values()]
    assert max(server.sizes if limit == "MOST_LINES" else sizes) <= value
    assert len(server.sizes) > 1
    assert sum(server.sizes) == len(entries()) == 7


def test_a_full_token_queue_is_fed_in_parts():
    write_forum(12)
    with BatchServer(answer, queue_limit=3000) as server:
        code, _, said = batch(server)
    assert [b["status"] for b in server.batches.values()].count("failed") == 1
    assert (code, len(server.answered), len(entries())) == (0, 12, 12)
    assert "queue is full" in said


def test_a_queue_with_no_room_at_all_stops_the_job():
    write_forum(3)
    with BatchServer(answer, queue_limit=10) as server:
        code, report, _ = batch(server)
    assert (code, report["failed"]) == (1, 0)
    assert "no room" in report["stopped"]


def test_only_the_unanswered_lines_of_an_expired_batch_go_again():
    write_forum(6)
    with BatchServer(
        answer, fate=lambda b: "expired" if b["id"] == "batch_0" else "completed"
    ) as s:
        code, _, _ = batch(s)
    assert (code, s.sizes, len(entries())) == (0, [6, 3], 6)


@pytest.mark.parametrize(("fate", "kept"), [("cancelled", 3), ("failed", 0)])
def test_a_cancelled_or_failed_batch_stops_the_job_until_it_is_run_again(fate, kept):
    write_forum(6)
    with BatchServer(answer, fate=lambda _: fate) as server:
        code, report, _ = batch(server)
        assert (code, report["summarized"], report["failed"], server.sizes) == (1, kept, 0, [6])
        assert fate in report["stopped"]
        server.fate = lambda _: "completed"
        batch(server)
    assert (server.sizes, len(entries())) == ([6, 6 - kept], 6)


def test_a_spent_quota_stops_the_job_and_fails_no_thread():
    write_forum(3)
    with BatchServer(lambda body: error(429, code="insufficient_quota")) as server:
        code, report, _ = batch(server)
        assert (code, report["failed"], server.sizes) == (1, 0, [3])
        server.script = answer
        batch(server)
    assert len(entries()) == 3


@pytest.mark.parametrize("options", [(), ("--no-wait",)], ids=["waiting", "polled"])
@pytest.mark.slow
def test_the_cost_cap_holds_for_the_whole_job_and_is_mostly_used(options):
    write_forum(80)
    with BatchServer(answer) as server:
        for _ in range(80):
            code, report, _ = batch(server, "--price", "10,10", "--max-cost", "0.2", *options)
            if code:
                break
        assert "cost cap" in report["stopped"]
        assert 0.15 < server.bill(10, 10) <= 0.2
        batch(server)
    assert len(server.answered) == len(entries()) == 80


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--no-wait",)], ids=["waiting", "polled"])
@pytest.mark.parametrize(
    ("usage", "billed"),
    [
        ({"prompt_tokens": 500, "completion_tokens": 100, "total_tokens": 9000}, 9000),
        ({"prompt_tokens": 500}, 1000),
    ],
    ids=["hidden thinking", "partial usage"],
)
def test_the_cost_cap_holds_whatever_the_usage_leaves_out(usage, billed, options):
    write_forum(30)
    with BatchServer(lambda body: completion(answer(body), usage=usage)) as server:
        for _ in range(30):
            code, report, _ = batch(server, "--price", "10,10", "--max-cost", "0.3", *options)
            if code:
                break
    assert "cost cap" in report["stopped"]
    assert 1 < len(server.answered) <= 0.3 / (billed * 5e-6)


def stepping(server, steps, *options):
    """Repeats one command, as cron would. Gives the last report."""
    for _ in range(steps):
        _, report, _ = batch(server, "--no-wait", "--price", "10,10", *options)
    return report


@pytest.mark.parametrize("limit", [(), ("--limit", 2)], ids=["whole", "limited"])
@pytest.mark.slow
def test_a_jobs_cap_lasts_until_it_is_raised(limit):
    write_forum(14)
    with BatchServer(answer) as server:
        report = stepping(server, 18, "--max-cost", "0.05", *limit)
        assert "Raise --max-cost" in report["stopped"]
        assert 0 < server.bill(10, 10) <= 0.05
        assert batch(server, "--price", "10,10", "--max-cost", "5")[0] == 0
    assert len(entries()) == 14


@pytest.mark.slow
def test_a_thread_that_always_fails_gets_no_new_cap_at_each_step():
    write_forum(1)
    with BatchServer(lambda body: completion("", refusal="No.", usage=(4000, 0))) as server:
        report = stepping(server, 10, "--max-cost", "0.05")
    assert "cost cap" in report["stopped"]
    assert server.bill(10, 10) <= 0.05


@pytest.mark.slow
def test_a_finished_job_and_another_knowledge_base_have_a_new_cap():
    capped = ("--price", "10,10", "--max-cost", "0.1")
    with BatchServer(lambda body: completion(answer(body), usage=(4000, 0))) as server:
        write_forum(9)
        assert batch(server, *capped)[0] == 1
        for month in range(1, 7):
            write_forum(1, padding=f" It is month {month}.")
            assert batch(server, *capped, "--kb", "other")[0] == 0
        write_forum(9)
        assert batch(server, *capped)[1]["requests"] == 0


def test_a_repeated_extra_body_is_merged():
    write_forum(1)
    given = ('{"seed": 1, "a": {"b": 1, "c": 1}}', '{"top_p": 0.5, "a": {"c": 2}}')
    with BatchServer(answer) as server:
        batch(server, *(f"--extra-body={text}" for text in given))
    body = server.lines(server.batches["batch_0"])[0]["body"]
    assert (body["seed"], body["top_p"], body["a"]) == (1, 0.5, {"b": 1, "c": 2})


def test_azure_gets_its_own_paths_and_files_that_expire():
    write_forum(1)
    with BatchServer(answer) as server:
        server.url = server.url.replace("/v1", "/openai/deployments/mine")
        assert batch(server)[0] == 0
    assert "expires_after[seconds]" in server.upload_fields
    assert server.batches["batch_0"]["output_expires_after"]["anchor"] == "created_at"


def test_another_extra_body_asks_again_and_the_same_one_does_not():
    write_forum(1)
    with BatchServer(answer) as server:
        for options in [(), ("--extra-body", '{"seed": 1}'), ("--extra-body", '{"seed":1}')]:
            assert batch(server, *options)[0] == 0
    seeds = [server.lines(made)[0]["body"].get("seed") for made in server.batches.values()]
    assert seeds == [None, 1]


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("route", ["upload", "create", "retrieve", "content"])
def test_a_lost_reply_submits_nothing_twice(route, moment):
    write_forum(3)
    faults = {(route, moment): DROP}
    with BatchServer(answer, hook=lambda *call: faults.pop(call, None)) as server:
        code, _, _ = batch(server)
    assert (code, faults, server.sizes, len(entries())) == (0, {}, [3], 3)


@pytest.mark.parametrize("call", [("create", "before"), ("create", "after"), ("content", "after")])
@pytest.mark.slow
def test_a_kill_submits_nothing_twice(call):
    write_forum(3)

    def kill(*now):
        if now != call:
            return None
        process.kill()
        return DROP

    with BatchServer(answer, hook=kill) as server:
        command = ["batch", "dumps", "--no-check", "--model", "m", "--base-url", server.url]
        with subprocess.Popen([sys.executable, "-m", "summarizer", *command]) as process:
            assert process.wait(120) != 0
        server.hook = lambda *_: None
        for number in range(3):  # Other programs' batches push ours off the list's first page.
            server.batches[f"other_{number}"] = {"id": f"other_{number}", "status": "completed"}
        code, _, _ = batch(server)
    assert sum("input_file_id" in made for made in server.batches.values()) == 1
    assert (code, len(entries())) == (0, 3)


def test_a_refused_key_is_named_and_never_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "a-key-for-this-test-only")
    write_forum(1)
    with BatchServer(answer, hook=lambda *_: error(401, f"Bad key {key}.")) as server:
        code, report, said = batch(server)
    assert code == 1
    assert "refused the API key" in report["stopped"]
    assert key not in said + json.dumps(report)


def test_a_server_without_batches_says_what_to_use():
    write_forum(1)
    with BatchServer(answer, hook=lambda *_: error(404)) as server:
        code, report, _ = batch(server)
    assert code == 1
    assert "--requests" in report["stopped"]


@pytest.mark.parametrize(("text", "cause"), [('{"version": 3}', "newer"), ("{", "damaged")])
def test_unreadable_state_is_refused_before_anything_is_submitted(text, cause):
    write_forum(2)
    with BatchServer(answer) as server:
        batch(server, "--no-wait")
        next(Path("cache/batch").glob("*/state.json")).write_text(text)
        code, _, said = batch(server)
    assert (code, server.sizes) == (1, [2])
    assert cause in said


def test_a_dry_run_shows_half_the_price_and_stores_nothing():
    write_forum(4)
    with BatchServer(answer) as server:
        options = ("dumps", "--model", "m", "--base-url", server.url, "--price", "2,10")
        _, live, _ = run(*options, "--dry-run")
        _, halved, _ = run("batch", *options, "--dry-run")
    assert halved["cost"] == pytest.approx(live["cost"] / 2)
    assert not server.files
    assert [path.name for path in Path().iterdir()] == ["dumps"]
