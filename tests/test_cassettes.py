"""The whole job on replies recorded from the real embedded model."""

import summarizer
from tests.fake_server import FakeServer
from tests.record_cassettes import run_examples


def replay(tmp_path, **options):
    with FakeServer(lambda body: "The cassette should have answered.") as server:
        result = run_examples(server.url, tmp_path, **options)
    assert server.calls == []
    return result


def test_the_embedded_models_replies_make_the_right_entries(tmp_path):
    report, cassette = replay(tmp_path)
    assert report.summarized == 8, "A prompt changed: run `make cassettes`."
    assert cassette.all_played
    entries = {entry.topic_id: entry for entry in summarizer.entries(tmp_path / "kb")}
    assert [number for number, entry in entries.items() if not entry.fix] == [103, 105, 108]
    confirmed = [number for number, entry in entries.items() if entry.status == "confirmed"]
    assert confirmed == [101, 102, 104, 106]
    assert "labels - 1" in entries[101].fix
    assert "register_buffer" in entries[104].fix
    assert "Remove the `.cuda()` call" in entries[107].fix
    assert [number for number, entry in entries.items() if entry.fix_origin == "model"] == [
        104,
        106,
    ]


def test_a_recorded_reply_is_not_given_to_another_prompt(tmp_path):
    (tmp_path / "other.md").write_text("Reword this: {{ answer }}")
    report, _ = replay(tmp_path, prompt="other.md")
    assert report.failed or report.stopped
    assert not any(entry.fix_origin == "model" for entry in summarizer.entries(tmp_path / "kb"))
