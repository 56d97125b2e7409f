"""The shipped confidence for `full` prompts points the right way."""

import pytest

from summarizer.ask.answers import CheckAnswer
from summarizer.entry import Doubt
from summarizer.score.calibration import fit_for_any_model, shipped_calibration
from summarizer.score.confidence import score, signals_of
from tests.builders import make_entry, make_thread, read

FIX = "You should set `num_workers=0` in the loader, so that nothing is forked."
THREAD = make_thread(("ann", "Why does my loader hang?"), ("bob", FIX))


def passed(**verdict):
    return CheckAnswer(fix_is_faithful=True, **verdict)


def confidence(check=None, fell_back=False, **fields):
    usual = {"status": "suggested", "fix": FIX, "fix_posts": (2,), "model_confidence": 0.8}
    entry = make_entry(THREAD, **usual | fields)
    signals = signals_of(read(THREAD)[0], entry, support=1, fell_back=fell_back, check=check)
    return score(signals, entry, shipped_calibration(), fit_for_any_model("full"))[0]


@pytest.mark.parametrize(
    "better", [{"status": "confirmed"}, {"check": passed()}, {"model_confidence": 0.95}]
)
def test_what_speaks_for_a_fix_raises_it(better):
    assert confidence(**better) > confidence()


@pytest.mark.parametrize(
    "worse",
    [
        {"fix": "See https://example.org/issues/1"},
        {"doubts": (Doubt(field="fix", kind="reversed", text=""),)},
        {"fell_back": True},
    ],
)
def test_what_speaks_against_a_fix_lowers_it(worse):
    assert confidence(**worse) < confidence()


@pytest.mark.parametrize("lesser", [{"offer": "link"}, {"offer": "guess"}, {"answered": 0.5}])
def test_the_check_tells_lesser_answers_from_a_fix(lesser):
    fix = {"offer": "fix", "answered": 0.8}
    assert confidence(passed(**fix | lesser)) < confidence(passed(**fix))


def test_the_lowest_figure_from_the_check_counts_no_more_than_a_low_one():
    lowest, low, middling = (confidence(passed(answered=each)) for each in (0, 0.2, 0.5))
    assert lowest == low < middling


@pytest.mark.parametrize("fell_back", [False, True])
def test_an_entry_is_never_much_surer_than_its_model(fell_back):
    best_case = {"status": "confirmed", "check": passed(answered=1), "fell_back": fell_back}
    assert confidence(model_confidence=0.6, **best_case) <= 0.8


def test_an_accepted_answer_that_the_model_overlooked_keeps_its_confidence():
    accepted = {"status": "confirmed", "confirmed_by": "accepted_answer"}
    assert confidence(model_confidence=0.0, fell_back=True, **accepted) > 0.8
