"""released/kb.sqlite3 was made by release 0.1.0 from released/topics.json with `--model none`,
and every entry was then approved. The topics hold markup that later releases read differently."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from summarizer.kb import KnowledgeBase
from summarizer.sources import scan
from tests.builders import summarize

FOLDER = Path("old")


@pytest.fixture(autouse=True)
def released():
    shutil.copytree(Path(__file__).parent / "released", FOLDER)


def entries():
    with KnowledgeBase.open(FOLDER) as kb:
        return list(kb.entries())


def rerun():
    result = summarize(FOLDER / "topics.json", "--kb", FOLDER, "--model", "none", "--force")
    assert result.returncode == 0, result.stderr


def test_it_opens_with_its_reviews_and_gains_the_columns_that_need_no_model():
    assert [(e.review.state, e.source, e.doubts, e.fields) for e in entries()] == [
        ("approved", "discourse", (), {})
    ] * 4
    first = entries()[0]
    assert (first.families, first.replies, first.fix_author) == (("out-of-memory",), 2, "bob")
    assert first.main_error == first.errors[0]


def test_its_entries_still_fit_the_dump_that_they_were_made_from():
    before = entries()[0]
    with KnowledgeBase.open(FOLDER) as kb, scan([FOLDER / "topics.json"]) as dump:
        assert kb.catch_up(before.id, next(iter(dump)))
    assert (entries()[0].fix, entries()[0].review) == (before.fix, before.review)


def test_its_threads_have_addresses():
    with KnowledgeBase.open(FOLDER) as kb:
        assert kb.thread(entries()[0].id).post_url(2) == "https://forum.example/t/1/2"
        assert next(kb.labelled())[1].url == "https://forum.example/t/1"


@pytest.mark.slow
def test_reviews_stay_fresh_when_this_release_reads_the_same_dump():
    missed = "hunter2hunter2"  # That release did not mask this password.
    before = [(e.id, e.fix.replace(missed, "[secret]"), e.review) for e in entries()]
    rerun()
    assert [(entry.id, entry.fix, entry.review) for entry in entries()] == before


def test_reviews_stay_fresh_however_the_same_posts_are_read():
    entry = entries()[0]
    with KnowledgeBase.open(FOLDER) as kb:
        thread = kb.thread(entry.id)
        posts = tuple(replace(post, text=post.text.upper()) for post in thread.posts)
        fingerprint = kb.lookup(thread.identity).fingerprint
        kb.store(entry, replace(thread, posts=posts), fingerprint=fingerprint, recipe="new")
    assert entries()[0].review == entry.review


@pytest.mark.slow
def test_an_edited_post_still_makes_its_review_stale():
    topics = json.loads((FOLDER / "topics.json").read_text())
    topics[0]["post_stream"]["posts"][1]["cooked"] += "<p>Reinstall the driver.</p>"
    (FOLDER / "topics.json").write_text(json.dumps(topics))
    rerun()
    assert [entry.review.stale for entry in entries()] == [True, False, False, False]


def test_an_entry_that_was_edited_to_have_no_fix_loses_the_kind_of_that_fix():
    with closing(sqlite3.connect(FOLDER / "kb.sqlite3")) as database, database:
        database.execute(
            "UPDATE reviews SET entry = json_set(entry, '$.fields.fix_kind', 'setting')"
        )
        no_fix = {"status": "unresolved", "fix_posts": [], "evidence": []}
        no_fix |= dict.fromkeys(("fix", "fix_origin", "confirmed_by", "confidence"))
        (document,) = database.execute("SELECT entry FROM reviews WHERE step = 1").fetchone()
        edited = json.dumps(json.loads(document) | no_fix)
        database.execute("UPDATE reviews SET entry = ? WHERE step = 1", [edited])
    kinds = {(bool(entry.fix), entry.fields["fix_kind"]) for entry in entries()}
    assert kinds == {(False, None), (True, "setting")}
