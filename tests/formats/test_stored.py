"""What an earlier version stored still serves. Never write these fixtures again: add new ones.

In stored/, release 0.1.0 made:
- cache/, by `batch topics.json --model m --price 2,10 --no-wait`, twice. Topics 1 and 2 are
  answered. Topic 3 got an invalid reply, and its second request is in the open `batch_1`.
- suite/, by `export --format suite` of one approved entry.

That release had no `fetch`. fetched/ has version 1 of its state, from a FakeForum of two topics.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from summarizer.publish.folder import export_folder
from summarizer.sources import scan
from summarizer.thread import digest
from tests.run.batch.batch_server import BatchServer, result_line
from tests.run.batch.forum import answer, entries, fix_for, run
from tests.sources.fetch.fake_forum import FakeForum, topic

STORED = Path(__file__).parent / "stored"
# The batch's folder is named after this address. Only commands that send nothing are given it.
RECORDED_URL = "http://127.0.0.1:46641/v1"


@pytest.fixture(autouse=True)
def stored(isolated):
    shutil.copytree(STORED, Path(), dirs_exist_ok=True, copy_function=shutil.copyfile)


def batch(url, *options):
    return run("batch", "topics.json", "--model", "m", "--base-url", url, "--no-check", *options)


def open_request():
    [file] = STORED.glob("cache/batch/*/summarize-*.jsonl")
    return json.loads(file.read_text())


def model_fixes():
    return [entry.fix for entry in entries() if entry.fix_origin == "model"]


def test_cached_replies_are_found():
    options = ("--model", "m", "--prompt", "full@1", "--offline", "--limit", 2)
    code, report, _ = run("topics.json", *options)
    assert (code, report["cache_hits"]) == (0, 2)
    assert model_fixes() == [fix_for(1), fix_for(2)]


def test_a_request_keeps_its_id_so_it_is_not_written_again_and_its_result_imports():
    _, report, _ = batch(RECORDED_URL, "--requests", "in.jsonl")
    standing = report["batch"]
    assert (standing["open_batches"], standing["requests_written"]) == (["batch_1"], 0)

    Path("out.jsonl").write_text(json.dumps(result_line(open_request(), answer)))
    code, _, _ = batch(RECORDED_URL, "--results", "out.jsonl", "--strict")
    assert (code, model_fixes()) == (0, [fix_for(1), fix_for(2), fix_for(3)])


def test_an_open_batch_is_collected_and_nothing_is_submitted_again():
    with BatchServer(answer) as server:
        [folder] = Path("cache/batch").iterdir()
        folder.rename(folder.with_name(digest([server.url, "m"])[:16]))
        server.files["input"] = json.dumps(open_request()).encode()
        made = {"id": "batch_1", "status": "in_progress", "input_file_id": "input"}
        server.batches["batch_1"] = made
        code, report, _ = batch(server.url)
    assert (code, report["requests"], server.sizes) == (0, 1, [1])
    assert model_fixes() == [fix_for(1), fix_for(2), fix_for(3)]


def test_a_suites_thread_reads_back_as_it_was_reviewed():
    with scan([Path("suite/dumps")]) as dump:
        [thread] = [found.to_thread() for found in dump]
    assert (thread.topic_id, thread.forum, thread.withdrawn) == (7, "forum.example", (2,))
    assert [(post.number, post.accepted, post.text) for post in thread.posts] == [
        (1, False, "Why is `x[i]` empty? My page shows <b>none</b>."),
        (3, True, "You should clear the cache:\n\n```\nrm -r build/cache\n```"),
        (4, False, "Thanks, that fixed it!"),
    ]


def test_an_export_knows_its_own_files_from_the_users():
    Path("suite/notes.md").write_text("mine")
    with export_folder(Path("suite"), "suite", edits=Path("edits")) as draft:
        draft.write("labels.jsonl", "new")
    left = {path.name: path.read_text() for path in Path("suite").glob("[!.]*")}
    assert left == {"labels.jsonl": "new", "notes.md": "mine"}


def test_a_fetch_downloads_only_what_is_new():
    known = [json.loads(file.read_text()) for file in Path("fetched/topics").iterdir()]
    with FakeForum([*known, topic(3)]) as forum:
        # The state names its forum, whose port differs in each test.
        with closing(sqlite3.connect("fetched/.fetch/state.sqlite3")) as state, state:
            state.execute("UPDATE notes SET value = ? WHERE name = 'forum'", [forum.name])
        code, _, _ = run("fetch", forum.url, "--out", "fetched", "--rpm", "1e6")
    assert (code, forum.topics_asked_for()) == (0, [3])
