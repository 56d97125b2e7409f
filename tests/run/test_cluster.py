"""A real scheduler and real worker processes, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from summarizer.run import cluster as driver
from summarizer.run import cluster_worker
from tests.fake_server import FakeServer, completion, error
from tests.run.batch.forum import answer, entries, invention, is_reask, number_of, run, write_forum

pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
WORKER_KEY = "the-key-of-the-workers"
START_SECONDS = 120


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []
        file = folder / "scheduler.json"
        self.scheduler, log = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self._await(lambda: file.exists() and file.read_text().endswith("}"), log)
        self.address = json.loads(file.read_text())["address"]

    def staff(self, count, key=WORKER_KEY):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = (self.address, "--no-nanny", "--nthreads", "1", "--memory-limit", "0")
        new = [self._start("worker", *options, key=key) for _ in range(count - len(self.workers))]
        for worker, log in new:
            self._await(lambda log=log: "Registered to" in log.read_text(), log)
            self.workers.append(worker)
        return self

    def _start(self, role, *options, key=""):
        log = self.folder / f"{len(self.processes)}.log"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        own = {"OPENAI_API_KEY": key, "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        with log.open("w") as file:
            process = subprocess.Popen(
                command, stdout=file, stderr=file, cwd=self.folder, env=os.environ | own
            )
        self.processes.append(process)
        return process, log

    def _await(self, ready, log):
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if time.monotonic() > deadline:
                self.close()
                pytest.fail(log.read_text())
            time.sleep(0.05)

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()


@contextmanager
def started(folder):
    cluster = Cluster(folder)
    try:
        yield cluster
    finally:
        cluster.close()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    return shared.staff(2)


def summarise(server, *options):
    return run("dumps", "--model", "m", "--base-url", server.url, *options)


def killing(process, script, *, at):
    seen = []

    def kill_midway(body):
        seen.append(body)
        if len(seen) >= at:
            process.kill()
        return script(body)

    return kill_midway


class BusiestWorker:
    """The one that has most connections to the server when it is first killed."""

    def __init__(self, cluster, server):
        self.workers, self.port = list(cluster.workers), urlsplit(server.url).port
        self.lock, self.chosen = threading.Lock(), None

    def kill(self):
        with self.lock:
            self.chosen = self.chosen or max(self.workers, key=self._connections)
            self.chosen.kill()

    def _connections(self, worker):
        found = psutil.Process(worker.pid).net_connections()
        return sum(bool(each.raddr) and each.raddr.port == self.port for each in found)


def test_entries_equal_one_machines_though_a_worker_is_killed(cluster, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key-of-the-driver")
    write_forum(60)

    def script(body):
        return invention(body) if number_of(body) % 5 == 0 and not is_reask(body) else answer(body)

    with FakeServer(script) as server:
        _, alone, _ = summarise(server, "--kb", "alone", "--cache", "alone-cache")
    with FakeServer(killing(cluster.workers[0], script, at=30), delay=0.1) as server:
        code, report, said = summarise(server, "--scheduler", cluster.address)
        sent = len(server.requests + server.checks)
        _, again, _ = summarise(server, "--scheduler", cluster.address, "--kb", "again")
    assert (code, report["summarized"]) == (0, 60)
    assert "has left" in said
    assert entries() == entries("alone") == entries("again")
    assert server.peak > 4  # One machine's default.
    assert alone["requests"] <= sent <= report["requests"]
    assert (again["requests"], len(server.requests + server.checks)) == (0, sent)
    assert {call.headers["authorization"] for call in server.calls} == {f"Bearer {WORKER_KEY}"}
    assert not list(cluster.folder.rglob("*.sqlite3")) + list(cluster.folder.rglob("cache.db"))


def test_the_cap_counts_what_a_killed_worker_had_in_flight(cluster):
    write_forum(60)

    def dearest(body):
        return completion(answer(body), usage=(100, body["max_tokens"]))

    with FakeServer(None, delay=0.1) as server:
        server.script = killing(BusiestWorker(cluster, server), dearest, at=8)
        options = ("--scheduler", cluster.address, "--price", "0,100", "--max-cost", "3")
        code, report, _ = summarise(server, *options)
    assert code == 1
    assert "cost cap" in report["stopped"]
    assert 2 < sum(body["max_tokens"] for body in server.requests) * 100 / 1e6 <= 3
    assert 0 < report["summarized"] < len(server.requests)


def test_workers_close_their_connections_when_the_run_ends(shared):
    """An embedded model stops when its connection closes."""
    write_forum(2)
    with FakeServer(answer) as server:
        assert summarise(server, "--scheduler", shared.staff(1).address)[0] == 0
        deadline = time.monotonic() + 5
        while server.connections and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not server.connections


def test_another_version_on_the_workers_is_refused(shared, monkeypatch):
    write_forum(1)
    monkeypatch.setattr(cluster_worker, "PIPELINE_VERSION", 0)
    code, _, said = run("dumps", "--model", "none", "--scheduler", shared.staff(1).address)
    assert code == 1
    assert "same version" in said


def test_a_cluster_without_workers_a_key_or_its_scheduler_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "FIRST_WORKER_SECONDS", 0.1)
    monkeypatch.setenv("OPENAI_API_KEY", "the-key-of-the-driver")
    write_forum(40)
    with started(tmp_path) as cluster, FakeServer(lambda body: error(401)) as server:
        code, _, said = summarise(server, "--scheduler", cluster.address)
        assert (code, "no workers" in said) == (2, True)

        code, report, _ = summarise(server, "--scheduler", cluster.staff(1, key="").address)
        assert (code, "environment of every worker" in report["stopped"]) == (1, True)

        server.script = killing(cluster.scheduler, answer, at=10)
        code, report, _ = summarise(server, "--scheduler", cluster.address)
        assert (code, "scheduler no longer answers" in report["stopped"]) == (1, True)
        assert (len(entries()), report["failed"]) == (report["summarized"], 0)


def test_a_dead_address_is_named(monkeypatch):
    monkeypatch.setattr(driver, "CONNECT_SECONDS", 0.3)
    write_forum(1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        code, _, said = run("dumps", "--model", "none", "--scheduler", address)
    assert code == 2
    assert f"No Dask scheduler answers at {address}" in said


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    write_forum(1)
    code, _, said = run("dumps", "--model", "none", "--scheduler", "unused")
    assert code == 2
    assert "`dask` extra" in said
