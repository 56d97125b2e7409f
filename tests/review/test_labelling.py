"""Blind labelling by several people, and the settling of their disagreements."""

import json
import re
from dataclasses import replace

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.kb import Filters
from tests.kb.samples import label_as, seen, solved_thread, store_solved, with_reply
from tests.review.pages import decide, listed, soup, submit, topic_of

DECLARED = (
    DeclaredField(name="layer", type="values", values={"driver": "", "user_code": ""}),
    DeclaredField(name="remedy", type="values", values={"setting": ""}, about="fix"),
    DeclaredField(name="gpus", type="number"),
)
GENERATED = ("Decrement", "numbered wrongly", "assertion halts")


@pytest.fixture
def ids(kb):
    kb.declare_fields("mine", DECLARED)
    return {topic: store_solved(kb, topic, confidence=0.95) for topic in range(1, 6)}


@pytest.fixture
def drawn(kb, ids):
    return kb.sample.draw(3, Filters()).drawn


@pytest.fixture
def client_of(app_of):
    return lambda reviewer: app_of(reviewer).test_client()


def blind(client, entry_id=None):
    address = f"/entry/{entry_id}?blind=1" if entry_id else "/next?blind=1"
    return soup(client.get(address, follow_redirects=True))


@pytest.mark.slow
def test_each_person_goes_through_the_sample_in_its_order(client_of, kb, drawn):
    before = list(kb.entries())
    for name, status in ("Ada", "unresolved"), ("Bo", "suggested"):
        client = client_of(name)
        page = blind(client)
        for done, entry_id in enumerate(drawn):
            assert f"{done} of 3 labelled" in page.select_one(".progress").text
            assert entry_id in page.select_one("#edit")["action"]
            assert page.select("[checked]") == []
            page = soup(submit(client, page, "#edit", status=status))
        assert "whole sample" in page.text
    labels = kb.labels.of(drawn[0]).labels
    assert [(one.reviewer, one.status, one.blind) for one in labels] == [
        ("Ada", "unresolved", True),
        ("Bo", "suggested", True),
    ]
    assert list(kb.entries()) == before


def test_no_page_shows_a_drawn_entry_until_its_reader_has_labelled_it(client_of, kb, ids):
    article = soup(client_of("Cy").get("/articles")).select_one(".rows a")["href"]
    kb.sample.draw(5, Filters())
    label_as("Ada", ids[1], status="unresolved")
    client = client_of("Bo")
    paths = ["/?state=all", "/?q=decrement", "/bulk?from=0", "/next", "/articles", "/labels"]
    for path in (*paths, article, f"/entry/{ids[1]}"):
        text = client.get(path, follow_redirects=True).text
        assert [words for words in GENERATED if words in text] == [], path
    assert listed(client, "state=all&status=confirmed") == []
    assert "Decrement" not in decide(client, ids[1], revision=0, action="approve").text

    assert listed(client_of("Ada")) == listed(client_of(None)) == [1]
    submit(client, blind(client, ids[2]), "#edit", status="confirmed")
    assert "Decrement" in client.get(f"/entry/{ids[2]}").text


def test_an_articles_search_does_not_offer_a_drawn_entry(client, kb, ids):
    store_solved(kb, thread=solved_thread(9, title="Zebra"), errors=(), status="suggested")
    article = soup(client.get(f"/articles?entry={ids[1]}")).select_one(".rows a")["href"]
    assert "Zebra" in client.get(f"{article}?add=decrement").text
    kb.sample.draw(1, Filters(statuses=("suggested",)))
    assert "Zebra" not in client.get(f"{article}?add=decrement").text


def test_a_drawn_entry_that_was_seen_is_marked_for_whoever_saw_it(client_of, kb, ids):
    client_of("Ada").get(f"/entry/{ids[1]}")
    kb.sample.draw(5, Filters())
    for name, was_seen in ("Ada", True), ("Bo", False):
        page = blind(client := client_of(name), ids[1])
        assert bool(page.select(".seen")) == was_seen
        submit(client, page, "#edit", status="confirmed")
    assert [label.blind for label in kb.labels.of(ids[1]).labels] == [False, True]


def test_without_a_sample_only_unseen_entries_are_offered(client, ids):
    assert "Decrement" not in client.get("/").text
    client.get(f"/entry/{ids[2]}")
    assert "4 in this queue" in blind(client).text


def test_blind_pages_are_the_same_whatever_the_model_and_other_people_said(client, kb, ids):
    def walk():
        pages, after = [], ""
        for _ in ids:
            address = f"/next?blind=1&status=confirmed&min=0.5&q=decrement&after={after}"
            response = client.get(address, follow_redirects=True)
            after = ids[topic_of(response.request.path)]
            pages.append(response.text)
        return pages

    before = walk()
    store_solved(kb, 1, status="unresolved", fix=None, fix_posts=(), warnings=("Fell back.",))
    store_solved(kb, 2, confidence=0.01)
    kb.reviews.approve_in_bulk([seen(kb, ids[4])])
    label_as("Ada", ids[5], status="unresolved")
    assert walk() == before
    assert len(set(before)) == len(ids)


@pytest.mark.parametrize("marked", [True, False])
def test_labellers_see_the_accepted_mark_if_the_run_did(client, kb, marked):
    thread = solved_thread()
    posts = tuple(replace(post, accepted=marked and post.number == 2) for post in thread.posts)
    entry_id = store_solved(kb, thread=replace(thread, posts=posts))
    assert ("Accepted answer" in blind(client, entry_id).text) == marked


def test_a_label_has_only_what_was_filled_in(client, kb, ids):
    typed = {"status": "unresolved", "field.layer": "-", "field.remedy": "setting"}
    submit(client, blind(client, ids[1]), "#edit", **typed)
    submit(client, blind(client, ids[2]), "#edit", status="suggested", **{"field.gpus": "8"})
    first, second = (label for label, _ in kb.labelled())
    assert first.fields == {"layer": None, "remedy": None}
    assert (second.fields, second.knows("fix"), second.has_fix) == ({"gpus": 8}, False, True)


def test_a_blind_label_cannot_be_changed_after_a_sight_of_the_answer(client, kb, ids):
    submit(client, blind(client, ids[1]), "#edit", status="unresolved")
    page = blind(client, ids[1])
    client.get(f"/entry/{ids[1]}")
    assert submit(client, page, "#edit", status="confirmed").status_code == 409
    assert blind(client, ids[1]).select("#edit") == []
    assert kb.labels.of(ids[1]).settled.status == "unresolved"


@pytest.mark.parametrize("meanwhile", ["another tab", "a new reply"])
def test_a_label_on_an_outdated_page_is_refused_and_kept(client, kb, ids, meanwhile):
    page = blind(client, ids[1])
    if meanwhile == "another tab":
        submit(client, page, "#edit", status="unresolved")
    else:
        store_solved(kb, thread=with_reply(solved_thread(), "No."))
    refused = submit(client, page, "#edit", status="suggested", fix="Mine.")
    assert refused.status_code == 409
    submit(client, soup(refused), "#edit")
    assert kb.labels.of(ids[1]).settled.fix == "Mine."


def test_blind_mode_cannot_approve_and_gives_back_an_undone_label(client, kb, ids):
    assert decide(client, ids[1], "blind=1", action="approve").status_code == 400
    page = soup(submit(client, blind(client, ids[1]), "#edit", status="suggested", fix="Mine."))
    page = soup(submit(client, page, "#undo"))
    assert (page.select_one("[name=fix]").text.strip(), kb.labels.by_entry()) == ("Mine.", {})
    submit(client, page, "#redo")
    assert kb.labels.of(ids[1]).settled.fix == "Mine."


def test_a_disagreement_is_shown_side_by_side_and_settled(client_of, kb, drawn):
    label_as("Ada", drawn[0], status="suggested", fields={"layer": "user_code", "gpus": 2})
    label_as("Bo", drawn[0], status="unresolved", fields={"layer": "driver", "gpus": 2})
    client = client_of("Cy")
    page = soup(client.get(soup(client.get("/labels")).select_one("#disputed a")["href"]))
    assert [re.sub(r"\s+", " ", row.text).strip() for row in page.select(".differs")] == [
        "Status SuggestedUnresolved",
        "Layer User codeDriver",
    ]
    assert [words for words in GENERATED if words in page.text] == []
    assert submit(client, page, "#edit", status="confirmed").status_code == 422
    page = soup(submit(client, page, "#edit", status="confirmed", **{"field.layer": "driver"}))
    assert "No disagreement is left" in page.text
    ((label, _),) = kb.labelled()
    assert (label.status, label.reviewer) == ("confirmed", "Cy")
    assert label.fields == {"layer": "driver", "gpus": 2}
    assert [one.status for one in kb.labels.of(drawn[0]).labels] == ["suggested", "unresolved"]
    submit(client, page, "#undo")
    assert list(kb.labelled()) == []


def test_a_thread_that_changed_after_its_label_is_listed(client, kb, ids):
    label_as("Ada", ids[1], status="unresolved")
    store_solved(kb, thread=with_reply(solved_thread(), "Solved."))
    assert "Changed since" in client.get("/labels").text
    assert [len(thread.posts) for _, thread in kb.labelled()] == [4]


def test_an_entry_that_its_label_contradicts_is_put_up_for_correction(client_of, kb, drawn):
    label_as("Ada", drawn[0], status="unresolved")
    assert not soup(client_of("Bo").get("/labels")).select("#contradicted")
    client = client_of("Ada")
    (link,) = soup(client.get("/labels")).select("#contradicted a")
    page = soup(client.get(link["href"]))
    taken = json.loads(page.select_one(".contradicted button")["data-take"])
    submit(client, page, "#edit", **taken, fix="", fix_posts="")
    assert kb.entry(drawn[0]).status == "unresolved"
    assert not soup(client.get("/labels")).select("#contradicted")


def test_a_hint_leaves_out_what_the_prompt_says_of_null(client, kb, ids):
    description = "Where it lay, going by root_cause. null if root_cause is null."
    kb.declare_fields("mine", [DECLARED[0].but(description=description)])
    hint = blind(client).select_one("label:has([name='field.layer']) small").text
    assert hint == "Where it lay, going by the root cause."
