import os

import pytest

from summarizer import cores
from summarizer.run.workers import MAX_PROCESSES, process_count


@pytest.mark.parametrize(
    ("quota", "usable", "workers"),
    [("250000 100000", 3, 3), ("100000 100000", 1, 0), ("max 100000", 64, MAX_PROCESSES)],
)
def test_a_containers_quota_limits_the_cores_and_the_workers(
    tmp_path, monkeypatch, quota, usable, workers
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(cores, "CPU_QUOTA", tmp_path / "cpu.max")
    cores.CPU_QUOTA.write_text(f"{quota}\n")
    assert cores.usable_cores() == usable
    assert process_count(100_000) == workers
