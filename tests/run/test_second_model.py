"""A second model shares a run's cache, cost cap and batch rounds."""

import asyncio

import pytest

from summarizer.errors import RunStopped
from summarizer.llm.client import open_client
from summarizer.llm.model import ModelSettings, choose_model, second_model
from summarizer.run.batch import through_api
from tests.fake_server import FakeServer, completion
from tests.llm.asking import GOOD, question, questions
from tests.run.batch.batch_server import BatchServer
from tests.run.batch.forum import answer, entries, run, write_forum

PRICE = (1000.0, 2000.0)  # A reply of the fake server then costs $0.14.


def settings_for(server, **options):
    return ModelSettings(
        model="first", base_url=server.url, price=PRICE, prices={"second": PRICE}, **options
    )


def test_two_models_spend_from_one_cap_and_have_their_own_cached_replies():
    async def ask_both(settings):
        other = second_model("second", settings)
        async with open_client(choose_model(settings)) as client:
            with pytest.raises(RunStopped, match="cost cap"):
                for request in questions(50):
                    await client.ask(request)
                    await client.ask(request, model=other)
            await client.ask(question(0), model=other)
            return client.usage

    with FakeServer(lambda body: completion(GOOD)) as server:
        usage = asyncio.run(ask_both(settings_for(server, max_cost=2)))
    assert [body["model"] for body in server.requests[:4]] == ["first", "second"] * 2
    assert usage.cost == pytest.approx(0.14 * len(server.requests))
    assert usage.cost <= 2
    assert usage.cache_hits == 1


@pytest.mark.parametrize("price", [(), ("--price", "1,1"), ("--price", "first=1,1")])
def test_a_cap_refuses_a_second_model_that_has_no_price_of_its_own(price):
    write_forum(1)
    with FakeServer(answer) as server:
        model = "first" if price else "gpt-4o-mini"
        options = ("--model", model, "--check", "unheard-of", "--max-cost", "1", *price)
        code, _, said = run("dumps", "--base-url", server.url, *options)
    assert (code, server.requests) == (2, [])
    assert "--price unheard-of=IN,OUT" in said


@pytest.mark.parametrize(
    ("prices", "cost"), [(("1000,0", "second=10,0"), 0.101), (("1000,0",), None)]
)
def test_each_model_is_charged_at_its_own_price(prices, cost):
    def script(body):
        return completion(answer(body) if body["model"] == "first" else {"fix_is_faithful": True})

    write_forum(1)
    with FakeServer(script, check=script) as server:
        options = ("--model", "first", "--check", "second", "--check-all")
        given = (f"--price={price}" for price in prices)
        _, report, _ = run("dumps", "--base-url", server.url, *options, *given)
    assert report["cost"] == pytest.approx(cost)


def test_a_second_models_requests_go_in_a_batch_of_their_own(monkeypatch):
    monkeypatch.setattr(through_api, "FIRST_POLL_SECONDS", 0.001)
    write_forum(3)
    with BatchServer(answer) as server:
        options = ("--model", "first", "--check", "second", "--check-all")
        code, report, _ = run("batch", "dumps", "--base-url", server.url, *options)
    models = [{line["body"]["model"] for line in server.lines(b)} for b in server.batches.values()]
    assert models == [{"first"}, {"second"}]
    assert (code, report["summarized"], report["requests"]) == (0, 3, 6)


def test_a_failed_check_is_reported_and_made_by_the_next_run():
    write_forum(2)
    ruling = "No idea."
    with FakeServer(answer, check=lambda body: ruling) as server:
        command = ("run", "dumps", "--base-url", server.url, "--check", "judge", "--check-all")
        _, _, said = run(*command)
        assert said.count("The check could not be made") == 1
        ruling = {"fix_is_faithful": True}
        assert [run(*command)[1]["requests"] for _ in range(2)] == [2, 0]
    assert [entry.warnings for entry in entries()] == [(), ()]
