"""A reply that is posted as it is notifies nobody."""

import pytest

import summarizer
from tests.answers.conftest import SHAPES
from tests.articles.samples import add

FIX = "Ask @staff. Write to me@example.org, or use `@jit` from https://example.org/@bo."


@pytest.mark.parametrize("topics", [[7], [7, 8]], ids=["an entry", "an article"])
def test_a_mention_is_set_as_code_and_other_at_signs_stay(kb, topics):
    error = SHAPES.replace("mat1 and mat2 shapes", "walrus tusks").replace("multiplied", "sawn")
    for topic in topics:
        add(kb, topic, f"{FIX}\n\n```\n@cache\ndef f(): ...\n```", error=error)
    reply = summarizer.answer(error).reply
    for text in ("Ask `@staff`.", "me@example.org", "use `@jit` ", "org/@bo)", "\n@cache\n"):
        assert text in reply
