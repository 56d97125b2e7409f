import asyncio
import pickle
from contextlib import contextmanager

import pytest

from summarizer.errors import RunStopped
from summarizer.llm import embedded, faults
from summarizer.llm.client import open_client
from summarizer.llm.model import ModelSettings, choose_model
from summarizer.llm.raw import RawReply, ServerFacts
from tests.fake_server import FakeServer, completion
from tests.llm.asking import GOOD, ask, in_turn, question, questions


class Remote:
    def __init__(self, *replies):
        self.replies, self.closed = list(replies), False

    async def probe(self, model):
        return ServerFacts()

    async def send(self, body):
        pickle.dumps(body)
        if not self.replies:
            await asyncio.Event().wait()
        return pickle.loads(pickle.dumps(self.replies.pop(0)))

    async def aclose(self):
        self.closed = True


def test_another_connection_keeps_retries_and_cache_in_the_driver():
    good = RawReply(status=200, payload=completion(GOOD).payload)
    remote = Remote(RawReply(failure="dropped"), good)
    with FakeServer(None) as unused:
        assert ask(unused, connection=remote).only.usage.requests == 2
        assert ask(unused).usage.cache_hits == 1
    assert remote.closed and unused.calls == []


def test_a_cancelled_ask_hands_its_place_to_an_identical_one():
    settings = ModelSettings(model="m", base_url="http://127.0.0.1:1/v1", concurrency=1)
    remote = Remote()

    async def run():
        opened = open_client(choose_model(settings), connect=lambda _: remote)
        async with asyncio.timeout(20), opened as client:
            first, second = (asyncio.create_task(client.ask(question(), shrink=None)) for _ in "ab")
            await asyncio.sleep(0)
            remote.replies.append(RawReply(status=200, payload=completion(GOOD).payload))
            first.cancel()
            return await second

    assert asyncio.run(run()).answer.fix == "Reboot."


@pytest.fixture
def llama(monkeypatch):
    """A fake in the place of the embedded server, which records its starts and stops."""
    with FakeServer(in_turn(GOOD)) as server:
        server.events = []

        @contextmanager
        def serve(path, *, slots, context):
            server.events.append((slots, context))
            try:
                yield server.url
            finally:
                server.events.append("stopped")

        monkeypatch.setattr(embedded, "serve", serve)
        monkeypatch.setattr(embedded, "locate_model", lambda name: None)
        yield server


def test_the_embedded_server_runs_only_when_needed_and_gets_no_key(llama, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789abcdef")
    for _ in range(2):
        asked = ask(None, *questions(3), model="local")
        assert (len(asked.replies), asked.usage.cost) == (3, 0)
    assert llama.events == [(2, 4096), "stopped"]
    assert len(llama.calls) == 3 and "sk-test" not in str(llama.calls)


def test_the_embedded_model_is_not_asked_twice_for_a_cut_off_reply(llama):
    llama.script = in_turn(completion("{", finish="length"))
    assert isinstance(ask(None, model="local").only, faults.CutOff)
    assert len(llama.requests) == 1


def test_a_dead_embedded_server_stops_the_run(llama):
    llama.close()
    assert isinstance(ask(None, model="local").only, RunStopped)
