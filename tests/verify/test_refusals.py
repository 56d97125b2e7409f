from summarizer.verify.refusals import brief, refusals_of
from summarizer.verify.source_text import SourceText
from tests.ask.answering import ADVICE, SPAWN

SOURCE = SourceText(ADVICE)
INVENTED = "Flush the kernel cache nightly."


def test_a_paraphrase_may_bring_a_new_word():
    assert not refusals_of("Prefer spawn to forkserver.", SOURCE)


def test_only_the_invented_sentence_is_refused_and_its_words_are_named():
    (refusal,) = refusals_of(f"{SPAWN} {INVENTED}", SOURCE)
    assert refusal.sentence.text == INVENTED
    assert "flush, kernel, cache, nightly" in refusal.reason


def test_a_translation_answers_for_its_literals_alone():
    assert not refusals_of(INVENTED, SOURCE, translated=True)
    assert refusals_of("Nimm torch 2.1.", SOURCE, translated=True)


def test_a_long_text_is_quoted_briefly_on_one_line():
    assert brief("a\n b;") == "a b"
    assert brief("x" * 100) == "x" * 69 + "…"


def test_a_short_sentence_is_refused_when_most_of_it_is_new():
    assert refusals_of("Flashing spawn firmware.", SOURCE)
    assert not refusals_of("Simplest spawn recipe:", SOURCE)


def test_a_file_is_found_at_the_end_of_a_windows_path():
    source = SourceText(r"Error loading C:\torch\lib\asmjit.dll, and my\_file is gone.")
    assert not refusals_of(r"Load `asmjit.dll`, `my_file` and `C:\\torch\\lib`.", source)
    assert refusals_of("Load `jit.dll`.", source)
