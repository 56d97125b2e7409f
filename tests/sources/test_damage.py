import gzip
import json
import tracemalloc
from pathlib import Path

import pytest

from summarizer.errors import StorageError, UsageError
from summarizer.sources import describe_notices, limits, scan
from summarizer.sources.dump import Spool
from tests.builders import make_topic
from tests.sources.reading import ids, posts_of, read, topics

A, B, C = (json.dumps(topic) for topic in topics())
RATE_LIMIT = {"errors": ["Slow down."], "error_type": "rate_limit"}
AFTER_POSTS = B.index('"stream"')

DAMAGED = {
    "cut in a string": (f"[{A},{B[:-300]}", [1]),
    "cut after the posts": (f"[{A},{B[:AFTER_POSTS]}", [1]),
    "cut between topics": (f"[{A},{B},", [1, 2]),
    "cut line": (f"{A}\n{B[:-300]}\n{C}", [1, 3]),
    "cut line that swallows the next": (f"{A}\n{B[: B.index('[') + 1]}\n{C}", [1, 3]),
    "first topic broken": (f"[{A[:-9]},{B},{C}]", [2, 3]),
    "start lost": (f"{A[30:]},{B},{C}]", [2, 3]),
    "zeroed": (f"[{A},{B[:50]}{chr(0) * 200}{B[250:]},{C}]", [1, 3]),
    "zeroed whole": (f"[{A},{chr(0) * len(B)},{C}]", [1, 3]),
    "cut wrapper": (f'{{"topics": {{"1": {A}, "2": {B}, "3": {C[:200]}', [1, 2]),
    "too deep": (f'[{A},{{"a":{"[" * 100_000}{"]" * 100_000}}},{C}]', [1, 3]),
    "too deep and never closed": (A + '{"a":' * 100_000 + C, [1, 3]),
    "endless number": (f'[{A},{{"a":{"9" * 100_000}}},{C}]', [1, 3]),
    "posts under a mangled key": (A + B.replace('"posts"', '"p0sts"'), [1]),
    "utf-16 that slips by a byte": (A.encode("utf-16") + B.encode("utf-16-le")[1:], [1]),
    "cut gzip": (gzip.compress(f"[{A},{B},{C}]".encode(), 0)[:-300], [1, 2]),
    "wrong checksum": (gzip.compress(f"[{A}]".encode())[:-8] + bytes(8), [1]),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_file_gives_its_whole_topics_and_a_warning(case):
    content, whole = DAMAGED[case]
    threads, notices = read(content)
    assert threads == [thread for thread in read(topics())[0] if thread.topic_id in whole]
    assert notices
    assert all(notice.damage and notice.file.endswith("dump.json") for notice in notices)


def test_two_topics_spliced_into_valid_json_are_not_mixed():
    first, second = topics(2)
    posts_of(second)[0] = posts_of(first)[0]
    [thread], [notice] = read(second)
    assert [post.number for post in thread.posts] == [2, 3]
    assert (thread.complete, notice.damage) == (False, True)


def test_a_stray_inside_a_wrapper_is_reported():
    threads, [notice] = read({"meta": {"pages": 1}, "topics": [topics()[0], RATE_LIMIT]})
    assert (ids(threads), notice.cause) == ([1], "a saved rate-limit reply")


def test_a_trailing_comma_at_the_end_is_not_called_a_cut():
    _, [notice] = read(f"{A}\n{B[:-1]},}}")
    assert (notice.cause, notice.damage) == ("broken JSON", True)


def test_damage_is_named_by_line():
    _, [notice] = read(f"{A}\n\n{B[:-300]}\n{C}")
    assert notice.detail.startswith("line 3;")


def test_a_damaged_list_of_posts_loses_only_the_broken_post():
    lines = [json.dumps(post) for post in posts_of(topics()[0])]
    [thread], [notice] = read("\n".join([lines[0], lines[1][:-30], lines[2]]))
    assert [post.number for post in thread.posts] == [1, 3]
    assert notice.damage
    assert not thread.complete


@pytest.mark.parametrize(
    ("stray", "cause"),
    [
        (RATE_LIMIT, "a saved rate-limit reply"),
        ({"errors": ["Gone."], "error_type": "not_found"}, "a saved error reply"),
        ("null", "a null"),
        ([None, None], "a null"),
        (
            {"topic_list": {"topics": [{"id": 1, "title": "T"}]}},
            "a listing of topics or categories",
        ),
        ({"topic_id": 1, "labelled_by": "model"}, "JSON that is not a topic"),
        ({"id": 8, "title": "T", "posts_count": 2}, "a topic with no public post in the dump"),
        ("# Notes\nSee [the forum](x) and {braces}.", "a file that is not JSON"),
        ("[INFO] fetched 3 topics\n", "a file that is not JSON"),
        ("id,title\n1,T\n", "a file that is not JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r\xff", "a file that is not JSON"),
        ("", "an empty file or list"),
        ("[]", "an empty file or list"),
    ],
)
def test_a_stray_is_skipped_with_its_cause_and_is_not_damage(stray, cause):
    threads, [notice] = read(A, stray, name="file")
    assert (ids(threads), notice.cause, notice.damage) == ([1], cause, False)
    assert notice.file.endswith("0001-file")


def test_strays_among_topics_cost_no_topic():
    threads, notices = read(f"null\n{A}\n{json.dumps(RATE_LIMIT)}\nnull\n{B}\nDone.")
    assert ids(threads) == [1, 2]
    assert [(notice.count, notice.damage) for notice in notices] == [(2, False), *[(1, False)] * 2]


def test_a_thousand_strays_make_a_few_lines():
    _, notices = read(A, *[RATE_LIMIT] * 1000, "null", B[:200])
    lines = describe_notices(notices)
    assert len(lines) == 3
    assert "cut off" in lines[0]
    assert "997 more files: skipped a saved rate-limit reply (1,000 times)" in lines[1]


def test_no_topics_says_what_was_expected_and_what_was_found():
    with pytest.raises(UsageError, match=r"Expected Discourse topics.*\nFound: .*rate-limit"):
        read(RATE_LIMIT)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("TOPIC_SIZE", 300_000, "item too large"), ("POSTS", 50, "topic has too many posts")],
)
def test_an_oversized_topic_is_refused_and_the_rest_is_read(limit, value, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    huge = make_topic(*[("ana", "word " * 3000)] * 60, topic_id=2)
    threads, [notice] = read(f"[{A},{json.dumps(huge)},{C}]")
    assert (ids(threads), notice.cause, notice.damage) == ([1, 3], cause, True)


@pytest.mark.parametrize(("limit", "value"), [("ALL_COPIES_SIZE", 5000), ("POSTS", 50)])
def test_limits_hold_for_a_topic_saved_post_by_post(limit, value, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    threads, [notice] = read(A, posts_of(make_topic(*[("ana", "word")] * 60, topic_id=2)))
    assert (ids(threads), notice.damage) == ([1], True)


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_SIZE", 100_000)
    threads, [notice] = read(gzip.compress(f"{A}{' ' * 20_000_000}{B}".encode()), C)
    assert (ids(threads), notice.cause) == ([1, 3], "unpacks to more than the limit")


def test_endlessly_nested_archives_are_refused():
    packed = B.encode()
    for _ in range(limits.ARCHIVE_DEPTH + 1):
        packed = gzip.compress(packed)
    threads, [notice] = read(A, packed)
    assert (ids(threads), notice.cause) == ([1], "archives nested too deeply")


def test_a_hopeless_file_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "STRAYS_IN_A_ROW", 100)
    _, notices = read(A + "{}" * 1000)
    assert [notice.cause for notice in notices if notice.damage] == [
        "gave up on the rest of the file"
    ]


def test_a_full_disk_says_what_to_do(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Spool, "write", full)
    with pytest.raises(StorageError, match=r"No space left.*TMPDIR"):
        read(A)


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [list, lambda many: {"topics": many}])
def test_memory_does_not_follow_the_size_of_a_file(wrap):
    peaks = []
    for count in (60, 600):
        many = [make_topic(("ana", "word " * 3000), topic_id=n + 1) for n in range(count)]
        Path("big.json").write_text(json.dumps(wrap(many)))
        tracemalloc.start()
        with scan([Path("big.json")]) as dump:
            assert sum(1 for _ in dump) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
