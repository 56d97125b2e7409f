"""Entries that an earlier way of reading errors made gain the present one on the next run."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from summarizer.articles import load_articles
from summarizer.cli.main import cli
from summarizer.kb import Filters, KnowledgeBase

OLD = "AxiosError: Request failed with status code N"
NEW = "AxiosError: Request failed with status code 401"


def run():
    result = CliRunner().invoke(cli, ["run", "dump.json", "--model", "none", "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture
def stored_earlier(monkeypatch):
    posts = [{"author": "ann", "text": NEW}, {"author": "bob", "text": "Renew the token."}]
    threads = [
        {"id": n, "url": f"https://help.example/{n}", "title": "Refused", "posts": posts}
        for n in (1, 2)
    ]
    Path("dump.json").write_text(json.dumps(threads))
    with monkeypatch.context() as earlier:
        earlier.setattr("summarizer.facts.error_lines.signature", lambda line: OLD)
        earlier.setattr("summarizer.kb.storing.FACTS_VERSION", 1)
        run()


def test_errors_are_read_again_and_reviews_and_articles_last(stored_earlier):
    with KnowledgeBase.open(Path("kb")) as kb:
        first, _ = kb.entries()
        assert first.main_error.signature == OLD
        kb.reviews.approve(first.id, kb.reviews.item(first.id).revision)
        (article,) = load_articles(kb)
        kb.notes.save(article.id, 0, "Tokens last an hour.")
    assert run()["unchanged"] == 2
    with KnowledgeBase.open(Path("kb")) as kb:
        first, second = kb.entries(Filters(signatures=(NEW,)))
        assert first.main_error.signature == second.main_error.signature == NEW
        assert (first.review.state, first.review.stale) == ("approved", False)
        (after,) = load_articles(kb)
        assert (after.id, after.signatures) == (article.id, (NEW,))
        assert kb.notes.of(after.id) == "Tokens last an hour."
