from dataclasses import replace

from summarizer.declared_fields import DeclaredField
from summarizer.kb import Filters
from tests.kb.samples import seen, store_solved


def test_views_and_tags_change_without_touching_the_text_or_its_review(kb):
    entry_id = store_solved(kb)
    kb.reviews.approve(*seen(kb, entry_id))
    before, stored = kb.entry(entry_id), kb.lookup(kb.thread(entry_id).identity)
    later = replace(kb.thread(entry_id), views=70, category="Vision", tags=("GPU",))
    kb.update_thread(entry_id, later, fingerprint=stored.fingerprint)
    (after,) = kb.entries(Filters(tags=("gpu",)))
    assert (after.views, after.category, after.tags) == (70, "Vision", ("GPU",))
    assert (after.fix, after.review) == (before.fix, before.review)
    assert kb.lookup(kb.thread(entry_id).identity) == stored


def test_a_field_keeps_the_values_of_earlier_prompts(kb):
    for label, value in (("first", "driver"), ("second", "library")):
        kb.declare_fields(label, [DeclaredField(name="layer", type="values", values={value: ""})])
    assert [list(field.values) for field in kb.declared_fields()] == [["library", "driver"]]
    assert [list(field.values) for field in kb.declared_fields("second")] == [["library"]]


def test_a_field_declared_after_a_review_reaches_the_reviewed_entry(kb):
    entry_id = store_solved(kb)
    kb.reviews.approve(*seen(kb, entry_id))
    store_solved(kb, fields={"layer": "driver"})
    assert kb.entry(entry_id).fields == {"layer": "driver"}
    assert not kb.reviews.item(entry_id).regenerated
