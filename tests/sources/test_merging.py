import copy
from itertools import permutations

import pytest

from tests.builders import make_topic
from tests.sources.reading import ids, posts_of, read, topics


def page(topic, start, end, *, bare=False):
    part = copy.deepcopy(topic)
    part["post_stream"]["posts"] = posts_of(part)[start:end]
    return {"id": topic["id"], "post_stream": {"posts": posts_of(part)}} if bare else part


def in_any_order(*files):
    first, *others = (
        sorted(read(*order)[0], key=lambda thread: (thread.topic_id, thread.title))
        for order in permutations(files)
    )
    assert all(other == first for other in others)
    return first


def numbers(thread):
    return [post.number for post in thread.posts]


def test_pages_join_into_the_whole_topic():
    [topic] = topics(1)
    pages = page(topic, 0, 1), page(topic, 1, 2, bare=True), page(topic, 1, 3)
    assert in_any_order(*pages) == read(topic)[0]


@pytest.mark.parametrize("one_a_file", [False, True])
def test_loose_posts_join_into_their_topics(one_a_file):
    posts = [post | {"topic_title": t["title"]} for t in topics() for post in posts_of(t)][::-1]
    threads, notices = read(*posts) if one_a_file else read({"latest_posts": posts})
    assert (threads[::-1], notices) == read([topic | {"views": None} for topic in topics()])


def test_a_topic_record_names_its_loose_posts():
    [topic] = topics(1)
    record = {key: value for key, value in topic.items() if key != "post_stream"}
    assert in_any_order(record, posts_of(topic)) == read(topic)[0]


def test_the_newer_edit_title_and_mark_win():
    old, new = topics(1)[0], topics(1)[0] | {"title": "Solved", "views": 50}
    posts_of(old)[1].update(updated_at="2025-01-02T00:00:00Z", cooked="<p>Wrong, and long.</p>")
    posts_of(new)[1].update(updated_at="2025-02-01T00:00:00Z", accepted_answer=False)
    posts_of(new)[2].update(accepted_answer=True)
    assert in_any_order(old, new) == read(new)[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"post_type": 4},
        {"hidden": True},
        {"cooked_hidden": True},
        {"user_deleted": True},
        {"deleted_at": "2025-01-02T00:00:00Z"},
        {"cooked": "<p>(post deleted by author)</p>"},
    ],
)
def test_a_post_once_seen_withdrawn_stays_out(fields):
    public, withdrawn = topics(1)[0], topics(1)[0]
    posts_of(withdrawn)[1].update(fields)
    for [thread] in (read(withdrawn)[0], in_any_order(public, withdrawn)):
        assert (numbers(thread), thread.withdrawn, thread.complete) == ([1, 3], (2,), True)
        assert not any(post.accepted for post in thread.posts)


def test_a_post_missing_from_a_later_stream_was_deleted():
    later = make_topic(*[("ana", "Text")] * 4, title="Crash number 1")
    del posts_of(later)[1], later["post_stream"]["stream"][1]
    [thread] = in_any_order(topics(1)[0], later | {"posts_count": 3})
    assert (numbers(thread), thread.complete) == ([1, 3, 4], True)


def test_automatic_posts_are_left_out_but_not_imported_ones():
    topic = make_topic(
        ("system", "An imported question."),
        ("ben", "closed"),
        ("system", "This topic was automatically closed after 7 days."),
    )
    posts_of(topic)[1].update(post_type=3)
    [thread], _ = read(topic)
    assert (numbers(thread), thread.withdrawn, thread.complete) == ([1], (), True)


def test_no_page_of_a_private_message_becomes_a_topic():
    public, private = topics(2)
    private["archetype"] = "private_message"
    files = public, page(private, 0, 1), page(private, 1, 3, bare=True)
    assert ids(in_any_order(*files)) == [1]
    assert [notice.cause for notice in read(*files)[1]] == ["a private message"]


@pytest.mark.parametrize("hosts", [("a.example", "b.example"), (None, None)])
def test_two_forums_with_one_topic_id_stay_apart(hosts):
    first = make_topic(("ana", "A1"), ("ben", "A2"), title="A", forum=hosts[0])
    second = make_topic(("cy", "B1"), ("di", "B2"), title="B", forum=hosts[1])
    second["created_at"] = "2024-05-05T00:00:00Z"
    for post in posts_of(second):
        post.update(id=post["id"] + 500)
    second["post_stream"]["stream"] = [post["id"] for post in posts_of(second)]
    loose = posts_of(second)[1] | {"avatar_template": ""}
    threads = in_any_order(first, page(second, 0, 1), loose)
    assert [[post.text for post in t.posts] for t in threads] == [["A1", "A2"], ["B1", "B2"]]


@pytest.mark.parametrize(("start", "end"), [(0, 2), (1, 3)])
@pytest.mark.parametrize("with_stream", [True, False])
def test_a_missing_post_marks_the_thread_incomplete(start, end, with_stream):
    part = page(topics(1)[0], start, end)
    if not with_stream:
        del part["post_stream"]["stream"]
    assert not read(part)[0][0].complete


def test_gaps_null_names_and_spreadsheet_values_are_ordinary():
    [topic] = topics(1)
    posts_of(topic)[0].update(username=None, user_id=12, version=2, deleted_at=float("nan"))
    posts_of(topic)[1].update(username=None, post_number="5", hidden="false")
    posts_of(topic)[2].update(post_number=9.0)
    [thread], notices = read(topic)
    assert [(p.number, p.author, p.edited) for p in thread.posts] == [
        (1, "user-12", True),
        (5, "", False),
        (9, "ana", False),
    ]
    assert (thread.complete, notices) == (True, [])


@pytest.mark.parametrize(
    "time",
    [
        "2025-01-01 00:01:00Z",
        "2025-01-01 00:01:00 UTC",
        "2025-01-01T05:31:00+05:30",
        "2025-01-01T01:01:00+0100",
        1735689660,
        1735689660000,
    ],
)
def test_a_time_spelled_another_way_is_the_same_time(time):
    [topic] = topics(1)
    topic["created_at"] = posts_of(topic)[0]["created_at"] = time
    assert read(topic) == read(topics(1))


def test_a_post_without_text_is_reported():
    [topic] = topics(1)
    del posts_of(topic)[1]["cooked"]
    [thread], [notice] = read(topic)
    assert (thread.complete, notice.damage) == (False, True)
