import os
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil
import pytest

from summarizer.job import Job
from summarizer.run.backend import preparing_here
from summarizer.run.loop import WORKER_DIED, work
from summarizer.run.plan import make_plan
from summarizer.run.settings import Settings
from summarizer.run.workers import open_pool
from summarizer.sources import Topic, scan
from tests.conftest import ROOT
from tests.run.batch.forum import write_forum


@dataclass(frozen=True)
class Fatal(Topic):
    def to_thread(self):
        os._exit(9)


def run(count, fatal, forks):
    """The failure of each topic, and why the run stopped."""
    plan, failures = make_plan(Settings(model="none"), print), {}

    def keep(job, outcome):
        failures[outcome.identity.topic_id] = outcome.failure

    with scan([write_forum(count)]) as dump, open_pool(forks=forks) as pool:
        jobs = [Job(Fatal(t._copy) if t.identity.topic_id in fatal else t) for t in dump]
        totals = work(jobs, plan, keep, total=count, backend=preparing_here(plan, 2, pool))
    return failures, totals.stopped


@pytest.mark.parametrize("forks", [0, 2])
def test_a_worker_that_dies_costs_only_its_own_thread(forks):
    expected = {number: WORKER_DIED if number == 20 else None for number in range(1, 51)}
    assert run(50, {20}, forks) == (expected, None)


def test_workers_that_always_die_stop_the_run():
    assert "keep dying" in run(32, range(5, 33), 0)[1]


@pytest.mark.parametrize("start", ["Worker.spawned()", "Worker.forked(workers)"])
def test_no_worker_outlives_a_killed_run(start):
    program = (
        "from summarizer.run.workers import Worker\nworkers = []\n"
        f"for _ in range(2): workers.append({start})\nprint(flush=True)\ninput()"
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
