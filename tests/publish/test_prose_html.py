import pytest
from bs4 import BeautifulSoup

from summarizer.publish.prose_html import as_html

URL = "https://example.org/a?b=1&c=2"


@pytest.mark.parametrize("text", [f"- <{URL}>", f"[{URL}]({URL})"])
def test_an_address_in_angles_or_brackets_is_one_link(text):
    (link,) = BeautifulSoup(as_html(text), "html.parser").select("a")
    assert link["href"] == link.text == URL


def test_an_address_in_code_is_no_link():
    assert "<a" not in as_html(f"`curl <{URL}>`")
