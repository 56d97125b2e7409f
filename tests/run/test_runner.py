"""Any model step runs alike at once, in a dry run, through files and through batches."""

import asyncio
import json
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest

from summarizer.ask.step import Step, Verified, run_step
from summarizer.llm import tokens
from summarizer.llm.faults import ContentFiltered
from summarizer.llm.model import ModelSettings, choose_model
from summarizer.run.batch import through_api
from summarizer.run.runner import open_runner
from summarizer.run.settings import LIVE, Delivery
from tests.fake_server import FakeServer, completion, prompt_of
from tests.llm.asking import question
from tests.run.batch.batch_server import BatchServer, result_line


@dataclass(frozen=True)
class Double(Step):
    number: int
    vocabulary = tokens.estimate()

    def request(self):
        return question(self.number)

    def verify(self, answer):
        return Verified(int(answer.fix))


def doubling(body):
    number = int(prompt_of(body).split()[1][1:])
    return completion({"fix": str(2 * number)}) if number else completion("", refusal="No.")


def opened(url, delivery=LIVE, **options):
    settings = ModelSettings(model="m", base_url=url, price=(1000.0, 2000.0), **options)
    return open_runner(choose_model(delivery.applied_to(settings)), delivery, job="test")


def quadruple(url, delivery=LIVE):
    """Each number takes two rounds, and its second round has two requests."""

    async def work(number, client):
        twice = await run_step(Double(number), client)
        # Both steps end before either's `Pending` is raised, so both requests join the round.
        asked = (run_step(Double(each), client) for each in (twice, twice + 100))
        ends = await asyncio.gather(*asked, return_exceptions=True)
        for end in ends:
            if isinstance(end, BaseException):
                raise end
        return ends

    results = {}
    with opened(url, delivery) as runner:
        runner.run([1, 3], work, results.__setitem__, title="")
    return results, runner.totals


EXPECTED = {1: [4, 204], 3: [12, 212]}


def test_steps_are_answered_in_order_cached_and_capped():
    steps = [Double(number) for number in range(60)]
    with FakeServer(doubling) as server:
        with opened(server.url, max_cost=2, concurrency=1) as capped:
            some = capped.run_steps(steps, title="")
            assert capped.run_steps(steps[1:2], title="") == [None]
        with opened(server.url) as free:
            every = free.run_steps(steps, title="")
    assert "cost cap" in capped.totals.stopped
    assert capped.totals.usage.cost <= 2
    assert some[-1] is None
    assert isinstance(every[0], ContentFiltered)
    assert every[1:] == list(range(2, 120, 2))
    assert free.totals.usage.cache_hits == sum(isinstance(each, int) for each in some) > 0


def test_results_are_kept_on_the_callers_thread_and_not_on_the_event_loop():
    kept = []
    with FakeServer(doubling) as server, opened(server.url) as runner:
        runner.run([Double(1)], run_step, lambda *_: kept.append(threading.get_ident()), title="")
    assert kept == [threading.get_ident()]


def test_a_dry_run_counts_what_the_cache_lacks_and_sends_nothing():
    with FakeServer(doubling) as server:
        with opened(server.url) as runner:
            runner.run_steps([Double(1)], title="")
        results, totals = quadruple(server.url, Delivery(dry_run=True))
    assert (results, len(server.requests)) == ({}, 1)
    assert (totals.usage.requests, totals.usage.cache_hits, totals.waiting) == (3, 1, 2)
    assert totals.usage.cost > 0


def test_a_batch_takes_a_round_for_each_link_of_a_chain(monkeypatch):
    monkeypatch.setattr(through_api, "FIRST_POLL_SECONDS", 0.001)
    with BatchServer(doubling) as server:
        results, totals = quadruple(server.url, Delivery(batch=True))
    assert (results, server.sizes) == (EXPECTED, [2, 4])
    assert (totals.usage.cache_hits, totals.usage.cost) == (0, pytest.approx(6 * 0.14 / 2))


def test_request_files_lead_to_the_same_results():
    requests, answers, sizes = Path("in.jsonl"), Path("out.jsonl"), []
    quadruple(None, Delivery(requests=requests))
    while lines := requests.read_text().splitlines():
        sizes.append(len(lines))
        rows = (result_line(json.loads(line), doubling) for line in lines)
        answers.write_text("\n".join(map(json.dumps, rows)))
        results, totals = quadruple(None, Delivery(requests=requests, results=(answers,)))
    assert (results, sizes, totals.waiting) == (EXPECTED, [2, 4], 0)
