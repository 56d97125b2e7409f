import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from bs4 import BeautifulSoup

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt, Entry
from summarizer.errors import UsageError
from summarizer.evaluation.label_file import read_labels
from summarizer.publish.rows import CELL_LIMIT
from summarizer.publish.site import indexes
from summarizer.sources import Moment, scan
from tests.builders import PROVENANCE
from tests.kb.samples import hide_posts, label_as

RELEASED_HEADER = (
    "id topic_id title status confidence problem root_cause fix fix_posts fix_origin confirmed_by"
    " failed_attempts errors signatures environment url forum created_at fixed_at thread_complete"
    " review_state review_stale review_note warnings model schema_version"
)
RELEASED_COLUMNS = RELEASED_HEADER.split()
TITLE = 'A <script id="live">x</script> | [b](c.md) {: id=live } {{ d }} \\ `e` "f" & g: #'
CODE = "if (a < b) { print(\"<i id='live'>\"); }"
FIX = (
    f"Wrap it in <u id=live>this</u>, [see](javascript:x), [more](missing.md):\n\n```c\n{CODE}\n```"
)


def revision(kb, entry):
    return kb.reviews.item(entry.id).revision


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_jsonl_reads_back_one_entry_a_line(add, run):
    entries = [add(1, title="Größe\u2028二"), add(2, fix="Restart.")]
    assert [Entry.model_validate_json(line) for line in run("export").splitlines()] == entries


@pytest.mark.parametrize("kind", ["jsonl", "csv", "markdown", "suite"])
def test_every_format_takes_the_filters_and_leaves_out_rejections(kb, add, run, kind):
    for entry in (add(111, fix="Restart."), add(222, title="Unwanted")):
        kb.reviews.approve(entry.id, revision(kb, entry))
    rejected = add(333, title="Unwanted", fix="Pray.")
    kb.reviews.reject(rejected.id, revision(kb, rejected))
    run("export", "--format", kind, "--status", "confirmed", "--out", "out/x")
    written = "".join(path.read_text() for path in Path("out").rglob("*") if path.is_file())
    assert "Restart." in written
    assert "Unwanted" not in written


@pytest.mark.parametrize("cell", ["=1+1", "+1", "- a step", "@SUM(A1)", " \t=1", "\n=1", "＝1"])
def test_no_csv_cell_is_a_formula(add, run, cell):
    add(1, title=cell, fix=cell)
    run("export", "--out", "a.csv")
    (row,) = rows("a.csv")
    assert row["title"] == row["fix"] == "'" + cell


def test_the_teams_note_is_exported_and_new_columns_come_last(kb, add, run):
    kb.declare_fields("mine", [DeclaredField(name="reviewer", type="text")])
    entry = add(1, fields={"reviewer": "Declared."})
    kb.notes.save(entry.id, 0, "Ask Sam.")
    add(1, fix="A later run's.", fields={"reviewer": "Declared."})
    run("export", "--out", "a.jsonl")
    run("export", "--out", "a.csv")
    (row,) = rows("a.csv")
    assert json.loads(Path("a.jsonl").read_text())["note"] == row["note"] == "Ask Sam."
    assert list(row)[-5:] == ["reviewer", "note", "main_error", "checked_by", "entry_reviewer"]


def test_csv_opens_in_a_spreadsheet(add, run):
    add(1, title='Größe, "二"', fix="one\ntwo", root_cause="😀" * CELL_LIMIT)
    run("export", "--format", "csv", "--out", "a")
    (row,) = rows("a")
    assert Path("a").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert (row["title"], row["fix"], row["confidence"]) == ('Größe, "二"', "one\ntwo", "0.8")
    assert len(row["root_cause"].encode("utf-16-le")) <= 2 * CELL_LIMIT
    assert "[cut" in row["root_cause"]


def test_csv_keeps_the_released_columns_first_and_gives_each_field_its_own(kb, add, run):
    kb.declare_fields("mine", [DeclaredField(name=name, type="list") for name in ("steps", "b")])
    doubt = Doubt(field="fix", kind="reversed", text="It may be reversed.")
    add(1, fix="Restart.", doubts=(doubt,), fields={"steps": ("=one", "two")}, views=7)
    run("export", "--out", "a.csv")
    (row,) = rows("a.csv")
    assert list(row)[: len(RELEASED_COLUMNS)] == RELEASED_COLUMNS
    assert list(row.items())[-6:-4] == [("steps", "'=one\ntwo"), ("b", "")]
    assert (row["doubts"], row["views"]) == ("fix: It may be reversed.", "7")


@pytest.mark.parametrize("kind", ["jsonl", "csv", "markdown", "suite"])
def test_what_the_forum_took_back_leaves_every_format(kb, add, run, kind):
    entries = [add(n, fix=fix) for n, fix in enumerate(("Restart.", "Secret.", "Secret."), 1)]
    for entry in entries:
        kb.reviews.approve(entry.id, revision(kb, entry))
    run("export", "--format", kind, "--out", "out/x")
    kb.withdraw(kb.thread(entries[1].id).identity, Moment())
    hide_posts(kb, entries[2].id, [2])
    run("export", "--format", kind, "--out", "out/x")
    written = "".join(path.read_text() for path in Path("out").rglob("*") if path.is_file())
    assert "Restart." in written
    assert "Secret" not in written


@pytest.mark.parametrize("options", [("suite",), ("markdown", "--containing", "secret")])
def test_a_folder_is_emptied_when_its_last_thread_is_withdrawn(kb, add, run, options):
    entry = add(1, fix="Secret.")
    kb.reviews.approve(entry.id, revision(kb, entry))
    run("export", "--out", "out", "--format", *options)
    kb.withdraw(kb.thread(entry.id).identity, Moment())
    run("export", "--out", "out", "--format", *options)
    assert not any("Secret" in path.read_text() for path in Path("out").rglob("*.*"))


def test_an_export_does_not_replace_the_dump_that_the_entries_came_from(add, run):
    add(1)
    Path("a.json").write_text("[]")
    with pytest.raises(UsageError, match="an input"):
        run("export", "--out", "a.json")
    assert Path("a.json").read_text() == "[]"


@pytest.mark.parametrize(("prompt", "nulls"), [("mine", {"gpus": None}), (None, {})])
def test_a_label_holds_the_fields_that_were_asked_for(kb, add, run, prompt, nulls):
    fields = {"layer": "driver", "steps": ("a",), "gpus": None}
    entry = add(1, fix="Restart.", fields=fields, provenance=PROVENANCE.but(prompt=prompt))
    kb.reviews.approve(entry.id, revision(kb, entry))
    run("export", "--format", "suite")
    label = json.loads(Path("kb-suite/labels.jsonl").read_text())
    assert label["fields"] == {"layer": "driver", "steps": ["a"]} | nulls


def test_a_closed_pipe_is_quiet(add):
    add(1, fix="word " * 100_000)
    command = [sys.executable, "-m", "summarizer", "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "kb/kb.sqlite3"], "part of a knowledge base"),
        (["--out", "kb"], "is a folder"),
        (["--format", "markdown", "--out", "kb/kb.sqlite3"], "is a file"),
        (["--format", "markdown", "--out", "-"], "writes a folder"),
        (["--format", "suite"], "summarize review"),
    ],
)
def test_an_export_that_cannot_work_writes_nothing(add, run, tmp_path, arguments, message):
    add(1)
    with pytest.raises(UsageError, match=message):
        run("export", *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["kb"]


def test_mkdocs_builds_the_markdown_and_markup_stays_text(add, run, monkeypatch):
    monkeypatch.setattr(indexes, "LINKS_PER_PAGE", 2)
    monkeypatch.setattr(indexes, "ENTRIES_ON_HOME_PAGE", 2)
    entry = add(1, f"ValueError: {CODE}", title=TITLE, fix=FIX, failed_attempts=(TITLE, FIX))
    for topic_id in range(2, 7):
        add(topic_id, title=TITLE, forum=None)
    run("export", "--format", "markdown")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    built = subprocess.run(build, cwd="kb-markdown", capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    root = Path("kb-markdown/site")
    pages = {path: BeautifulSoup(path.read_text(), "html.parser") for path in root.rglob("*.html")}
    for page in pages.values():
        assert not page.select("#live, a[href^=javascript]")
    lists = [page for path, page in pages.items() if path.parent.name.startswith("list-")]
    listed = [a.text for page in lists for a in page.select("li > a[href*='entries/']")]
    assert listed == [TITLE] * 6
    page = pages[root / "entries" / entry.id / "index.html"]
    assert page.h1.text == TITLE
    assert page.title.text.startswith(TITLE)
    assert page.select_one("code.language-c").text == CODE + "\n"
    credit = page.select_one("#source + p")
    assert [a["href"] for a in credit.select("a")] == [entry.url, f"{entry.url}/2"]
    assert "by ann" in credit.text and "by bob" in credit.text


def test_pages_have_front_matter_and_go_when_their_entries_do(add, run):
    kept, dropped = add(1, title="no: it's 1e3", fix="Restart."), add(2)
    run("export", "--format", "markdown")
    run("export", "--format", "markdown", "--status", "confirmed")
    (page,) = Path("kb-markdown/docs/entries").iterdir()
    front = yaml.safe_load(page.read_text().split("---\n")[1])
    assert (front["title"], front["url"], front["confidence"]) == (kept.title, kept.url, 0.8)
    assert dropped.id not in Path("kb-markdown/docs/index.md").read_text()


def test_a_suite_holds_what_people_judged_and_no_more(kb, add, run):
    approved, blind, bulk = (add(n, fix="Restart.", root_cause="A leak.") for n in (1, 2, 3))
    add(4)
    kb.reviews.approve(approved.id, revision(kb, approved))
    label_as("Ada", blind.id, status="unresolved", fix_posts=(), fix=None)
    kb.reviews.approve_in_bulk([(bulk.id, revision(kb, bulk))])
    add(1, "It stalls. Added after the review.", fix="Restart. Or reboot.")
    run("export", "--format", "suite")

    file = Path("kb-suite/labels.jsonl")
    shared = {"schema_version": 1, "forum": "forum.example", "labelled_by": "people"}
    assert [json.loads(line) for line in file.read_text().splitlines()] == [
        shared
        | {"topic_id": 1, "blind": False, "status": "confirmed", "fix_posts": [2]}
        | {"fix": "Restart.", "root_cause": "A leak.", "reviewer": None},
        shared
        | {"topic_id": 2, "blind": True, "status": "unresolved", "fix_posts": [], "fix": None}
        | {"reviewer": "Ada"},
    ]
    assert [line.label.labeller for line in read_labels(file)[0]] == ["people", "blind"]
    with scan([Path("kb-suite/dumps")]) as dump:
        threads = [topic.to_thread() for topic in dump]
    assert [(t.topic_id, t.forum, t.posts[0].text) for t in threads] == [
        (1, "forum.example", "It stalls."),
        (2, "forum.example", "It stalls."),
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_filtered_file_is_emptied_when_its_last_entry_is_withdrawn(add, run, kb, name):
    entry = add(1, title="Crash of the quokka")
    add(2)
    export = ("export", "--out", name, "--containing")
    run(*export, "quokka")
    with pytest.raises(UsageError, match="No entry matches"):
        run(*export, "quokak")
    assert "quokka" in Path(name).read_text(encoding="utf-8")
    kb.withdraw(kb.thread(entry.id).identity, Moment())
    run(*export, "quokka")
    assert "quokka" not in Path(name).read_text(encoding="utf-8")
