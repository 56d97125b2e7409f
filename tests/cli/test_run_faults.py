"""A run loses nothing when the server, the disk or the process fails."""

import itertools
import json
import os
import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

import summarizer
from summarizer.cores import usable_cores
from summarizer.kb import KnowledgeBase
from summarizer.run import threads
from summarizer.run.workers import MIN_FOR_PROCESSES
from tests.builders import full_answer, make_topic, summarize, summarize_here, write_dump
from tests.fake_server import DROP, STALL, FakeServer, completion, error, prompt_of

pytestmark = pytest.mark.slow

SOUND = full_answer("Use spawn for the workers.", [2])
CONCURRENCY = 4


def dump(tmp_path, count):
    topics = [
        make_topic(
            ("ann", f"Why does job {n} hang?"),
            ("bob", "You should use spawn for the workers."),
            topic_id=n,
        )
        for n in range(1, count + 1)
    ]
    return write_dump(tmp_path / "a.json", *topics)


def options(server):
    """Without the check, so that each thread takes one request."""
    return ["--base-url", server.url, "--concurrency", str(CONCURRENCY), "--no-check", "--json"]


def start(*arguments):
    command = [sys.executable, "-m", "summarizer", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stored():
    return len(list(summarizer.entries()))


def test_every_entry_arrives_when_one_request_in_five_fails(tmp_path):
    limited = error(429, headers={"retry-after-ms": "20"})
    faults = itertools.cycle([limited, error(500), '{"fix": ', DROP, STALL])
    numbers = itertools.count(1)
    with FakeServer(lambda body: SOUND if next(numbers) % 5 else next(faults)) as server:
        result = summarize_here(dump(tmp_path, 25), *options(server), "--timeout", 2)
    assert result.returncode == 0, result.stderr
    assert [entry.fix_origin for entry in summarizer.entries()] == ["model"] * 25


@pytest.mark.parametrize(
    ("fault", "word"),
    [(error(401, "Bad key."), "key"), (error(429, code="insufficient_quota"), "quota")],
    ids=["key", "quota"],
)
def test_a_hopeless_server_stops_the_run_within_one_round(tmp_path, fault, word):
    numbers = itertools.count()
    with FakeServer(lambda body: SOUND if next(numbers) < 10 else fault) as server:
        result = summarize_here(dump(tmp_path, 100), *options(server))
    assert (result.returncode, stored()) == (1, 10)
    assert word in json.loads(result.stdout)["stopped"].lower()
    assert len(server.requests) <= 10 + CONCURRENCY


def test_a_failed_thread_is_recorded_and_retried(tmp_path):
    path, refusal = dump(tmp_path, 3), completion(None, refusal="No.")
    with FakeServer(lambda body: refusal if "job 2" in prompt_of(body) else SOUND) as server:
        assert summarize_here(path, *options(server)).returncode == 1
        with KnowledgeBase.open(tmp_path / "kb") as kb:
            assert [(f.topic_id, "refus" in f.cause) for f in kb.failures()] == [(2, True)]
        server.script = lambda body: SOUND
        assert json.loads(summarize_here(path, *options(server)).stdout)["requests"] == 1
    with KnowledgeBase.open(tmp_path / "kb") as kb:
        assert (kb.failures(), kb.count()) == ([], 3)


def test_the_cap_stops_a_run_under_it_and_the_next_resumes(tmp_path):
    path = dump(tmp_path, 60)
    with FakeServer(lambda body: SOUND) as server:
        result = summarize_here(path, *options(server), "--price", "1,1", "--max-cost", 0.05)
        assert result.returncode == 1
        assert 0.04 < json.loads(result.stdout)["cost"] <= 0.05
        assert summarize_here(path, *options(server)).returncode == 0
    assert len(server.requests) == stored() == 60


def test_ctrl_c_keeps_what_is_finished(tmp_path):
    numbers = itertools.count()
    with FakeServer(lambda body: SOUND if next(numbers) < 20 else STALL) as server:
        process = start(dump(tmp_path, MIN_FOR_PROCESSES), *options(server))
        wait_for(lambda: len(server.requests) == 20 + CONCURRENCY and stored() == 20)
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["summarized"]) == (1, 20)
    assert "Interrupted" in err
    assert "Traceback" not in err


def test_after_kill_9_only_what_was_in_flight_is_paid_again(tmp_path):
    total, moments = MIN_FOR_PROCESSES + 60, random.Random(1)
    path = dump(tmp_path, total)
    with FakeServer(lambda body: SOUND, delay=0.005) as server:
        for _ in range(2):
            goal = len(server.requests) + moments.randint(1, 30)
            process = start(path, *options(server))
            wait_for(lambda goal=goal: len(server.requests) >= goal)
            children = psutil.Process(process.pid).children()
            process.kill()
            process.communicate(timeout=60)  # The pipes close once the workers have gone too.
            assert children or usable_cores() == 1
        assert summarize_here(path, *options(server)).returncode == 0
    assert stored() == total
    assert len(server.requests) <= total + 2 * CONCURRENCY


def test_a_second_run_on_one_knowledge_base_is_told_to_wait(tmp_path):
    path = dump(tmp_path, 2)
    with KnowledgeBase.open(tmp_path / "kb", create=True) as kb, kb.writer_lock():
        result = summarize_here(path, "--model", "none")
    assert result.returncode == 1
    assert "Another run is writing" in result.stderr


def test_a_disk_that_fills_stops_the_run_and_the_next_completes(tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    path = dump(tmp_path, 100)
    result = summarize(path, "--model", "none", preexec_fn=small_disk)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert 0 < stored() < 100
    assert summarize_here(path, "--model", "none").returncode == 0
    assert stored() == 100


def test_the_users_key_is_written_nowhere(tmp_path, monkeypatch):
    key = "sk-test-" + "k3Y" * 12
    monkeypatch.setenv("OPENAI_API_KEY", key)
    echo = error(400, f"Rejected for {key}.")
    with FakeServer(lambda body: echo if "job 2" in prompt_of(body) else SOUND) as server:
        result = summarize_here(dump(tmp_path, 3), *options(server))
    assert server.calls[-1].headers["authorization"] == f"Bearer {key}"
    assert key not in result.stdout + result.stderr
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and key.encode() in p.read_bytes()]


@pytest.mark.parametrize(("prompt", "code"), [("full", 1), ("guided", 0)])
def test_a_cut_off_reply_is_named_and_a_guided_entry_does_without_it(tmp_path, prompt, code):
    with FakeServer(lambda body: completion('{"fix": "Use', finish="length")) as server:
        result = summarize_here(dump(tmp_path, 1), *options(server), "--prompt", prompt)
    assert (result.returncode, stored()) == (code, 1 - code)
    assert "cut off" in result.stdout


def test_worker_processes_give_the_entries_that_one_thread_gives(tmp_path, monkeypatch):
    path = dump(tmp_path, 10)
    summarizer.summarize(path, model="none")
    monkeypatch.setattr(threads, "process_count", lambda total: 2)
    summarizer.summarize(path, model="none", kb="other")
    assert list(summarizer.entries()) == list(summarizer.entries("other")) != []
