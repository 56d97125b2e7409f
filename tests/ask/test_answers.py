import pytest
from pydantic import ValidationError

from summarizer.ask.answers import FullAnswer
from tests.builders import full_answer

CLEAN = full_answer("Use spawn.", [2], status="confirmed", confidence=0.85)


@pytest.mark.parametrize(
    "reply",
    [
        CLEAN | {"status": "Confirmed"},
        CLEAN | {"evidence": None, "failed_attempts": None},
        CLEAN | {"confidence": 85},
        CLEAN | {"confidence": "85%"},
        CLEAN | {"fix_posts": "post 2"},
        CLEAN | {"root_cause": "N/A"},
        {"entry": CLEAN},
        {"results": [CLEAN]},
        {"result": CLEAN, "note": "Done."},
        {key.title().replace("_", ""): value for key, value in CLEAN.items()},
        CLEAN | {"evidence": [{"field": "fix", "post": None, "quote": "Use spawn."}]},
    ],
)
def test_a_reply_that_is_right_in_substance_is_taken(reply):
    assert FullAnswer.model_validate(reply) == FullAnswer.model_validate(CLEAN)


@pytest.mark.parametrize("confidence", [None, "high", 7, 850, -1, float("nan"), [0.9], True])
def test_an_unusable_confidence_costs_only_itself(confidence):
    answer = FullAnswer.model_validate(CLEAN | {"confidence": confidence})
    assert (answer.confidence, answer.fix) == (None, "Use spawn.")


@pytest.mark.parametrize("reply", [{}, CLEAN | {"status": "perhaps"}, CLEAN | {"fix_posts": ["x"]}])
def test_a_reply_without_substance_is_invalid(reply):
    with pytest.raises(ValidationError):
        FullAnswer.model_validate(reply)


def test_lists_in_other_shapes_are_taken():
    slips = {"fix_posts": "2, 4", "failed_attempts": [{"attempt": "A reboot.", "post": 3}]}
    answer = FullAnswer.model_validate(CLEAN | slips)
    assert (answer.fix_posts, answer.failed_attempts) == ([2, 4], ["A reboot."])
