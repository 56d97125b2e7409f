import os
import subprocess
import sys
import time

import psutil
import pytest

from summarizer.job import Job
from summarizer.run import threads
from summarizer.run.plan import make_plan
from summarizer.run.settings import Settings
from summarizer.run.workers import WorkerDied
from summarizer.sources import scan
from tests.conftest import ROOT
from tests.run.batch.forum import write_forum

pytestmark = pytest.mark.slow


class Fatal(Job):
    """Ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (9,)


@pytest.fixture(autouse=True)
def two_processes(monkeypatch):
    monkeypatch.setattr(threads, "process_count", lambda total: 2)


def run(count, fatal):
    """The failure of each topic, and why the run stopped."""
    plan, failures = make_plan(Settings(model="none")), {}

    def keep(job, outcome):
        failures[outcome.identity.topic_id] = outcome.failure

    with scan([write_forum(count)]) as dump:
        jobs = [(Fatal if t.identity.topic_id in fatal else Job)(t) for t in dump]
        totals = threads.run_threads(jobs, plan, keep)
    return failures, totals.stopped


def test_a_worker_that_dies_costs_only_its_own_thread():
    expected = {number: str(WorkerDied()) if number == 20 else None for number in range(1, 51)}
    assert run(50, {20}) == (expected, None)


def test_workers_that_always_die_stop_the_run(monkeypatch):
    monkeypatch.setattr(threads, "MOST_DEATHS", 1)
    assert "keep dying" in run(32, range(5, 33))[1]


def test_no_worker_outlives_a_killed_run():
    program = (
        "from summarizer.run.workers import WorkerProcess\n"
        "workers = [WorkerProcess(None), WorkerProcess(None)]\nprint(flush=True)\ninput()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, **pipes) as driver:
        driver.stdout.readline()
        workers = psutil.Process(driver.pid).children()
        driver.kill()
    assert len(workers) == 2
    wait_until_gone(workers)


def wait_until_gone(workers):
    deadline = time.monotonic() + 90
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
