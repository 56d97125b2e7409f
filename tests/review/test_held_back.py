"""No decision publishes words that a thread has lost."""

from dataclasses import replace

import pytest

from summarizer.kb.edits import Edit
from tests.builders import make_thread
from tests.kb.samples import label_as, seen, store_solved
from tests.review.pages import listed, soup, submit

BEFORE = make_thread(("ada", "It hangs."), ("bo", "Point it at gpu17.corp.example and restart."))
AFTER = make_thread(("ada", "It hangs."), ("bo", "Point it at your host and restart."))
HOST = "gpu17.corp.example"


@pytest.fixture
def entry_id(kb):
    """Approved with the host's name in its fix and its cause, before the post lost that name."""
    texts = {"fix": f"Use `{HOST}`, only {HOST}.", "root_cause": f"Not {HOST}.", "evidence": ()}
    entry_id = store_solved(kb, thread=BEFORE, **texts)
    kb.reviews.approve(*seen(kb, entry_id))
    return entry_id


@pytest.fixture
def page(client, kb, entry_id):
    store_solved(kb, thread=AFTER, fix="Use your host.", evidence=())
    return soup(client.get(f"/entry/{entry_id}"))


def test_every_lost_word_is_marked(client, page):
    assert listed(client, "state=held") == [1]
    assert [mark.text for mark in page.select(".fix-text mark.lost")] == [HOST, HOST]
    assert [HOST in problem.text for problem in page.select("#edit .problem")] == [True, True]


@pytest.mark.parametrize(
    ("form", "typed"),
    [
        ("form.when-reading", {}),
        ("#edit", {}),
        ("#edit", {"fix": "Use your host."}),
        ("#edit", {"fix": "Use your host.", "root_cause": "", "note": f"Took out {HOST}"}),
    ],
    ids=["approved", "saved", "half mended", "moved to the note"],
)
def test_a_decision_is_refused_while_the_words_are_in(client, kb, entry_id, page, form, typed):
    refused = submit(client, page, form, **typed)
    assert (refused.status_code, kb.held_back()) == (422, 1)
    assert HOST in soup(refused).select_one(".problem").text
    submit(client, soup(refused), "#edit", fix="Use your host.", root_cause="", note="")
    assert (kb.held_back(), kb.entry(entry_id).fix) == (0, "Use your host.")


def test_the_new_text_can_be_approved_and_the_old_one_restored_stays_held(client, kb, page):
    submit(client, page, ".newer")
    assert kb.held_back() == 0
    kb.reviews.restore(*seen(kb, next(kb.entries()).id), 1)
    assert kb.held_back() == 1


def test_the_teams_note_holds_an_entry_back_too(client, kb, entry_id):
    kb.reviews.undo(1)
    kb.notes.save(entry_id, 0, f"Ours is {HOST}.")
    store_solved(kb, thread=AFTER, fix="Use your host.", evidence=())
    page = soup(client.get(f"/entry/{entry_id}"))
    assert (kb.held_back(), page.select_one(".team-note mark.lost").text) == (1, HOST)
    assert HOST in soup(submit(client, page, "form.when-reading")).select_one("[role=alert]").text
    assert submit(client, page, ".team-note form", text=f"Try {HOST}").status_code == 422
    submit(client, page, ".team-note form", text="Ask for ours.")
    assert [entry.note for entry in kb.entries()] == ["Ask for ours."]


def test_a_reviews_note_is_marked_and_goes_with_the_next_decision(client, kb, entry_id):
    edit = Edit(status="suggested", fix="Use your host.", fix_posts=(2,))
    kb.reviews.edit(*seen(kb, entry_id), edit, f"<b> was {HOST}")
    store_solved(kb, thread=AFTER, fix="Use your host.", evidence=())
    page = soup(client.get(f"/entry/{entry_id}"))
    assert page.select_one(".reading .notice:has(.lost)").text == f"Note: <b> was {HOST}"
    submit(client, page, "form.when-reading")
    assert kb.held_back() == 0


def test_an_entry_whose_fix_post_has_gone_names_it(client, kb, entry_id):
    public = replace(BEFORE, posts=BEFORE.posts[:1], withdrawn=(2,))
    store_solved(kb, thread=public, status="unresolved", fix=None, fix_posts=(), evidence=())
    page = soup(client.get(f"/entry/{entry_id}"))
    assert "hidden or deleted post 2" in page.select_one(".held").text
    assert submit(client, page, "form.when-reading").status_code == 422


def test_a_label_leaves_without_the_lost_words(kb, entry_id):
    label_as("Ada", entry_id, status="suggested", fix=f"Use {HOST}.", fix_posts=(2,), note=HOST)
    store_solved(kb, thread=AFTER, fix="Use your host.", evidence=())
    ((label, thread),) = kb.labelled()
    assert (label.status, label.fix_posts, label.knows("fix")) == ("suggested", (2,), False)
    assert HOST not in f"{label} {thread} {kb.own_labels()}"
