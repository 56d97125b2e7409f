from dataclasses import replace

import pytest

from summarizer.entry import Component
from summarizer.facts.columns import with_columns
from summarizer.facts.error_lines import find_errors
from summarizer.facts.versions import versions_of
from summarizer.thread import Post, Thread
from tests.builders import make_entry

ASKED = "2025-03-01T10:00:00Z"
THREAD = Thread(
    topic_id=1,
    title="Training crashes",
    created_at=ASKED,
    views=40,
    category="vision",
    tags=("amp",),
    posts=(
        Post(number=1, author="ann", text="CUDA error: out of memory", created_at=ASKED),
        Post(number=2, author="bo", text="Halve it.", created_at="2025-03-01T13:30:00+01:00"),
        Post(number=3, author="cy", text="Use amp.", created_at=ASKED, staff=True),
        Post(number=4, author="ann", text="I freed the cache."),
        Post(number=5, author="bo", text="Good."),
    ),
)


def columns(thread=THREAD, post=None):
    fix = {"status": "suggested", "fix": "Halve it.", "fix_posts": (post,)} if post else {}
    return with_columns(make_entry(thread, errors=find_errors(thread), **fix), thread)


def test_the_columns_come_from_the_thread():
    entry = columns(post=2)
    assert (entry.families, entry.replies, entry.participants) == (("out-of-memory",), 4, 3)
    assert (entry.views, entry.category, entry.tags) == (40, "vision", ("amp",))
    assert (entry.fix_author, entry.hours_to_fix, entry.source) == ("bo", 2.5, "discourse")


@pytest.mark.parametrize(
    ("post", "role"), [(1, "asker"), (2, "community"), (3, "staff"), (4, "asker"), (None, None)]
)
def test_the_role_is_that_of_the_fix_posts_author(post, role):
    assert columns(post=post).fix_author_role == role


@pytest.mark.parametrize("post", [None, 1, 4], ids=["no fix", "edited into question", "undated"])
def test_a_fix_with_no_time_of_its_own_has_no_hours(post):
    assert columns(post=post).hours_to_fix is None


def test_what_the_dump_does_not_say_is_null():
    bare = tuple(Post(number=p.number, text=p.text, author=p.author) for p in THREAD.posts)
    assert columns(replace(THREAD, posts=bare), post=2).fix_author_role is None
    nameless = tuple(replace(post, author="") for post in THREAD.posts)
    entry = columns(replace(THREAD, posts=nameless), post=2)
    assert (entry.participants, entry.fix_author, entry.fix_author_role) == (None, None, None)


def test_removing_the_fix_clears_its_columns():
    entry = with_columns(columns(post=2).but(fix=None, fix_posts=()), THREAD)
    assert (entry.fix_author, entry.fix_author_role, entry.hours_to_fix) == (None, None, None)


@pytest.mark.parametrize(
    ("stated", "versions"),
    [
        ({"torch": "2.1.0+cu118"}, {"torch": "2.1", "cuda": "11.8"}),
        ({"CUDA": "12.2", "torch": "1.4.0+cu92"}, {"torch": "1.4", "cuda": "9.2"}),
        ({"torch": "1.10.0.dev20210629", "CUDA": "10.2.89"}, {"torch": "1.10", "cuda": "10.2"}),
        ({"torch": "2.0.1+cpu", "CUDA": "11"}, {"torch": "2.0", "cuda": "11"}),
        ({"torchvision": "0.9.1+cu111"}, {"torchvision": "0.9", "cuda": "11.1"}),
        ({"driver": "535.104.05"}, {"driver": "535"}),
        ({"driver": "25.21.14.2531"}, {"driver": "425"}),
        ({"CUDA (driver)": "12.2"}, {"cuda (driver)": "12.2"}),
        ({"GPU": "3080 Ti", "OS": "Windows 10"}, None),
    ],
)
def test_versions_are_normalised_so_that_they_group(stated, versions):
    assert versions_of(Component(name=n, version=v) for n, v in stated.items()) == versions
