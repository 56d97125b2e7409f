import hashlib
import json
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from summarizer.entry import Provenance

ERRORS = ["RuntimeError: CUDA out of memory.", "OSError: no space left", "It is slow."]


def write_dump(name, first=1, texts=ERRORS):
    threads = [
        {"id": n, "url": f"https://help.example/{n}", "title": "Stops", "posts": [{"text": text}]}
        for n, text in enumerate(texts, first)
    ]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(threads))
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


@pytest.fixture
def method_after(run):
    def summarize(*arguments):
        run("run", *arguments, "--model", "none")
        return json.loads(run("report", "--json"))["method"]

    return summarize


def test_it_states_the_dumps_and_the_threads_at_each_step(method_after, run):
    digest = write_dump("dumps/a.json")
    method = method_after(str(Path("dumps").resolve()), "--match", "memory|slow")
    assert method["dumps"] == [{"name": "a.json", "sha256": digest, "files": 1}]
    steps = ("read", "matched", "summarized", "counted")
    assert [method[f"threads_{step}"] for step in steps] == [3, 2, 2, 1]
    assert "2 matched --match 'memory|slow'" in method["paragraph"]
    assert f"summarize {method['version']}" in method["paragraph"]
    page = BeautifulSoup(run("report", "--html", "-"), "html.parser")
    assert page.find(id="paragraph").text == method["paragraph"] and digest in page.text
    assert digest[:12] in run("report")


def test_a_later_run_on_the_same_dumps_takes_the_place_of_the_earlier(method_after):
    write_dump("dumps/a.json")
    method_after("dumps/a.json", "--match", "memory")
    write_dump("dumps/b.json", first=4)
    assert method_after("dumps")["threads_read"] == 6
    shutil.move("dumps", "moved")
    assert len(method_after("moved")["runs"]) == 1


def test_a_run_with_one_more_pattern_counts_no_thread_twice(method_after):
    write_dump("dumps/a.json")
    method_after("dumps", "--match", "memory")
    assert method_after("dumps", "--match", "space", "--match", "memory")["threads_matched"] == 2
    assert method_after("dumps", "--match", "slow")["threads_matched"] == 3


def test_runs_on_other_dumps_add_up(method_after):
    write_dump("one/a.json")
    write_dump("two/a.json", first=4)
    method_after("one")
    method = method_after("two")
    assert (method["threads_read"], len(method["dumps"])) == (6, 2)


def test_many_files_have_one_digest(method_after, monkeypatch):
    monkeypatch.setattr("summarizer.run.record.MOST_FILES_LISTED", 1)
    digests = sorted([write_dump("dumps/a.json"), write_dump("dumps/b.json", first=4)])
    expected = hashlib.sha256("".join(f"{each}\n" for each in digests).encode()).hexdigest()
    assert method_after("dumps")["dumps"] == [{"name": "2 files", "sha256": expected, "files": 2}]


def test_it_names_each_model_prompt_and_check_of_the_counted_entries(add, run):
    made = Provenance(model="large", prompt="full@2", source="", pipeline_version=1)
    add(1, ERRORS[0], provenance=made, checked_by="larger")
    add(2, ERRORS[1], provenance=made.but(model="small"))
    add(3, ERRORS[2], provenance=made.but(model="uncounted"))
    add(4, ERRORS[0], provenance=made)
    paragraph = json.loads(run("report", "--json"))["method"]["paragraph"]
    large = "2 entries were written by the model large with the prompt full@2"
    assert f"{large}, of which larger checked 1." in paragraph
    assert "the model small with the prompt full@2, of which no model checked any" in paragraph
    assert "uncounted" not in paragraph and "No run has recorded its dumps" in paragraph


def test_a_run_chooses_threads_by_a_users_own_families(method_after):
    write_dump("dumps/a.json")
    Path("f.yaml").write_text("version: 1\nfamilies: [{name: disk, patterns: ['(?i)NO SPACE']}]")
    method = method_after("dumps", "--families", "f.yaml", "--match", "family:disk")
    assert method["threads_matched"] == 1
