"""The site's search finds the same main error in a pasted log as the Python does."""

import pytest

from summarizer.facts.error_lines import errors_in
from summarizer.publish.site.writing import THEME
from tests.facts.test_main_error import CASES

FIRST_RESULTS = """([pages, queries]) => {
  const ranking = new Ranking(pages);
  return queries.map((query) => ranking.search(query)[0]?.signatures[0]);
}"""


@pytest.mark.slow
@pytest.mark.parametrize("kind_of_others", ["entry", "article"])
@pytest.mark.parametrize("line_break", ["\n", " "], ids=["as it is", "on one line"])
def test_the_page_with_the_main_error_comes_first(browser, kind_of_others, line_break):
    """Every lesser error of the cases has a page too, which must not win even as an article."""
    main = {case["signature"] for case in CASES}
    others = {error.signature for case in CASES for error in errors_in(case["pasted"])} - main
    kinds = dict.fromkeys(sorted(others), kind_of_others) | dict.fromkeys(sorted(main), "entry")
    pages = [
        {"title": "", "text": "", "kind": kind, "signatures": [text], "threads": 2, "solved": True}
        for text, kind in kinds.items()
    ]
    page = browser.new_page()
    for script in ("pasted.js", "ranking.js"):
        page.add_script_tag(path=THEME / "assets" / script)
    # On one line, only an exception's name shows where a message starts.
    cases = [case for case in CASES if line_break == "\n" or "Error:" in case["pasted"]]
    queries = [case["pasted"].replace("\n", line_break) for case in cases]
    found = page.evaluate(FIRST_RESULTS, [pages, queries])
    page.close()
    assert found == [case["signature"] for case in cases]
