import pytest

from summarizer.locate.cues import cues_in, words_of
from summarizer.locate.segments import segments_of
from summarizer.thread import Post


def cues(sentence):
    return cues_in(words_of(sentence), question=sentence.endswith("?"))


def texts(text, earlier=""):
    return [segment.text for segment in segments_of(Post(number=2, text=text), earlier)[0]]


@pytest.mark.parametrize(
    "sentence",
    ["That worked, thanks!", "It works now.", "This did the trick.", "The error is gone."],
)
def test_a_report_of_success_is_one(sentence):
    assert "success" in cues(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Thanks, I'll try that.",
        "I hope it works.",
        "I will see if it works.",
        "That has not solved it.",
        "It never worked.",
        "Has this worked for anyone?",
        "When I use one GPU, everything works.",
        "It only works fine on the CPU.",
    ],
)
def test_hope_doubt_and_symptoms_are_no_success(sentence):
    assert not cues(sentence) & {"success", "found"}


@pytest.mark.parametrize(
    "sentence", ["It didn’t help.", "Same error as before.", "That hasn't fixed it.", "No luck."]
)
def test_a_report_of_failure_is_one(sentence):
    assert "failure" in cues(sentence)


@pytest.mark.parametrize(
    "sentence",
    ["I still don't understand why.", "If it does not help, tell me.", "The GPU is back."],
)
def test_other_complaints_refute_nothing(sentence):
    assert not cues(sentence) & {"failure", "retraction"}


def test_a_debugging_switch_is_seen_inside_inline_code():
    assert "debugging" in cues("Run it with `CUDA_LAUNCH_BLOCKING=1 python train.py` first.")


def test_sentences_do_not_end_inside_code_links_or_abbreviations():
    first = "Use a small rate, e.g. `a. b` as in [Fig. 2](https://example.org/a)."
    assert texts(f"{first} Then stop.") == [first, "Then stop."]


def test_quoted_struck_out_and_repeated_words_are_not_the_authors():
    asked = "Why is my loss not going down?"
    text = f"> Reinstall it.\n\nann:\n{asked}\n\n~~Use Adam.~~\n\nLower the rate."
    assert texts(text, earlier=asked) == ["Lower the rate."]


def test_code_without_a_fence_stays_in_one_piece():
    code = "import torch\n\nx = torch.ones(\n    3,\n)"
    assert texts(f"Like so:\n{code}\nThat is all there is to it.")[1] == code


def test_an_empty_code_block_is_nothing():
    assert texts("Try this:\n\n```\n\n```") == ["Try this:"]
