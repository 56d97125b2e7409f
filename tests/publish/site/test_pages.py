from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from summarizer.articles import load_articles
from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt, Evidence
from summarizer.publish.site import article_page, writing
from summarizer.sources import Moment
from tests.builders import make_topic, summarize, write_dump
from tests.publish.site.invented import MEMORY, mkdocs_build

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


def test_notes_are_published_with_their_pages(kb, pair, built):
    (entry, _), article = pair
    for subject in (entry, article):
        kb.notes.save(subject.id, 0, r"**Ask** <b>us</b> about C:\a\.b\__init__.py")
    read = built()
    for page in (read("entries", entry.id), read("articles", article.id)):
        note = page.select_one("#note-from-the-team + p")
        assert (note.strong.text, note.text) == ("Ask", r"Ask <b>us</b> about C:\a\.b\__init__.py")


def test_a_merged_article_keeps_its_address_and_its_note(kb, pair, built, monkeypatch):
    article = pair[1].but(former_ids=("a-old",))
    monkeypatch.setattr(writing, "load_articles", lambda *_: [article])
    kb.notes.save("a-old", 0, "Ask us.")
    read = built()
    refresh = read("articles", "a-old").select_one("meta[http-equiv=refresh]")
    assert refresh["content"] == f"0; url=../{article.id}/"
    assert "Ask us." in read("articles", article.id).text


def test_doubts_fields_and_diagnosis_are_shown(kb, add, built):
    kb.declare_fields("p", [DeclaredField(name="layer", type="values", values={"user_code": ""})])
    doubts = tuple(Doubt(field=f, kind="k", text=f"On <{f}>.") for f in ("fix", "status", "layer"))
    fields = {"layer": "user_code", "gpus": 0, "amp": False, "os": None, "diagnosis": ("Ran `x`",)}
    entry = add(1, MEMORY, fix="Restart.", doubts=doubts, fields=fields)
    add(2, MEMORY)
    read = built()
    page = read("entries", entry.id)
    assert page.select_one("#fix + p + blockquote").text.strip() == "Doubt: On <fix>."
    assert all(doubt.text in page.text for doubt in doubts)
    details = [p.text for p in page.select("#details ~ p")][:3]
    assert details == ["Layer: user code", "Gpus: 0", "Amp: no"]
    assert page.select_one("#how-it-was-diagnosed + ul code").text == "x"
    article = read("articles", load_articles(kb)[0].id)
    assert "On <fix>." not in article.text
    assert article.select_one("#what-to-check-first + ul code").text == "x"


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


def test_edited_settings_and_pages_are_kept_with_a_warning(kb, add, run, monkeypatch):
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
    for path in edited:
        assert f"Warning: kept {path}" in result.stderr
        assert path.read_text() == "site_name: Ours\n"
    mkdocs_build(SITE)  # The pages need nothing that only the shipped theme has.
