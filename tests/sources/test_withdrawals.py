import functools
import json
from itertools import permutations

import pytest

from summarizer.errors import UsageError
from summarizer.sources import scan
from tests.builders import make_topic, write_dump
from tests.sources.reading import posts_of, read, read_into
from tests.sources.test_merging import in_any_order, numbers, page

POSTS = [("ana", "It stalls."), ("ben", "Which version?"), ("cy", "Set x=5.")]


def scrape(views, without=(), **fields):
    topic = make_topic(*POSTS, accepted=3)
    posts = [post for post in posts_of(topic) if post["post_number"] not in without]
    stream = {"posts": posts, "stream": [post["id"] for post in posts]}
    counts = {"views": views, "posts_count": len(posts), "last_posted_at": posts[-1]["created_at"]}
    return topic | counts | {"post_stream": stream} | fields


def across_runs(*dumps):
    return functools.reduce(read_into, dumps, None)


@pytest.fixture
def scanned(tmp_path):
    def topics_and_withdrawals(*items, **options):
        with scan([write_dump(tmp_path / "dump.json", *items)], **options) as dump:
            return list(dump), dump.withdrawals

    return topics_and_withdrawals


@pytest.mark.parametrize("with_stream", [True, False])
@pytest.mark.parametrize(("deleted", "views"), [((3,), 55), ((2, 3), 55), ((2,), 55), ((2,), 40)])
def test_a_deleted_post_goes_in_any_order(deleted, views, with_stream):
    before, after = scrape(40), scrape(views, without=deleted)
    if not with_stream:
        del before["post_stream"]["stream"], after["post_stream"]["stream"]
    left = [number for number in (1, 2, 3) if number not in deleted]
    for thread in (
        *in_any_order(before, after),
        across_runs(before, after),
        across_runs(before, after, before),
        *([across_runs(after, before)] if views > 40 else []),
    ):
        assert (numbers(thread), thread.withdrawn) == (left, deleted)
        assert (thread.complete, thread.views) == (True, views)


def test_an_old_page_does_not_bring_back_a_deleted_post():
    before = scrape(40)
    pages = page(before, 0, 1), page(before, 1, 3, bare=True)
    [thread] = in_any_order(*pages, scrape(55, without=[3]))
    assert numbers(thread) == [1, 2]


@pytest.mark.parametrize("views", [30, 40, None])
def test_a_copy_from_before_the_last_post_deletes_nothing(views):
    copies = scrape(views, without=[3]), scrape(40)
    for thread in (*in_any_order(*copies), *(across_runs(*it) for it in permutations(copies))):
        assert (numbers(thread), thread.withdrawn) == ([1, 2, 3], ())


def test_a_newer_first_page_deletes_nothing():
    copies = scrape(40), page(scrape(55), 0, 1)
    for thread in (*in_any_order(*copies), *(across_runs(*it) for it in permutations(copies))):
        assert (numbers(thread), thread.complete) == ([1, 2, 3], True)


def test_a_first_page_shows_a_deletion_among_its_own_posts():
    later = make_topic(*POSTS, ("ana", "Thanks.")) | {"views": 55, "posts_count": 3}
    del posts_of(later)[1], later["post_stream"]["stream"][1]
    copies = scrape(40), page(later, 0, 2)
    for thread in (*in_any_order(*copies), *(across_runs(*it) for it in permutations(copies))):
        assert (numbers(thread), thread.withdrawn) == ([1, 3], (2,))


def test_a_topic_names_the_stored_posts_that_it_takes_back(scanned):
    [stored], _ = read(scrape(40))
    later = scrape(55, without=[3])
    posts_of(later)[1]["hidden"] = True
    [topic], _ = scanned(later)
    assert topic.applied_to(stored).withdrawn == (2, 3)


@pytest.mark.parametrize(
    ("record", "views", "at"),
    [
        (scrape(55, archetype="private_message"), 55, "2025-01-01T00:03"),
        (scrape(55, deleted_at="2025-04-01T00:00:00Z"), 55, "2025-04-01"),
        (
            {
                "id": 1,
                "gone": True,
                "forum": "forum.example",
                "checked_at": "2025-05-01T00:00:00+00:00",
            },
            None,
            "2025-05-01",
        ),
    ],
)
def test_a_withdrawn_topic_is_reported_with_its_moment(scanned, record, views, at):
    [public], _ = scanned(scrape(40))
    for items in ([record], [record, scrape(40)], [scrape(40), record]):
        topics, [withdrawal] = scanned(*items)
        assert (topics, withdrawal.is_gone) == ([], True)
        assert withdrawal.identity.matches(public.identity)
        assert max(withdrawal.moment.active_at, withdrawal.moment.seen_at).startswith(at)
    assert scanned(record)[1][0].moment.views == views


def test_a_topic_made_public_again_is_read(scanned):
    [topic], withdrawals = scanned(scrape(70), scrape(55, archetype="private_message"))
    assert (topic.views, withdrawals) == (70, [])


def test_a_hidden_post_alone_withdraws_only_itself(scanned):
    hidden = posts_of(scrape(40))[2] | {"hidden": True}
    assert not scanned(hidden)[1][0].is_gone
    for thread in (*in_any_order(scrape(40), hidden), across_runs(scrape(40), hidden, scrape(40))):
        assert (numbers(thread), thread.withdrawn, thread.complete) == ([1, 2], (3,), True)


def fetched(day, views=40, without=()):
    return scrape(views, without, checked_at=f"2025-06-{day:02}T00:00:00Z")


def with_hidden(topic, number):
    posts_of(topic)[number - 1]["hidden"] = True
    return topic


def in_every_way(*copies):
    """The thread that the copies give in one run and one a run, in any order."""
    return [*in_any_order(*copies), *(across_runs(*order) for order in permutations(copies))]


@pytest.mark.parametrize(
    ("copies", "left"),
    [
        ([fetched(1, views=90), fetched(2, without=[3])], [1, 2]),
        ([fetched(1), fetched(2, views=5, without=[2, 3]), fetched(3)], [1, 2, 3]),
        ([fetched(1), with_hidden(fetched(2), 2), fetched(3)], [1, 2, 3]),
        ([fetched(1), with_hidden(fetched(3, views=5), 2), fetched(2)], [1, 3]),
        ([scrape(40), with_hidden(scrape(50), 3), scrape(60)], [1, 2, 3]),
        ([scrape(40), scrape(50, without=[2]), scrape(60)], [1, 2, 3]),
        ([scrape(40), with_hidden(scrape(40), 3)], [1, 2]),
    ],
    ids=["seen later", "stale", "restored", "hidden", "more views", "undeleted", "undecided"],
)
def test_the_newer_copy_is_the_truth_about_its_posts(copies, left):
    assert all(numbers(thread) == left for thread in in_every_way(*copies))


def after_split(topic):
    """Posts 2 and 3 have been moved away, and an answer has taken the number 2."""
    answer = {"id": 5000, "created_at": "2025-02-01T00:00:00Z", "cooked": "<p>Reboot.</p>"}
    posts = [posts_of(topic)[0], posts_of(topic)[1] | answer]
    return topic | {"posts_count": 2, "post_stream": {"posts": posts, "stream": [1001, 5000]}}


@pytest.mark.parametrize(
    "copies",
    [
        [fetched(1), fetched(2, without=[2, 3]), after_split(fetched(3))],
        [scrape(40), scrape(50, without=[2, 3]), after_split(scrape(50))],
        [scrape(40), after_split(scrape(40))],
    ],
)
def test_a_number_that_is_used_again_after_a_split_is_a_new_post(copies):
    for thread in in_every_way(*copies):
        assert ([post.text for post in thread.replies], thread.complete) == (["Reboot."], True)


def test_a_mark_that_the_newer_copy_has_lost_goes():
    later = fetched(2)
    posts_of(later)[2]["accepted_answer"] = False
    assert not any(p.accepted for thread in in_every_way(fetched(1), later) for p in thread.posts)


def test_an_older_or_silent_copy_takes_no_detail_away():
    copies = scrape(70, tags=["gpu"]), scrape(20, tags=["cpu"]), scrape(None)
    assert {(thread.views, thread.tags) for thread in in_every_way(*copies)} == {(70, ("gpu",))}


def test_a_gone_record_is_not_dated_by_its_views(scanned):
    gone = {"id": 1, "gone": True, "views": 5, "checked_at": "2025-06-02T00:00:00Z"}
    assert scanned(scrape(900), gone)[0] == scanned(fetched(1, views=900), gone)[0] == []
    assert len(scanned(fetched(3, views=1), gone)[0]) == 1


STAFF = {"id": 4, "slug": "staff", "read_restricted": True}


@pytest.mark.parametrize(
    "items",
    [
        [scrape(40, visible=False)],
        [scrape(40, visible="false")],
        [scrape(40, read_restricted=True)],
        [scrape(40, category=STAFF)],
        [scrape(40, category_id=4), {"categories": [STAFF]}],
        [{"category_list": {"categories": [STAFF]}}, scrape(40, category_id=4)],
        [
            scrape(40, category_id=5),
            {"categories": [STAFF, {"id": 5, "parent_category_id": 4, "read_restricted": False}]},
        ],
        [scrape(40), {"topic_list": {"topics": [{"id": 1, "visible": False}]}}],
    ],
)
def test_restricted_and_unlisted_topics_are_read_only_on_request(scanned, items):
    topics, [withdrawal] = scanned(*items)
    assert (topics, withdrawal.is_private) == ([], True)
    [topic], withdrawals = scanned(*items, include_private=True)
    assert (numbers(topic.to_thread()), withdrawals) == ([1, 2, 3], [])


def test_a_private_message_is_not_read_even_on_request(scanned):
    message = scrape(40, archetype="private_message", visible=False)
    assert scanned(message, include_private=True)[0] == []


def test_a_list_of_categories_serves_only_the_topics_saved_near_it(tmp_path):
    for forum in ("a", "b"):
        topic = make_topic(*POSTS, forum=f"{forum}.example") | {"category_id": 4}
        write_dump(tmp_path / forum / "topics" / "1.json", topic)
    write_dump(tmp_path / "a" / "meta" / "site.json", {"categories": [STAFF]})
    with scan([tmp_path]) as dump:
        assert [topic.identity.forum for topic in dump] == ["b.example"]


def test_a_dump_of_private_topics_can_still_be_refused(tmp_path):
    path = tmp_path / "dump.json"
    path.write_text(json.dumps(scrape(55, archetype="private_message")))
    with scan([path]) as dump, pytest.raises(UsageError, match="a private message"):
        dump.require_topics()


def test_a_single_hidden_post_needs_no_text():
    stub = {"id": 1003, "topic_id": 1, "post_number": 3, "hidden": True}
    assert all(numbers(thread) == [1, 2] for thread in in_any_order(scrape(40), stub))
    assert numbers(across_runs(scrape(40), stub)) == [1, 2]
