"""format_4.sqlite3 was made by release 0.1.0 from invented threads. A model worded its articles,
and each got a note. Then two merged, and one fell to a single thread when another was withdrawn."""

import json
import shutil
from pathlib import Path

import pytest

from summarizer.articles import load_article, load_articles
from summarizer.kb import KnowledgeBase
from tests.articles.expert import consult
from tests.articles.samples import add, withdraw

MEMORY, FALLEN = "a-84d2b69995", "a-2db3b04c5d"
IDS = [MEMORY, FALLEN, "a-3c2258b365", "a-454f52e510", "a-d4f95d68ea", "a-6f01783eaa"]


@pytest.fixture
def kb():
    Path("kb").mkdir()
    shutil.copyfile(Path(__file__).with_name("format_4.sqlite3"), "kb/kb.sqlite3")
    with KnowledgeBase.open(Path("kb")) as opened:
        yield opened


def leads_to_its_note(kb, article_id):
    article = load_article(kb, article_id)
    return f"A note on {article_id}." in map(kb.notes.of, (article.id, *article.former_ids))


@pytest.mark.parametrize("writable", [True, False])
def test_every_id_leads_to_an_article_with_its_note(kb, writable):
    kb.database.writable = writable
    assert all(leads_to_its_note(kb, article_id) for article_id in IDS)
    assert sum(len(article.entries) for article in load_articles(kb)) == 11


def test_the_wording_stays_until_its_entries_change(kb):
    article = load_article(kb, MEMORY)
    assert article.summary == "The batch does not fit in memory."
    assert [(each.text, len(each.entries), each.worded_by) for each in article.remedies] == [
        ("Lower `batch_size` to 16.", 2, "writer"),
        ("Wrap validation in `torch.no_grad()`.", 1, "writer"),
    ]
    assert [each.text for each in article.failed_attempts] == ["Reboot it."]
    withdraw(kb, article.entries[0])
    assert "16" not in str([each.text for each in load_article(kb, MEMORY).remedies])


def test_a_summary_does_not_keep_the_title_of_a_withdrawn_thread(kb):
    article = load_article(kb, FALLEN)
    assert len(article.entries) == 1 and "gpu7" not in article.model_dump_json()


def test_a_model_builds_on_the_old_articles(kb):
    before = load_article(kb, MEMORY)
    consult(kb)
    after = load_article(kb, MEMORY)
    assert [each.id for each in after.remedies] == [each.id for each in before.remedies]
    assert after.remedies[0].title == "Lower the batch size"
    assert all(leads_to_its_note(kb, article_id) for article_id in IDS)


def test_questions_that_share_only_a_forms_title_are_parted(kb):
    questions = ["Tiles come out black.", "The login page reloads."]
    title = "[Bug] Write a short title here"
    ids = [add(kb, n, error=None, title=title, question=q) for n, q in enumerate(questions, 90)]
    outline = {"id": "a-form", "keys": list(map(kb.article_store.key_of, ids))}
    with kb.database.writing():
        kb.database.rows("INSERT INTO outlines VALUES ('a-form', ?)", [json.dumps(outline)])
        for key in outline["keys"]:
            kb.database.rows("INSERT INTO article_history VALUES ('a-form', ?)", [key])
    assert load_article(kb, "a-form").entries == (ids[0],)
