"""A second model, and plain requests, share a run's cache, cost cap and batch rounds."""

import asyncio

import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.llm.client import open_client
from summarizer.llm.faults import Refused
from summarizer.llm.model import choose_model, second_model
from summarizer.llm.settings import ModelSettings
from summarizer.pipeline import consult
from summarizer.run import loop
from summarizer.run.batch import rounds
from tests.fake_server import FakeServer, completion, prompt_of
from tests.llm.asking import GOOD, question, questions
from tests.run.batch.batch_server import BatchServer
from tests.run.batch.forum import answer, entries, run, write_forum

PRICE = (1000.0, 2000.0)  # A reply of the fake server then costs $0.14.


def settings_for(server, **options):
    return ModelSettings(model="first", base_url=server.url, price=PRICE, **options)


def test_two_models_spend_from_one_cap_and_have_their_own_cached_replies():
    async def ask_both(settings):
        other = second_model("second", settings, notify=print)
        async with open_client(choose_model(settings), notify=print) as client:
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


def test_a_cap_refuses_a_second_model_of_unknown_price():
    settings = ModelSettings(model="gpt-4o-mini", base_url="http://127.0.0.1:1/v1", max_cost=1)
    with pytest.raises(UsageError, match="unheard-of"):
        second_model("unheard-of", settings, notify=print)


def test_a_second_models_requests_go_in_a_batch_of_their_own(monkeypatch):
    async def consult_twice(asked, recipe, client):
        outcome = await consult(asked, recipe, client)
        other = second_model("second", client.model.settings, notify=print)
        await client.ask(question(outcome.identity.topic_id), model=other)
        return outcome

    monkeypatch.setattr(loop, "consult", consult_twice)
    monkeypatch.setattr(rounds, "FIRST_POLL_SECONDS", 0.001)
    write_forum(3)
    with BatchServer(lambda body: answer(body) if body["model"] == "first" else GOOD) as server:
        code, report, _ = run("batch", "dumps", "--model", "first", "--base-url", server.url)
    models = [{line["body"]["model"] for line in server.lines(b)} for b in server.batches.values()]
    assert models == [{"first"}, {"second"}]
    assert (code, report["summarized"], report["requests"]) == (0, 3, 6)


def test_many_requests_are_answered_in_order_cached_and_capped():
    def script(body):
        name = prompt_of(body).split()[1]
        return completion("", refusal="No.") if name == "q1" else completion({"fix": name})

    with FakeServer(script) as server:
        capped = choose_model(settings_for(server, max_cost=2, concurrency=1))
        some, first = loop.ask_all(questions(30), capped, notify=print)
        every, second = loop.ask_all(
            questions(30), choose_model(settings_for(server)), notify=print
        )
    assert "cost cap" in first.stopped
    assert first.usage.cost <= 2
    assert some[-1] is None
    assert isinstance(every[1], Refused)
    assert [reply.fix for reply in every[2:]] == [f"q{number}" for number in range(2, 30)]
    assert second.usage.cache_hits == sum(hasattr(reply, "fix") for reply in some) > 0


def test_a_failed_check_is_reported_and_made_by_the_next_run():
    write_forum(2)
    ruling = "No idea."
    with FakeServer(lambda body: ruling if body["model"] == "judge" else answer(body)) as server:
        command = ("run", "dumps", "--base-url", server.url, "--check", "judge", "--check-all")
        _, _, said = run(*command)
        assert said.count("The check could not be made") == 1
        ruling = {"fix_is_faithful": True}
        assert [run(*command)[1]["requests"] for _ in range(2)] == [2, 0]
    assert [entry.warnings for entry in entries()] == [(), ()]
