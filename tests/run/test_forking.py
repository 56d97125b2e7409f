import os
import subprocess
import sys

import psutil
import pytest

from summarizer.errors import RunStopped, UsageError
from summarizer.run.forking import forked_call
from tests.run.test_workers import wait_until_gone


def refuse():
    raise UsageError("No such dump.")


def test_the_call_is_made_in_another_process():
    with forked_call(os.getppid) as result:
        assert result() == os.getpid()


@pytest.mark.parametrize(
    ("function", "error"), [(refuse, UsageError), (lambda: os._exit(9), RunStopped)]
)
def test_its_error_or_death_reaches_the_caller(function, error):
    with forked_call(function) as result, pytest.raises(error):
        result()


def test_a_killed_run_leaves_nothing_reading_its_dumps():
    command = [sys.executable, "-m", "summarizer", "-", "--model", "none"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stderr.readline()
        children = psutil.Process(run.pid).children()
        run.kill()
        assert children
        wait_until_gone(children)
