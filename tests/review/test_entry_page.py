"""Doubts, declared fields, notes and credit on an entry's page."""

from dataclasses import replace

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Doubt
from tests.kb.samples import seen, solved_thread, store_solved, with_reply
from tests.review.pages import listed, soup, submit

DECLARED = (
    DeclaredField(name="layer", type="values", values={"driver": "", "user_code": "Theirs."}),
    DeclaredField(name="gpus", type="number"),
    DeclaredField(name="rebooted", type="boolean"),
    DeclaredField(name="steps", type="list"),
)
VALUES = {"layer": "driver", "gpus": 2, "rebooted": None, "steps": ("Ran\n  `dmesg`",)}


@pytest.fixture
def entry_id(kb):
    kb.declare_fields("mine", DECLARED)
    return store_solved(kb, fields=VALUES, failed_attempts=("Two\nlines",))


def opened(client, entry_id, query=""):
    return soup(client.get(f"/entry/{entry_id}?{query}"))


def test_each_doubt_is_beside_its_words_until_a_review_settles_it(client, kb):
    doubts = (
        Doubt(field="fix", kind="reversed", text="“Decrement every tar…” may be reversed."),
        Doubt(field="status", kind="unconfirmed", text="“That worked.” is not clear."),
    )
    entry_id = store_solved(kb, doubts=doubts)
    page = opened(client, entry_id)
    assert page.select_one(".fix-text mark.doubt").text == "Decrement every tar"
    assert "reversed" in page.select_one(".fix-text + .doubt").text
    assert "reversed" in page.select_one(page.select_one("a.badge.doubt")["href"]).text
    assert "not clear" in page.select_one(".verdict + .doubt").text
    assert [mark.text for mark in page.select(".thread mark.doubt")] == ["That worked."]
    submit(client, page, ".when-reading")
    assert kb.entry(entry_id).doubts == ()


def test_saving_an_untouched_form_is_an_approval(client, kb, entry_id):
    submit(client, opened(client, entry_id), "#edit")
    assert (kb.entry(entry_id).review.state, kb.entry(entry_id).fields) == ("approved", VALUES)


def test_declared_fields_are_shown_checked_edited_and_filtered_on(client, kb, entry_id):
    page = opened(client, entry_id)
    assert "dmesg" in page.select_one(".reading").text
    typed = {"field.layer": "user_code", "field.rebooted": "false", "field.steps": "a\r\nb"}
    refused = soup(submit(client, page, "#edit", **typed, **{"field.gpus": "many"}))
    assert refused.select_one(".problem").text == "gpus must be a number."
    submit(client, refused, "#edit", **{"field.gpus": ""})
    expected = {"layer": "user_code", "gpus": None, "rebooted": False, "steps": ("a", "b")}
    assert kb.entry(entry_id).fields == expected
    assert listed(client, "state=all&field.layer=user_code") == [1]
    assert listed(client, "state=all&field.layer=driver") == []


def test_a_post_with_only_the_first_releases_boxes_keeps_the_others(client, kb, entry_id):
    form = {"action": "edit", "revision": 1, "status": "unresolved"}
    client.post(f"/entry/{entry_id}", data=form)
    entry = kb.entry(entry_id)
    assert (entry.status, entry.fields) == ("unresolved", VALUES)
    assert entry.failed_attempts == ("Two\nlines",)


def test_listed_values_are_shown_in_words(client, kb, entry_id):
    store_solved(kb, fields={"layer": "user_code", "rebooted": True})
    for path in f"/entry/{entry_id}", "/?field.layer=user_code":
        text = soup(client.get(path)).text
        assert ("User code" in text, "user_code" in text, "true" in text) == (True, False, False)


def test_the_reason_for_a_rejection_does_not_pass_to_the_mended_entry(client, kb, entry_id):
    kb.reviews.reject(*seen(kb, entry_id), "Wrong post")
    submit(client, opened(client, entry_id), "#edit", fix_posts="4")
    assert kb.entry(entry_id).review.note is None


def test_a_conflict_says_that_the_entry_was_rejected_meanwhile(client, kb, entry_id):
    page = opened(client, entry_id)
    kb.reviews.reject(*seen(kb, entry_id), "Wrong post")
    refused = soup(submit(client, page, "#edit", fix="Mine."))
    assert "“Wrong post” Saving or approving it publishes" in refused.select_one(".rejection").text


def test_fields_that_no_model_read_do_not_become_labels(client, kb, entry_id):
    store_solved(kb, fields=dict.fromkeys(VALUES))
    submit(client, opened(client, entry_id), "#edit", **{"field.gpus": "8"})
    assert [label.fields for label, _ in kb.labelled()] == [{"gpus": 8}]
    store_solved(kb, fields=VALUES)
    assert kb.entry(entry_id).fields == VALUES | {"gpus": 8}


def test_rejecting_a_stale_rejection_again_keeps_its_note(client, kb, entry_id):
    kb.reviews.reject(*seen(kb, entry_id), "Wrong post")
    store_solved(kb, thread=with_reply(solved_thread(), "Thanks."))
    page = opened(client, entry_id)
    assert "pprove" not in page.select_one(".changes").text
    submit(client, page, "#reject")
    review = kb.entry(entry_id).review
    assert (review.state, review.note, review.stale) == ("rejected", "Wrong post", False)


def test_posts_link_to_their_own_addresses_and_the_licence_is_named(client, kb):
    thread = solved_thread(url="https://qa.example/q/1", site="Q&A", license="CC BY-SA 4.0")
    first = replace(thread.posts[0], url="javascript:alert(1)")
    second = replace(
        thread.posts[1], url="https://qa.example/a/7", author_url="https://qa.example/u/2"
    )
    page = opened(client, store_solved(kb, thread=replace(thread, posts=(first, second))))
    assert [link["href"] for link in page.select(".post header a")] == [
        second.url,
        second.author_url,
    ]
    assert all(words in page.select_one(".heading").text for words in ("Q&A", "CC BY-SA 4.0"))


@pytest.mark.parametrize("kind", ["entry", "article"])
def test_a_team_note_survives_a_second_tab(client, kb, entry_id, kind):
    store_solved(kb, 2)
    path = f"/entry/{entry_id}"
    if kind == "article":
        path = soup(client.get(f"/articles?entry={entry_id}")).select_one(".rows a")["href"]
        assert path == soup(client.get("/articles")).select_one(".rows a")["href"]
    subject, page = path.rpartition("/")[2], soup(client.get(path))
    submit(client, page, ".team-note form", text="First.")
    refused = submit(client, page, ".team-note form", text="Second.")
    assert (refused.status_code, kb.notes.of(subject)) == (409, "First.")
    saved = soup(submit(client, soup(refused), ".team-note form"))
    assert (kb.notes.of(subject), "First." in saved.text) == ("Second.", True)
    submit(client, saved, ".team-note form", action="undo")
    assert kb.notes.of(subject) == "First."
