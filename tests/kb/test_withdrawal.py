from dataclasses import replace

import pytest

from summarizer.kb import Filters
from summarizer.kb.edits import Edit
from summarizer.sources import Moment
from summarizer.thread import Identity
from tests.builders import make_entry
from tests.kb.samples import hide_posts, seen, solved_thread, store, store_solved, without_posts

THREAD = solved_thread(forum="forum.example", views=50)


def published(kb):
    """The ids that each way out of the knowledge base gives, which must agree."""
    listed = [entry.id for entry in kb.entries(Filters(include_rejected=True))]
    assert [entry.id for entry in kb.search("device-side assert")] == listed
    assert kb.count() == len(listed)
    assert {label.topic_id for label, _ in kb.labelled()} <= {e.topic_id for e in kb.entries()}
    return listed


@pytest.fixture
def approved(kb):
    entry_id = store_solved(kb, thread=THREAD)
    kb.reviews.approve(*seen(kb, entry_id))
    return entry_id


def test_a_withdrawn_topic_leaves_once_and_keeps_its_review(kb, approved):
    assert [kb.withdraw(THREAD.identity, Moment(views=55)) for _ in range(2)] == [True, False]
    assert published(kb) == []
    assert [step.action for step in kb.reviews.history(approved)] == ["approved"]


def test_only_a_newer_public_copy_brings_it_back_with_its_review(kb, approved):
    kb.withdraw(THREAD.identity, Moment(views=55))
    assert kb.is_withdrawn(THREAD.identity, Moment(views=50))
    assert kb.is_withdrawn(THREAD.identity, Moment())
    assert not kb.is_withdrawn(THREAD.identity, Moment(views=60))
    store_solved(kb, thread=replace(THREAD, views=60))
    assert published(kb) == [approved]
    assert kb.entry(approved).review.state == "approved"


def test_an_older_private_copy_changes_nothing(kb, approved):
    assert not kb.withdraw(THREAD.identity, Moment(views=5))
    assert published(kb) == [approved]


def test_another_forums_topic_of_the_same_number_stays(kb, approved):
    assert not kb.withdraw(replace(THREAD.identity, forum="other.example"), Moment())
    assert published(kb) == [approved]
    assert not kb.is_withdrawn(THREAD.identity, Moment())


def test_a_private_copy_that_is_read_first_bars_the_older_public_one(kb):
    kb.withdraw(
        Identity(topic_id=1, forum="forum.example", title="A private title"), Moment(views=55)
    )
    assert kb.is_withdrawn(THREAD.identity, Moment(views=50))
    assert kb.database.rows("SELECT title FROM withdrawals") == [("",)]


@pytest.mark.parametrize(
    "later",
    [without_posts(THREAD, [2]), replace(THREAD, posts=THREAD.posts[:1])],
    ids=["hidden", "deleted from the end"],
)
def test_an_approved_fix_is_held_back_when_its_post_goes(kb, approved, later):
    store(kb, make_entry(later), later)
    assert (published(kb), kb.held_back()) == ([], 1)
    kb.reviews.approve_generated(*seen(kb, approved))
    assert (published(kb), kb.held_back()) == ([approved], 0)
    assert kb.entry(approved).fix is None


def test_an_entry_is_held_back_before_a_run_has_made_it_again(kb):
    entry_id = store_solved(kb, thread=THREAD)
    hide_posts(kb, entry_id, [2])
    assert published(kb) == []
    assert kb.lookup(THREAD.identity).fingerprint != THREAD.text_digest


def test_an_edit_that_quotes_a_post_without_citing_it_is_held_back(kb, approved):
    edit = Edit(status="confirmed", fix="Subtract one. Or remap them.", fix_posts=(2,))
    longer = replace(THREAD.posts[3], text="Subtract one. Or remap them.")
    store_solved(kb, thread=replace(THREAD, posts=(*THREAD.posts[:3], longer)))
    kb.reviews.edit(*seen(kb, approved), edit)
    hide_posts(kb, approved, [4])
    assert published(kb) == []


def test_a_hidden_post_that_the_entry_does_not_use_leaves_only_the_suite(kb, approved):
    hide_posts(kb, approved, [4])
    assert published(kb) == [approved]
    ((_, thread),) = kb.labelled()
    assert [post.number for post in thread.posts] == [1, 2, 3]
