"""What a thread plainly has gets its fix, also in a small knowledge base, and first of all."""

import pytest

import summarizer
from summarizer.kb import KnowledgeBase
from tests.answers.test_answer import FRAMES, STORY, topics
from tests.articles.samples import add

SOUND = "Since I upgraded to version 4 there is no audio from my laptop speakers. Headphones work."
UPLOAD = "Any file above 1 MB fails with 413 Request Entity Too Large behind nginx."
PASSWORD = "I forgot the admin password and cannot log in to the dashboard. How can I reset it?"
LONG = "RuntimeError: expected scalar type Long but found Float"


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase.open(tmp_path / "kb", create=True) as opened:
        add(opened, 1, "Stop the other server.", error="OSError: [Errno 98] Address already in use")
        for topic_id, title, question, fix in [
            (2, "No sound from speakers after upgrade", SOUND, "Disable Auto-Mute."),
            (3, "Upload of large files fails", UPLOAD, "Raise `client_max_body_size`."),
            (4, "How do I reset my admin password?", PASSWORD, "Run `tool reset`."),
            (5, "Emails go to spam", "Our notification emails do.", "Change the From address."),
        ]:
            add(opened, topic_id, fix, error=None, title=title, question=question)
        yield opened


@pytest.mark.parametrize(
    ("text", "topic_id"),
    [
        ("address already in use", 1),
        ("OSError: [Errno 48] Address already in use", 1),
        ("413 Request Entity Too Large", 3),
        (f"How do I reset my admin password?\n\n{PASSWORD}", 4),
        (
            "Speakers silent\n\nAfter upgrading to version 4 my laptop speakers give no sound, "
            "although the headphones still work. How do I get audio back?",
            2,
        ),
    ],
)
@pytest.mark.parametrize("rivals", [0, 8])
def test_a_quoted_line_or_a_reworded_question_gets_its_thread(kb, text, topic_id, rivals):
    for number in range(rivals):
        title = f"Large request {number} for the admin address of a laptop speaker, version 4"
        add(kb, 10 + number, "Ask us.", error=None, title=title)
    answer = summarizer.answer(text)
    assert topics(answer)[0] == topic_id and answer.entries[0].fix in answer.reply


@pytest.mark.parametrize(
    "text",
    [
        "How do I turn off notification emails?",
        "microphone not working after upgrade",
        "speakers too loud",
        "How can I",
        "OSError: [Errno 99] Cannot assign requested address",
        "Screen flickers after upgrade\n\nSince I upgraded to version 4 my laptop screen flickers.",
    ],
)
def test_another_problem_with_some_of_the_words_gets_no_reply(kb, text):
    assert summarizer.answer(text).reply is None


def test_a_thread_that_shares_one_word_with_a_quoted_error_is_not_offered_beside_it(kb):
    assert topics(summarizer.answer("Address already in use")) == [1]


def test_the_same_words_around_another_error_are_no_duplicate(kb):
    add(kb, 6, "Install it.", error="ImportError: No module named 'yaml'", question=STORY)
    text = f"Trouble\n\n{STORY}\n\n```\nImportError: No module named 'cv2'\n```"
    assert summarizer.answer(text).reply is None
    assert "Install it." in summarizer.answer(text.replace("cv2", "yaml")).reply


def test_a_status_code_is_an_error_of_its_own(kb):
    error = "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED"
    add(kb, 6, "Update the driver.", error=f"{error} when calling `cublasSgemm(handle)`")
    add(kb, 7, error=error, title="Matmul dies")
    add(kb, 8, "Free memory.", error=error.replace("EXECUTION", "ALLOC"))
    answer = summarizer.answer(FRAMES + error)
    assert (topics(answer), len(answer.article.entries)) == ([6], 2)


def test_a_long_path_does_not_make_an_error_line_a_described_case(kb):
    line = "size mismatch, m1: [{} x 1], m2: [24 x 512] at /{}/THCTensorMathBlas.cu:283"
    add(kb, 6, "Flatten it.", error=f"RuntimeError: {line.format(8, 'src')}", status="suggested")
    path = "opt/conda/builds/wheel/pytorch/aten/lib/THC/generic/kernels/linear"
    assert "Flatten it." in summarizer.answer(line.format(64, path)).reply


@pytest.mark.parametrize("asked", [LONG, f"Help\n\n{STORY}\n\n{FRAMES}{LONG}"])
@pytest.mark.parametrize(
    "error",
    [LONG, "RuntimeError: Expected object of scalar type Long but got scalar type Float for 'y'"],
)
def test_the_fix_for_the_very_error_comes_before_those_for_like_errors(kb, error, asked):
    for topic_id in (6, 7):
        add(kb, topic_id, "Use autocast.", error=LONG.replace("Long", "Half"))
    add(kb, 8, "Call `long()` on the target.", error=error, status="suggested")
    reply = summarizer.answer(asked).reply
    assert "on the target" in reply.partition("autocast")[0]


def test_an_article_without_a_fix_for_the_very_error_does_not_displace_one(kb):
    add(kb, 6, error=LONG)
    for topic_id in (7, 8):
        add(kb, topic_id, "Use autocast.", error=LONG.replace("Long", "Half"))
    worded = "RuntimeError: Expected object of scalar type Long but got scalar type Float for 'y'"
    add(kb, 9, "Call `long()` on the target.", error=worded)
    answer = summarizer.answer(LONG)
    assert (answer.article, topics(answer)[0]) == (None, 9)
