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
from summarizer.errors import StorageError, UsageError
from tests.builders import make_topic
from tests.fake_server import Response
from tests.sources.fetch.fake_forum import (
    DRIVERS,
    GENERAL,
    GPU,
    NOT_FOUND,
    FakeForum,
    day,
    many,
    saved_threads,
    topic,
)


def pages_read(forum):
    return sum("page" in r.query and r.path == "/latest.json" for r in forum.requests)


def test_every_topic_and_every_post_of_a_long_topic_arrive(fetch):
    with FakeForum([*many(60), topic(61, posts=65)]) as forum:
        assert fetch(forum)["downloaded"] == 61
        chunks = [r.query["post_ids[]"] for r in forum.requests if "post_ids[]" in r.query]
    assert [len(chunk) for chunk in chunks] == [20, 20, 5]
    found = saved_threads()
    assert sorted(found) == list(range(1, 62))
    assert found[61].complete
    assert [post.number for post in found[61].posts] == list(range(1, 66))


@pytest.mark.slow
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
    assert saved_threads()[2].posts[1].text == "Update the driver."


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


@pytest.mark.slow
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
        assert sorted(saved_threads()) == list(range(26, 41))
        fetch(forum)
        assert forum.topics_asked_for() == list(range(1, 26))
    assert len(saved_threads()[25].posts) == 30


def test_a_folder_of_another_forum_or_a_newer_version_is_left_alone(fetch):
    with FakeForum(many(1)) as forum, FakeForum(many(2)) as other:
        fetch(forum)
        with pytest.raises(UsageError, match="holds the topics of"):
            fetch(other)
        with closing(sqlite3.connect("dump/.fetch/state.sqlite3")) as database:
            database.execute("PRAGMA user_version = 99")
        with pytest.raises(StorageError, match="newer version"):
            fetch(forum)


def test_a_forum_behind_a_proxy_keeps_its_own_name(fetch):
    own = make_topic(("ann", "Why?"), forum="forum.example") | {"bumped_at": day(1)}
    with FakeForum([own]) as forum:
        fetch(forum)
    assert saved_threads()[1].forum == "forum.example"


@pytest.mark.slow
def test_real_topics_read_the_same_after_a_fetch(fetch, real_suites):
    original = real_suites / "foundationdb/dumps/topics_00.json.gz"
    topics = json.loads(gzip.decompress(original.read_bytes()))[:70]
    with FakeForum(item | {"bumped_at": item["created_at"]} for item in topics) as forum:
        fetch(forum)
    fetched, expected = saved_threads(), saved_threads(original)
    assert len(fetched) == 70
    assert all(thread.posts == expected[number].posts for number, thread in fetched.items())


def test_a_repeated_category_means_either(fetch):
    with FakeForum(topic(number, category_id=number) for number in (1, 2, 3)) as forum:
        assert fetch(forum, "--category", "general", "--category", "drivers")["complete"]
    assert sorted(saved_threads()) == [1, 3]


@pytest.mark.slow
@pytest.mark.parametrize("muted", [set(), {GENERAL}])
def test_topics_deleted_while_a_list_is_read_hide_no_others(fetch, muted):
    doomed = [95, 96]

    def delete(request):
        if request.query.get("page") == ["1"] and doomed:
            forum.delete_topic(doomed.pop())

    with FakeForum(many(100)) as forum:
        forum.muted, forum.intercept = muted, delete
        report = fetch(forum)
    assert (report["complete"], sorted(saved_threads())) == (True, sorted(forum.topics))


@pytest.mark.parametrize("arguments", [(), ("--category", "gpu")])
def test_muted_categories_are_fetched_and_then_left_in_peace(fetch, arguments):
    with FakeForum([topic(1, category_id=GPU), topic(2, category_id=DRIVERS)]) as forum:
        forum.muted = {DRIVERS}
        assert fetch(forum, *arguments)["downloaded"] == 2
        forum.topics[3] = topic(3, category_id=DRIVERS)
        fetch(forum, *arguments)
        assert forum.topics_asked_for() == [3]


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [(), ("--category", "general")])
def test_a_list_goes_on_past_its_last_page(fetch, arguments):
    renamed = Response({"categories": [{"id": GENERAL, "slug": "old", "name": "General"}]})
    with FakeForum(many(150)) as forum:
        forum.last_page = 1
        forum.intercept = lambda request: renamed if request.path == "/site.json" else None
        assert fetch(forum, *arguments)["complete"]
        assert forum.topics_asked_for() == list(range(1, 151))


def test_a_list_that_cannot_be_read_to_its_end_gives_what_it_shows_and_says_so(fetch):
    with FakeForum(topic(number, bumped_at=day(1)) for number in range(1, 41)) as forum:
        forum.last_page = 0
        report = fetch(forum, exit_code=1)
        assert (report["downloaded"], report["complete"]) == (30, False)
        assert "will not show" in report["errors"][0]
        for number in range(20, 41):
            forum.move(number, GPU)
        assert fetch(forum)["complete"]
    assert len(saved_threads()) == 40


def test_a_fetch_is_not_complete_while_anything_may_be_missing(fetch):
    with FakeForum(many(2)) as forum:
        forum.intercept = lambda r: Response(b"", 500) if r.path.startswith("/c/gpu") else None
        assert not fetch(forum, exit_code=1)["complete"]
        forum.intercept = lambda r: NOT_FOUND if r.path == "/site.json" else None
        assert not fetch(forum)["complete"]
        forum.intercept = lambda r: Response(b"", 500) if r.path == "/t/1.json" else None
        assert not fetch(forum, "--sweep", exit_code=1)["complete"]
        forum.intercept = lambda r: None
        assert fetch(forum)["complete"]


def test_a_copy_that_is_behind_its_list_is_fetched_again(fetch):
    with FakeForum(many(1)) as forum:
        stale = Response(forum.snapshot(1))
        forum.reply(1, "Update the driver.")
        forum.intercept = lambda request: stale if request.path == "/t/1.json" else None
        assert not fetch(forum)["complete"]
        forum.intercept = lambda request: None
        assert fetch(forum)["complete"]
    assert len(saved_threads()[1].posts) == 3


def test_a_file_is_newer_than_the_one_it_replaces_even_if_the_clock_was_put_back(fetch):
    file = Path("dump/topics/1.json")
    with FakeForum(many(1)) as forum:
        fetch(forum)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"checked_at": day(9000)}))
        fetch(forum, "--sweep")
    assert json.loads(file.read_text())["checked_at"] > day(9000)
