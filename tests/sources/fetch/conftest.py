import json

import pytest
import tenacity
from click.testing import CliRunner

from summarizer.cli.main import cli
from summarizer.sources.fetch import client


@pytest.fixture
def fetch(monkeypatch):
    """Fetches into ./dump, quickly, and returns the report. The forum's log starts afresh."""
    monkeypatch.setattr(client, "BACKOFF", tenacity.wait_none())
    monkeypatch.delenv("DISCOURSE_API_KEY", raising=False)
    monkeypatch.delenv("DISCOURSE_API_USERNAME", raising=False)

    def run(forum, *arguments, url=None, rpm=("--rpm", "1e6"), exit_code=0):
        forum.requests.clear()
        arguments = [url or forum.url, "--out", "dump", "--json", *rpm, *arguments]
        result = CliRunner().invoke(cli, ["fetch", *arguments], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)

    return run
