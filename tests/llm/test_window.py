from dataclasses import replace

import pytest

from summarizer.llm import faults
from tests.fake_server import FakeServer, Response, completion, error
from tests.llm.asking import GOOD, ask, in_turn, question, questions, words_in

CONTEXT = 1024
TOO_LONG = f"This model's maximum context length is {CONTEXT} tokens."
OVERFLOWS = {
    "openai": lambda n: error(
        400, f"{TOO_LONG} Your messages resulted in {n} tokens.", code="context_length_exceeded"
    ),
    "llama.cpp": lambda n: error(
        400, "Too large.", type="exceed_context_size_error", n_ctx=CONTEXT, n_prompt_tokens=n
    ),
    "vllm": lambda n: Response({"object": "error", "message": TOO_LONG, "code": 400}, 400),
    "openrouter": lambda n: error(200, TOO_LONG, code=400),
    "no figures": lambda n: error(400, "Too long.", code="context_length_exceeded"),
    "proxy": lambda n: Response(b"<html>Entity</html>", 413),
}


def reading(body, most=None):
    return completion(GOOD, usage=(min(words_in(body), most or words_in(body)), 20))


@pytest.mark.parametrize("overflow", OVERFLOWS.values(), ids=OVERFLOWS)
def test_an_overflow_is_condensed_and_cached_under_the_original_request(overflow):
    def script(body):
        return overflow(words_in(body)) if words_in(body) + 50 > CONTEXT else reading(body)

    with FakeServer(script) as server:
        first = ask(server, question(words=3000)).only
        sent = len(server.requests)
        again = ask(server, question(words=3000)).only
    assert CONTEXT / 2 < words_in(server.requests[-1]) < CONTEXT
    assert again.shrunk_to == first.shrunk_to > 0
    assert len(server.requests) == sent


def test_an_estimate_that_is_too_low_is_corrected_by_the_servers_count():
    def script(body):
        count = words_in(body) * 4
        return OVERFLOWS["llama.cpp"](count) if count + 50 > CONTEXT else GOOD

    with FakeServer(script) as server:
        assert ask(server, question(words=600)).only.usage.requests == 2


def test_a_thread_that_cannot_shrink_enough_fails_and_says_why():
    with FakeServer(in_turn(OVERFLOWS["openai"](3000))) as server:
        failure = ask(server, question(words=3000), least=2000).only
    assert isinstance(failure, faults.Overflow) and str(CONTEXT) in str(failure)


@pytest.mark.parametrize(
    "routes",
    [
        {"/props": {"default_generation_settings": {"n_ctx": CONTEXT}}},
        {"/api/ps": {"models": [{"name": "fake-model:latest", "context_length": CONTEXT}]}},
        {"/v1/models": {"data": [{"id": "other"}, {"id": "fake-model", "max_model_len": CONTEXT}]}},
        {"/v1/models": {"data": [{"id": "fake-model", "context_length": CONTEXT}]}},
    ],
    ids=["llama.cpp", "ollama", "vllm", "gateway"],
)
def test_a_stated_context_is_respected_from_the_first_request(routes):
    with FakeServer(reading, routes=routes) as server:
        asked = ask(server, question(1, words=3000), question(2, words=100))
    assert [reply.shrunk_to for reply in asked.replies] == [CONTEXT - 50, None]
    assert len(server.requests) == 2


def test_nonsense_from_the_probes_is_ignored():
    routes = {"/props": [1], "/api/ps": Response(b"\xff"), "/v1/models": {"data": [None, 3]}}
    with FakeServer(reading, routes=routes) as server:
        assert ask(server, question(words=3000)).only.shrunk_to is None


def test_ollama_is_asked_for_its_context_once_the_model_is_loaded():
    def script(body):
        server.routes["/api/ps"] = {"models": [{"name": "fake-model", "context_length": 2048}]}
        return reading(body, 2048)

    with FakeServer(script, routes={"/api/ps": {"models": []}}) as server:
        assert ask(server, question(words=2100)).only.shrunk_to == 2048 - 50


@pytest.mark.parametrize(
    "usage",
    [
        pytest.param(lambda n: (min(n, 1024), 20), id="far fewer than were sent"),
        pytest.param(lambda n: None, id="none"),
        pytest.param(lambda n: (0, 0), id="zero"),
        pytest.param(lambda n: (100, 20), id="small constant"),
        pytest.param(lambda n: (1000, 20), id="large constant"),
        pytest.param(lambda n: (n // 2, 20), id="another scale"),
        pytest.param(lambda n: {"prompt_tokens": "many", "prompt_tokens_details": 3}, id="text"),
    ],
)
def test_reported_usage_never_shrinks_a_prompt(usage):
    with FakeServer(lambda body: completion(GOOD, usage=usage(words_in(body)))) as server:
        asked = ask(server, *questions(3, words=3000))
    assert [reply.shrunk_to for reply in asked.replies] == [None] * 3
    assert len(server.requests) == 3


def test_an_estimate_far_too_high_is_not_taken_for_a_cut():
    with FakeServer(reading) as server:
        reply = ask(server, replace(question(words=1000), prompt_tokens=4000)).only
    assert (reply.shrunk_to, reply.usage.requests) == (None, 1)


def test_an_allowance_silently_reduced_is_made_room_for():
    def script(body):
        room = CONTEXT - words_in(body)
        if room < 45:
            return completion('{"fix": "Re', finish="length", usage=(words_in(body), room))
        return reading(body)

    with FakeServer(script) as server:
        reply = ask(server, question(words=1010)).only
    assert reply.shrunk_to and reply.usage.requests == 3
