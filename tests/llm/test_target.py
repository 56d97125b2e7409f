import pickle
import socket

import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.llm import embedded
from summarizer.llm.endpoint import parse_endpoint
from summarizer.llm.target import resolve_target
from summarizer.run.settings import HOSTED_DEFAULT, Settings
from tests.fake_server import FakeServer, error

KEY = "sk-test-0123456789abcdef"


def test_none_needs_no_model():
    assert resolve_target(Settings(model="none", base_url="nonsense")) is None


def test_without_key_or_url_the_embedded_model_is_fetched(monkeypatch):
    fetched = []
    monkeypatch.setattr(embedded, "locate_model", lambda name, notify: fetched.append(name))
    target = resolve_target(Settings(max_cost=0))
    assert (target.embedded, target.context, target.price.input) == (True, 4096, 0)
    assert "this machine" in target.destination
    assert fetched == ["local"]


def test_a_dry_or_offline_run_downloads_nothing(tmp_path):
    assert resolve_target(Settings(), download=False).vocabulary.count("some words") > 0
    assert resolve_target(Settings(offline=True)).embedded
    assert not (tmp_path / "models").exists()


def test_a_key_alone_means_the_hosted_default_and_is_not_kept(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    target = resolve_target(Settings())
    assert target.name == HOSTED_DEFAULT
    assert target.destination == "the text goes to https://api.openai.com/v1"
    assert target.vocabulary.kind == "openai"
    assert KEY.encode() not in pickle.dumps(target)
    assert pickle.loads(pickle.dumps(target)) == target


def test_local_wins_over_a_key_and_a_url(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert resolve_target(Settings(model="local"), download=False).embedded


def test_the_one_model_of_a_server_is_taken(monkeypatch):
    with FakeServer(None, models=["tiny"]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        target = resolve_target(Settings())
    assert (target.name, target.price, target.vocabulary.kind) == ("tiny", None, "estimate")


@pytest.mark.parametrize(("models", "message"), [(["b", "a"], "a, b"), (None, "lists no models")])
def test_a_server_without_exactly_one_model_asks_for_a_name(models, message):
    with FakeServer(None, models=models) as server, pytest.raises(UsageError, match=message):
        resolve_target(Settings(base_url=server.url))


def test_listing_models_names_a_bad_key_without_echoing_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    routes = {"/v1/models": error(401, "Wrong key: hunter2")}
    with FakeServer(None, routes=routes) as server, pytest.raises(RunStopped, match="key") as info:
        resolve_target(Settings(base_url=server.url))
    assert "hunter2" not in str(info.value)


def test_listing_models_names_a_dead_endpoint():
    with socket.socket() as unheard, pytest.raises(RunStopped, match="connection refused"):
        unheard.bind(("127.0.0.1", 0))
        resolve_target(Settings(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"))


@pytest.mark.parametrize("name", ["tiny", "localmodel", "served.gguf"])
def test_a_named_model_needs_no_request(name):
    with FakeServer(None) as server:
        target = resolve_target(Settings(model=name, base_url=server.url, context=9000))
    assert (target.name, target.embedded, target.context) == (name, False, 9000)
    assert server.calls == []


def test_a_cap_needs_a_price():
    with pytest.raises(UsageError, match="--price"):
        resolve_target(Settings(model="tiny", base_url="http://127.0.0.1:1/v1", max_cost=1))


@pytest.mark.parametrize(
    ("given", "url", "service"),
    [
        ("https://api.openai.com", "https://api.openai.com/v1", "openai"),
        ("https://api.openai.com.example/v1", "https://api.openai.com.example/v1", "other"),
        ("https://openrouter.ai/api/v1/", "https://openrouter.ai/api/v1", "openrouter"),
        ("https://r.openai.azure.com/", "https://r.openai.azure.com/openai/v1", "azure"),
        ("http://[::1]:80/v1/chat/completions", "http://[::1]:80/v1", "other"),
    ],
)
def test_urls_are_taken_as_people_paste_them(given, url, service):
    endpoint = parse_endpoint(given)
    assert (endpoint.url, endpoint.service) == (url, service)


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8000",
        "http://",
        "http://a:port",
        "http://a b",
        "http://[::1",
        f"http://me:{KEY}@a/v1",
        f"http://a/v1?api-key={KEY}",
    ],
)
def test_a_bad_url_is_refused_without_being_echoed(url):
    with pytest.raises(UsageError, match="base URL") as info:
        parse_endpoint(url)
    assert KEY not in str(info.value)
