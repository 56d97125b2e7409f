import json
from itertools import permutations

import pytest

from summarizer.errors import UsageError
from summarizer.sources import completed_from, scan
from tests.builders import make_topic, write_dump
from tests.sources.reading import posts_of, read
from tests.sources.test_merging import in_any_order, numbers, page

POSTS = [("ana", "It stalls."), ("ben", "Which version?"), ("cy", "Set x=5.")]


def scrape(views, without=(), **fields):
    topic = make_topic(*POSTS, accepted=3)
    posts = [post for post in posts_of(topic) if post["post_number"] not in without]
    stream = {"posts": posts, "stream": [post["id"] for post in posts]}
    counts = {"views": views, "posts_count": len(posts), "last_posted_at": posts[-1]["created_at"]}
    return topic | counts | {"post_stream": stream} | fields


def across_runs(*dumps):
    stored = None
    for dump in dumps:
        [thread], _ = read(dump)
        stored = completed_from(thread, stored) if stored else thread
    return stored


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
    assert topic.withdrawn_since(stored) == (2, 3)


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
        assert (topics, withdrawal.posts) == ([], ())
        assert withdrawal.identity.matches(public.identity)
        assert withdrawal.moment.at.startswith(at)
    assert scanned(record)[1][0].moment.views == views


def test_a_topic_made_public_again_is_read(scanned):
    [topic], withdrawals = scanned(scrape(70), scrape(55, archetype="private_message"))
    assert (topic.views, withdrawals) == (70, [])


def test_a_hidden_post_alone_withdraws_only_itself(scanned):
    _, [withdrawal] = scanned(posts_of(scrape(40))[2] | {"hidden": True})
    assert withdrawal.posts == (3,)


def test_a_dump_of_private_topics_can_still_be_refused(tmp_path):
    path = tmp_path / "dump.json"
    path.write_text(json.dumps(scrape(55, archetype="private_message")))
    with scan([path]) as dump, pytest.raises(UsageError, match="a private message"):
        dump.require_topics()
