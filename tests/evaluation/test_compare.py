from collections import defaultdict

import pytest

from summarizer.errors import UsageError
from summarizer.evaluation.compare import check_comparable, compare
from summarizer.evaluation.saved import SavedRun, SavedThread, saved_thread
from summarizer.evaluation.scoring import score_thread
from summarizer.evaluation.suite import load_suite
from tests.builders import make_topic
from tests.evaluation.suites import POSTS, SOLVED, outcome_of, solved_suite, write_suite

RIGHT = {"fix_found": 1, "status_right": 1, "fix_post": 1, "key_facts": 1, "fell_back": 0}
MISSED = RIGHT | {"fix_found": 0, "status_right": 0, "fix_post": 0, "key_facts": 0}


def run(changes=None, *, size=36, judge=None, fields=lambda n: {}):
    """Every thread is right, except for the fields in `changes`, by topic id."""
    base = {"suite": "s", "labelled_by": "people", "thread": "t", "label": "l", "after": RIGHT}
    threads = [
        SavedThread(topic_id=n, **base | fields(n) | (changes or {}).get(n, {}))
        for n in range(size)
    ]
    return SavedRun(model="m", judge=judge, threads=threads)


def on(ids, **fields):
    return dict.fromkeys(ids, fields)


def compared(old, new):
    return compare(old, new, defaultdict(str))


def regressions(old, new):
    return {(m.suite, m.measure, m.stage) for m in compared(old, new).measures if m.regressed}


def saved_from(suite):
    scored = [score_thread(case, outcome_of(case, {})) for case in suite.cases]
    return SavedRun(model="m", threads=[saved_thread(suite.name, item) for item in scored])


def test_an_unchanged_run_shows_nothing():
    result = compared(run(), run())
    assert (result.threads, result.regressed, result.measures, result.worse) == (36, False, [], [])


@pytest.mark.parametrize(("lost", "regressed"), [(2, False), (4, False), (5, True), (36, True)])
def test_a_few_flips_are_noise_and_five_are_a_regression(lost, regressed):
    result = compared(run(), run(on(range(lost), after=MISSED)))
    assert result.regressed is regressed
    assert [thread.topic_id for thread in result.worse] == list(range(lost))


def test_an_improvement_is_no_regression():
    result = compared(run(on(range(20), after=MISSED)), run(on([30], after=MISSED)))
    assert (result.regressed, len(result.better), len(result.worse)) == (False, 20, 1)


def test_a_loss_that_verification_hides_is_a_regression():
    hidden = run(on(range(8), before={"fix_found": 1, "key_facts": 0}))
    assert regressions(run(), hidden) == {("s", "key_facts", "before")}


def test_more_fallbacks_alone_are_a_regression():
    assert regressions(run(), run(on(range(8), after=RIGHT | {"fell_back": 1}))) == {
        ("s", "fell_back", "after")
    }


def test_a_certain_but_tiny_loss_is_no_regression():
    result = compared(run(), run(on(range(36), after=RIGHT | {"key_facts": 0.995})))
    assert result.measures[0].p < 0.001
    assert not result.regressed


def test_a_gain_in_one_suite_does_not_hide_a_loss_in_another():
    def suites(n):
        return {"suite": "ab"[n // 18]}

    old = run(on(range(18, 36), after=MISSED), fields=suites)
    new = run(on(range(10), after=MISSED), fields=suites)
    assert {suite for suite, _, _ in regressions(old, new)} == {"a"}


@pytest.mark.parametrize(("second", "expected"), [("people", {None}), ("model", set())])
def test_small_losses_add_up_across_suites_but_not_across_labellers(second, expected):
    def suites(n):
        return {"suite": "ab"[n % 2], "labelled_by": ("people", second)[n % 2]}

    found = regressions(run(fields=suites), run(on(range(6), after=MISSED), fields=suites))
    assert {suite for suite, _, _ in found} == expected


@pytest.mark.parametrize(("judge", "regressed"), [("kind", True), ("harsh", False)])
def test_judged_scores_are_compared_only_under_one_judge(judge, regressed):
    old = run(on(range(9), after={"judged_fix": 1}), judge="kind")
    new = run(on(range(9), after={"judged_fix": 0}), judge=judge)
    assert compared(old, new).regressed is regressed


def test_a_moved_suite_is_still_comparable():
    old = saved_from(load_suite(solved_suite("a", [1, 2]), accepted=False))
    assert (
        check_comparable(old, [load_suite(solved_suite("b", [2, 1]), accepted=False)], None) == []
    )


def test_each_reason_for_leaving_a_thread_out_is_named():
    def suite(posts, labels):
        topics = [make_topic(*each, topic_id=n) for n, each in posts.items()]
        rows = [SOLVED | {"topic_id": n} | labels.get(n, {}) for n in posts]
        return load_suite(write_suite("s", topics, rows), accepted=False)

    old = saved_from(suite(dict.fromkeys([1, 2, 3, 4], POSTS), {}))
    new = suite({1: POSTS, 2: POSTS[:3], 3: POSTS, 5: POSTS}, {3: {"key_facts": ["other"]}})
    assert check_comparable(old, [new], None) == [
        "Not compared: 1 thread (2) changed since the saved run.",
        "Not compared: 1 thread (3) labelled differently since the saved run.",
        "Not compared: 1 thread (5) not in the saved run.",
        "Not compared: 1 thread (4) only in the saved run.",
    ]


def test_a_baseline_with_nothing_in_common_is_refused():
    with pytest.raises(UsageError, match="No thread can be compared"):
        check_comparable(run(), [load_suite(solved_suite("s", [99]), accepted=False)], None)
