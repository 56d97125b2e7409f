import pickle
import socket

import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.llm import embedded
from summarizer.llm.endpoint import parse_endpoint
from summarizer.llm.model import HOSTED_DEFAULT, ModelSettings, choose_model
from tests.fake_server import FakeServer, error

KEY = "sk-test-0123456789abcdef"


def test_none_needs_no_model():
    assert choose_model(ModelSettings(model="none", base_url="nonsense")) is None


def test_without_key_or_url_the_embedded_model_is_fetched(monkeypatch):
    fetched = []
    monkeypatch.setattr(embedded, "locate_model", lambda name: fetched.append(name))
    model = choose_model(ModelSettings(max_cost=0))
    assert (model.embedded, model.context, model.price.input) == (True, 4096, 0)
    assert "this machine" in model.destination
    assert fetched == ["local"]


def test_a_dry_or_offline_run_downloads_nothing(tmp_path):
    assert choose_model(ModelSettings(), download=False).vocabulary.count("some words") > 0
    assert choose_model(ModelSettings(offline=True)).embedded
    assert not (tmp_path / "models").exists()


def test_a_key_alone_means_the_hosted_default_and_is_not_kept(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = choose_model(ModelSettings())
    assert model.name == HOSTED_DEFAULT
    assert model.destination == "the text goes to https://api.openai.com/v1"
    assert model.vocabulary.kind == "openai"
    assert KEY.encode() not in pickle.dumps(model)
    assert pickle.loads(pickle.dumps(model)) == model


def test_local_wins_over_a_key_and_a_url(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    assert choose_model(ModelSettings(model="local"), download=False).embedded


def test_the_one_model_of_a_server_is_taken(monkeypatch):
    with FakeServer(None, models=["tiny"]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        model = choose_model(ModelSettings())
    assert (model.name, model.price, model.vocabulary.kind) == ("tiny", None, "estimate")


@pytest.mark.parametrize(("models", "message"), [(["b", "a"], "a, b"), (None, "lists no models")])
def test_a_server_without_exactly_one_model_asks_for_a_name(models, message):
    with FakeServer(None, models=models) as server, pytest.raises(UsageError, match=message):
        choose_model(ModelSettings(base_url=server.url))


def test_listing_models_names_a_bad_key_without_echoing_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    routes = {"/v1/models": error(401, "Wrong key: hunter2")}
    with FakeServer(None, routes=routes) as server, pytest.raises(RunStopped, match="key") as info:
        choose_model(ModelSettings(base_url=server.url))
    assert "hunter2" not in str(info.value)


def test_listing_models_names_a_dead_endpoint():
    with socket.socket() as unheard, pytest.raises(RunStopped, match="connection refused"):
        unheard.bind(("127.0.0.1", 0))
        choose_model(ModelSettings(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"))


@pytest.mark.parametrize("name", ["tiny", "localmodel", "served.gguf"])
def test_a_named_model_needs_no_request(name):
    with FakeServer(None) as server:
        model = choose_model(ModelSettings(model=name, base_url=server.url, context=9000))
    assert (model.name, model.embedded, model.context) == (name, False, 9000)
    assert server.calls == []


def test_a_cap_needs_a_price():
    with pytest.raises(UsageError, match="--price"):
        choose_model(ModelSettings(model="tiny", base_url="http://127.0.0.1:1/v1", max_cost=1))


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
