import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from summarizer.errors import StorageError, UsageError
from summarizer.kb import Filters, KnowledgeBase, database
from summarizer.kb.migrations import MIGRATIONS
from tests.kb.samples import seen, solved_thread, store_solved, with_reply

FORMATS = Path(__file__).parent / "formats"
FOLDER = Path("saved")
FILE = FOLDER / "kb.sqlite3"


@pytest.fixture
def saved():
    FOLDER.mkdir()
    shutil.copyfile(FORMATS / "1.sqlite3", FILE)


def run_sql(statement):
    with closing(sqlite3.connect(FILE, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("*.sqlite3")), ids=lambda path: path.stem)
def test_every_released_format_opens_whole(fixture):
    FOLDER.mkdir()
    shutil.copyfile(fixture, FILE)
    with KnowledgeBase.open(FOLDER) as kb:
        entries = list(kb.entries(Filters(include_rejected=True)))
        assert [(entry.review.state, entry.review.method, entry.fix) for entry in entries] == [
            ("pending", None, "Decrement every target."),
            ("approved", "single", "Decrement every target."),
            ("edited", "single", "Try the walrus."),
            ("rejected", "single", "Decrement every target."),
            ("edited", "blind", None),
            ("approved", "bulk", "Decrement every target."),
        ]
        undone, stale, edited, rejected, *_ = entries
        assert [step.action for step in kb.reviews.history(undone.id)] == ["approved", "undone"]
        assert stale.review.stale
        assert kb.reviews.item(stale.id).generated.fix == "Buy a giraffe."
        assert rejected.review.note == "Not the fix."
        assert kb.search("walrus") == [edited]
        assert [len(thread.posts) for _, thread in kb.labelled()] == [4, 4, 4]
        (labels,) = kb.labels.by_entry().values()
        assert (labels.settled.status, labels.settled.blind) == ("unresolved", True)
        assert [failure.cause for failure in kb.failures()] == ["timeout"]
        assert kb.lookup(kb.thread(edited.id).identity).entry_id == edited.id
        store_solved(kb, 3, fix="From a new model.")
        assert kb.entry(edited.id) == edited


def test_newest_fixture_has_the_schema_that_migrations_make(kb, saved):
    """If this fails after a new migration, run `python -m tests.kb.record_format`."""
    shutil.copyfile(FORMATS / f"{len(MIGRATIONS)}.sqlite3", FILE)
    schema = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'words_%' ORDER BY name"
    assert run_sql(schema) == kb.database.rows(schema)


def test_failed_migration_leaves_the_old_format(saved, monkeypatch):
    broken = ("DELETE FROM reviews", "ALTER TABLE absent ADD x")
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, broken))
    with pytest.raises(StorageError):
        KnowledgeBase.open(FOLDER)
    assert run_sql("PRAGMA user_version") == [(1,)]
    assert run_sql("SELECT count(*) FROM reviews") == [(7,)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: run_sql("PRAGMA user_version = 99"), "format 99.*Upgrade"),
        (lambda: run_sql("PRAGMA application_id = 0"), "another program's"),
        (lambda: FILE.write_bytes(b"not a database" * 99), "is damaged"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:20_000]), "is damaged"),
    ],
    ids=["newer", "foreign", "garbage", "cut off"],
)
def test_unusable_file_is_refused_untouched(saved, spoil, message):
    spoil()
    before = FILE.read_bytes()
    with pytest.raises(StorageError, match=message):
        KnowledgeBase.open(FOLDER, create=True)
    assert FILE.read_bytes() == before


def test_too_old_an_sqlite_is_named_before_anything_is_made(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.27\.0 or later"):
        KnowledgeBase.open(FOLDER, create=True)
    assert not FOLDER.exists()


def test_damaged_entry_is_a_clear_error(saved):
    run_sql("UPDATE documents SET generated = '{'")
    with KnowledgeBase.open(FOLDER) as kb, pytest.raises(StorageError, match="damaged"):
        list(kb.entries())


def test_reading_a_missing_knowledge_base_creates_nothing():
    with pytest.raises(UsageError, match="no knowledge base in saved"):
        KnowledgeBase.open(FOLDER)
    assert not FOLDER.exists()


def test_full_disk_loses_nothing_and_writing_resumes(kb):
    entry_id = store_solved(kb)
    kb.reviews.approve(*seen(kb, entry_id))
    before = kb.entry(entry_id)
    kb.database.rows("PRAGMA max_page_count = 1")
    large = with_reply(solved_thread(), "log " * 50_000)
    with pytest.raises(StorageError, match="is full"):
        store_solved(kb, thread=large)
    assert (kb.entry(entry_id), kb.thread(entry_id)) == (before, solved_thread())
    kb.database.rows("PRAGMA max_page_count = 100000")
    store_solved(kb, thread=large)
    assert kb.thread(entry_id) == large


def test_read_only_folder_can_be_searched_but_not_written(saved):
    # Root ignores file modes unless it gives up that right.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root cannot be held to file modes here")
    script = (
        "from pathlib import Path; from summarizer.kb import KnowledgeBase\n"
        "kb = KnowledgeBase.open(Path('saved'))\n"
        "print(len(list(kb.entries())), kb.search('walrus')[0].topic_id)\n"
        "KnowledgeBase.open(Path('saved'), create=True)"
    )
    FILE.chmod(0o444)
    FOLDER.chmod(0o555)
    result = subprocess.run([*prefix, sys.executable, "-c", script], capture_output=True, text=True)
    FOLDER.chmod(0o755)
    assert result.stdout == "5 3\n"
    assert "StorageError: The knowledge base in saved is read-only" in result.stderr


def test_second_run_is_turned_away_but_reviewing_goes_on(kb):
    with KnowledgeBase.open(Path("kb"), create=True) as other:
        with kb.writer_lock():
            with pytest.raises(StorageError, match="Another run"), other.writer_lock():
                pass
            other.reviews.approve(*seen(other, store_solved(kb)))
        with other.writer_lock():
            assert kb.count(Filters(states=("approved",))) == 1


def test_simultaneous_openers_and_reviewers_lose_nothing():
    def work(start):
        with KnowledgeBase.open(FOLDER, create=True) as kb:
            for topic_id in range(start, start + 10):
                kb.reviews.approve(*seen(kb, store_solved(kb, topic_id)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 40, 10)))
    with KnowledgeBase.open(FOLDER) as kb:
        assert kb.count(Filters(states=("approved",))) == 40
