from dataclasses import replace

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Provenance
from summarizer.kb import Filters, history
from summarizer.kb.edits import Edit, InvalidEdit
from summarizer.kb.history import Conflict
from tests.kb.samples import label_as, seen, solved_thread, store_solved, with_reply

AS_GENERATED = Edit(
    status="confirmed",
    root_cause="Classes are numbered wrongly.",
    fix="Decrement every target.",
    fix_posts=(2,),
)
KINDS = (
    DeclaredField(name="cause_kind", type="text", about="root_cause"),
    DeclaredField(name="fix_kind", type="text", about="fix"),
    DeclaredField(name="gpu", type="text"),
)
FOUND = {"cause_kind": "data", "fix_kind": "setting", "gpu": "A100"}
REMAP = replace(AS_GENERATED, status="suggested", fix="Try the walrus.", fix_posts=(4,))


@pytest.fixture
def entry_id(kb):
    return store_solved(kb)


def test_approval_never_vouches_for_a_later_runs_text(kb, entry_id):
    kb.reviews.approve(*seen(kb, entry_id))
    store_solved(kb, fix="Buy a giraffe.")
    (entry,) = kb.entries()
    assert (entry.fix, entry.review.state) == (AS_GENERATED.fix, "approved")
    assert not entry.review.stale
    assert kb.search("giraffe") == []
    assert kb.count(Filters(states=("regenerated",))) == 1

    kb.reviews.approve_generated(*seen(kb, entry_id))
    assert [entry.fix for entry in kb.search("giraffe")] == ["Buy a giraffe."]
    assert kb.count(Filters(states=("regenerated",))) == 0


def test_keeping_the_reviewed_text_settles_a_regeneration(kb, entry_id):
    kb.reviews.edit(*seen(kb, entry_id), REMAP)
    store_solved(kb, fix="Buy a giraffe.")
    kb.reviews.approve(*seen(kb, entry_id))
    case = kb.reviews.item(entry_id)
    assert (case.entry.fix, case.entry.review.state) == (REMAP.fix, "edited")
    assert not case.regenerated


def test_edit_survives_a_rerun_and_is_what_filters_and_search_see(kb, entry_id):
    kb.reviews.edit(*seen(kb, entry_id), REMAP, "better")
    store_solved(kb, thread=solved_thread(forum="a.example"))
    (entry,) = kb.search("walrus", Filters(statuses=("suggested",), states=("edited",)))
    assert (entry.fix_origin, entry.fix_posts, entry.review.note) == ("human", (4,), "better")
    assert (entry.confidence, entry.model_confidence, entry.confirmed_by) == (None, None, None)
    assert [item.field for item in entry.evidence] == ["root_cause"]
    assert entry.url == "https://a.example/t/1"
    assert not kb.reviews.item(entry_id).regenerated


def test_editing_only_the_cause_keeps_what_rests_on_the_fix(kb, entry_id):
    kb.reviews.edit(*seen(kb, entry_id), replace(AS_GENERATED, root_cause=None))
    entry = kb.entry(entry_id)
    assert (entry.fix_origin, entry.confidence, entry.confirmed_by) == ("model", 0.8, "asker")
    assert [item.field for item in entry.evidence] == ["fix", "confirmation"]


def test_confirmation_does_not_pass_to_another_post(kb, entry_id):
    kb.reviews.edit(*seen(kb, entry_id), replace(REMAP, status="confirmed"))
    assert kb.entry(entry_id).confirmed_by == "reviewer"


def test_saving_without_a_change_is_an_approval(kb, entry_id):
    kb.reviews.edit(*seen(kb, entry_id), AS_GENERATED)
    assert kb.entry(entry_id).review.state == "approved"


@pytest.mark.parametrize(
    ("edit", "fields"),
    [
        (replace(REMAP, fix=None), {"fix"}),
        (replace(REMAP, fix_posts=()), {"fix_posts"}),
        (replace(REMAP, fix_posts=(2, 99)), {"fix_posts"}),
        (replace(REMAP, status="unresolved"), {"fix", "fix_posts"}),
    ],
)
def test_invalid_edit_names_its_fields_and_saves_nothing(kb, entry_id, edit, fields):
    with pytest.raises(InvalidEdit) as caught:
        kb.reviews.edit(*seen(kb, entry_id), edit)
    assert set(caught.value.problems) == fields
    assert kb.reviews.history(entry_id) == []


def test_review_is_stale_only_while_the_text_differs(kb, entry_id):
    thread = solved_thread()
    kb.reviews.approve(*seen(kb, entry_id))
    liked = replace(thread, posts=tuple(replace(post, likes=9) for post in thread.posts))
    store_solved(kb, thread=liked)
    assert not kb.entry(entry_id).review.stale

    store_solved(kb, thread=with_reply(thread, "It broke again."))
    assert kb.entry(entry_id).review.stale
    assert kb.reviews.item(entry_id).thread_reviewed == thread
    assert [seen_thread for _, seen_thread in kb.labelled()] == [thread]

    kb.reviews.approve(*seen(kb, entry_id))
    assert kb.count(Filters(states=("stale",))) == 0


def test_fix_whose_post_is_gone_loses_its_quotes_and_cannot_be_approved_again(kb, entry_id):
    kb.reviews.approve(*seen(kb, entry_id))
    thread = solved_thread()
    store_solved(kb, thread=replace(thread, posts=thread.posts[::2]))
    assert [item.post for item in kb.entry(entry_id).evidence] == [3]
    with pytest.raises(InvalidEdit, match="has gone"):
        kb.reviews.approve(*seen(kb, entry_id))


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda kb, entry_id: kb.reviews.reject(*seen(kb, entry_id)),
        lambda kb, entry_id: store_solved(kb, fix="Something else."),
        lambda kb, entry_id: store_solved(kb, thread=with_reply(solved_thread(), "No.")),
    ],
    ids=["another tab", "a new answer", "a new reply"],
)
def test_decision_on_an_outdated_page_is_refused(kb, entry_id, meanwhile):
    page = seen(kb, entry_id)
    meanwhile(kb, entry_id)
    with pytest.raises(Conflict):
        kb.reviews.approve(*page)
    assert kb.entry(entry_id).review.state != "approved"


def test_rerun_that_changes_nothing_leaves_an_open_page_valid(kb, entry_id):
    page = seen(kb, entry_id)
    moved = Provenance(model="none", prompt=None, source="moved.json", pipeline_version=1)
    store_solved(kb, provenance=moved)
    kb.reviews.approve(*page)
    assert kb.entry(entry_id).review.state == "approved"


def test_undo_walks_back_and_stays_in_the_history(kb, entry_id):
    generated = kb.entry(entry_id)
    edit = kb.reviews.edit(*seen(kb, entry_id), REMAP)
    rejection = kb.reviews.reject(*seen(kb, entry_id), "wrong")
    with pytest.raises(Conflict):
        kb.reviews.undo(edit)
    kb.reviews.undo(rejection)
    assert kb.entry(entry_id).review.state == "edited"
    kb.reviews.undo(edit)
    assert kb.entry(entry_id) == generated
    kb.reviews.redo(edit)
    assert kb.entry(entry_id).fix == REMAP.fix
    actions = [step.action for step in kb.reviews.history(entry_id)]
    assert actions == ["edited", "rejected", "undone", "undone", "redone"]


def test_only_entries_that_a_person_read_are_labels(kb):
    ids = [store_solved(kb, topic_id) for topic_id in range(1, 7)]
    kb.reviews.approve(*seen(kb, ids[0]))
    kb.reviews.edit(*seen(kb, ids[1]), REMAP)
    label_as(None, ids[2], status="unresolved")
    kb.reviews.reject(*seen(kb, ids[3]))
    kb.reviews.approve_in_bulk([seen(kb, ids[4])])
    labels = kb.labelled(Filters(include_rejected=True))
    assert [(label.topic_id, label.blind) for label, _ in labels] == [
        (1, False),
        (2, False),
        (3, True),
    ]


def test_bulk_approval_and_its_undo_spare_what_changed_meanwhile(kb, monkeypatch):
    monkeypatch.setattr(history, "BULK_SIZE", 2)
    pages = [seen(kb, store_solved(kb, topic_id)) for topic_id in range(1, 7)]
    store_solved(kb, 1, fix="New.")
    step = kb.reviews.approve_in_bulk(pages)
    assert kb.count(Filters(states=("approved",))) == 5
    kb.reviews.edit(*seen(kb, pages[1][0]), REMAP)
    kb.reviews.undo(step)
    assert [entry.review.state for entry in kb.entries()] == ["pending", "edited", *["pending"] * 4]


@pytest.mark.parametrize("entries", [1, 2])
def test_a_bulk_approval_that_was_taken_back_does_not_return_from_under_a_review(kb, entries):
    ids = [store_solved(kb, topic_id) for topic_id in range(1, entries + 1)]
    bulk = kb.reviews.approve_in_bulk([seen(kb, one) for one in ids])
    edit = kb.reviews.edit(*seen(kb, ids[0]), REMAP)
    kb.reviews.undo(bulk)
    kb.reviews.undo(edit)
    assert kb.entry(ids[0]).review.state == "pending"
    kb.reviews.redo(edit)
    kb.reviews.redo(bulk)
    kb.reviews.undo(edit)
    assert kb.entry(ids[0]).review.method == "bulk"


@pytest.mark.parametrize("decision", ["approve", "approve_generated", "reject"])
def test_a_note_ends_with_its_decision_and_stays_in_the_history(kb, entry_id, decision):
    kb.reviews.reject(*seen(kb, entry_id), "Wrong post")
    getattr(kb.reviews, decision)(*seen(kb, entry_id))
    assert kb.entry(entry_id).review.note is None
    assert [step.note for step in kb.reviews.history(entry_id)] == ["Wrong post", None]


@pytest.mark.parametrize(
    ("edit", "gone"),
    [
        (REMAP, []),
        (replace(REMAP, root_cause=None), ["cause_kind"]),
        (Edit(status="unresolved", root_cause="Unknown."), ["fix_kind"]),
    ],
    ids=["another fix", "no cause", "no fix"],
)
@pytest.mark.parametrize("declared_later", [False, True])
def test_a_field_keeps_the_models_value_while_its_subject_is_there(kb, edit, gone, declared_later):
    kb.declare_fields("mine", KINDS)
    entry_id = store_solved(kb, fields={} if declared_later else FOUND)
    kb.reviews.edit(*seen(kb, entry_id), edit)
    store_solved(kb, fields=FOUND)
    assert kb.entry(entry_id).fields == FOUND | dict.fromkeys(gone)
    assert not kb.reviews.item(entry_id).regenerated
