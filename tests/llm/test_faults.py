import random
import socket
import threading
import time

import pytest

from summarizer.errors import RunStopped, ThreadFailed
from summarizer.llm import faults, live_sender, throttle
from tests.fake_server import DROP, STALL, FakeServer, Response, completion, error, prompt_of
from tests.llm.asking import GOOD, ask, in_turn, questions

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(live_sender, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(throttle, "FIRST_PAUSE", 0.005)
    monkeypatch.setattr(throttle, "OUTAGE_SECONDS", 0.2)


def chat_times(server):
    return [call.time for call in server.calls if call.method == "POST"]


@pytest.mark.slow
def test_every_answer_arrives_when_one_request_in_five_fails():
    mishaps = [error(429), error(500), Response(b'{"choi'), '{"fix": "Re', DROP, STALL]
    dice = random.Random(1)

    def script(body):
        return dice.choice(mishaps) if dice.random() < 0.2 else GOOD

    with FakeServer(script) as server:
        asked = ask(server, *questions(200), concurrency=16, timeout=1.5)
    assert len(asked.replies) == 200
    assert asked.usage.requests == len(server.requests) > 220


def test_concurrency_is_used_and_bounded():
    together = threading.Barrier(5)
    with FakeServer(lambda body: (together.wait(20), GOOD)[1]) as server:
        assert len(ask(server, *questions(20), concurrency=5).replies) == 20
    assert server.peak == 5


def test_an_invalid_answer_is_asked_again_once_with_the_error():
    with FakeServer(in_turn({"fix": "a", "confidence": 7}, GOOD)) as server:
        assert ask(server).only.usage.requests == 2
        assert ask(server).only.usage.requests == 0
    roles = [message["role"] for message in server.requests[1]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]
    assert "confidence: Input should be less than or equal to 1" in prompt_of(server.requests[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "kind", "words", "requests"),
    [
        (completion({"fixed": 1}), faults.InvalidAnswer, "fix: Field required", 2),
        (completion('{"fix'), faults.InvalidAnswer, "not a valid JSON", 2),
        (completion(None, refusal="No."), faults.ContentFiltered, "refused", 1),
        (completion(None, finish="content_filter"), faults.ContentFiltered, "content filter", 1),
        (
            error(400, "Filtered.", code="content_filter"),
            faults.ContentFiltered,
            "content filter",
            1,
        ),
        (error(403, "Your input was flagged."), faults.ContentFiltered, "content filter", 1),
        (completion(GOOD, finish="length"), faults.CutOff, "cut off", 2),
        (error(400, "Bad\n\x1b[2Jinput"), faults.BadRequest, "HTTP 400: Bad [2Jinput", 1),
        (error(500, "Choked."), faults.AskFailed, "Choked.", live_sender.TRIES),
    ],
)
def test_a_failure_is_named_counted_and_not_cached(reply, kind, words, requests):
    with FakeServer(in_turn(*[reply] * requests, GOOD)) as server:
        asked = ask(server)
        assert ask(server).only.usage.requests == 1
    assert type(asked.only) is kind and words in str(asked.only)
    assert asked.usage.requests == requests
    assert asked.usage.prompt_tokens == (100 * requests if reply.status == 200 else 0)


def test_reasoning_that_uses_up_the_limit_gets_more():
    def script(body):
        return GOOD if body["max_tokens"] > 2000 else completion("<think>Hm", finish="length")

    with FakeServer(script) as server:
        assert len(ask(server, *questions(10), concurrency=1).replies) == 10
    assert len(server.requests) <= 12


def test_threads_that_the_server_chokes_on_do_not_stop_the_others():
    def script(body):
        return error(500) if prompt_of(body).split()[1] in ("q0", "q1", "q2") else GOOD

    with FakeServer(script) as server:
        asked = ask(server, *questions(20))
    assert len(asked.replies) == 17
    assert all(isinstance(result, ThreadFailed) for result in asked.results[:3])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "API key"),
        (error(401, "Wrong: sk-test***cdef"), "API key"),
        (error(404, "No.", code="model_not_found"), "--model"),
        (Response({"error": "model 'x' not found"}, 404), "does not know the model"),
        (error(400, "x is not a valid model ID"), "--model"),
        (Response(b"Not found", 404), "--base-url"),
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, code="credit_balance_exhausted"), "quota"),
        (error(429, code="organization_usage_limit_exceeded"), "quota"),
        (error(429, code="api_key_spend_limit_exceeded"), "quota"),
        (error(402), "credit"),
        (error(200, code=402), "credit"),
        (error(429, headers={"Retry-After": 7200}), "120 minutes"),
    ],
)
def test_a_hopeless_fault_stops_within_one_round_and_keeps_what_is_done(monkeypatch, reply, words):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with FakeServer(in_turn(GOOD, GOOD, GOOD, reply)) as server:
        asked = ask(server, *questions(100), concurrency=4)
    stops = [result for result in asked.results if isinstance(result, RunStopped)]
    assert len(stops) == 97 and len(server.requests) <= 3 + 4
    assert words in str(stops[-1]) and "cdef" not in str(stops[-1])
    assert len(str(stops[-1]).splitlines()) <= 2
    assert len(ask(server, *questions(100), offline=True).replies) == 3


@pytest.mark.slow
@pytest.mark.parametrize("reply", [error(503), DROP, STALL, Response(b"<html>"), error(400)])
def test_a_server_that_fails_every_request_stops_the_run(reply):
    with FakeServer(in_turn(reply)) as server:
        asked = ask(server, *questions(200), concurrency=8, timeout=0.2)
    assert isinstance(asked.results[-1], RunStopped)
    assert len(server.requests) <= 3 * 8


def test_a_dead_endpoint_stops_the_run_and_costs_nothing():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        asked = ask(None, *questions(50), base_url=url)
    assert {type(result) for result in asked.results} == {RunStopped}
    assert url in str(asked.results[0]) and "refused" in str(asked.results[0])
    assert (asked.usage.requests, asked.usage.cost) == (0, 0)


def test_a_server_that_dies_in_mid_run_stops_it():
    def script(body):
        if len(server.requests) == 10:
            server.close()
        return GOOD

    with FakeServer(script) as server:
        asked = ask(server, *questions(50), concurrency=1)
    assert len(asked.replies) == 9
    assert isinstance(asked.results[-1], RunStopped)


def test_a_short_outage_is_ridden_out(monkeypatch):
    monkeypatch.setattr(throttle, "OUTAGE_SECONDS", 30)
    with FakeServer(in_turn(*[error(503)] * 12, GOOD)) as server:
        assert len(ask(server, *questions(30)).replies) == 30


def test_a_rate_limit_holds_all_workers_and_speed_recovers():
    together = threading.Barrier(8)

    def script(body):
        number = next(numbers)
        if number < 8:
            together.wait(20)
            if number == 0:
                return error(429, headers={"retry-after-ms": 600, "Retry-After": 3000})
            time.sleep(0.3)
        elif number >= 40:
            together.wait(20)  # Passes only with all eight workers busy again.
        return GOOD

    numbers = iter(range(100))
    with FakeServer(script) as server:
        assert len(ask(server, *questions(47), concurrency=8).replies) == 47
    times = chat_times(server)
    assert times[8] - times[7] >= 0.6


def test_a_rate_limit_that_never_lifts_stops_the_run(monkeypatch):
    monkeypatch.setattr(throttle, "RATE_LIMIT_SECONDS", 0.2)
    with FakeServer(in_turn(error(429, headers={"retry-after-ms": 1}))) as server:
        asked = ask(server, *questions(50))
    assert {type(result) for result in asked.results} == {RunStopped}
    assert len(server.requests) < 20


def test_retry_after_is_honoured_on_a_server_error_too():
    with FakeServer(in_turn(error(503, headers={"Retry-After": 0.3}), GOOD)) as server:
        assert ask(server).replies
    first, second = chat_times(server)
    assert second - first >= 0.3


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"rpm": 600}, {"tpm": 600 * (6 + 50)}])
def test_rpm_and_tpm_space_the_requests(limit):
    started = time.monotonic()
    with FakeServer(in_turn(GOOD)) as server:
        assert len(ask(server, *questions(6), **limit).replies) == 6
    assert chat_times(server)[-1] - started >= 0.5
