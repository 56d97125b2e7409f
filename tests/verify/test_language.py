import pytest

from summarizer.verify.source_text import language_of
from tests.ask.answering import ADVICE, checked, cite, kinds
from tests.builders import make_thread

GERMAN_ADVICE = "Lösche den Zwischenspeicher und setze `num_workers=0`, dann läuft es wieder."
GERMAN = make_thread(
    ("ann", "Das Training bleibt nach der ersten Epoche stehen. Woran kann das liegen?"),
    ("bob", GERMAN_ADVICE),
    title="Das Training hängt",
)


def test_an_answer_in_another_language_is_checked_by_its_literals():
    def in_english(fix):
        return checked(fix, thread=GERMAN, evidence=[cite("fix", 2, GERMAN_ADVICE)])

    right = in_english("Clear the cache folder and set `num_workers=0` to get it running.")
    assert (right.entry.fix_origin, kinds(right)) == ("model", {("fix", "translated")})
    assert in_english("Clear the cache folder and set `num_workers=8`.").entry.fix == GERMAN_ADVICE


def test_an_invention_in_the_threads_own_language_is_refused():
    invented = "Installiere den Grafiktreiber neu und starte anschließend den Rechner."
    assert checked(invented, thread=GERMAN).fell_back
    assert not checked("Den Zwischenspeicher löschen.", thread=GERMAN).refusals


def test_a_name_is_found_between_chinese_characters():
    thread = make_thread(
        ("ann", "训练时显存不足，怎么办？"),
        ("bob", "把batch_size改小一点就可以了。"),
        title="显存不足",
    )
    assert checked("把 `batch_size` 改小一点。", thread=thread).entry.fix_origin == "model"
    assert checked("把 `num_workers` 改小一点。", thread=thread).fell_back


@pytest.mark.parametrize(
    ("text", "language"),
    [
        pytest.param(GERMAN_ADVICE, "de", id="German"),
        pytest.param("Reduza o tamanho do lote.", "pt", id="Portuguese without accents"),
        pytest.param(ADVICE, "en", id="English"),
        pytest.param("Reinstall CUDA.", "en", id="too short to tell"),
        pytest.param("`a/eac3dc7bab436725b0ba65e556d3a6ffd43c24e1/b.py#L13`", "en", id="code"),
        pytest.param("\x1b[0m\x00", "en", id="control codes"),
    ],
)
def test_the_language_of_a_text(text, language):
    assert language_of(text) == language
