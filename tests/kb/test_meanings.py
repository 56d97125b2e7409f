"""The index of meanings, with the real model, which is downloaded once for all these tests."""

import json
import os
import subprocess
import sys

import pytest

import summarizer
from summarizer.articles import load_articles
from summarizer.kb import Filters
from summarizer.kb.edits import Edit
from summarizer.kb.embedding import embed_entries, outdated_keys
from summarizer.kb.meanings import Meanings
from summarizer.sources import Moment
from tests.articles.samples import MEMORY, add
from tests.builders import summarize
from tests.kb.samples import seen

QUERY = "my speakers are mute"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    script = "from summarizer.embedding import install; install(print)"
    environment = os.environ | {"SUMMARIZE_MODELS": str(folder)}
    if subprocess.run([sys.executable, "-c", script], env=environment).returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the embedding model cannot be downloaded")
    return folder


@pytest.fixture
def forum(kb, models, monkeypatch):
    monkeypatch.setenv("SUMMARIZE_MODELS", str(models))
    add(kb, 1, error=None, title="No audio", question="I cannot hear any sound.")
    add(kb, 2, "Restart it.", error=None, title="Server is slow", question="Requests time out.")
    add(kb, 3, "Lower the batch size.", title="Training dies")
    return kb


@pytest.fixture
def indexed(forum):
    embed_entries(forum.database, outdated_keys(forum.database), lambda: None)
    return forum


def topics(kb, query, *more):
    return [entry.topic_id for entry in kb.search(query, *more)]


def test_the_command_adds_meaning_to_search_and_embeds_only_what_is_new(forum):
    assert topics(forum, QUERY) == []
    assert json.loads(summarize("index", "--json").stdout)["embedded"] == 3
    assert [entry.topic_id for entry in summarizer.search(QUERY)] == [1]
    assert "up to date" in summarize("index").stdout


def test_search_says_once_how_to_get_the_index(kb):
    add(kb, 1)
    assert "summarize index" in summarize("search", "memory").stderr
    assert summarize("search", "memory").stderr == ""


def test_without_a_connection_no_index_is_begun(kb):
    result = summarize("index")
    assert result.returncode == 1 and "Cannot download" in result.stderr
    assert not Meanings(kb.database).exists()


def test_filters_and_nonsense_find_nothing_by_meaning(indexed):
    assert topics(indexed, QUERY, Filters(statuses=("confirmed",))) == []
    assert topics(indexed, "zqxv wibble") == []


def test_a_pasted_error_still_comes_first(indexed):
    add(indexed, 4, "Buy more.", error=None, title="CUDA runs out of memory", question="GPU full.")
    assert topics(indexed, MEMORY)[:2] == [3, 4]


def test_runs_reviews_and_withdrawals_keep_the_index_true(indexed):
    new = add(indexed, 4, "Ask again.", error=None, title="Odd", question="It is odd.")
    fix = "Unmute the speaker and turn its volume up."
    indexed.reviews.edit(*seen(indexed, new), Edit(status="confirmed", fix=fix, fix_posts=(2,)))
    assert outdated_keys(indexed.database) == []
    assert 4 in topics(indexed, QUERY)
    indexed.withdraw(indexed.thread(new).identity, Moment())
    assert topics(indexed, QUERY) == [1]
    assert not Meanings(indexed.database).vectors("fix", [4]).any()


def test_an_index_that_was_cut_short_works_and_resumes(indexed):
    path = Meanings(indexed.database).path
    path.write_bytes(path.read_bytes()[:-1000])
    assert topics(indexed, QUERY) == [1]
    assert outdated_keys(indexed.database) == [3]


def test_without_the_model_words_still_work_and_no_old_vector_stays(indexed, monkeypatch):
    monkeypatch.setenv("SUMMARIZE_MODELS", "elsewhere")
    add(indexed, 3, "Buy a card.", title="Training dies")
    assert topics(indexed, "audio") == [1]
    assert not Meanings(indexed.database).vectors("fix", [3]).any()
    assert outdated_keys(indexed.database) == [3]


def test_the_index_merges_remedies_in_other_words_but_no_opposites(indexed):
    fixes = ["Reduce the image size.", "Resize the images to a smaller resolution."]
    for topic, fix in enumerate([*fixes, "Increase the batch size."], 4):
        add(indexed, topic, fix)
    assert [len(remedy.entries) for remedy in load_articles(indexed)[0].remedies] == [2, 1, 1]
    Meanings(indexed.database).path.unlink()
    assert len(load_articles(indexed)[0].remedies) == 4
