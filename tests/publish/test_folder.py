import os
from pathlib import Path

import pytest

from summarizer.errors import StorageError, UsageError
from summarizer.files.atomic import atomic_file
from summarizer.publish.folder import MANIFEST, export_folder

OUT = Path("out")


def export(files, kind="markdown", out=OUT):
    with export_folder(out, kind) as draft:
        for name, text in files.items():
            draft.write(name, text)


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
    for name in ("docs/mine.md", "docs/c.md", "mkdocs.yml"):
        (OUT / name).write_text("mine")
    export({"docs/a.md": "a2", "mkdocs.yml": "plain"})
    assert contents() == {
        "docs/a.md": "a2",
        **dict.fromkeys(("docs/mine.md", "docs/c.md", "mkdocs.yml"), "mine"),
    }


@pytest.mark.parametrize("name", ["a.md", "foreign.md"])
def test_a_file_of_the_users_is_never_overwritten(name):
    export({"a.md": "a", "b.md": "b"})
    (OUT / name).write_text("mine")
    before = contents()
    with pytest.raises(UsageError, match=name):
        export({"b.md": "b2", name: "ours"})
    assert contents() == before


def test_an_interrupted_first_export_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), export_folder(OUT, "suite") as draft:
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
