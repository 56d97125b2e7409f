import json
from pathlib import Path

import pytest

from summarizer.facts.error_lines import find_errors
from summarizer.kb import Filters, search, word_search
from summarizer.kb.query import parse
from tests.builders import make_entry, make_thread, summarize
from tests.kb.samples import seen, store

MEMORY = "RuntimeError: CUDA out of memory. Tried to allocate {} MiB (GPU 0; {} GiB total capacity)"
SHAPES = "RuntimeError: mat1 and mat2 shapes cannot be multiplied ({}x10 and 20x{})"
FRAMES = """Traceback (most recent call last):
  File "/home/me/vision/loader.py", line 88, in <module>
    batch = next(iter(loader))
  File "/opt/env/site-packages/torch/utils/data/dataloader.py", line 1102, in __next__
    data = self._next_data()
"""


def add(kb, topic_id, title, text="Help.", status="unresolved", fix=None):
    thread = make_thread(("ada", text), ("bo", fix or "Odd."), title=title, topic_id=topic_id)
    entry = make_entry(thread, status=status, fix=fix, errors=find_errors(thread))
    return store(kb, entry, thread)


def topics(kb, query, *more):
    return [entry.topic_id for entry in kb.search(query, *more)]


@pytest.fixture
def forum(kb):
    add(kb, 1, "CUDA out of memory", f"```\n{MEMORY.format('734.00', '23.69')}\n```")
    add(kb, 2, "Validation dies", MEMORY.format(20, 8), "confirmed", "Use `no_grad`.\x1b[2J")
    add(kb, 3, "Linear layer", SHAPES.format(64, 5), "suggested", "Flatten first.")
    add(kb, 4, "Slow loader", FRAMES + "KeyError: 'image'")
    add(kb, 5, "Freezing layers in a café", "训练时显存不足怎么办")
    add(kb, 6, "Step time doubles", "Each `cudaMemcpyAsync` call in pytorch blocks my stream.")
    return kb


@pytest.mark.parametrize(
    ("query", "best"),
    [
        pytest.param(MEMORY.format(512, 40), 2, id="other sizes: the confirmed fix"),
        pytest.param(MEMORY.format("734.00", "23.69"), 1, id="the very line: its thread"),
        pytest.param(FRAMES + SHAPES.format(3, 999), 3, id="the error outweighs the frames"),
        pytest.param(FRAMES * 2000 + SHAPES.format(3, 9), 3, id="a huge log"),
        pytest.param("freeze layer", 5, id="other forms of words"),
        pytest.param("cafe", 5, id="accents"),
        pytest.param("显存不足", 5, id="Chinese"),
        pytest.param("memcpy", 6, id="a part of a name"),
        pytest.param("cudamemcpy", 6, id="two parts of a name"),
        pytest.param("cudamemcpyasync", 6, id="a name in lower case"),
        pytest.param(FRAMES + "ValueError: shapes cannot be multiplied", 3, id="a like error"),
        pytest.param("no_grad", 2, id="words of the fix"),
    ],
)
def test_best_entry_comes_first(forum, query, best):
    assert topics(forum, query)[0] == best


@pytest.mark.parametrize(
    "query", ["", '"', "*", "NEAR(", "title: ^x OR", "'; DROP TABLE words", "\x00\ud800", "zebra"]
)
def test_query_syntax_is_only_text(forum, query):
    assert topics(forum, query) == []


@pytest.mark.parametrize(("words", "found"), [("memcpy", 1), ("PyTorch", 1), ("cudaMalloc", 0)])
def test_the_words_filter_finds_a_part_of_a_name_but_does_not_split_its_own(forum, words, found):
    assert forum.count(Filters(containing=(words,))) == found


def test_the_gist_of_a_query_is_its_main_error_and_its_sentences():
    question = f"It stops after an hour.\n```\nimport some module\n```\n{FRAMES}KeyError: 'image'"
    assert parse(question).gist == "KeyError: 'image' It stops after an hour."


def test_search_heeds_filters_and_rejections(forum):
    assert topics(forum, "out of memory", Filters(statuses=("unresolved",))) == [1]
    forum.reviews.reject(*seen(forum, forum.search("no_grad")[0].id))
    assert topics(forum, "out of memory") == [1]
    assert topics(forum, "no_grad", Filters(include_rejected=True)) == [2]


@pytest.mark.parametrize("query", ["cuda memory", "memory", MEMORY.format(7, 7)])
def test_confirmed_fix_is_found_among_more_matches_than_are_ranked(kb, monkeypatch, query):
    monkeypatch.setattr(search, "CANDIDATES", 3)
    monkeypatch.setattr(word_search, "MOST_OCCURRENCES", 10)
    for topic_id in range(1, 41):
        status = "confirmed" if topic_id == 30 else "unresolved"
        add(kb, topic_id, "Crash", MEMORY.format(100, 16), status)
    assert topics(kb, query, Filters(), 1) == [30]


def test_very_line_finds_its_thread_among_more_matches_than_are_ranked(kb, monkeypatch):
    monkeypatch.setattr(search, "CANDIDATES", 3)
    for topic_id in range(36):
        add(kb, topic_id, "Crash", MEMORY.format(100 + topic_id // 6, 10 + topic_id % 6))
    assert topics(kb, MEMORY.format(104, 13), Filters(), 1) == [27]


@pytest.mark.slow
def test_command_prints_the_fix_without_terminal_codes(forum):
    result = summarize("search", "-----------\n" + MEMORY.format(1, 2), "--limit", 1, "--kb=kb")
    assert result.stdout.startswith("1. Validation dies\n   confirmed")
    assert "Use `no_grad`." in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.slow
def test_command_reads_standard_input_and_prints_json(forum):
    result = summarize("search", "--json", "--status", "suggested", input=SHAPES.format(1, 2))
    assert [entry["topic_id"] for entry in json.loads(result.stdout)] == [3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "Give words"),
        (["x", "--kb", "absent"], "no knowledge base"),
        (["x", "--min-confidence", "nan"], "from 0 to 1"),
        (["x", "--min-confidence", "0.9", "--max-confidence", "0.1"], "is above"),
    ],
)
@pytest.mark.slow
def test_command_explains_bad_usage(forum, arguments, message):
    result = summarize("search", *arguments)
    assert (result.returncode, message in result.stderr) == (2, True)
    assert not Path("absent").exists()
