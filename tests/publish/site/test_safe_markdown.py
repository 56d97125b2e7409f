import html
import re
from pathlib import Path

import markdown as python_markdown
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from summarizer.publish.prose import NOTE, PROSE
from summarizer.publish.site import safe_markdown as safe
from summarizer.sources import scan
from tests.builders import make_topic, write_dump

EXTENSIONS = ["fenced_code", "tables", "attr_list", "admonition", "toc", "md_in_html", "def_list"]
RENDERERS = {
    "python-markdown": python_markdown.Markdown(extensions=EXTENSIONS),
    "commonmark": MarkdownIt("commonmark").enable("table"),
}
PLAIN_TAGS = {"p", "br", "a", "em", "strong", "code", "pre", "ul", "ol", "li", "blockquote"}
PLAIN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "del"}
PIECES = [
    *("`", "``", "```", "~~~", "\n", "\n\n", "    ", "\t", " ", "- ", "1. ", "> ", "# ", "\\", "|"),
    *(
        "<script>x</script>",
        "<img src=x onerror=y>",
        "<!--",
        "<div>",
        "</",
        "&#10;",
        "&lt;",
        "&#96;",
    ),
    *("[a](javascript:x)", "[a](https://a.example/)", "[", "]", "(", ")", "!", "*", "**", "_", "a"),
    *("{: onclick=x}", "{ .b }", "[TOC]", "[a]: javascript:x", "\n|-|-|\n", "\x02", "\r", "---"),
]


def render(renderer, text):
    engine = RENDERERS[renderer]
    html = engine.render(text) if renderer == "commonmark" else engine.reset().convert(text)
    return BeautifulSoup(html, "html.parser")


def assert_inert(page):
    for tag in page.find_all(True):
        assert tag.name in PLAIN_TAGS
        assert set(tag.attrs) <= {"href", "class", "start"}
        assert tag.get("href", "https://").startswith(("http://", "https://", "mailto:"))


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize(
    "source",
    [
        "Use <b>List<int></b> & <script>alert(1)</script>",
        "[click](javascript:alert(1))",
        "word {: onclick=x} {{ secret }} {% include x %}",
        "[TOC]",
        "!!! note",
    ],
)
def test_markup_stays_text(renderer, source):
    for written in (safe.markdown(source), safe.text(source)):
        page = render(renderer, written)
        assert_inert(page)
        assert page.get_text().strip() == source
        assert "{{" not in written


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize(
    "template",
    [
        "```python\n{}\n```",
        "```python\n{}",
        "  ```\n  {}\n  ```",
        "1. Run:\n   ```\n   {}\n   ```\n2. Done",
        "> ```\n> {}\n> ```",
        "Run:\n\n    {}",
        "Run `{}` now",
    ],
)
def test_code_stays_intact(renderer, template):
    code = "<script>if (a < b && c) {{ d[0] *= 2; }}</script>"
    page = render(renderer, safe.markdown(template.format(code)))
    assert_inert(page)
    assert [tag.get_text().strip() for tag in page.find_all("code")] == [code]


@pytest.mark.parametrize("renderer", RENDERERS)
def test_lists_tables_and_links_survive(renderer):
    source = (
        "1. See [the guide](/t/guide/4)\n   - or https://a.example/x_y.\n2. **Set** max_size\n\n"
        "| a | b |\n|-|-|\n| `x` | ![plot](https://a.example/p.png) |"
    )
    page = render(renderer, safe.markdown(source, "forum.example/sub", NOTE))
    assert [link["href"] for link in page.find_all("a")] == [
        "https://forum.example/t/guide/4",
        "https://a.example/x_y",
        "https://a.example/p.png",
    ]
    assert len(page.select("ol > li")) == 2
    assert page.select_one("ol ul a") and page.select_one("td code") and page.select_one("strong")


@pytest.mark.parametrize("renderer", RENDERERS)
def test_steps_keep_their_numbers_round_a_code_block(renderer):
    page = render(renderer, safe.markdown("1. Run:\n   ```\n   make\n   ```\n2. Restart"))
    assert "2. Restart" in page.get_text()


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_mix_of_markup_comes_alive(source):
    for renderer in RENDERERS:
        for parser in (PROSE, NOTE):
            assert_inert(render(renderer, safe.markdown(source, parser=parser)))
        assert_inert(render(renderer, safe.text(source)))


def shown(renderer, source):
    return render(renderer, safe.markdown(source)).get_text().split()


@pytest.mark.parametrize("renderer", RENDERERS)
@pytest.mark.parametrize(
    "prose",
    [
        r"C:\Users\me\.config and \\server\_share\*",
        "__init__.py, _private_ and ___",
        "f(*args, **kwargs), a*b*c and 2**3**4",
        "layers[0](x), ![a](b) and <a@b.example>",
        "&amp; &#60; &nbsp; 10^-6 $x_1$",
        "# a comment\n---\ntitle\n===",
        ">>> x\n>= 2.0",
        "+ added\n* starred\n1) first",
        "42.",
        "1. one\n3. three",
        "~~~~~^^^ here",
        "[a]: https://a.example/",
        "| a |\n| --- |\n| b | c |",
    ],
)
def test_prose_is_literal(renderer, prose):
    assert shown(renderer, prose) == prose.replace("1. one", "one").split()


@pytest.mark.parametrize("renderer", RENDERERS)
def test_struck_out_words_stay_struck_out(renderer):
    assert render(renderer, safe.markdown("~~Reboot~~ Restart")).find("del").text == "Reboot"


# Backticks and doubled tildes are left out, since they are markup in a post's text too.
CHARACTERS = [*"\\*_#<>&[](){}|+=!$^:;.,'\"/-aé1二", " ~ ", " ", " ", "__", "**", "&amp;", "C:\\"]
IS_AN_ITEM = re.compile(r" *(?:-|\d+\.) +\S")
LINES = st.lists(st.sampled_from(CHARACTERS), min_size=1, max_size=16).map("".join)


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(LINES.filter(lambda line: not IS_AN_ITEM.match(line)), min_size=1, max_size=3))
def test_prose_survives_from_html_to_the_published_page(lines):
    cooked = f"<p>Try<br>{'<br>'.join(map(html.escape, lines))}</p>"
    with scan([write_dump(Path("dump.json"), make_topic(("ann", cooked)))]) as dump:
        (text,) = (topic.to_thread().posts[0].text for topic in dump)
    for renderer in RENDERERS:
        assert shown(renderer, text) == " ".join(["Try", *lines]).split()
