import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from summarizer.verify.literals import changed_numbers, has_code, unknown_literals
from summarizer.verify.source_text import SourceText
from tests.ask.answering import ADVICE, checked


@pytest.mark.slow
@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(
    words=st.lists(st.sampled_from(ADVICE.split()), min_size=1, max_size=12),
    alien=st.from_regex(
        r"(zq_[a-z]{1,5}|--zq[a-z]{0,4}|[3-8]\.[0-9]{2}|Zq[A-Z][a-z])", fullmatch=True
    ),
    place=st.integers(0, 12),
)
def test_no_foreign_name_or_number_gets_through(words, alien, place):
    words.insert(place, alien)
    assert alien not in checked(" ".join(words)).entry.fix


SOURCE = SourceText(f"{ADVICE} Then move the model to the device. It has 8 layers.")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Set `pin_memory`.", "`pin_memory`"),
        ("Pass --safe.", "`--safe`"),
        ("Use torch 1.90.", "number 1.90"),
        ("Use 9 workers.", "number 9"),
        ("See https://example.org/gui.", "link https://example.org/gui"),
    ],
)
def test_the_reason_names_the_literal_that_the_source_lacks(text, named):
    (reason,) = unknown_literals(text, SOURCE)
    assert named in reason


@pytest.mark.parametrize(
    "text", ["7. Use torch v1.9.", "Post 12 sets NUM_WORKERS=2.", "See http://example.org/guide/"]
)
def test_counting_case_and_the_form_of_a_link_are_no_invention(text):
    assert not list(unknown_literals(text, SOURCE))


def test_code_may_be_put_together_from_the_sources_words():
    assert has_code("model.to(device)", SOURCE)


def test_a_setting_may_not_take_its_value_from_elsewhere():
    assert has_code("num_workers = 2", SOURCE)
    assert not has_code("num_workers=8", SOURCE)


def test_a_number_is_changed_where_the_source_gives_its_word_another():
    assert list(changed_numbers("Use torch 1.7 and cuda 11.", SOURCE)) == ["torch 1.7"]
