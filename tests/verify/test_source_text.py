import pytest

from summarizer.verify.source_text import SourceText, folded, meaningful_words


def test_copying_may_change_case_accents_and_typography():
    assert folded("“Café” – `A\\_b`") == folded('"cafe" - a_b')


def test_links_names_numbers_and_function_words_carry_no_meaning():
    text = "@bob you should lower it to 8, see https://example.org/guide"
    assert meaningful_words(text) == ["lower", "see"]


@pytest.mark.parametrize(
    ("word", "found"), [("upgrading", True), ("viewport", True), ("ram", False), ("driver", False)]
)
def test_a_word_is_found_in_any_form_but_a_short_one_not_inside_another(word, found):
    assert SourceText("I upgraded the program and called SetViewport.").has_word(word) == found


def test_the_share_counts_each_meaningful_word_once():
    assert SourceText("Use spawn.").share_of("Spawn, spawn and reboot.") == 0.5
