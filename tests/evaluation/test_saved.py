from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.evaluation.saved import read_run, without_folder, write_run
from tests.evaluation.suites import SOLVED, one_case

FORMAT_1 = Path(__file__).parent / "fixtures" / "saved-run-1.json"
TEXT = FORMAT_1.read_text(encoding="utf-8")


def test_format_1_reads_whole_and_writes_back_the_same():
    run = read_run(FORMAT_1)
    assert run.threads[0].scores("before") == {"fix_found": 1, "key_facts": 0}
    assert run.threads[1].scores("before") == {"false_fix": 0}
    write_run(run, Path("again.json"))
    assert Path("again.json").read_text(encoding="utf-8") == TEXT


def test_digests_stay_as_they_are_in_saved_baselines():
    key = one_case(SOLVED).key
    assert (key.topic_id, key.thread, key.label) == (1, "2eef36409c", "f32ebc9ffe")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_run_saved_again_on_windows_reads_the_same(encoding):
    Path("run.json").write_text(TEXT, encoding=encoding, newline="\r\n")
    assert read_run(Path("run.json")) == read_run(FORMAT_1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace('"schema_version": 1', '"schema_version": 2'), "Upgrade"),
        (TEXT[:200], "damaged"),
        (TEXT.replace("0.5", "NaN"), "threads.0.after.key_facts"),
        ('{"schema_version": 1, "suites": []}', "not a saved run"),
        ("[]", "not a saved run"),
    ],
    ids=["newer", "cut", "nan", "report", "array"],
)
def test_what_is_no_saved_run_is_refused(text, cause):
    Path("run.json").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=cause):
        read_run(Path("run.json"))


def test_a_name_loses_its_folder_but_not_its_owner():
    names = ["/models/a.gguf", r"C:\models\a.gguf", "owner/model"]
    assert [without_folder(name) for name in names] == ["a.gguf", "a.gguf", "owner/model"]
