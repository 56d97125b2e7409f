from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from summarizer.errors import UsageError
from summarizer.kb import Failure, Filters, Stored
from summarizer.thread import Identity, Post
from tests.builders import make_entry, make_thread
from tests.kb.samples import seen, solved_entry, solved_thread, store, store_solved


def add(kb, thread):
    return store_solved(kb, thread=thread, id=kb.new_id(thread.identity))


def test_entry_and_thread_come_back_as_stored(kb):
    post = Post(number=7, text="é\x00", author="di", reply_to=2, likes=3, staff=True, accepted=True)
    thread = solved_thread(forum="a.example", withdrawn=(5,), warnings=("cut",), complete=False)
    thread = replace(thread, posts=(*thread.posts, post))
    entry = solved_entry(thread)
    store(kb, entry, thread)
    assert (kb.entry(entry.id), kb.thread(entry.id)) == (entry, thread)
    assert kb.lookup(thread.identity) == Stored(entry.id, thread.text_digest, "recipe", "none")


def test_storing_again_replaces_text_and_index(kb):
    store_solved(kb, fix="Use the aardvark.")
    store_solved(kb, fix="Use the zebra.", errors=())
    assert [entry.fix for entry in kb.entries()] == ["Use the zebra."]
    assert kb.search("aardvark") == []
    assert kb.count(Filters(signatures=("assert",))) == 0


def test_lone_surrogates_are_stored_as_question_marks(kb):
    thread = make_thread(("ada", "a \ud800 b"), title="bad \udc00")
    entry_id = store(kb, make_entry(thread), thread)
    assert kb.entry(entry_id).title == "bad ?"


def test_unknown_entry_is_a_clear_error(kb):
    with pytest.raises(UsageError, match="no entry 9-abc"):
        kb.entry("9-abc")


def test_id_stays_when_a_later_dump_reveals_the_host(kb):
    entry_id = add(kb, solved_thread())
    assert kb.lookup(solved_thread(forum="a.example").identity).entry_id == entry_id


def test_two_forums_with_one_topic_id_stay_apart(kb):
    threads = [solved_thread(forum=forum) for forum in ("a.example", "b.example")]
    ids = [add(kb, thread) for thread in threads]
    assert [kb.lookup(thread.identity).entry_id for thread in threads] == ids
    assert kb.count() == 2


def test_hostless_topic_that_fits_two_forums_overwrites_neither(kb):
    add(kb, solved_thread(forum="a.example"))
    add(kb, solved_thread(forum="b.example"))
    hostless = solved_thread()
    assert kb.lookup(hostless.identity) is None
    own = add(kb, hostless)
    assert kb.lookup(hostless.identity).entry_id == own
    assert kb.count() == 3


def test_hostless_topic_finds_the_forum_with_its_date(kb):
    add(kb, solved_thread(forum="a.example", created_at="2020"))
    second = add(kb, solved_thread(forum="b.example", created_at="2021"))
    assert kb.lookup(solved_thread(created_at="2021").identity).entry_id == second


def test_ids_of_threads_still_under_way_do_not_collide(kb):
    alike = [Identity(topic_id=1, title="Same", forum=host) for host in ("a", "b", None, "c")]
    ids = [kb.new_id(identity) for identity in alike]
    assert len(set(ids)) == 4
    assert kb.new_id(alike[1]) == ids[1]


def test_failure_is_kept_until_its_thread_is_stored(kb):
    ours, theirs = solved_thread(forum="a.example"), solved_thread(forum="b.example")
    kb.record_failure(ours.identity, "timeout")
    kb.record_failure(ours.identity, "refusal")
    kb.record_failure(theirs.identity, "timeout")
    assert [failure.cause for failure in kb.failures()] == ["refusal", "timeout"]
    add(kb, ours)
    assert kb.failures() == [Failure(1, "b.example", theirs.title, "timeout")]


def test_another_thread_may_write_while_entries_are_streamed(kb):
    for topic_id in (3, 1, 2):
        store_solved(kb, topic_id)
    streamed = []
    with ThreadPoolExecutor(1) as pool:
        for entry in kb.entries():
            pool.submit(store_solved, kb, entry.topic_id + 10).result()
            streamed.append(entry.topic_id)
    assert (streamed, kb.count()) == ([1, 2, 3], 6)


@pytest.mark.parametrize(
    ("filters", "topics"),
    [
        (Filters(), [1, 2, 3]),
        (Filters(include_rejected=True), [1, 2, 3, 4]),
        (Filters(states=("rejected", "approved")), [2, 4]),
        (Filters(statuses=("suggested", "unresolved")), [2, 3]),
        (Filters(min_confidence=0.5), [1]),
        (Filters(max_confidence=0.3), [2]),
        (Filters(min_confidence=0), [1, 2]),
        (Filters(forums=("B.example",)), [3]),
        (Filters(signatures=("DEVICE-SIDE",)), [1]),
        (Filters(signatures=("%",)), []),
        (Filters(containing=('"zebras" AND: training',)), [2]),
        (Filters(containing=("?",)), []),
    ],
)
def test_filters_choose_entries(kb, filters, topics):
    store_solved(kb, 1)
    second = store_solved(kb, 2, status="suggested", confidence=0.3, fix="A zebra.", errors=())
    other = make_thread(("ada", "Help"), topic_id=3, forum="b.example")
    store(kb, make_entry(other), other)
    kb.reviews.approve(*seen(kb, second))
    kb.reviews.reject(*seen(kb, store_solved(kb, 4)))
    assert [entry.topic_id for entry in kb.entries(filters)] == topics
    assert kb.count(filters) == len(topics)


def test_a_renamed_topic_with_no_host_or_dates_is_known_by_its_first_post(kb):
    thread = solved_thread(first_post="70001")
    entry_id = store_solved(kb, thread=thread)
    renamed = replace(thread, title="Solved: labels")
    assert kb.lookup(renamed.identity).entry_id == entry_id
    assert kb.lookup(replace(renamed, first_post="9").identity) is None
