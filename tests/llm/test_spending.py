import random
from datetime import UTC, datetime
from types import SimpleNamespace

import genai_prices
import pytest

from summarizer.errors import RunStopped
from summarizer.llm import live_sender, prices
from summarizer.llm.endpoint import OPENAI_URL, parse_endpoint
from summarizer.llm.model import ModelSettings, choose_model
from summarizer.llm.prices import Tokens, list_price
from tests.fake_server import DROP, FakeServer, completion, prompt_of
from tests.llm.asking import GOOD, ask, in_turn, questions

PRICE = (1000.0, 2000.0)
DICE = random.Random(2)
LOOPBACK = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("prompt", [5_000, 400_000])
def test_costs_agree_with_the_price_library(prompt, batch):
    usage = genai_prices.Usage(
        input_tokens=prompt, output_tokens=300, cache_read_tokens=1000, cache_write_tokens=2000
    )
    context = {"processing": "batch"} if batch else None
    listed = genai_prices.calc_price(
        usage, "gpt-6-luna", provider_id="openai", price_context=context
    )
    price = list_price("gpt-6-luna", parse_endpoint(OPENAI_URL))
    tokens = Tokens(prompt=prompt, completion=300, cached=1000, cache_writes=2000)
    assert price.cost(tokens, batch=batch) == pytest.approx(float(listed.total_price))
    assert price.ceiling(tokens) > price.cost(Tokens(prompt=prompt, completion=300))


@pytest.mark.parametrize(
    ("model", "url", "known"),
    [
        ("gpt-4o-mini", LOOPBACK, True),
        ("openai/gpt-4o-mini", LOOPBACK, True),
        ("models/gemini-2.5-flash", LOOPBACK, True),
        ("models/gemini-2.5-pro", "https://generativelanguage.googleapis.com/v1beta/openai", True),
        ("openai/gpt-4o-mini", "https://openrouter.ai/api/v1", True),
        ("gpt-4o-mini", "https://r.openai.azure.com", True),
        ("my-deployment", "https://r.openai.azure.com", False),
        ("gpt-9-unheard-of", OPENAI_URL, False),
        ("mistral-7b", LOOPBACK, False),
        ("gpt-oss-20b", "https://gpu.example/v1", False),
    ],
)
def test_a_price_is_known_only_where_it_applies(model, url, known):
    price = list_price(model, parse_endpoint(url))
    assert price.input > 0 if known else price is None


def test_a_price_follows_the_hour_and_the_cap_reserves_the_dearest(monkeypatch):
    model = choose_model(
        ModelSettings(model="deepseek-v4-flash", base_url="https://api.deepseek.com")
    )
    seen = []
    for hour in (12, 2):  # Off-peak, then peak.
        moment = datetime(2026, 12, 1, hour, tzinfo=UTC)
        monkeypatch.setattr(prices, "datetime", SimpleNamespace(now=lambda zone, at=moment: at))
        seen.append((model.price.output, model.price_for_cap().output))
    assert seen == [(0.6, 1.2), (1.2, 1.2)]


def test_an_unknown_price_is_not_zero_and_a_given_one_is_used():
    with FakeServer(in_turn(completion(GOOD, usage=(100, 20)))) as server:
        assert ask(server).usage.cost is None
        given = ask(server, model="gpt-6-luna", price=PRICE)
    assert given.usage.cost == pytest.approx(0.14)


def test_a_reply_without_usage_is_estimated_rather_than_free():
    with FakeServer(in_turn(completion(GOOD, usage=None))) as server:
        usage = ask(server, price=PRICE).usage
    assert usage.prompt_tokens == 6 and usage.completion_tokens > 0 and usage.cost > 0


class Biller:
    """Bills every request that it receives, whatever becomes of the reply."""

    def __init__(self, outcome, tokens):
        self.outcome, self.tokens, self.bills = outcome, tokens, []

    def __call__(self, body):
        usage = (self.tokens(prompt_of(body)), body["max_tokens"])
        self.bills.append((usage[0] * PRICE[0] + usage[1] * PRICE[1]) / 1e6)
        return self.outcome(usage)


def mixed(usage):
    replies = [completion(GOOD, usage=usage), completion({}, usage=usage), DROP]
    return DICE.choices(replies, [20, 3, 1])[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outcome", "tokens", "least"),
    [
        pytest.param(lambda u: completion(GOOD, usage=u), lambda t: len(t) // 4, 0.9, id="plain"),
        pytest.param(lambda u: completion(GOOD, usage=u), len, 0.9, id="a token a byte"),
        pytest.param(lambda u: completion(GOOD, usage=u), lambda t: 3000, 0.8, id="own prompt"),
        pytest.param(mixed, len, 0.8, id="re-asks and lost replies"),
        pytest.param(lambda u: completion(GOOD, usage=None), len, 0.5, id="no usage"),
    ],
)
def test_the_cap_holds_and_most_of_it_is_used(monkeypatch, outcome, tokens, least):
    monkeypatch.setattr(live_sender, "FIRST_WAIT", 0.001)
    biller = Biller(outcome, tokens)
    with FakeServer(biller, delay=0.01) as server:
        requests = questions(150, words=100)
        asked = ask(server, *requests, price=PRICE, max_cost=20, concurrency=32)
    assert 20 * least <= sum(biller.bills) <= 20
    assert isinstance(asked.results[-1], RunStopped) and "--max-cost" in str(asked.results[-1])
    assert server.peak > 1


def test_a_capped_run_resumes_without_paying_twice():
    with FakeServer(in_turn(GOOD)) as server:
        first = ask(server, *questions(30), price=PRICE, max_cost=1)
        second = ask(server, *questions(30), price=PRICE, max_cost=100)
        nothing = ask(server, *questions(31), price=PRICE, max_cost=0)
    assert 0 < len(first.replies) == second.usage.cache_hits < 30
    assert len(server.requests) == len(nothing.replies) == 30


def hidden(prompt, shown, thinking):
    total = prompt + shown + thinking
    return {"prompt_tokens": prompt, "completion_tokens": shown, "total_tokens": total}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("usage", "thinking"),
    [
        pytest.param(lambda p, c, t: {"prompt_tokens": p}, lambda n: 0, id="no completion"),
        pytest.param(lambda p, c, t: {"completion_tokens": c}, lambda n: 0, id="no prompt"),
        pytest.param(lambda p, c, t: {"total_tokens": p + c + t}, lambda n: 900, id="total only"),
        pytest.param(hidden, lambda n: 900, id="hidden thinking"),
        pytest.param(hidden, lambda n: 500 + n * 370 % 900, id="of varying length"),
        pytest.param(hidden, lambda n: 900 * (n > 2), id="not in the first replies"),
    ],
)
def test_the_cap_holds_with_partial_usage_and_hidden_thinking(usage, thinking):
    bills = []

    def script(body):
        tokens = (100, body["max_tokens"], thinking(len(bills)))
        bills.append((tokens[0] * PRICE[0] + sum(tokens[1:]) * PRICE[1]) / 1e6)
        return completion(GOOD, usage=usage(*tokens))

    with FakeServer(script, delay=0.01) as server:
        asked = ask(server, *questions(150, words=100), price=PRICE, max_cost=20, concurrency=32)
    assert 3 < sum(bills) <= 20
    assert isinstance(asked.results[-1], RunStopped)


def test_hidden_thinking_is_in_the_cost_shown():
    with FakeServer(in_turn(completion(GOOD, usage=hidden(100, 20, 480)))) as server:
        usage = ask(server, price=PRICE).usage
    assert (usage.completion_tokens, usage.cost) == (500, pytest.approx(1.1))
