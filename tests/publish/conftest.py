import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from summarizer.cli.main import cli
from summarizer.facts.columns import hours_to_fix
from summarizer.facts.error_lines import find_errors, main_error_of
from summarizer.facts.versions import versions_of
from summarizer.kb import KnowledgeBase
from tests.builders import make_entry, make_thread


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        chromium = playwright.chromium.launch(executable_path=path, args=arguments)
        yield chromium
        chromium.close()


@pytest.fixture
def kb():
    with KnowledgeBase.open(Path("kb"), create=True) as base:
        yield base


@pytest.fixture
def add(kb):
    """Stores a thread of a question and a reply, and returns its entry."""

    def store(topic_id, question="It stalls.", *, title="Stalls", later=(), **fields):
        posts = [("ann", question), ("bob", fields.get("fix") or "No idea."), *later]
        thread = make_thread(
            *posts,
            title=title,
            topic_id=topic_id,
            forum=fields.pop("forum", "forum.example"),
            created_at="2025-01-01T00:00:00.000Z",
        )
        if fields.get("fix"):
            with_fix = {"status": "confirmed", "fix_posts": (2,), "fix_origin": "extract"}
            fields = with_fix | {"confidence": 0.8} | fields
        errors = find_errors(thread)
        fields.setdefault("source", thread.platform)
        fields.setdefault("main_error", main_error_of(errors, thread))
        entry = make_entry(thread, errors=errors, **fields)
        hours = hours_to_fix(entry, entry.fixed_at)
        entry = entry.but(versions=versions_of(entry.environment), hours_to_fix=hours)
        kb.store(entry, thread, fingerprint=thread.text_digest, recipe="r")
        return entry

    return store


@pytest.fixture
def run():
    def invoke(*arguments):
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke
