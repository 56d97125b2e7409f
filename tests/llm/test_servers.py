"""One case for each way in which the servers differ."""

import json
from dataclasses import replace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from summarizer.errors import RunStopped, UsageError
from summarizer.llm import faults
from summarizer.llm.endpoint import Endpoint
from summarizer.llm.request import Message
from summarizer.llm.schema import strict_schema
from tests.fake_server import FakeServer, Response, completion, error, prompt_of
from tests.llm.asking import GOOD, ask, in_turn, question, questions

KEY = "sk-test-0123456789abcdef"
TEXT = json.dumps(GOOD)


def test_a_plain_server_needs_no_key_and_only_the_chat_route():
    with FakeServer(in_turn(GOOD), models=None) as server:
        assert ask(server).only.answer.fix == "Reboot."
    (body,) = server.requests
    assert set(body) == {
        "model",
        "messages",
        "max_tokens",
        "stream",
        "temperature",
        "response_format",
    }
    assert (body["temperature"], body["response_format"]["json_schema"]["strict"]) == (0, True)
    assert all("authorization" not in call.headers for call in server.calls)


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/chat/completions"])
def test_a_url_without_a_path_works_either_way(path):
    with FakeServer(in_turn(GOOD), chat_path=path) as server:
        assert ask(server, base_url=server.origin, model=None).replies


def test_openai_gets_its_own_parameters(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    with FakeServer(in_turn(GOOD)) as server:
        assert ask(server, service="openai", model="gpt-6-luna", price=(1, 1)).replies
    (call,) = server.calls
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert {k: v for k, v in call.body.items() if k not in ("messages", "response_format")} == {
        "model": "gpt-6-luna",
        "max_completion_tokens": 50,
        "reasoning_effort": "none",
        "temperature": 0,
        "stream": False,
        "store": False,
        "prompt_cache_options": {"mode": "explicit"},
    }


def test_openai_without_a_key_is_not_contacted():
    with FakeServer(in_turn(GOOD)) as server:
        failure = ask(server, service="openai").only
    assert isinstance(failure, UsageError) and "OPENAI_API_KEY" in str(failure)
    assert server.calls == []


def test_a_model_that_must_reason_gets_room_and_no_temperature():
    def script(body):
        if body.get("reasoning_effort") == "none":
            return error(400, "Unsupported value: 'none'.", param="reasoning_effort")
        return error(400, "Unsupported: 'temperature'.") if "temperature" in body else GOOD

    with FakeServer(script) as server:
        assert ask(server, model="gpt-6.2-sol", price=(1, 1)).replies
    assert server.requests[-1]["reasoning_effort"] == "low"
    assert server.requests[-1]["max_completion_tokens"] > 1000


@pytest.mark.parametrize(
    ("model", "refused", "taken"),
    [
        ("fake-model", "max_tokens", "max_completion_tokens"),
        ("gpt-6-luna", "max_completion_tokens", "max_tokens"),
        ("gpt-6-luna", "prompt_cache_options", "max_completion_tokens"),
        ("gpt-6-luna", "store", "max_completion_tokens"),
    ],
)
def test_a_refused_parameter_is_learnt_once(model, refused, taken):
    def script(body):
        return error(400, f"Unsupported parameter: '{refused}'.") if refused in body else GOOD

    with FakeServer(script) as server:
        asked = ask(server, *questions(10), model=model, concurrency=2, price=(1, 1))
    assert len(asked.replies) == 10
    assert len(server.requests) <= 12
    assert server.requests[-1][taken] == 50


def test_a_server_that_refuses_both_limits_is_not_asked_for_ever():
    with FakeServer(in_turn(error(400, "No max_tokens or max_completion_tokens."))) as server:
        assert isinstance(ask(server).only, faults.BadRequest)
    assert len(server.requests) == 2


def test_ollama_always_gets_the_limit_that_it_obeys():
    with FakeServer(in_turn(GOOD), routes={"/api/ps": {"models": []}}) as server:
        ask(server, model="gpt-6-luna", price=(1, 1))
    assert server.requests[0]["max_tokens"] == 50


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 422, 500])
@pytest.mark.parametrize("known", [None, "json_object"])
def test_without_schema_support_the_schema_goes_in_the_prompt(status, known, caplog):
    caplog.set_level("INFO")

    def script(body):
        if body.get("response_format", {}).get("type") != known:
            return error(status, "This response_format is unavailable.")
        assert '"confidence"' in prompt_of(body)
        return GOOD

    with FakeServer(script) as server:
        asked = ask(server, *questions(6))
    assert len(asked.replies) == 6
    assert caplog.text.count("takes no JSON schema") == 1


def test_a_server_that_ignores_the_schema_is_shown_it_in_the_reask():
    with FakeServer(lambda body: GOOD if '"fix"' in prompt_of(body) else "Reboot it.") as server:
        assert ask(server).replies


def test_a_template_without_a_system_role_gets_one_message():
    def script(body):
        return error(400, "System role not supported") if len(body["messages"]) > 1 else GOOD

    with FakeServer(script) as server:
        assert ask(server).replies
    assert prompt_of(server.requests[-1]).startswith("Summarise.\n\nq0")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(f"```json\n{TEXT}\n```", id="fence"),
        pytest.param(f'<think>Try {{"fix": "Draft."}}</think>\n{TEXT}', id="reasoning"),
        pytest.param(f'Maybe {{"fix": "Draft."}}.</think>```\n{TEXT}```', id="opened by template"),
        pytest.param(f'Use {{braces}}: {TEXT} See {{"also": 1}}.', id="remarks"),
        pytest.param([{"type": "thinking"}, {"type": "text", "text": TEXT}], id="parts"),
    ],
)
def test_the_answer_is_found_among_other_text(content):
    with FakeServer(in_turn(completion(content))) as server:
        assert ask(server).only.answer.fix == "Reboot."
    assert len(server.requests) == 1


@pytest.mark.parametrize("content", [f"<think>{TEXT}", f"<think>{TEXT}</think>I cannot say."])
def test_a_draft_in_the_reasoning_is_no_answer(content):
    with FakeServer(in_turn(content)) as server:
        assert isinstance(ask(server).only, faults.InvalidAnswer)


def test_fences_and_tags_inside_the_answer_are_kept():
    fix = "Strip </think> with:\n```py\nx = {}\n```"
    with FakeServer(in_turn(f"```json\n{json.dumps({'fix': fix})}\n```")) as server:
        assert ask(server).only.answer.fix == fix


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        error(200, "Provider returned error", code=502),
        error(200, "Rate limit exceeded", code=429),
        Response({"error": "overloaded"}),
        Response({"choices": [{"error": {"code": 500}, "message": {"content": TEXT}}]}),
        Response({"choices": None}),
        Response({"choices": [None]}),
        Response(b"<html>Gateway</html>"),
        Response([]),
    ],
)
def test_an_error_under_http_200_is_retried(fault):
    with FakeServer(in_turn(fault, GOOD)) as server:
        assert ask(server).only.usage.requests == 2


def test_openrouter_must_honour_the_schema_and_keep_the_prompt_whole():
    def script(body):
        if "temperature" in body:
            return error(404, "No endpoints found that can handle the requested parameters.")
        return GOOD

    with FakeServer(script) as server:
        assert ask(server, service="openrouter", price=(1, 1)).replies
    body = server.requests[-1]
    assert body["provider"] == {"require_parameters": True}
    assert body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert (body["max_tokens"], body["response_format"]["type"]) == (50, "json_schema")


@pytest.mark.parametrize("variable", ["AZURE_OPENAI_API_KEY", "OPENAI_API_KEY"])
def test_azure_takes_the_url_from_its_portal_and_its_own_key_header(monkeypatch, variable):
    monkeypatch.setenv(variable, KEY)
    path = "/openai/deployments/mine/chat/completions"
    with FakeServer(in_turn(GOOD), chat_path=path) as server:
        url = f"{server.origin}{path}?api-version=2025-01-01"
        assert ask(server, base_url=url, model=None, price=(1, 1)).replies
    (call,) = server.calls
    assert call.path == f"{path}?api-version=2025-01-01"
    assert (call.headers["api-key"], call.headers.get("authorization")) == (KEY, None)
    assert (call.body["model"], call.body["max_completion_tokens"]) == ("mine", 50)


def test_azures_key_goes_to_no_other_server(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    with FakeServer(in_turn(GOOD)) as server:
        assert ask(server).replies
    assert KEY not in str(server.calls)


def test_the_schema_keeps_to_azures_subset():
    class Inner(BaseModel):
        kind: Literal["only"]
        pattern: str = Field(default="a", pattern="a+", max_length=9, description="Kept.")

    class Outer(BaseModel):
        rows: list[Inner] = Field(max_length=3)
        share: float | None = Field(default=None, ge=0)

    def strict(**properties):
        extra = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **extra}

    inner = strict(
        kind={"type": "string", "enum": ["only"]},
        pattern={"type": "string", "description": "Kept."},
    )
    assert strict_schema(Outer) == {"$defs": {"Inner": inner}} | strict(
        rows={"type": "array", "items": {"$ref": "#/$defs/Inner"}},
        share={"anyOf": [{"type": "number"}, {"type": "null"}]},
    )


def test_a_lone_surrogate_can_be_sent():
    request = replace(question(), messages=(Message("user", "a\ud800b é"),))
    with FakeServer(in_turn(GOOD)) as server:
        assert ask(server, request).replies
    assert prompt_of(server.requests[0]) == "a?b é"


@pytest.mark.parametrize("loopback", [True, False])
def test_a_proxy_is_used_for_every_host_but_loopback(monkeypatch, loopback):
    if not loopback:
        monkeypatch.setattr(Endpoint, "loopback", False)
    with FakeServer(in_turn(GOOD)) as proxy, FakeServer(in_turn(GOOD)) as server:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        proxy.chat_path = f"{server.url}/chat/completions"
        assert ask(server).replies
    assert (bool(server.calls), bool(proxy.calls)) == (loopback, not loopback)


def test_a_redirect_is_not_followed():
    with FakeServer(in_turn(GOOD)) as elsewhere:
        moved = Response(b"", 307, {"Location": f"{elsewhere.url}/chat/completions"})
        with FakeServer(in_turn(moved)) as server:
            assert isinstance(ask(server).only, RunStopped)
    assert elsewhere.calls == []


def passed_on(complaint):
    """A provider's error as OpenRouter gives it."""
    raw = json.dumps({"error": {"message": complaint, "type": "invalid_request_error"}})
    return error(400, "Provider returned error", code=400, metadata={"raw": raw})


def test_a_complaint_that_openrouter_passes_on_is_shown():
    with FakeServer(in_turn(passed_on("The moon is full."))) as server:
        assert "Provider returned error: The moon is full." in str(ask(server).only)


def test_a_complaint_that_openrouter_passes_on_is_mended():
    refusal = passed_on("`temperature` is not supported with this model.")
    with FakeServer(lambda body: refusal if "temperature" in body else GOOD) as server:
        assert ask(server).replies


@pytest.mark.parametrize("wrapped", [lambda text: error(400, text), passed_on])
def test_a_schema_with_too_many_unions_for_anthropic_goes_in_the_prompt(wrapped):
    refusal = wrapped("Too many parameters with union types (17). The limit is 16.")
    with FakeServer(lambda body: refusal if "json_schema" in str(body) else GOOD) as server:
        assert ask(server).replies
    assert '"confidence"' in prompt_of(server.requests[-1])


@pytest.mark.parametrize(
    ("model", "temperature"),
    [("gemini-2.5-flash", 0), ("models/gemini-3-pro", None), ("google/gemini-3.5-flash", None)],
)
def test_gemini_keeps_its_own_temperature_from_version_3_on(model, temperature):
    with FakeServer(in_turn(GOOD)) as server:
        ask(server, model=model, price=(1, 1))
    assert server.requests[0].get("temperature") == temperature
