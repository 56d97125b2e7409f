import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from summarizer.cli.main import cli
from tests.articles.expert import expert
from tests.articles.samples import add
from tests.fake_server import FakeServer, completion

TITLE = "The GPU runs out of memory"


@pytest.fixture(autouse=True)
def entries(kb):
    add(kb, 1, "Lower the batch size.")
    add(kb, 2, "Use `no_grad`.")


@pytest.fixture
def server():
    with FakeServer(expert) as running:
        yield running


def articles(*options, **variables):
    return CliRunner().invoke(cli, ["articles", *map(str, options)], env=variables)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["fake-model", "none"])
def test_a_listing_changes_nothing_and_spends_nothing(kb, server, model):
    written = articles("--base-url", server.url, "--json")
    assert json.loads(written.stdout)[0]["title"] == TITLE
    add(kb, 3, "Reboot.", error=None, title="Something else")
    sent = len(server.requests)
    variables = {"SUMMARIZE_BASE_URL": server.url, "SUMMARIZE_MAX_COST": "1"}
    listed = articles("--json", SUMMARIZE_MODEL=model, **variables)
    assert (listed.stdout, len(server.requests)) == (written.stdout, sent)


def test_a_listing_shows_code_without_its_fence(kb):
    for topic_id in (11, 12):
        add(
            kb,
            topic_id,
            "Shift them:\n```python\nlabels -= 1\n```",
            error="KeyError: no such label",
        )
    assert "2 confirmed: Shift them: labels -= 1\n" in articles().stdout


def test_only_a_typed_none_drops_the_wording(server):
    articles("--base-url", server.url)
    assert TITLE in articles("--max-cost", 1, SUMMARIZE_MODEL="none").stdout
    assert TITLE not in articles("--model", "none").stdout


def test_the_embedded_model_is_not_fetched_for_articles():
    result = articles("--max-cost", 1)
    assert (result.exit_code, "too small" in result.stderr) == (0, True)


def test_the_cap_stops_the_requests_and_leaves_the_articles_whole(server):
    result = articles("--base-url", server.url, "--price", "9,9", "--max-cost", 0)
    assert (result.exit_code, server.requests) == (1, [])
    assert "Lower the batch size." in result.stdout and "Stopped" in result.stderr


def test_a_dry_run_sends_and_stores_nothing_and_prices_the_whole_pass(kb, server):
    result = articles("--base-url", server.url, "--price", "9,9", "--dry-run", "--json")
    forecast = json.loads(result.stdout)
    assert (forecast["requests"], forecast["checks"], server.requests) == (3, 1, [])
    assert forecast["cost"] > 0 and "1 to send" in result.stderr
    assert kb.database.rows("SELECT * FROM placements") == []


@pytest.mark.slow
def test_files_give_the_same_articles_as_a_server():
    options, rounds = ["--model", "m", "--json", "--requests", "in.jsonl"], 0
    result = articles(*options)
    while requests := list(map(json.loads, Path("in.jsonl").read_text().splitlines())):
        replies = (
            {
                "custom_id": line["custom_id"],
                "response": {"status_code": 200, "body": completion(expert(line["body"])).payload},
            }
            for line in requests
        )
        Path("out.jsonl").write_text("".join(json.dumps(reply) + "\n" for reply in replies))
        result, rounds = articles(*options, "--results", "out.jsonl"), rounds + 1
        assert result.exit_code == 0, result.stderr
    (article,) = json.loads(result.stdout)
    assert (rounds, article["title"]) == (3, TITLE)
    assert article["remedies"][0]["title"] == "Lower the batch size"


@pytest.mark.parametrize("option", ["--budget", "--calibration", "--scheduler", "--check-all"])
def test_the_options_for_entries_are_not_taken(option):
    assert "No such option" in articles(option).stderr


def test_request_files_need_a_model():
    result = articles("--requests", "in.jsonl")
    assert result.exit_code != 0 and not Path("in.jsonl").exists()
