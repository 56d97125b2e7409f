import json

import jsonschema
import pytest

from summarizer.sources import posts_now
from summarizer.sources.plain.model import json_schema
from tests.conftest import ROOT
from tests.sources.other_sites import ADVICE, QUESTION, plain
from tests.sources.reading import ids, read, read_into

SCHEMA = json.loads((ROOT / "docs" / "plain-thread.schema.json").read_text())


def test_the_published_schema_is_the_one_that_is_enforced():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert json.loads(json_schema()) == SCHEMA


def test_the_example_in_the_docs_is_valid_and_is_read():
    page = (ROOT / "docs" / "sources.md").read_text()
    example = json.loads(page.partition("```json\n")[2].partition("```")[0])
    jsonschema.validate(example, SCHEMA)
    (thread,), notices = read(example)
    assert (thread.url, thread.posts[1].accepted, notices) == (example["url"], True, [])


def test_only_an_id_a_title_and_text_are_needed():
    least = {"id": "T-1", "title": "Crash", "posts": [{"text": "*Why?*"}, {"html": "<p>So.</p>"}]}
    jsonschema.validate(least, SCHEMA)
    (thread,), notices = read(least)
    assert ([post.text for post in thread.posts], notices) == (["Why?", "So."], [])
    assert (thread.url, thread.post_url(2), thread.complete) == (None, None, True)


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"title": None}, "title"),
        ({"id": [2]}, "id"),
        ({"posts": [{"text": "Why?"}, {"author": "ben"}]}, "posts.1"),
        ({"posts": [{"text": "Why?"}, {"text": "So.", "hidden": "perhaps"}]}, "posts.1.hidden"),
    ],
)
def test_what_the_schema_refuses_is_reported_with_its_place(fields, place):
    bad = plain(id=2) | fields
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(bad)
    threads, (notice,) = read([bad, plain()])
    assert ids(threads) == [1]
    assert notice.damage
    assert f", {place}: " in notice.detail


def test_a_bad_date_or_link_costs_only_that_field():
    reply = {"text": ADVICE, "created_at": "last week", "url": "javascript:alert(1)"}
    (thread,), notices = read(plain(reply))
    assert (thread.posts[1].text, thread.posts[1].url) == (ADVICE, None)
    assert ["posts.1.url" in notice.detail for notice in notices] == [True, False]


def test_a_hidden_post_keeps_its_position():
    (thread,), _ = read(plain({"text": "Private.", "hidden": True}, {"text": ADVICE}))
    assert [(post.number, post.text) for post in thread.posts] == [(1, QUESTION), (3, ADVICE)]


def test_the_newer_copy_is_read_in_any_order():
    old, new = plain(updated_at="2025-01-01"), plain({"text": "Reboot."}, updated_at="2025-02-01")
    assert read(old, new)[0] == read(new, old)[0] == read(new)[0]


def test_ids_are_unique_within_the_project_that_the_url_names():
    threads, _ = read([plain(url=f"https://git.example.org/{p}/issues/1") for p in ("a", "b")])
    assert [thread.forum for thread in threads] == ["git.example.org/a", "git.example.org/b"]


@pytest.mark.parametrize("key", ["hidden", "deleted"])
def test_a_hidden_post_needs_no_text(key):
    later = plain({key: True})
    jsonschema.validate(later, SCHEMA)
    assert read_into(read_into(None, plain()), later).replies == ()


def test_a_post_is_known_by_its_id_when_an_earlier_one_has_gone():
    first, second = {"id": "a", "text": "Spam."}, {"id": "b", "text": "Reboot."}
    before = read_into(None, plain(first, second))
    after = read_into(before, plain(second | {"text": "Reboot twice."}))
    assert {old: new.number for old, new in posts_now(before, after).items()} == {1: 1, 3: 2}


def test_replies_outside_the_posts_are_reported():
    _, [notice] = read(plain({"text": ADVICE, "replies": [{"text": "Thanks."}]}))
    assert (notice.damage, "replies" in notice.detail) == (True, True)
