import re
from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from summarizer.articles import load_articles
from summarizer.articles.keeper import Keeper
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt, Evidence
from summarizer.publish.site import article_page, writing
from summarizer.sources import Moment
from tests.builders import make_topic, summarize, write_dump
from tests.publish.site.invented import MEMORY, mkdocs_build

pytestmark = pytest.mark.slow

SITE = Path("kb-markdown")
LICENSE = "https://creativecommons.org/licenses/by-sa/4.0/"


@pytest.fixture
def built(run):
    """Exports and builds the site, and returns a function that reads one of its pages."""

    def build():
        run("export", "--format", "markdown")
        root = mkdocs_build(SITE)
        return lambda *name: BeautifulSoup(
            root.joinpath(*name, "index.html").read_text(), "html.parser"
        )

    return build


@pytest.fixture
def pair(kb, add):
    entries = [add(1, MEMORY, fix="Lower the batch size."), add(2, MEMORY, title="Open one")]
    return entries, load_articles(kb)[0]


def links(page, selector="article"):
    return {link.text: link["href"] for link in page.select(f"{selector} a")}


def test_the_site_opens_on_families_then_articles_then_entries(pair, built):
    (solved, _), article = pair
    read = built()
    assert list(links(read()).values())[:3] == [
        "families/out-of-memory/",
        f"articles/{article.id}/",
        f"entries/{solved.id}/",
    ]
    page = read("articles", article.id)
    assert "Solved in 1 of 2 threads" in page.text
    assert page.select_one("#what-to-do + h3").text == "1. Lower the batch size."
    assert "Open one" in links(page, "#still-open + ul")
    assert links(read("entries", solved.id))[article.title].endswith(f"articles/{article.id}/")


def test_a_thread_without_a_fix_shows_the_start_of_its_question(add, built):
    entry = add(1, "Why does <b>it</b> stall?\n\n```\ncode\n```\n" + "More. " * 200)
    text = built()("entries", entry.id).select_one("#the-question + p").text
    assert text.startswith("Why does <b>it</b> stall? More.") and text.endswith("More. …")


@pytest.mark.parametrize("builder", ["properdocs", "mkdocs"])
def test_search_engines_and_assistants_can_read_the_site(pair, add, run, builder):
    url = "https://kb.example/help/"
    add(3, fix='Say "<b>no</b>" & restart.', title="Lonely")
    run("export", "--format", "markdown", "--site-url", url.rstrip("/"))
    root = mkdocs_build(SITE, builder)
    descriptions = [
        BeautifulSoup(path.read_text(), "html.parser").select_one("[name=description]")["content"]
        for path in root.rglob("*.html")
    ]
    assert all(descriptions) and 'Say "<b>no</b>" & restart.' in descriptions
    assert f"<loc>{url}articles/{pair[1].id}/</loc>" in (root / "sitemap.xml").read_text()
    linked = re.findall(rf"\]\({url}(.*?)\)", (root / "llms.txt").read_text())
    titles = [(root / name).read_text().partition("\n")[0] for name in linked]
    assert titles == [f"# {pair[1].title}", "# Lonely", "# Knowledge base"]


def test_notes_are_published_with_their_pages(kb, pair, built):
    (entry, _), article = pair
    for subject in (entry, article):
        kb.notes.save(subject.id, 0, r"**Ask** <b>us</b> about C:\a\.b\__init__.py")
    read = built()
    for page in (read("entries", entry.id), read("articles", article.id)):
        note = page.select_one("#note-from-the-team + p")
        assert (note.strong.text, note.text) == ("Ask", r"Ask <b>us</b> about C:\a\.b\__init__.py")


def test_a_merged_article_keeps_its_address_and_its_note(kb, pair, add, built):
    article = pair[1]
    for topic_id in (8, 9):
        add(topic_id, title="Freeze layers")
    (old,) = (each.id for each in load_articles(kb) if each.id != article.id)
    kb.notes.save(old, 0, "Ask us.")
    Keeper(kb, old).merge_into(article.id)
    read = built()
    refresh = read("articles", old).select_one("meta[http-equiv=refresh]")
    assert refresh["content"] == f"0; url=../{article.id}/"
    assert "Ask us." in read("articles", article.id).text


def test_fields_and_diagnosis_are_shown_but_no_doubt_or_confidence(kb, add, built):
    kb.declare_fields("p", [DeclaredField(name="layer", type="values", values={"user_code": ""})])
    doubts = tuple(Doubt(field=f, kind="k", text=f"On <{f}>.") for f in ("fix", "status", "layer"))
    fields = {"layer": "user_code", "gpus": 0, "amp": False, "os": None, "diagnosis": ("Ran `x`",)}
    entry = add(1, MEMORY, fix="Restart.", doubts=doubts, fields=fields)
    add(2, MEMORY)
    read = built()
    page = read("entries", entry.id)
    assert page.select_one("h1 + p").text == "Confirmed · not read by a person"
    assert not any(text in page.text for text in ("On <", "oubt", "%"))
    details = [p.text for p in page.select("#details ~ p")][:3]
    assert details == ["Layer: user code", "Gpus: 0", "Amp: no"]
    assert page.select_one("#how-it-was-diagnosed + ul code").text == "x"
    article = read("articles", load_articles(kb)[0].id)
    assert "On <fix>." not in article.text
    assert article.select_one("#what-to-check-first + ol code").text == "x"


def test_a_licensed_thread_is_credited_on_its_entry_and_its_article(kb, add, built):
    cause = Evidence(field="root_cause", post=3, quote="A leak.")
    entry = add(1, MEMORY, fix="Restart.", later=[("cy", "A leak.")], evidence=(cause,))
    thread, site = kb.thread(entry.id), "https://qa.example"
    posts = tuple(replace(post, author_url=f"{site}/users/{post.number}") for post in thread.posts)
    thread = replace(thread, posts=posts, site="Q&A", license="CC BY-SA 4.0", url=f"{site}/q/1")
    kb.store(entry.but(url=thread.url), thread, fingerprint="f", recipe="r")
    add(2, MEMORY)
    read = built()
    required = {"Q&A": f"{site}/", "Stalls": thread.url, "CC BY-SA 4.0": LICENSE}
    required |= {post.author: post.author_url for post in posts}
    assert links(read("entries", entry.id), "#source ~ *").items() >= required.items()
    article = read("articles", load_articles(kb)[0].id)
    assert links(article, "#sources ~ *").items() >= required.items()


def test_a_long_article_says_what_it_leaves_to_its_list(kb, add, built, monkeypatch):
    monkeypatch.setattr(article_page, "MOST_LINKS", 2)
    for topic_id in range(1, 6):
        add(topic_id, MEMORY)
    (article,) = load_articles(kb)
    read = built()
    assert "and 3 more" in read("articles", article.id).text
    assert len(read(f"list-threads-{article.id}-1").select("article li a")) == 5


def test_prose_keeps_its_meaning_from_a_dump_to_the_built_page(built):
    prose = r"Delete C:\Users\me\.config and __init__.py, then pass *args to layers[0](x) & a*b*c."
    posts = ("ann", "It fails to start. What can I do?"), ("bob", prose)
    write_dump(Path("dump.json"), make_topic(*posts, accepted=2))
    assert summarize("dump.json", "--model", "none").returncode == 0
    read = built()
    (page,) = (SITE / "docs" / "entries").iterdir()
    assert read("entries", page.stem).select_one("#fix + p").text == prose


def test_edited_settings_are_kept_and_a_withdrawn_page_is_moved_away(kb, add, run, monkeypatch):
    entry = add(1)
    with monkeypatch.context() as patch:
        patch.setattr(writing, "CONFIGURATION", "site_name: Older\n")
        run("export", "--format", "markdown")
    edited = [SITE / "mkdocs.yml", SITE / "docs" / "entries" / f"{entry.id}.md"]
    for path in edited:
        path.write_text("site_name: Ours\n")
    kb.withdraw(kb.thread(entry.id).identity, Moment())
    add(2, MEMORY)
    result = summarize("export", "--format", "markdown")
    assert result.returncode == 0
    [moved] = Path("kb").rglob(edited[1].name)
    assert f"Kept {edited[0]}" in result.stderr and str(moved) in result.stderr
    assert (edited[0].read_text(), edited[1].exists()) == (moved.read_text(), False)
    mkdocs_build(SITE, "mkdocs")  # The pages need nothing that only the shipped theme has.
