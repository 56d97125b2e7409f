"""The embedding index, with the real model, which is downloaded once for all these tests."""

import json
import os
import subprocess
import sys

import pytest

import summarizer
from summarizer.kb import Filters
from summarizer.kb.edits import Edit
from summarizer.kb.embeddings import EmbeddingIndex
from summarizer.sources import Moment
from tests.articles.samples import MEMORY, add
from tests.builders import summarize
from tests.kb.samples import seen

pytestmark = pytest.mark.slow

QUERY = "my speakers are mute"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    script = "from summarizer.embedding import install; install()"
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
    forum.embed(forum.entries_to_embed())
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
    assert not EmbeddingIndex(kb.database).exists()


def test_filters_and_nonsense_find_nothing_by_meaning(indexed):
    assert topics(indexed, QUERY, Filters(statuses=("confirmed",))) == []
    assert topics(indexed, "zqxv wibble") == []


def test_a_pasted_error_still_comes_first(indexed):
    add(indexed, 4, "Buy more.", error=None, title="CUDA runs out of memory", question="GPU full.")
    assert topics(indexed, MEMORY)[:2] == [3, 4]


def test_with_the_index_a_question_in_other_words_gets_its_reply(forum):
    asked = "sluggish backend, requests hit a timeout"
    assert summarizer.answer(asked).reply is None
    forum.embed(forum.entries_to_embed())
    assert "Restart it." in summarizer.answer(asked).reply
    assert summarizer.answer("which port does the server use").reply is None


def test_runs_reviews_and_withdrawals_keep_the_index_true(indexed):
    new = add(indexed, 4, "Ask again.", error=None, title="Odd", question="It is odd.")
    fix = "Unmute the speaker and turn its volume up."
    indexed.reviews.edit(*seen(indexed, new), Edit(status="confirmed", fix=fix, fix_posts=(2,)))
    assert indexed.entries_to_embed() == []
    assert 4 in topics(indexed, QUERY)
    indexed.withdraw(indexed.thread(new).identity, Moment())
    assert topics(indexed, QUERY) == [1]
    assert not EmbeddingIndex(indexed.database).vectors("fix", [4]).any()


def test_an_index_that_was_cut_short_works_and_resumes(indexed):
    path = EmbeddingIndex(indexed.database).path
    path.write_bytes(path.read_bytes()[:-1000])
    assert topics(indexed, QUERY) == [1]
    assert indexed.entries_to_embed() == [3]


def test_without_the_model_words_still_work_and_no_old_vector_stays(indexed, monkeypatch, caplog):
    monkeypatch.setenv("SUMMARIZE_MODELS", "elsewhere")
    add(indexed, 3, "Buy a card.", title="Training dies")
    assert topics(indexed, "audio") == [1]
    assert "words alone" in caplog.text
    assert not EmbeddingIndex(indexed.database).vectors("fix", [3]).any()
    assert indexed.entries_to_embed() == [3]


def test_search_warns_of_a_partial_index_and_still_finds_what_it_lacks(
    indexed, monkeypatch, caplog
):
    with monkeypatch.context() as patch:
        patch.setenv("SUMMARIZE_MODELS", "elsewhere")
        add(indexed, 4, error=None, title="Speakers are mute", question="My speakers are mute.")
        add(
            indexed, 2, "Reboot.", error=None, title="Server is slow", question="Requests time out."
        )
    assert topics(indexed, QUERY) == [4, 1]
    assert "lacks 2 of 4 entries" in caplog.text
    indexed.embed(indexed.entries_to_embed())
    caplog.clear()
    assert (topics(indexed, QUERY), caplog.text) == ([4, 1], "")
