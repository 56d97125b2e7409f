import json
from pathlib import Path

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt
from summarizer.errors import UsageError
from summarizer.sources import Moment
from tests.builders import summarize

DOUBT = Doubt(field="fix", kind="reversed", text="The post may say the opposite of “Restart”.")
FIELDS = (
    DeclaredField(name="layer", type="values", values={"driver": "", "user_code": ""}),
    DeclaredField(name="gpus", type="number"),
    DeclaredField(name="steps", type="list"),
)


@pytest.fixture(autouse=True)
def entries(kb, add):
    kb.declare_fields("mine", FIELDS)
    first = {"layer": "driver", "gpus": 2, "steps": ("Ran nvidia-smi", "=Rebooted")}
    return [
        add(1, "RuntimeError: CUDA out of memory.", fix="Restart.", doubts=(DOUBT,), fields=first),
        add(2, fix="Cast it.", forum="host.example/forum", fields={"layer": "user_code"}),
        add(3, forum="host.example/forum2", tags=("GPU",), source="github"),
    ]


def files_under(name):
    return {path: path.read_bytes() for path in Path(name).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("options", "topics"),
    [
        ("--doubted", [1]),
        ("--undoubted", [2, 3]),
        ("--family out-of-memory", [1]),
        ("--field layer=User-Code", [2]),
        ("--field layer=driver --field layer=user_code", [1, 2]),
        ("--field layer=user_code --field gpus=2", []),
        ("--field layer=null", [3]),
        ("--field gpus=2.0", [1]),
        ("--field steps=nvidia-smi", [1]),
        ("--forum host.example", [2, 3]),
        ("--forum https://host.example/forum/", [2]),
        ("--forum host", []),
        ("--forum host.example/forum --forum host.example/forum2", [2, 3]),
        ("--signature memory --signature nothing", [1]),
        ("--containing restart --containing cast", [1, 2]),
        ("--tag gpu", [3]),
        ("--source discourse", [1, 2]),
    ],
)
def test_each_filter_selects_its_entries(run, options, topics):
    lines = run("export", *options.split()).splitlines()
    assert [json.loads(line)["topic_id"] for line in lines] == topics


def test_a_filter_from_the_environment_keeps_its_spaces(run, monkeypatch):
    monkeypatch.setenv("SUMMARIZE_CONTAINING", "restart cast")
    assert run("export") == ""


def test_search_takes_the_same_filters(run):
    found = json.loads(run("search", "stalls", "--undoubted", "--field", "layer=null", "--json"))
    assert [entry["topic_id"] for entry in found] == [3]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--field=lair=driver", "Choose from: layer, gpus, steps"),
        ("--field=layer=disk", "one of: driver, user_code"),
        ("--family=oom", "no family 'oom'"),
    ],
)
def test_a_mistyped_name_is_refused_with_the_choices(run, option, message):
    with pytest.raises(UsageError, match=message):
        run("export", option)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "markdown", "suite"])
def test_a_filter_that_matches_nothing_leaves_the_earlier_export(kb, entries, run, kind):
    kb.reviews.approve(entries[0].id, kb.reviews.item(entries[0].id).revision)
    export = ("export", "--format", kind, "--out", "out/x")
    run(*export)
    before = files_under("out")
    with pytest.raises(UsageError, match=r"No entry matches --forum mistyped\.host"):
        run(*export, "--forum", "mistyped.host")
    assert files_under("out") == before


def test_a_filter_whose_only_entry_is_withdrawn_still_unpublishes_it(kb, entries, run):
    run("export", "--format", "markdown", "--doubted")
    kb.withdraw(kb.thread(entries[0].id).identity, Moment())
    run("export", "--format", "markdown", "--doubted")
    assert not any(b"Restart" in data for data in files_under("kb-markdown").values())


@pytest.mark.slow
@pytest.mark.parametrize("command", ["search stalls", "report", "export", "run dump.json"])
def test_a_latin_1_terminal_gets_no_traceback(add, monkeypatch, command):
    add(4, "ValueError: 形状 is wrong", title="Stalls 二 😀", fix="Use “half” → done.")
    posts = [{"post_number": 1, "cooked": "Why?"}, {"cooked": "Use 二.", "accepted_answer": True}]
    Path("dump.json").write_text(json.dumps({"id": 9, "title": "二 😀", "posts": posts}))
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    monkeypatch.setenv("SUMMARIZE_MODEL", "none")
    result = summarize(*command.split(), encoding="latin-1")
    assert result.returncode == 0, result.stderr
    if command.startswith("run"):
        report = summarize(*command.split(), "--force", "--json", encoding="latin-1").stdout
        assert json.loads(report)["samples"][0]["title"] == "二 😀"


def test_a_search_result_shows_its_doubts(run):
    assert f"Doubt   {DOUBT.text}" in run("search", "restart")


def test_the_gpu_families_have_one_name(add, run):
    add(4, "RuntimeError: NCCL error: unhandled system error")
    add(5, "RuntimeError: mat1 and mat2 shapes cannot be multiplied")
    lines = run("export", "--family", "cuda").splitlines()
    assert [json.loads(line)["topic_id"] for line in lines] == [1, 4]


@pytest.mark.parametrize(
    "command", ["export", "search stalls --json", "labels draw 9 --json", "report --json"]
)
def test_a_users_own_families_filter_every_command(add, run, command):
    disk = add(4, "OSError: no space left")
    Path("f.yaml").write_text("version: 1\nfamilies: [{name: disk, patterns: [no space]}]")
    printed = run(*command.split(), "--families", "f.yaml", "--family", "disk")
    assert disk.id in printed and "CUDA out of memory" not in printed
    with pytest.raises(UsageError, match=r"no family 'disk'.*--families"):
        run(*command.split(), "--family", "disk")


def test_the_site_has_a_page_for_each_of_a_users_own_families(add, run, monkeypatch):
    add(4, "OSError: no space left")
    families = "[{name: 磁盘, patterns: [no space]}, {name: 内存, patterns: [memory]}]"
    Path("f.yaml").write_text(f"version: 1\nfamilies: {families}", encoding="utf-8")
    monkeypatch.setenv("SUMMARIZE_FAMILIES", "f.yaml")
    run("export", "--format", "markdown", "--out", "site")
    assert len(list(Path("site/docs/families").iterdir())) == 2
