from dataclasses import replace

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Component, ErrorLine
from summarizer.kb.edits import Edit
from summarizer.sources import Moment, scan
from tests.builders import make_entry, make_thread, make_topic, write_dump
from tests.kb.samples import hide_posts, seen, store, without_posts

QUESTION = "ada", "Training hangs after the first epoch."


def thread_with(*replies, **fields):
    return make_thread(QUESTION, *(("bo", reply) for reply in replies), **fields)


def lost_after(kb, *threads):
    for thread in threads:
        entry_id = store(kb, make_entry(thread, id="1-a"), thread)
    return kb.lost_words(entry_id)


@pytest.mark.parametrize(
    ("before", "after", "text", "found"),
    [
        ("Ping gpu-17.acme.example first.", "Ping it first.", "GPU-17 is down", ["GPU-17"]),
        ("Mount nas.acme.example now.", "Mount it.", "on nas.acme.example", ["nas.acme.example"]),
        ("Restart zeus and retry.", "Restart it and retry.", "Reboot zeus.", ["zeus"]),
        ("Just ask Jane Roe about it.", None, "(jane roe knows)", ["jane roe"]),
        (
            "Wipe the shared scratch disk.",
            None,
            "So wipe the shared scratch",
            ["wipe the shared scratch"],
        ),
        ("I saw it while our quokka was busy.", None, "A busy Quokka hangs it.", ["Quokka"]),
        (
            "Both zorblatts were slow today, said my friend.",
            "See zorblatt.",
            "Stop the zorblatts.",
            [],
        ),
        ("See this:\n\n> From quokka, by mail", None, "It is quokka.", ["quokka"]),
        ("请联系张三获取密码", None, "可以联系张三获取", ["联系张三获取"]),
        ("Lower the batch size.", "Lower the whole batch size.", "Lower the batch size.", []),
        ("Maybe because memory runs out.", None, "It hangs because of memory.", []),
        (
            "It hangs after the first epoch too.",
            None,
            "It hangs after the first epoch.",
            ["It hangs after the"],
        ),
        ("Training hangs after the first epoch.", None, "hangs after the first epoch", []),
    ],
)
def test_quotations_names_and_uncommon_words_are_lost_and_everyday_ones_are_not(
    kb, before, after, text, found
):
    lost = lost_after(kb, thread_with(before), thread_with(*filter(None, [after])))
    assert lost.found_in(text) == found


def test_words_that_return_are_no_longer_lost(kb):
    thread = thread_with("Set NCCL_P2P_DISABLE=1.")
    assert lost_after(kb, thread, without_posts(thread, [2]))
    assert not lost_after(kb, thread)


def test_a_new_reading_of_the_same_post_loses_no_words(kb):
    def read_as(text):
        thread = thread_with(text)
        return replace(thread, posts=tuple(replace(post, digest="same") for post in thread.posts))

    assert not lost_after(kb, read_as("Use key ab12cd34 twice"), read_as("Use key ab12cd34"))


@pytest.mark.parametrize(
    "fields",
    [
        {"problem": "It hangs on node_17."},
        {"root_cause": "node_17 is slow."},
        {"failed_attempts": ("Rebooting node_17.",)},
        {"fields": {"diagnosis": "Look at node_17."}},
        {"fields": {"kind": ("node_17",)}},
    ],
)
def test_lost_words_in_any_field_hold_an_entry_back_whatever_its_review(kb, fields):
    thread = thread_with("It is node_17.")
    entry_id = store(kb, make_entry(thread, **fields), thread)
    hide_posts(kb, entry_id, [2])
    assert (kb.count(), kb.held_back()) == (0, 1)
    kb.reviews.approve_in_bulk([seen(kb, entry_id)])
    assert (kb.count(), kb.held_back()) == (0, 1)


def test_taking_the_words_out_publishes_an_approved_entry_again(kb):
    thread, edited = thread_with("Reboot node_17."), thread_with("Reboot the node.")
    fix = {"status": "suggested", "fix_posts": (2,)}
    entry_id = store(kb, make_entry(thread, fix="Restart node_17.", **fix), thread)
    kb.reviews.approve(*seen(kb, entry_id))
    store(kb, make_entry(edited), edited)
    assert kb.lost_words(entry_id).in_entry(kb.entry(entry_id)) == {"fix": ["node_17"]}
    assert kb.count() == 0
    kb.reviews.edit(*seen(kb, entry_id), Edit(fix="Restart the node.", **fix))
    assert kb.count() == 1


def test_errors_and_versions_from_a_removed_post_go_and_the_entry_stays(kb):
    thread = thread_with("OSError: /mnt/acme is full, with torch 2.1.7")
    error = ErrorLine(text="OSError: /mnt/acme is full", signature="OSError", post=2)
    versions = (Component(name="torch", version="2.1.7"),)
    entry_id = store(kb, make_entry(thread, errors=(error,), environment=versions), thread)
    hide_posts(kb, entry_id, [2])
    (entry,) = kb.entries()
    assert (entry.errors, entry.environment) == ((), ())


def test_a_withdrawn_thread_loses_all_that_the_others_do_not_show(kb):
    threads = [
        thread_with(topic_id=n, title=title) for n, title in enumerate(["Hang", "Acme outage"], 1)
    ]
    ids = [store(kb, make_entry(thread), thread) for thread in threads]
    kb.withdraw(threads[1].identity, Moment())
    assert kb.lost_words(*ids).found_in(f"Acme outage. {QUESTION[1]}") == ["Acme outage"]


def test_a_review_follows_its_post_to_a_new_number(kb):
    thread = thread_with("Spam.", "Reboot.", platform="plain")
    thread = replace(thread, posts=tuple(replace(p, digest=p.text) for p in thread.posts))
    entry = make_entry(thread, status="suggested", fix="Reboot.", fix_posts=(3,))
    kb.reviews.approve(*seen(kb, store(kb, entry, thread)))
    later = replace(thread, posts=(thread.posts[0], replace(thread.posts[2], number=2)))
    store(kb, make_entry(later), later)
    assert [entry.fix_posts for entry in kb.entries()] == [(2,)]


def test_words_that_linger_in_a_quotation_are_still_lost(kb):
    quoting = "> Ask on node_17.\n\nWhich node?"
    before, after = thread_with("Ask on node_17.", quoting), thread_with("Ask there.", quoting)
    assert lost_after(kb, before, after).found_in("It is node_17.") == ["node_17"]


def test_a_thread_with_a_secret_that_an_earlier_release_missed_is_read_again(kb, tmp_path):
    text = f"Call /relay?h=Bearer%20ghp_{'a1B2' * 9}"
    with scan([write_dump(tmp_path / "dump.json", make_topic(("ada", text)))]) as dump:
        (topic,) = dump
    thread = topic.to_thread()
    thread = replace(thread, posts=(replace(thread.posts[0], text=text),), views=None)
    entry = make_entry(thread)
    kb.store(entry, thread, fingerprint=topic.fingerprint, recipe="r")
    assert not kb.catch_up(entry.id, topic)
    assert "ghp_" not in topic.to_thread(kb.thread(entry.id)).posts[0].text


def test_a_newly_masked_secret_is_masked_in_the_approved_entry_too(kb):
    def read_as(text):
        thread = thread_with(text)
        return replace(thread, posts=tuple(replace(post, digest="same") for post in thread.posts))

    key = f"ghp_{'a1B2' * 9}"
    missed, masked = read_as(f"Call /relay?h=Bearer%20{key}"), read_as("Call /relay?h=[secret]")
    entry_id = store(kb, make_entry(missed, problem=f"The relay wants {key}."), missed)
    kb.reviews.approve(*seen(kb, entry_id))
    store(kb, make_entry(masked), masked)
    assert [(entry.problem, entry.review.stale) for entry in kb.entries()] == [
        ("The relay wants [secret].", False)
    ]


def test_a_reviewed_thread_leaves_with_the_tags_and_names_that_it_has_now(kb):
    thread = thread_with("Ask Bob or me.", "Reboot.", tags=("gpu", "acme"))
    entry_id = store(kb, make_entry(thread), thread)
    kb.reviews.approve(*seen(kb, entry_id))
    question, shortened, extended = thread.posts
    posts = (
        replace(question, author="anon1"),
        replace(shortened, text="Ask me."),
        replace(extended, text="Reboot. Edit: it works.", accepted=True),
    )
    kb.update_thread(entry_id, replace(thread, posts=posts, tags=("gpu",)))
    ((_, exported),) = kb.labelled()
    assert exported.tags == ("gpu",)
    assert exported.posts == (*posts[:2], extended)


def test_a_listed_value_or_the_name_of_a_component_is_no_word_of_a_post(kb):
    kinds = DeclaredField(name="fix_kind", type="values", values={"workaround": ""})
    kb.declare_fields("full@2", [kinds])
    thread = thread_with("Is there a workaround for cudnn?", "I have libcudnn8 8.9.2.")
    versions = (Component(name="cudnn", version="8.9.2"),)
    entry = make_entry(thread, fields={"fix_kind": "workaround"}, environment=versions)
    hide_posts(kb, store(kb, entry, thread), [2])
    assert [(each.fields, each.environment) for each in kb.entries()] == [(entry.fields, versions)]


def test_any_word_of_a_removed_post_holds_an_entry_until_it_is_made_again(kb):
    thread = thread_with("Restart the printer and the camera before each run.")
    entry = make_entry(thread, fields={"diagnosis": "A stuck camera."})
    hide_posts(kb, store(kb, entry, thread), [2])
    assert kb.count() == 0
    store(kb, entry, without_posts(thread, [2]))
    assert kb.count() == 1
