"""What the forum takes back or keeps private leaves the dump, and nothing else does."""

import json
from pathlib import Path

import pytest

import summarizer
from summarizer.errors import UsageError
from tests.fake_server import Response
from tests.sources.fetch.fake_forum import (
    GENERAL,
    NO_ACCESS,
    NOT_FOUND,
    STAFF,
    FakeForum,
    many,
    saved_threads,
    topic,
)


@pytest.fixture
def staff_key(monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", "made-up")


def answering(reply, *topic_ids):
    """Without ids, it answers for every topic."""
    paths = tuple(f"/t/{number}.json" for number in topic_ids) or "/t/"
    return lambda request: reply if request.path.startswith(paths) else None


def saved(topic_id):
    return json.loads(Path(f"dump/topics/{topic_id}.json").read_text())


def with_text():
    files = Path("dump/topics").iterdir()
    return sorted(int(file.stem) for file in files if "post_stream" in file.read_text())


@pytest.mark.slow
@pytest.mark.parametrize("refusal", [NOT_FOUND, NO_ACCESS, Response(NOT_FOUND.payload, 410)])
def test_a_deleted_topic_is_withdrawn_until_it_comes_back(fetch, refusal):
    def published():
        summarizer.summarize("dump", model="none")
        return sorted(entry.topic_id for entry in summarizer.entries())

    with FakeForum(many(2)) as forum:
        fetch(forum)
        assert published() == [1, 2]
        forum.delete_topic(1)
        forum.intercept = answering(refusal, 1)
        assert fetch(forum)["gone"] == 1
        assert (with_text(), published()) == ([2], [2])
        fetch(forum)
        assert forum.topics_asked_for() == []
        assert fetch(forum, "--sweep")["gone"] == 0
        forum.restore_topic(1)
        forum.intercept = lambda request: None
        fetch(forum)
        assert published() == [1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply",
    [
        Response(b"<html>Not found</html>", 404),
        Response({"message": "Forbidden"}, 403),
        Response({"errors": ["Blocked."]}, 403),
        Response(b"", 302, {"Location": "/login"}),
        NO_ACCESS,
        NOT_FOUND,
    ],
)
@pytest.mark.parametrize("count", [2, 12])
def test_nothing_goes_when_no_topic_can_be_read(fetch, reply, count):
    with FakeForum(many(count)) as forum:
        fetch(forum)
        forum.intercept = answering(reply)
        report = fetch(forum, "--sweep", exit_code=1)
    assert (report["gone"], report["complete"]) == (0, False)
    assert len(report["failures"]) == min(count, 5)
    assert len(saved_threads()) == count


@pytest.mark.parametrize(
    ("reply", "others"), [(Response(b"<html>", 404), (1,)), (NO_ACCESS, ())], ids=["proxy", "key"]
)
def test_leaving_the_lists_is_not_enough_to_be_gone(fetch, reply, others):
    with FakeForum(many(2)) as forum:
        fetch(forum)
        forum.unlist(1)
        forum.intercept = answering(reply, *others)
        assert list(fetch(forum, exit_code=1)["failures"]) == ["1"]
    assert with_text() == [1, 2]


def test_a_topic_that_is_still_listed_is_not_gone(fetch):
    with FakeForum(many(3)) as forum:
        fetch(forum)
        forum.intercept = answering(NOT_FOUND, 2)
        assert "lists it" in fetch(forum, "--sweep", exit_code=1)["failures"]["2"]
    assert with_text() == [1, 2, 3]


def test_a_login_wall_raised_during_a_fetch_makes_no_topic_gone(fetch):
    with FakeForum(many(3)) as forum:
        fetch(forum)
        wall = Response({"error_type": "not_logged_in"}, 403)
        forum.intercept = lambda request: wall if forum.topics_asked_for() else None
        with pytest.raises(UsageError, match="requires a login"):
            fetch(forum, "--sweep")
    assert with_text() == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "deleted", "recorded"), [(25, 20, True), (25, 21, False), (210, 21, True)]
)
def test_over_twenty_topics_and_a_tenth_go_only_when_confirmed(fetch, count, deleted, recorded):
    with FakeForum(many(count)) as forum:
        fetch(forum)
        for number in range(1, deleted + 1):
            forum.delete_topic(number)
        report = fetch(forum, "--sweep", exit_code=0 if recorded else 1)
        if not recorded:
            assert (len(with_text()), report["complete"]) == (count, False)
            assert "--confirm-gone" in report["errors"][0]
            assert len(fetch(forum, exit_code=1)["unconfirmed"]) == deleted
            report = fetch(forum, "--confirm-gone")
    assert (report["gone"], with_text()) == (deleted, sorted(forum.topics))


def test_merged_topics_are_withdrawn_and_their_posts_arrive_in_the_other(fetch):
    with FakeForum(many(8)) as forum:
        fetch(forum)
        for number in range(2, 8):
            forum.merge(number, into=8)
        report = fetch(forum, "--sweep")
    assert (report["gone"], report["complete"], saved(2)["reason"]) == (6, True, "merged")
    assert {number: len(it.posts) for number, it in saved_threads().items()} == {1: 2, 8: 14}


@pytest.mark.slow
@pytest.mark.parametrize(
    "location", ["/login", "/t/9.json", "http://[::1", "http://127.0.0.1:99999/", "mailto:a", ""]
)
def test_topics_that_redirect_elsewhere_are_kept_and_hold_up_no_sweep(fetch, location):
    def redirect(request):
        if request.path in [f"/t/{number}.json" for number in range(4, 10)]:
            return Response(b"", 302, {"Location": location.replace("/t/9.json", request.path)})
        return None

    with FakeForum(many(9)) as forum:
        fetch(forum)
        forum.intercept = redirect
        for _ in range(2):
            report = fetch(forum, "--sweep", "--limit", "4", exit_code=1)
            assert (report["downloaded"], len(report["failures"])) == (3, 6)
    assert len(with_text()) == 9


@pytest.mark.usefixtures("staff_key")
def test_private_topics_are_saved_only_while_they_are_asked_for(fetch):
    with FakeForum([topic(1), topic(2, category_id=STAFF), topic(3, visible=False)]) as forum:
        report = fetch(forum)
        assert (report["private"], report["complete"], forum.topics_asked_for()) == (2, True, [1])
        for _ in range(2):
            fetch(forum, "--include-private")
            assert (saved(2)["read_restricted"], saved(3)["visible"]) == (True, False)
            assert fetch(forum, "--include-private")["downloaded"] == 0
            fetch(forum)
            assert with_text() == [1]


@pytest.mark.slow
@pytest.mark.usefixtures("staff_key")
def test_a_category_that_is_restricted_and_opened_again_is_followed_by_a_refresh(fetch):
    with FakeForum(many(130)) as forum:
        fetch(forum)
        [general] = [category for category in forum.categories if category["id"] == GENERAL]
        general["read_restricted"] = True
        assert (fetch(forum)["private"], with_text()) == (130, [])
        general["read_restricted"] = False
        assert fetch(forum)["downloaded"] == 130


def test_an_unlisted_topic_leaves_without_a_key_too_and_returns_when_listed(fetch):
    with FakeForum(many(2)) as forum:
        fetch(forum)
        forum.unlist(1)
        fetch(forum)
        assert with_text() == [2]
        forum.topics[1]["visible"] = True
        fetch(forum)
    assert with_text() == [1, 2]


@pytest.mark.usefixtures("staff_key")
def test_a_visitors_request_tells_what_is_private_where_no_category_is_named(fetch):
    with FakeForum([topic(1), topic(2, category_id=STAFF)]) as forum:
        forum.intercept = lambda request: NOT_FOUND if request.path == "/site.json" else None
        assert fetch(forum)["private"] == 1
    assert with_text() == [1]


def test_a_topic_that_comes_without_posts_does_not_replace_the_saved_one(fetch):
    with FakeForum(many(2)) as forum:
        fetch(forum)
        emptied = forum.snapshot(1) | {"post_stream": {"posts": [], "stream": []}}
        forum.intercept = answering(Response(emptied), 1)
        assert list(fetch(forum, "--sweep", exit_code=1)["failures"]) == ["1"]
    assert len(saved_threads()[1].posts) == 2
