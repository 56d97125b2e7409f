import pytest

from tests.ask.answering import ADVICE, QUESTION, verified
from tests.builders import make_thread


@pytest.mark.parametrize(
    "fix",
    [
        pytest.param("Upgrade to torch 1.9, then reboot.", id="a step of one word"),
        pytest.param("Downgrade to torch 1.9.", id="what a capable model would be doubted for"),
        pytest.param("Reduce the batch size.", id="taken from the question"),
    ],
)
def test_a_small_model_gets_no_benefit_of_the_doubt(fix):
    thread = make_thread(QUESTION, ("bob", "You should upgrade to torch 1.9."), accepted=2)
    result = verified({"fix": fix}, thread)
    assert result.refusals
    assert (result.entry.fix, result.entry.doubts) == ("You should upgrade to torch 1.9.", ())


def test_an_invented_cause_gives_way_to_the_posts_own():
    thread = make_thread(QUESTION, ("bob", ADVICE), accepted=2)
    entry = verified({"fix": None, "root_cause": "The power supply is weak."}, thread).entry
    assert entry.root_cause == "It hangs because the workers inherit a locked mutex."


def test_a_guided_fix_gets_its_code_and_links_back():
    text = (
        "You should use spawn, see https://example.org/a.\n\nLike so:\n\n```\nstart('spawn')\n```"
    )
    answer = {"fix": "Use spawn.", "root_cause": None, "confidence": 0.9}
    reading = verified(answer, make_thread(QUESTION, ("bob", text))).entry
    assert (
        reading.fix
        == "Use spawn.\n\nLike so:\n\n```\nstart('spawn')\n```\n\n- <https://example.org/a>"
    )


def test_a_step_that_the_rewording_loses_comes_back_in_the_posts_words():
    first, second = "You should use spawn for all of the workers.", "Also set `num_workers=2`."
    thread = make_thread(QUESTION, ("bob", f"{first} {second}"))

    def reworded(fix):
        return verified({"fix": fix, "root_cause": None, "confidence": 0.9}, thread)

    assert reworded("Use spawn for the workers.").entry.fix.endswith(f"workers.\n\n{second}")
    assert reworded("Set `num_workers=2`.").fell_back


def test_a_sentence_does_not_contradict_itself():
    text = "You should move the batch to the device to copy the device's result to the batch."
    answer = {"fix": text, "root_cause": None, "confidence": 0.9}
    assert verified(answer, make_thread(QUESTION, ("bob", text), accepted=2)).refusals == ()


EXPLANATION = "A plain list does not register its layers, so `parameters()` finds nothing in it."
STEP = "You should wrap it in `nn.ModuleList`."


def explained(fix, cause=None):
    thread = make_thread(QUESTION, ("bob", f"{EXPLANATION} {STEP}"), accepted=2)
    return verified({"fix": fix, "root_cause": cause, "confidence": 0.9}, thread)


def test_the_cause_is_not_told_twice():
    apart = explained("Wrap it in `nn.ModuleList`.", EXPLANATION).entry
    assert (apart.fix, apart.root_cause) == ("Wrap it in `nn.ModuleList`.", EXPLANATION)
    together = explained(f"{EXPLANATION} {STEP}", EXPLANATION).entry
    assert (together.fix, together.root_cause) == (f"{EXPLANATION} {STEP}", None)


def test_a_rewording_that_loses_most_of_the_advice_is_not_asked_for_again():
    advice = f"{STEP} You should also register every buffer of the model before training starts."
    thread = make_thread(QUESTION, ("bob", advice), accepted=2)
    result = verified({"fix": "Wrap it in `nn.ModuleList`."}, thread)
    assert (result.entry.fix, result.refusals) == (advice, ())


@pytest.mark.parametrize(
    "fix",
    ["Wrap `parameters()` in `nn.ModuleList`.", "Wrap it in `nn.ModuleList`, then a plain list."],
)
def test_words_moved_from_one_sentence_into_another_are_refused(fix):
    result = explained(fix, EXPLANATION)
    assert result.entry.fix == STEP
    assert "mixes" in result.refusals[0]


def test_a_step_is_not_kept_merely_because_another_sentence_shares_its_names():
    fact = "The handler gets `state.epoch` as a value."
    step = "You need to fetch `state.epoch` inside the handler."
    thread = make_thread(QUESTION, ("bob", f"{fact} {step}"), accepted=2)
    reading = verified({"fix": fact, "root_cause": None, "confidence": 0.9}, thread).entry
    assert reading.fix.endswith(step)
