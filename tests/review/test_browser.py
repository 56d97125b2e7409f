"""Decisions in a real Chromium: keys, two tabs, Back, undo, bulk and blind mode."""

import pytest

from summarizer.errors import StorageError
from summarizer.kb import Filters
from summarizer.kb.edits import Edit
from summarizer.kb.reviews import Reviews
from tests.kb.samples import label_as, seen, solved_thread, store_solved

SAVE = "Control+Enter"

pytestmark = pytest.mark.slow


@pytest.fixture
def ids(kb):
    """Topics 1 to 3, in the order of the queue."""
    threads = [solved_thread(number, title=f"Topic {number}") for number in (1, 2, 3)]
    return [store_solved(kb, thread=t, confidence=t.topic_id / 4) for t in threads]


def states(kb):
    return [entry.review.state for entry in kb.entries(Filters(include_rejected=True))]


def start_edit(tab, entry_id, **texts):
    tab.open(f"/entry/{entry_id}")
    tab.press("e")
    for name, text in texts.items():
        tab.fill(f"#edit [name={name}]", text)


def test_a_queue_is_reviewed_undone_and_redone_with_keys_alone(tab, kb, ids):
    tab.open("/")
    for key, title in ("s", "Topic 1"), ("j", "Topic 2"), ("k", "Topic 1"), ("a", "Topic 2"):
        tab.key(key)
        assert tab.text("h1") == title
    tab.type("rrather vague")
    tab.key("Enter")
    tab.press("e")
    tab.press("Control+2")
    tab.fill("[name=fix]", "Remap them.")
    tab.key(SAVE)
    assert "last one" in tab.text("h1")
    decided = [kb.entry(one) for one in ids]
    assert states(kb) == ["approved", "rejected", "edited"]
    assert (decided[1].review.note, decided[2].status) == ("rather vague", "suggested")

    for title in "Topic 3", "Topic 2", "Topic 1":
        tab.key("u")
        assert tab.text("h1") == title
    assert states(kb) == ["pending"] * 3
    for _ in ids:
        tab.key("y")
    assert [kb.entry(one) for one in ids] == decided


def test_undo_reaches_neither_an_earlier_session_nor_another_tab(new_tab, kb, ids):
    kb.reviews.edit(*seen(kb, ids[0]), Edit(status="unresolved"))
    tab, other = new_tab(), new_tab()
    tab.open(f"/entry/{ids[0]}")
    tab.press("r")
    tab.key("Enter")
    other.open(f"/entry/{ids[2]}")
    other.key("a")
    tab.key("u")
    tab.press("u")
    tab.key("l")
    assert states(kb) == ["edited", "pending", "approved"]
    assert not tab.is_on_screen(".steps [form=undo]")


def test_a_typo_does_not_hide_a_conflict_and_both_tabs_changes_are_kept(new_tab, kb, ids):
    first, second = new_tab(), new_tab()
    start_edit(second, ids[0], fix="Second's fix.", note="Second's note", fix_posts="two")
    start_edit(first, ids[0], fix="First's fix.", root_cause="First's cause.")
    first.key(SAVE)
    second.key(SAVE)
    assert "Give post numbers" in second.text(".problem")
    second.fill("[name=fix_posts]", "2")
    second.key(SAVE)
    assert "nothing was saved" in second.text("[role=alert]")
    assert kb.entry(ids[0]).fix == second.text(".clash .difference") == "First's fix."
    second.key(SAVE)
    entry = kb.entry(ids[0])
    assert (entry.fix, entry.root_cause) == ("Second's fix.", "First's cause.")
    assert entry.review.note == "Second's note"


def test_back_brings_the_typed_text_with_its_old_revision(new_tab, kb, ids):
    first, second = new_tab(), new_tab()
    start_edit(second, ids[0], fix="Second's fix.")
    start_edit(first, ids[0], fix="First's fix.")
    first.key(SAVE)
    second.key(SAVE)
    second.back()
    assert second.value("fix") == "Second's fix."
    second.key(SAVE)
    assert "nothing was saved" in second.text("[role=alert]")
    assert kb.entry(ids[0]).fix == "First's fix."

    first.back()
    assert (first.text(".fix-text"), first.text(".toast")) == ("First's fix.", None)
    assert not first.is_on_screen("#edit")


def test_a_fix_typed_while_another_tab_saved_unresolved_is_kept(new_tab, kb, ids):
    first, second = new_tab(), new_tab()
    start_edit(second, ids[0], fix="Second's fix.")
    first.open(f"/entry/{ids[0]}")
    first.press("3")
    first.key(SAVE)
    second.key(SAVE)
    assert second.text(".clash .difference") == "Unresolved"
    second.key(SAVE)
    entry = kb.entry(ids[0])
    assert (entry.status, entry.fix, entry.fix_posts) == ("confirmed", "Second's fix.", (2,))


def test_an_undo_that_fails_is_tried_again_and_a_refused_one_is_not(tab, kb, ids, monkeypatch):
    def fail(*arguments):
        raise StorageError("The disk is full.")

    tab.open(f"/entry/{ids[0]}")
    for _ in ids:
        tab.key("a")
    with monkeypatch.context() as patch:
        patch.setattr(Reviews, "undo", fail)
        tab.key("u")
    assert "disk is full" in tab.text(".toast")
    tab.key("u")
    assert states(kb) == ["approved", "approved", "pending"]
    kb.reviews.reject(*seen(kb, ids[1]))
    tab.key("u")
    assert "undone or replaced" in tab.text(".toast")
    tab.key("u")
    assert states(kb) == ["pending", "rejected", "pending"]


def test_blind_labels_survive_back_and_undo_and_are_settled(tab, kb, ids):
    first, second = kb.sample.draw(2, Filters()).drawn
    label_as("Ada", first, status="unresolved")
    tab.open("/")
    tab.follow("#blind")
    tab.click("#post-4 .use")
    tab.key(SAVE)
    tab.click("#post-1 .prose p")
    tab.type("3use")
    assert tab.value("root_cause") == "use"
    tab.key(SAVE)
    assert "last one" in tab.text("h1")
    tab.key("u")
    assert (kb.labels.of(second).settled, tab.value("root_cause")) == (None, "use")
    tab.key("y")

    tab.follow("#labels")
    tab.follow("#disputed a")
    tab.click("[data-take]")
    tab.key(SAVE)
    fixes = {label.topic_id: label.fix for label, _ in kb.labelled()}
    assert fixes == {kb.entry(first).topic_id: "Or remap them.", kb.entry(second).topic_id: None}


def test_bulk_never_approves_by_a_threshold_that_was_typed_over(tab, kb, ids):
    tab.open("/bulk?from=0.1")
    assert tab.text("h1") == "Approve 3 entries unread?"
    with tab.loading():
        tab.on("#from", "(it.value = '0.7', document.querySelector('#approve').click())")
    assert (tab.text("h1"), states(kb)) == ("Approve 1 entry unread?", ["pending"] * 3)

    tab.fill("#from", "0.51")
    tab.press("ArrowDown")
    tab.until(lambda: tab.text("#approve") == "Approve 2 at 0.5 or more")
    tab.follow("#approve")
    assert states(kb) == ["pending", "approved", "approved"]
    tab.key("u")
    assert states(kb) == ["pending"] * 3
    tab.key("y")
    assert states(kb) == ["pending", "approved", "approved"]


def test_a_bulk_approval_under_way_offers_no_cancel(tab, kb, ids):
    tab.open("/bulk?from=0.1")
    with tab.loading():
        shown = tab.on("#approve", "(it.click(), it.form.innerText)")
    assert ("Cancel" in shown, "goes on to the end" in shown) == (False, True)
    assert tab.text(".toast span") == "Approved 3 entries in bulk"
