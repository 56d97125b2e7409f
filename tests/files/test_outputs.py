from pathlib import Path

import pytest
from diskcache import Cache

from summarizer.errors import UsageError
from summarizer.files.outputs import check_output
from summarizer.kb import KnowledgeBase


@pytest.fixture(autouse=True)
def places():
    KnowledgeBase.open(Path("kb"), create=True).close()
    Cache("cache").close()
    Path("dumps/deep").mkdir(parents=True)
    for name in ("dumps/deep/a.json", "prompt.md", "earlier.json"):
        Path(name).write_text("{}")
    Path("soft").symlink_to("dumps/deep/a.json")
    Path("hard").hardlink_to("prompt.md")
    Path("hard.db").hardlink_to("kb/kb.sqlite3")


def check(name, **options):
    check_output(Path(name), inputs=["dumps", None, "prompt.md"], stores=["new-kb"], **options)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kb/kb.sqlite3", "part of a knowledge base"),
        ("kb/kb.sqlite3-wal", "part of a knowledge base"),
        ("dumps/../kb/run.lock", "part of a knowledge base"),
        ("new-kb/kb.sqlite3", "part of a knowledge base"),
        ("hard.db", "a database"),
        ("cache/cache.db", "part of a reply cache"),
        ("cache/batch/x/state.json", "part of a reply cache"),
        ("dumps/deep/a.json", "input folder dumps"),
        ("soft", "input folder dumps"),
        ("prompt.md", "an input"),
        ("hard", "an input"),
        ("dumps", "is a folder"),
    ],
)
def test_no_file_may_replace_a_store_or_an_input(name, reason):
    with pytest.raises(UsageError, match=reason):
        check(name)


@pytest.mark.parametrize("name", ["kb", "cache", "new-kb", "dumps", "earlier.json"])
def test_no_folder_may_be_a_store_an_input_or_a_file(name):
    with pytest.raises(UsageError, match=name):
        check(name, folder=True)


@pytest.mark.parametrize("name", ["earlier.json", "kb/report.html", "new/a.csv", "/dev/null"])
def test_other_places_pass_and_nothing_is_made(name):
    before = set(Path().rglob("*"))
    check(name)
    assert set(Path().rglob("*")) == before
