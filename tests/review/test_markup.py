from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from summarizer.review.changes import changes
from summarizer.review.markup import render
from tests.builders import make_thread


def parsed(text, *quotes):
    return BeautifulSoup(render(text, [("fix", quote) for quote in quotes]), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[click](javascript:alert(1))",
        "<javascript:alert(1)>",
        "![pixel](data:image/png;base64,AAAA)",
        "[inside](/undo)",
        "[hidden]: https://a.example/",
        "<b>" + "x" * 60_000,
    ],
    ids=lambda text: text[:20],
)
def test_markup_in_a_post_stays_text(text):
    page = parsed(text, text)
    assert {tag.name for tag in page.find_all()} <= {"p", "pre", "code", "mark"}
    assert page.get_text().strip() == text


def test_image_is_a_link_that_loads_nothing():
    page = parsed('![a "plot"](https://a.example/p.png)')
    assert page.img is None
    assert (page.a["href"], page.a.text) == ("https://a.example/p.png", '[image: a "plot"]')


@pytest.mark.parametrize(
    ("text", "quote", "marked"),
    [
        ("So set `a<b` **now** please.", "set `a<b` **now**", "set a<b **now**"),
        ("Go to [docs](https://a.example) now", "to [docs](https://a.example)", "to docs"),
        ("Do:\n```py\nx = y * 2 * z\n```\nDone", "x = y * 2 * z", "x = y * 2 * z"),
        ("Do:\n```py\nx()\n```\nDone", "Do:\n```py\nx()\n```", "Do:x()"),
        ("- one\n- two\n- three", "- one\n- two", "onetwo"),
        (
            "Edit __init__.py in C:\\a\\.b now",
            "__init__.py in C:\\a\\.b",
            "__init__.py in C:\\a\\.b",
        ),
        ("> use amp\n\nNever.", "use amp", ""),
        ("a & b", "amp", ""),
    ],
)
def test_quote_is_highlighted_across_formatting(text, quote, marked):
    page = parsed(text, quote)
    assert "".join(mark.text for mark in page.find_all("mark")) == marked
    assert page.get_text() == parsed(text).get_text()


def test_overlapping_quotes_repeat_no_text():
    assert parsed("one two three", "one two", "two three").get_text().strip() == "one two three"


def test_a_cause_inside_the_fix_keeps_its_own_mark():
    highlights = [("root_cause", "It is stale"), ("fix", "It is stale, so rebuild.")]
    page = BeautifulSoup(render("It is stale, so rebuild.", highlights), "html.parser")
    assert page.select_one("mark.fix > mark.root_cause").text == "It is stale"
    assert "".join(mark.text for mark in page.select("mark.fix")) == "It is stale, so rebuild."


def test_every_kind_of_change_to_a_thread_is_described():
    before = make_thread(("ada", "Use version 1 here"), ("bo", "Gone"), title="Old")
    after = make_thread(("ada", "Use version 2 here"), ("bo", ""), ("cy", "Hi"), accepted=3)
    found = {
        change.heading: change.runs
        for change in changes(before, replace(after, posts=after.posts[::2]))
    }
    assert list(found) == [
        "The title changed",
        "Post 1 by ada was edited",
        "Post 2 by bo was removed",
        "Post 3 by cy is new",
        "Post 3 by cy is now the accepted answer",
    ]
    assert found["Post 1 by ada was edited"][1:3] == (("removed", "1 "), ("added", "2 "))
