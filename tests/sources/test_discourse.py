import json
import re

import pytest

from summarizer.errors import UsageError
from summarizer.sources import scan
from tests.builders import make_topic, write_dump
from tests.sources.reading import posts_of, read, read_into, topics
from tests.sources.test_merging import in_any_order, numbers


def only_topic(tmp_path, topic, **options):
    with scan([write_dump(tmp_path / "dump.json", topic)], **options) as dump:
        [found] = dump
    return found


def camel_case(value):
    def renamed(key):
        return re.sub("_(.)", lambda letter: letter[1].upper(), key[0])

    return re.sub(r'"\w+":', renamed, json.dumps(value))


SHAPES = {
    "another key": lambda record, posts: record | {"post_comments": posts},
    "nested": lambda record, posts: record | {"data": {"items": posts}},
    "by id": lambda record, posts: record | {"posts": {post["id"]: post for post in posts}},
    "split": lambda record, posts: record | {"question": posts[0], "replies": posts[1:]},
    "beside": lambda record, posts: {"topic": record, "posts": posts},
    "two tables": lambda record, posts: {"topics": [record], "posts": posts},
    "in each post": lambda record, posts: [post | {"topic": record} for post in posts],
    "as served": lambda record, posts: record | {"post_stream": {"posts": posts}},
}


@pytest.mark.parametrize("spelled", [json.dumps, camel_case])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_topics_own_fields_count_wherever_its_posts_are(shape, spelled):
    public, private = topics(2)
    private["archetype"] = "private_message"
    files = [
        spelled(SHAPES[shape]({k: v for k, v in t.items() if k != "post_stream"}, posts_of(t)))
        for t in (public, private)
    ]
    assert read(*files)[0] == read(public)[0]


def test_a_titled_wrapper_is_not_a_topic():
    posts = [post for topic in topics() for post in posts_of(topic)]
    threads, _ = read({"id": 1, "title": "My export", "rows": posts})
    assert [(thread.topic_id, thread.title) for thread in threads] == [(1, ""), (2, ""), (3, "")]


@pytest.mark.parametrize(
    ("before_avatar", "given", "forum"),
    [
        ("/forum", None, "forum.example/forum"),
        ("https://forum.example/a/b", None, "forum.example/a/b"),
        ("https://cdn.example/site7", None, "forum.example"),
        ("https://cdn.example/site7", "forum.example/forum", "forum.example/forum"),
        ("", "other.example/forum", "forum.example"),
        (None, "https://a.example/forum/", "a.example/forum"),
        (None, "https://a.example/forum/t/a-topic/5", "a.example/forum"),
        (None, "https://a.example/latest", "a.example"),
    ],
)
def test_addresses_include_the_forums_subfolder(before_avatar, given, forum):
    topic = make_topic(("ana", "Text"), forum=None if before_avatar is None else "forum.example")
    for post in posts_of(topic):
        post["avatar_template"] = (before_avatar or "") + post["avatar_template"]
    [thread], _ = read(topic, forum=given)
    assert (thread.url, thread.post_url(1)) == (f"https://{forum}/t/1", f"https://{forum}/t/1/1")


def test_a_topic_stored_without_its_subfolder_is_the_same_topic(tmp_path):
    topic = make_topic(("ana", "Text"))
    stored = only_topic(tmp_path, topic)
    posts_of(topic)[0]["avatar_template"] = "/forum/user_avatar/forum.example/ana/{size}/1.png"
    found = only_topic(tmp_path, topic)
    assert found.identity.matches(stored.identity)
    assert found.fingerprint == stored.fingerprint


def test_a_renamed_topic_with_no_host_or_date_is_known_by_its_posts():
    old, new = (make_topic(("ana", "Text"), title=title, forum=None) for title in "AB")
    for topic in (old, new):
        topic["created_at"] = posts_of(topic)[0]["created_at"] = None
    [thread] = in_any_order(old, new | {"views": 11})
    assert thread.title == "B"
    assert read(old)[0][0].identity.matches(thread.identity)


def test_views_category_and_tags_are_read_and_cost_no_request(tmp_path):
    [plain] = topics(1)
    details = {"views": 99, "category_id": 7, "tags": ["CUDA", {"name": "amp"}]}
    before, after = only_topic(tmp_path, plain), only_topic(tmp_path, plain | details)
    thread = after.to_thread()
    assert (thread.views, thread.category, thread.tags) == (99, "7", ("CUDA", "amp"))
    assert after.fingerprint == before.fingerprint
    assert (after.has_tag(["cuda", "x"]), before.has_tag(["cuda"])) == (True, False)


def test_a_posts_digest_follows_the_dump_and_not_the_text():
    [thread], _ = read(make_topic(("a", "<p>x</p>"), ("b", "<p>x</p>"), ("c", "<p><b>x</b></p>")))
    first, same, bold = thread.posts
    assert first.text == bold.text
    assert first.digest == same.digest != bold.digest


@pytest.mark.parametrize(
    ("author", "text", "is_notice"),
    [
        ("mod", "This topic is now closed. New replies are no longer allowed.", True),
        ("mod", "This topic was automatically closed 7 days after the last reply.", True),
        ("mod", "This topic is now unlisted. It will no longer be displayed.", True),
        ("mod", '<p>3 posts were split to a new topic: <a href="/t/2">Use x</a></p>', True),
        ("system", "Dieses Thema wurde automatisch geschlossen.", True),
        ("mod", "Set x=5 in the settings.", False),
        ("mod", "<p>This topic is now closed.</p><p>Set x=5 in the settings.</p>", False),
        ("mod", "This topic is closely tied to the driver, so update it.", False),
    ],
)
def test_the_forums_notices_are_left_out_but_not_a_moderators_advice(author, text, is_notice):
    topic = make_topic(("ana", "It stalls."), (author, text))
    [stored], _ = read(make_topic(("ana", "It stalls."), ("mod", "As an earlier release read it.")))
    posts_of(topic)[1]["post_type"] = 2
    [thread], _ = read(topic)
    for joined in (thread, read_into(stored, topic)):
        assert (numbers(joined), joined.complete) == ([1] if is_notice else [1, 2], True)
        assert joined.withdrawn == ()


def test_a_data_explorer_result_is_not_taken_for_an_error_reply():
    result = {"success": True, "errors": [], "columns": ["topic_id", "raw"], "rows": [[1, "Why?"]]}
    with pytest.raises(UsageError, match="a Data Explorer result"):
        read(result)
