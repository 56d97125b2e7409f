"""Models that think, and the other awkward replies that real servers give."""

import gzip
import json
from dataclasses import replace

import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.llm import faults, live_sender
from summarizer.llm.extra_body import parse_extra_body
from tests.fake_server import FakeServer, Response, completion, error, prompt_of
from tests.llm.asking import GOOD, ask, in_turn, question, questions, words_in

TEXT = json.dumps(GOOD)
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize("text", [TEXT, f'Maybe {{"fix": "Draft."}}. No:\n```json\n{TEXT}\n```'])
def test_an_answer_filed_under_reasoning_is_taken(field, text):
    with FakeServer(in_turn(completion("", **{field: text}))) as server:
        assert ask(server).only.answer.fix == "Reboot."
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        completion(None, reasoning_content=f"{TEXT} No, that is wrong."),
        completion(None, reasoning_content=TEXT, finish="length"),
        completion("I cannot say.", reasoning_content=TEXT),
    ],
)
def test_a_draft_filed_under_reasoning_is_not(reply):
    with FakeServer(in_turn(reply)) as server:
        assert isinstance(ask(server).only, faults.AskFailed)


def test_endless_thinking_stops_the_run_with_a_remedy_that_works():
    def script(body):
        if body.items() >= NO_THINKING.items():
            return GOOD
        return completion("", finish="length", usage=(words_in(body), 5), reasoning_content="Hm")

    with FakeServer(script) as server:
        stop = ask(server, *questions(8, words=1000), concurrency=1).results[-1]
        assert isinstance(stop, RunStopped)
        assert {words_in(body) for body in server.requests} == {1000}
        remedy = parse_extra_body(str(stop).split("'")[1])
        assert len(ask(server, *questions(8), extra_body=remedy).replies) == 8


@pytest.mark.parametrize(
    "cut",
    [
        completion('{"fix', finish="length", usage=(1000, 5)),
        Response({"choices": [{"finish_reason": "MAX_TOKENS"}]}),
        error(400, "Could not finish because max_tokens or model output limit was reached."),
    ],
)
def test_hidden_thinking_gets_more_room_and_the_whole_prompt(cut):
    with FakeServer(lambda body: GOOD if body["max_tokens"] > 2000 else cut) as server:
        reply = ask(server, question(words=1000)).only
    assert (reply.shrunk_to, reply.usage.requests) == (None, 2)


def test_room_for_thinking_gives_way_before_the_prompt_does():
    def script(body):
        fits = words_in(body) + body["max_tokens"] <= 2048
        return GOOD if fits else error(400, "The maximum context length is 2048 tokens.")

    with FakeServer(script) as server:
        assert (
            ask(server, question(words=1000), model="grok-4", price=(1, 1)).only.shrunk_to is None
        )


def test_extra_body_is_in_the_cache_key_however_it_is_spelt():
    spellings = [
        None,
        "{}",
        '{"a": 1, "max_completion_tokens": 9}',
        '{"max_completion_tokens":9,"a":1}',
    ]
    with FakeServer(in_turn(GOOD)) as server:
        sent = [ask(server, extra_body=parse_extra_body(text)).usage.requests for text in spellings]
    assert sent == [1, 0, 1, 0]
    assert server.requests[1]["a"] == 1 and "max_tokens" not in server.requests[1]


@pytest.mark.parametrize(
    "given", ["{x", "[]", '{"a": NaN}', {"n": 2}, {"stream": True}, {"max_tokens": None}, 3]
)
def test_a_bad_extra_body_is_refused(given):
    with pytest.raises(UsageError, match="--extra-body"):
        parse_extra_body(given)


def test_an_answer_that_the_server_found_invalid_is_asked_for_again():
    written = '{"fix": "The context length was flagged'
    bad = error(
        400, "Failed to generate JSON.", code="json_validate_failed", failed_generation=written
    )
    with FakeServer(in_turn(bad, GOOD)) as server:
        assert ask(server).only.usage.requests == 2
    assert written in prompt_of(server.requests[1])
    assert server.requests[1]["response_format"]["type"] == "json_schema"


def test_a_server_is_told_not_to_stream_and_named_if_it_does():
    stream = Response(b'data: {"choices": []}\n\ndata: [DONE]\n\n')
    with FakeServer(lambda body: stream if body.get("stream", True) else GOOD) as server:
        assert ask(server).replies
        server.script = in_turn(stream)
        assert "streaming" in str(ask(server, question(1)).only)


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("packed", [False, True])
def test_a_reply_past_the_size_limit_is_given_up(monkeypatch, status, packed):
    monkeypatch.setattr(live_sender, "TRIES", 1)

    def padded(size):
        data = json.dumps(completion(GOOD).payload).encode().ljust(size)
        return (
            Response(gzip.compress(data), 200, {"Content-Encoding": "gzip"})
            if packed
            else Response(data)
        )

    with FakeServer(
        in_turn(replace(padded(4_000_001), status=status), padded(4_000_000))
    ) as server:
        assert "4 MB" in str(ask(server).only)
        assert ask(server).replies


@pytest.mark.parametrize("finish", ["content_filter: PROHIBITED_CONTENT", "SAFETY", "RECITATION"])
def test_geminis_filtered_finish_is_a_refusal(finish):
    with FakeServer(in_turn(Response({"choices": [{"finish_reason": finish}]}))) as server:
        assert isinstance(ask(server).only, faults.ContentFiltered)


def test_geminis_error_is_read_from_its_list():
    with FakeServer(in_turn(Response([error(400, "Odd input.").payload], 400))) as server:
        assert "(HTTP 400: Odd input.)" in str(ask(server).only)


def test_openrouters_names_get_the_rules_for_reasoning_models():
    with FakeServer(in_turn(GOOD)) as server:
        ask(server, service="openrouter", model="openai/o3", price=(1, 1))
    (body,) = server.requests
    assert body["reasoning_effort"] == "low" and body["max_tokens"] > 4000
    assert "temperature" not in body


@pytest.mark.parametrize("service", ["openai", "azure", "openrouter", "other"])
def test_openais_account_ids_and_store_go_to_openai_alone(monkeypatch, service):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, f"my-{name}")
    with FakeServer(in_turn(GOOD)) as server:
        assert ask(server, service=service, price=(1, 1)).replies
    for sign in ("my-OPENAI_ORG_ID", "my-OPENAI_PROJECT_ID", "'store': False"):
        assert (sign in str(server.calls)) == (service == "openai")
