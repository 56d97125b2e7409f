from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.evaluation.suite import load_suite, load_suites
from tests.builders import make_topic, write_dump
from tests.evaluation.suites import POSTS, solved_suite, write_suite


def ids(suite):
    return [case.label.topic_id for case in suite.cases]


def two_forums():
    return [make_topic(*POSTS, forum=f"{name}.example", title=name) for name in ("a", "b")]


def test_a_label_with_no_thread_is_reported():
    write_suite("s", [make_topic(*POSTS)], [{"topic_id": 1}, {"topic_id": 9}])
    suite = load_suite(Path("s"), accepted=False)
    assert ids(suite) == [1]
    assert [(item.label.topic_id, item.line) for item in suite.unmatched] == [(9, 2)]
    assert "labels.jsonl:2: topic 9 is not in the dumps" in suite.warnings[0]


def test_the_forum_tells_topics_with_one_id_apart():
    write_suite("s", two_forums(), [{"topic_id": 1, "forum": "https://B.example/"}])
    [case] = load_suite(Path("s"), accepted=False).cases
    assert case.topic.identity.title == "b"


@pytest.mark.parametrize(
    ("topics", "labels", "cause"),
    [
        (two_forums(), [{}], r":1: 2 forums have a topic 1"),
        (two_forums()[:1], [{}, {"forum": "a.example"}], r":2: .* already labelled on line 1"),
        (two_forums()[:1], [{"fix_posts": [1003]}], r":1: .* no such public post"),
        (two_forums()[:1], [{"forum": "c.example"}], r"No label .* has a thread"),
    ],
)
def test_labels_that_do_not_fit_their_threads_are_refused(topics, labels, cause):
    write_suite("s", topics, [{"topic_id": 1} | label for label in labels])
    with pytest.raises(UsageError, match=cause):
        load_suite(Path("s"), accepted=False)


@pytest.mark.parametrize("path", ["s", "s/dumps", "s/dumps/topics.json"])
def test_accepted_answers_become_peoples_labels_and_unmarked_threads_are_unknown(path):
    topics = [make_topic(*POSTS, accepted=3), make_topic(*POSTS, topic_id=2)]
    write_suite("s", topics, [{"topic_id": 2}])
    [case] = load_suite(Path(path), accepted=True).cases
    assert (case.label.labelled_by, case.label.fix_posts) == ("people", (3,))
    assert case.label.status is None
    assert not any(post.accepted for post in case.topic.to_thread().posts)


def test_an_accepted_post_that_the_dump_lacks_makes_no_label():
    partial = make_topic(*POSTS, topic_id=2) | {"accepted_answer": {"post_number": 25}}
    write_dump(Path("d/a.json"), make_topic(*POSTS, accepted=3), partial)
    assert ids(load_suite(Path("d"), accepted=True)) == [1]


@pytest.mark.parametrize(
    ("path", "accepted", "advice"),
    [
        ("d", False, "add --accepted"),
        ("d", True, "No thread in d has an accepted answer"),
        ("gone", True, "not exist"),
    ],
)
def test_what_is_no_suite_gets_advice(path, accepted, advice):
    write_dump(Path("d/a.json"), make_topic(*POSTS))
    with pytest.raises(UsageError, match=advice):
        load_suite(Path(path), accepted=accepted)


def test_a_sample_is_stable_nested_and_not_just_the_first_threads():
    suite = load_suite(solved_suite("a", range(1, 41)), accepted=False)
    reordered = load_suite(solved_suite("b", range(40, 0, -1)), accepted=False)
    assert ids(suite.sample(5)) == ids(reordered.sample(5)) != [1, 2, 3, 4, 5]
    assert set(ids(suite.sample(5))) < set(ids(suite.sample(10)))
    assert suite.sample(None) == suite


def test_suites_get_names_of_their_own_and_count_once():
    first, second = solved_suite("a/suite", [1]), solved_suite("b/suite", [2])
    suites = load_suites([first, second, first.resolve()], accepted=False)
    assert [(suite.name, ids(suite)) for suite in suites] == [("suite", [1]), ("suite (2)", [2])]
