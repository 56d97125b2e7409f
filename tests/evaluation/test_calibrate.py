import json

import pytest

import summarizer
from summarizer.errors import UsageError
from summarizer.evaluation.fit_linear import fit, yes_or_no
from summarizer.score.calibration import load_calibration, shipped_calibration
from tests.builders import full_answer, make_topic, summarize, write_dump
from tests.conftest import ROOT
from tests.fake_server import FakeServer

FORMAT_1 = ROOT / "tests" / "evaluation" / "calibration-1.json"


def topic(number, accepted=None):
    """On this forum the plain second reply is the one that gets accepted."""
    return make_topic(
        ("ann", f"Why does job {number} hang?"),
        ("bob", "You should use `spawn` for the workers instead."),
        ("cat", "The mount needs the nolock option."),
        topic_id=number,
        accepted=accepted,
    )


def first_fix_post(**options):
    summarizer.summarize("new.json", model="none", **options)
    return next(summarizer.entries()).fix_posts[0]


@pytest.mark.slow
def test_it_learns_a_forums_ways_from_its_accepted_answers(tmp_path):
    write_dump(tmp_path / "forum/a.json", *(topic(n, accepted=3) for n in range(1, 61)))
    write_dump(tmp_path / "new.json", topic(99))
    assert summarize("calibrate", "forum", "--model", "none").returncode == 0
    assert first_fix_post() == 2
    assert first_fix_post(calibration="calibration.json") == 3
    assert next(summarizer.entries()).calibration.suites == ("forum",)
    fitted = load_calibration(tmp_path / "calibration.json")
    assert fitted.locator.has_fix == shipped_calibration().locator.has_fix


@pytest.mark.slow
def test_a_model_that_is_always_wrong_loses_its_confidence(tmp_path):
    write_dump(tmp_path / "suite/dumps/a.json", *map(topic, range(1, 41)))
    labels = [{"topic_id": n, "labelled_by": "people", "fix_posts": [3]} for n in range(1, 41)]
    (tmp_path / "suite/labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    write_dump(tmp_path / "new.json", topic(99))
    with FakeServer(lambda body: full_answer("Use `spawn` for the workers.", [2])) as server:
        summarizer.summarize("new.json", base_url=server.url)
        [before] = summarizer.entries()
        result = summarize("calibrate", "suite", "--base-url", server.url, "--json")
        summarizer.summarize("new.json", base_url=server.url, calibration="calibration.json")
    [after] = summarizer.entries()
    assert json.loads(result.stdout)["cross_validated"] == {"people": {"fixes": 40, "right": 0}}
    assert before.calibration.model != after.calibration.model == "fake-model"
    assert after.confidence < 0.2 < 0.5 < before.confidence


@pytest.mark.slow
def test_too_few_labels_are_refused(tmp_path):
    write_dump(tmp_path / "a.json", topic(1, accepted=3))
    result = summarize("calibrate", "a.json", "--model", "none")
    assert (result.returncode, "Only 1 thread has" in result.stderr) == (2, True)
    assert not (tmp_path / "calibration.json").exists()


def test_a_fit_recovers_a_known_rate():
    choices = [yes_or_no({"bias": 1}, n % 4 > 0) for n in range(400)]
    assert fit(choices, {}, penalty=1)["bias"] == pytest.approx(1.0986, abs=0.01)  # ln 3


def test_a_format_1_calibration_opens_whole_and_is_used(tmp_path):
    assert json.loads(load_calibration(FORMAT_1).model_dump_json(exclude_unset=True)) == json.loads(
        FORMAT_1.read_text()
    )
    write_dump(tmp_path / "new.json", topic(99))
    assert first_fix_post(calibration=FORMAT_1) == 3
    assert next(summarizer.entries()).confidence == 0.25


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2}', "newer"), ("[]", "not a calibration"), ("\x80\x04", "not valid UTF-8")],
)
def test_a_bad_calibration_is_refused(tmp_path, text, cause):
    (tmp_path / "c.json").write_text(text, encoding="latin-1")
    with pytest.raises(UsageError, match=cause):
        load_calibration(tmp_path / "c.json")
