import os
import subprocess
import sys
from pathlib import Path

import pytest

from summarizer.errors import StorageError, UsageError
from summarizer.files.atomic import atomic_file
from summarizer.publish.folder import MANIFEST, export_folder

OUT, EDITS = Path("out"), Path("edits")


def export(files, kind="markdown", out=OUT):
    with export_folder(out, kind, edits=EDITS) as draft:
        for name, text in files.items():
            draft.write(name, text, setting=name == "mkdocs.yml")


def contents():
    return {
        path.relative_to(OUT).as_posix(): path.read_text()
        for path in OUT.rglob("*")
        if path.is_file() and path.name != MANIFEST
    }


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    Path("a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(Path("a.txt")) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_replaced_file_keeps_its_link_and_permissions():
    real, link = Path("real.txt"), Path("link.txt")
    real.touch(0o600)
    link.symlink_to(real)
    with atomic_file(link) as file:
        file.write("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_an_unwritable_place_is_named():
    Path("file").touch()
    with pytest.raises(StorageError, match="Cannot write file/a"), atomic_file(Path("file/a")):
        pass


def test_a_second_export_drops_what_is_gone_and_keeps_the_users_files():
    export({"docs/a.md": "a", "docs/b.md": "b", "docs/c.md": "c", "mkdocs.yml": "plain"})
    mine = dict.fromkeys(("docs/mine.md", "docs/c.md", "mkdocs.yml"), "mine")
    for name in mine:
        (OUT / name).write_text("mine")
    export({"docs/a.md": "a2", "docs/c.md": "c", "mkdocs.yml": "newer"})
    assert contents() == {"docs/a.md": "a2", **mine}


@pytest.mark.parametrize("then", [{}, {"a.md": "without the hidden post"}])
def test_an_edited_page_leaves_the_folder_when_its_source_changes_or_goes(caplog, then):
    export({"a.md": "secret"})
    (OUT / "a.md").write_text("secret, and my remark")
    export(then)
    [kept] = EDITS.rglob("a.md")
    assert (contents(), kept.read_text()) == (then, "secret, and my remark")
    assert str(kept) in caplog.text


def test_an_entrys_page_that_an_earlier_manifest_lost_leaves_too():
    export({"docs/entries/1-abcdef.md": "a"})
    for name in ("2-abcdef.md", "mine.md"):
        (OUT / "docs/entries" / name).write_text("b")
    export({})
    assert list(contents()) == ["docs/entries/mine.md"]


def test_a_file_that_no_export_wrote_is_never_overwritten():
    export({"b.md": "b"})
    (OUT / "foreign.md").write_text("mine")
    with pytest.raises(UsageError, match=r"foreign\.md"):
        export({"b.md": "b2", "foreign.md": "ours"})
    assert contents() == {"b.md": "b", "foreign.md": "mine"}


def test_two_exports_to_one_folder_cannot_overlap():
    for text in ("into a new folder", "into an existing one"):
        with export_folder(OUT, "markdown", edits=EDITS) as draft:
            draft.write("a.md", text)
            with pytest.raises(StorageError, match="Another export"):
                export({"b.md": "b"})
        assert contents() == {"a.md": text}


@pytest.mark.slow
def test_the_next_export_clears_away_what_a_killed_one_left(tmp_path):
    script = """
import os, pathlib
from summarizer.publish.folder import export_folder
with export_folder(pathlib.Path("out"), "markdown", edits=pathlib.Path("edits")) as draft:
    draft.write("a.md", "secret")
    os._exit(0)
"""
    for _ in ("beside a new folder", "inside an existing one"):
        subprocess.run([sys.executable, "-c", script], check=True)
        assert list(tmp_path.rglob("a.md"))
        export({"b.md": "b"})
        assert {path.name for path in tmp_path.rglob("*")} == {"out", "b.md", MANIFEST}


def test_an_interrupted_first_export_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), export_folder(OUT, "suite", edits=EDITS) as draft:
        draft.write("a", "a")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("failing", range(1, 4))
def test_a_fault_while_files_change_places_is_undone(monkeypatch, failing):
    export({"a": "a", "gone": "gone"})
    calls = iter(range(100))
    rename = Path.replace

    def faulty(source, target):
        if next(calls) == failing:
            raise OSError(28, os.strerror(28))
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", faulty)
    with pytest.raises(StorageError, match="No space"):
        export({"a": "a2", "new": "new"})
    assert contents() == {"a": "a", "gone": "gone"}
    export({"a": "a3"})
    assert contents() == {"a": "a3"}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('{"version": 2}', "newer version"),
        ("{", "damaged"),
        ('{"version": 1, "format": "markdown", "files": {"../x": "0"}}', "damaged"),
        ('{"version": 1, "format": "suite", "files": {}}', "holds a suite export"),
    ],
)
def test_a_folder_that_is_not_this_exports_is_refused(manifest, message):
    OUT.mkdir()
    (OUT / MANIFEST).write_text(manifest)
    with pytest.raises(UsageError, match=message):
        export({"a": "a"})
