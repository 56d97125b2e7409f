"""A fetch brings the folder up to date, and asks for no more than that takes."""

import gzip
import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import summarizer
from summarizer.errors import RunStopped, StorageError, UsageError
from summarizer.sources import scan
from tests.builders import make_topic
from tests.fake_server import Response
from tests.sources.fetch.fake_forum import FakeForum, day, topic


def threads(path="dump"):
    with scan([Path(path)]) as dump:
        assert not [notice for notice in dump.notices if notice.damage or ".fetch" in notice.file]
        return {item.identity.topic_id: item.to_thread() for item in dump}


def many(count):
    return [topic(number) for number in range(1, count + 1)]


def pages_read(forum):
    return sum("page" in request.query for request in forum.requests)


def test_every_topic_and_every_post_of_a_long_topic_arrive(fetch):
    with FakeForum([*many(60), topic(61, posts=65)]) as forum:
        assert fetch(forum)["downloaded"] == 61
        chunks = [r.query["post_ids[]"] for r in forum.requests if "post_ids[]" in r.query]
    assert [len(chunk) for chunk in chunks] == [20, 20, 5]
    found = threads()
    assert sorted(found) == list(range(1, 62))
    assert found[61].complete
    assert [post.number for post in found[61].posts] == list(range(1, 66))


def test_a_refresh_asks_only_for_what_changed_despite_an_old_pinned_topic(fetch):
    with FakeForum(many(160)) as forum:
        forum.topics[1]["pinned"] = True
        fetch(forum)
        forum.topics[150]["views"] = 999
        assert fetch(forum)["downloaded"] == 0
        assert pages_read(forum) == 3
        forum.topics[5] = topic(5, posts=3, bumped_at=day(300))
        forum.topics[140]["has_accepted_answer"] = True
        forum.topics |= {number: topic(number) for number in range(200, 300)}
        fetch(forum)
        assert forum.topics_asked_for() == [5, 140, *range(200, 300)]


def test_a_topic_bumped_during_the_listing_is_not_missed_nor_any_fetched_twice(fetch):
    with FakeForum(many(70)) as forum:

        def bump(request):
            if request.query.get("page") == ["1"]:
                forum.topics[3]["bumped_at"] = day(500)

        forum.intercept = bump
        fetch(forum)
        assert forum.topics_asked_for() == list(range(1, 71))


def test_a_sweep_finds_edits_and_goes_on_where_its_limit_stopped_it(fetch):
    with FakeForum(many(5)) as forum:
        fetch(forum)
        forum.topics[2]["post_stream"]["posts"][1]["cooked"] = "<p>Update the driver.</p>"
        assert fetch(forum)["downloaded"] == 0
        assert not fetch(forum, "--sweep", "--limit", "3")["complete"]
        first = forum.topics_asked_for()
        assert fetch(forum, "--sweep")["complete"]
        assert sorted(first + forum.topics_asked_for()) == [1, 2, 3, 4, 5]
        assert fetch(forum, "--sweep")["downloaded"] == 5
    assert threads()[2].posts[1].text == "Update the driver."


@pytest.mark.parametrize("status", [403, 404, 410])
def test_a_topic_that_has_gone_is_recorded_and_an_unlisted_one_is_kept(fetch, status):
    with FakeForum(topic(number, views=7) for number in (1, 2, 3)) as forum:
        fetch(forum)
        removed = forum.topics.pop(1)
        forum.topics[2]["visible"] = False
        refusal = Response({"errors": ["No."]}, status)
        forum.intercept = lambda request: refusal if request.path == "/t/1.json" else None
        assert fetch(forum)["gone"] == 1
        record = json.loads(Path("dump/topics/1.json").read_text())
        gone_at = record.pop("checked_at")
        assert record == {"id": 1, "gone": True, "forum": forum.name, "views": 7}
        assert sorted(threads()) == [2, 3]
        fetch(forum)
        assert forum.topics_asked_for() == []
        forum.topics[1], forum.intercept = removed, lambda request: None
        fetch(forum)
    assert sorted(threads()) == [1, 2, 3]
    assert json.loads(Path("dump/topics/1.json").read_text())["checked_at"] > gone_at


def test_a_login_wall_raised_during_a_fetch_makes_no_topic_gone(fetch):
    with FakeForum(many(3)) as forum:
        fetch(forum)
        wall = Response({"error_type": "not_logged_in"}, 403)
        forum.intercept = lambda request: wall if forum.topics_asked_for() else None
        with pytest.raises(UsageError, match="requires a login"):
            fetch(forum, "--sweep")
    assert sorted(threads()) == [1, 2, 3]


def test_a_fix_leaves_the_knowledge_base_when_its_post_is_deleted(fetch):
    with FakeForum(many(1)) as forum:
        fetch(forum)
        summarizer.summarize("dump", model="none")
        assert [entry.fix_posts for entry in summarizer.entries()] == [(2,)]
        forum.topics[1]["post_stream"]["posts"].pop()
        fetch(forum)
        fetch(forum, "--sweep")
    summarizer.summarize("dump", model="none")
    assert [entry.fix for entry in summarizer.entries()] == [None]


@pytest.mark.parametrize("category", ["gpu", "GPU trouble", "2", "old-slug/2"])
def test_a_category_brings_its_subcategories(fetch, category):
    with FakeForum(topic(number, category_id=number) for number in (1, 2, 3)) as forum:
        fetch(forum, "--category", category)
        assert forum.topics_asked_for() == [2, 3]
        fetch(forum)
        assert forum.topics_asked_for() == [1]
        fetch(forum, url=f"{forum.url}/c/gpu/drivers/3")
        assert forum.topics_asked_for() == []


def test_an_unknown_category_is_answered_with_the_known_ones(fetch):
    with FakeForum(many(1)) as forum, pytest.raises(UsageError, match="general, gpu, gpu/drivers"):
        fetch(forum, "--category", "tpu")


def test_since_and_limit_leave_the_rest_for_a_later_fetch(fetch):
    with FakeForum(many(100)) as forum:
        forum.topics[1]["pinned"] = True
        fetch(forum, "--since", day(96)[:10])
        assert (forum.topics_asked_for(), pages_read(forum)) == ([96, 97, 98, 99, 100], 1)
        assert not fetch(forum, "--limit", "3")["complete"]
        assert (forum.topics_asked_for(), pages_read(forum)) == ([93, 94, 95], 1)
        assert fetch(forum)["complete"]
        assert forum.topics_asked_for() == list(range(1, 93))


def test_a_failed_topic_and_a_deleted_file_are_fetched_next_time(fetch):
    with FakeForum(many(3)) as forum:
        forum.intercept = lambda r: Response(b"Oops", 500) if r.path == "/t/2.json" else None
        assert list(fetch(forum, exit_code=1)["failures"]) == ["2"]
        Path("dump/topics/3.json").unlink()
        forum.intercept = lambda request: None
        fetch(forum)
        assert forum.topics_asked_for() == [2, 3]


def test_a_forum_that_fails_every_topic_stops_the_fetch(fetch):
    with FakeForum(many(9)) as forum:
        forum.intercept = lambda r: Response(b"<html>", 403) if "/t/" in r.path else None
        with pytest.raises(RunStopped, match="5 topics in a row"):
            fetch(forum)
    assert not list(Path("dump").rglob("*.json"))


def test_it_resumes_after_a_kill_and_keeps_out_a_second_fetch(fetch):
    reached, killed = threading.Event(), threading.Event()

    def stall(request):
        if request.path == "/t/25/posts.json":
            reached.set()
            killed.wait(60)

    with FakeForum(many(40)) as forum:
        forum.topics[25], forum.intercept = topic(25, posts=30), stall
        arguments = ["fetch", forum.url, "--out", "dump", "--rpm", "1e6"]
        with subprocess.Popen([sys.executable, "-m", "summarizer", *arguments]) as process:
            try:
                assert reached.wait(60)
                with pytest.raises(StorageError, match="Another fetch"):
                    fetch(forum)
            finally:
                process.kill()
        killed.set()
        assert sorted(threads()) == list(range(26, 41))
        fetch(forum)
        assert forum.topics_asked_for() == list(range(1, 26))
    assert len(threads()[25].posts) == 30


def test_a_folder_of_another_forum_or_a_newer_version_is_left_alone(fetch):
    with FakeForum(many(1)) as forum, FakeForum(many(2)) as other:
        fetch(forum)
        with pytest.raises(UsageError, match="holds the topics of"):
            fetch(other)
        with closing(sqlite3.connect("dump/.fetch/state.sqlite3")) as database:
            database.execute("PRAGMA user_version = 2")
        with pytest.raises(StorageError, match="newer version"):
            fetch(forum)


def test_a_forum_behind_a_proxy_keeps_its_own_name(fetch):
    own = make_topic(("ann", "Why?"), forum="forum.example") | {"bumped_at": day(1)}
    with FakeForum([own]) as forum:
        fetch(forum)
    assert threads()[1].forum == "forum.example"


def test_real_topics_read_the_same_after_a_fetch(fetch, real_suites):
    original = real_suites / "foundationdb/dumps/topics_00.json.gz"
    topics = json.loads(gzip.decompress(original.read_bytes()))[:70]
    with FakeForum(item | {"bumped_at": item["created_at"]} for item in topics) as forum:
        fetch(forum)
    fetched, expected = threads(), threads(original)
    assert len(fetched) == 70
    assert all(thread.posts == expected[number].posts for number, thread in fetched.items())


def test_the_next_run_withdraws_a_topic_that_has_gone_until_it_comes_back(fetch):
    def topic_ids():
        fetch(forum)
        summarizer.summarize("dump", model="none")
        return sorted(entry.topic_id for entry in summarizer.entries())

    with FakeForum(many(2)) as forum:
        assert topic_ids() == [1, 2]
        removed = forum.topics.pop(1)
        assert topic_ids() == [2]
        forum.topics[1] = removed
        assert topic_ids() == [1, 2]
