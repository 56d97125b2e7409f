import pytest

from summarizer.articles import load_articles
from summarizer.articles.keeper import Keeper
from tests.articles.expert import consult
from tests.articles.samples import add, withdraw
from tests.review.pages import soup, submit


@pytest.fixture
def ids(kb):
    fixes = ["Lower the batch size."] * 3 + ["Use `no_grad`."] * 2
    memory = [add(kb, n, fix, title=f"Trouble {n}") for n, fix in enumerate(fixes, 1)]
    return memory + [add(kb, n, "Reboot.", error=None, title="Freeze layers") for n in (6, 7)]


@pytest.fixture
def article(kb, ids):
    return consult(kb)[0][0]


def opened(client, article):
    return soup(client.get(f"/article/{article.id}"))


def found(client, words):
    page = soup(client.get("/articles", query_string={"title": words}))
    return [title.text for title in page.select(".rows b")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "RuntimeError: CUDA out of memory",
        "Traceback:\n  File 'a.py'\nRuntimeError: CUDA out of memory. Tried 2 GiB",
        "gpu running out",
        "validating gradients",
    ],
)
def test_the_search_takes_an_error_or_words(client, article, words):
    assert found(client, words) == [article.title]
    assert found(client, "walrus") == []


def test_the_page_says_why_a_thread_is_there_and_what_is_new(kb, client, article):
    page = opened(client, article)
    assert "Not read yet" in page.select_one("#news").text
    page = soup(submit(client, page, "#whole", action="read"))
    assert "Nothing new" in page.select_one("#news").text
    add(kb, 8, "Call `detach`.", title="A late one")
    assert "Read that too" in submit(client, page, "#whole", action="read").text
    page = opened(client, article)
    assert "1 thread and 1 text" in page.select_one("#news").text
    new, old, *_ = page.select("#members li")
    assert (new.a.text, new.select_one(".reason").text) == (
        "A late one",
        "It has the same main error.",
    )
    assert new.select(".newer") and not old.select(".newer")
    assert "The model expert found the same problem" in old.text
    assert soup(client.get("/articles")).select_one(".newer").text == "2 new"


def test_only_what_was_changed_becomes_the_keepers_text(kb, client, article):
    form = f"#{article.remedies[0].id} .rewrite form"
    page = soup(submit(client, opened(client, article), form, title="<b>Less</b>"))
    remedy = load_articles(kb)[0].remedies[0]
    assert (remedy.title, remedy.worded_by) == ("<b>Less</b>", "expert")
    assert page.select_one("h3").text.strip() == "1. <b>Less</b>"
    submit(client, page, form, action="reset")
    assert load_articles(kb)[0] == article


def test_another_tabs_rewrite_is_noticed_and_no_text_is_lost(kb, client, article):
    page, form = opened(client, article), f"#{article.id} .rewrite form"
    submit(client, page, form, summary="Theirs.")
    refused = submit(client, page, form, summary="Mine.")
    assert (refused.status_code, load_articles(kb)[0].summary) == (409, "Theirs.")
    saved = soup(submit(client, soup(refused), form))
    assert load_articles(kb)[0].summary == "Mine."
    assert "Theirs." in saved.select_one("#history + section").text


def test_text_for_a_remedy_that_has_merged_is_given_back(client, article):
    page, (first, second) = opened(client, article), article.remedies
    submit(client, page, f"#{second.id} .merge form", action="merge", target=first.id)
    refused = submit(client, page, f"#{second.id} .rewrite form", steps="My careful steps.")
    assert refused.status_code == 409 and "My careful steps." in refused.text


def test_a_refused_decision_stays_on_the_page_and_says_why(kb, client, article):
    refused = submit(client, opened(client, article), "#members", action="split")
    assert "Choose at least one thread" in soup(refused).select_one(".refusal").text
    assert load_articles(kb)[0] == article


def test_a_hidden_article_leaves_the_exports_and_stays_in_the_app(kb, client, article):
    submit(client, opened(client, article), "#whole", action="hide")
    assert article.id not in [each.id for each in load_articles(kb)]
    assert found(client, "memory") == [article.title]


def test_the_page_says_why_a_models_text_has_gone_with_a_thread(kb, client, ids, article):
    assert not opened(client, article).select(".unworded")
    Keeper(kb, article.id).move_out([ids[4]])
    (notice,) = opened(client, article).select(".unworded")
    assert notice.parent["id"] == article.remedies[1].id
    consult(kb)
    assert not opened(client, article).select(".unworded")


def test_an_article_that_falls_to_one_thread_keeps_its_note(kb, client, ids, article):
    kb.notes.save(article.id, 0, "Ask us.")
    for entry_id in ids[1:5]:
        withdraw(kb, entry_id)
    assert "Ask us." in opened(client, article).text


def test_the_list_of_entries_forgets_the_article_that_an_entry_was_opened_from(client, article):
    entry = soup(client.get(opened(client, article).select_one(".remedy li a")["href"]))
    assert "article" not in entry.select_one("#modes a")["href"]


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280], ids=["phone", "desktop"])
def test_the_keepers_work_in_a_browser(kb, ids, article, tab, width):
    def remedies():
        return [(each.title, len(each.entries)) for each in load_articles(kb)[0].remedies]

    def choose(place, entry_id):
        tab.click(f"{place} [value='{entry_id}']")

    def fits():
        return tab.run("document.documentElement.scrollWidth <= innerWidth")

    batch, no_grad = (f"#{remedy.id}" for remedy in article.remedies)
    tab.resize(width, 760)
    tab.open(f"/article/{article.id}")

    tab.click(f"{no_grad} .rewrite summary")
    tab.until(lambda: tab.run("document.activeElement.form != null"))
    tab.fill(f"{no_grad} [name=title]", "")
    tab.type("you")  # Two of these letters are also shortcuts.
    assert fits()
    tab.follow(f"{no_grad} .rewrite .primary")
    tab.follow(f"{no_grad} [value=up]")
    assert remedies() == [("you", 2), ("Lower the batch size", 3)]
    assert tab.is_on_screen(f"{no_grad} h3")

    choose(batch, ids[2])
    assert fits()
    tab.follow(f"{batch} [value=split]")
    assert [size for _, size in remedies()] == [2, 2, 1]
    tab.key("u")
    assert [size for _, size in remedies()] == [2, 3]

    tab.follow(f"{batch} li a")
    tab.key("a")
    assert kb.entry(ids[0]).review.state == "approved"
    assert tab.is_on_screen(f"{batch} h3") and remedies()[1] == ("Lower the batch size", 3)

    choose("#members", ids[4])
    tab.follow("#members [value=move_out]")
    assert ids[4] not in load_articles(kb)[0].entries
    tab.fill("#add input", "Trouble")
    tab.follow("#add button")
    choose("#offered", ids[4])
    tab.follow("#offered button")
    assert "A person moved it here." in tab.text("#members")

    tab.follow("#whole a.button")
    assert fits()
    tab.follow(".rows button")
    assert [len(each.entries) for each in load_articles(kb)] == [7]
    tab.follow("#history + section button")
    assert [len(each.entries) for each in load_articles(kb)] == [5, 2]
