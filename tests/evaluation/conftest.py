import json
import sys
from dataclasses import dataclass

import pytest

from summarizer.cli.main import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)

    @property
    def block(self):
        return self.report["suites"][0]["scores"][0]


@pytest.fixture
def run_eval(monkeypatch, capsys):
    """Runs `summarize eval` in this process, which spares each test the imports."""

    def run(*arguments, server=None):
        model = ["--base-url", server.url] if server else ["--model", "none"]
        monkeypatch.setattr(sys, "argv", ["summarize", "eval", *model, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run
