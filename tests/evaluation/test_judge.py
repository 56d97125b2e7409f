import json

import pytest

from tests.evaluation.suites import ANSWER, CAUSE, FIX, solved_suite
from tests.fake_server import FakeServer, completion, error

JUDGED = ("--model", "writer", "--judge", "grader", "--json")


def grading(body):
    if body["model"] == "writer":
        return ANSWER
    field = json.loads(body["messages"][-1]["content"])["field"]
    return {"reason": "Compared.", "grade": "right" if field == "fix" else "partly"}


def judge_requests(server):
    return [body for body in server.requests if body["model"] == "grader"]


def test_the_judge_grades_cause_and_fix_through_the_cache(run_eval):
    suite = solved_suite("s", [1, 2], fix="Use smaller batches.")
    with FakeServer(grading) as server:
        result = run_eval(suite, *JUDGED, server=server)
        again = run_eval(suite, *JUDGED, server=server)
    after = result.block["after"]
    assert (after["judged_fix"]["value"], after["judged_cause"]["value"]) == (1, 0.5)
    shown = [json.loads(body["messages"][-1]["content"]) for body in judge_requests(server)]
    assert {(item["reference"], item["candidate"]) for item in shown} == {
        ("Use smaller batches.", FIX),
        (CAUSE, CAUSE),
    }
    assert (len(server.requests), len(server.checks)) == (6, 2)
    assert result.report["suites"][0]["usage"]["requests"] == 8
    assert again.block == result.block


def test_a_failed_thread_is_judged_wrong_without_a_request(run_eval):
    with FakeServer(lambda body: completion(None, refusal="No.")) as server:
        result = run_eval(solved_suite("s", [1]), *JUDGED, server=server)
    assert (result.block["after"]["judged_fix"]["value"], judge_requests(server)) == (0, [])


@pytest.mark.parametrize(
    ("fault", "said"),
    [(completion(None, refusal="No."), "judge failed"), (error(401), "judge stopped")],
)
def test_a_faulty_judge_exits_1_and_leaves_the_other_scores(run_eval, fault, said):
    with FakeServer(lambda body: ANSWER if body["model"] == "writer" else fault) as server:
        result = run_eval(solved_suite("s", [1]), *JUDGED, server=server)
    assert (result.code, result.block["after"]["fix_found"]["count"]) == (1, 1)
    assert "judged_fix" not in result.block["after"]
    assert said in result.out


@pytest.mark.slow
def test_the_judge_spends_only_what_the_run_left(run_eval):
    # A long reference makes the judge's share large enough for the cap to fall within it.
    suite = solved_suite("s", range(1, 9), fix="Use smaller batches. " * 280)
    priced = "--price", "1000,0", "--price", "grader=1000,0"
    with FakeServer(grading) as server:
        free = run_eval(suite, *JUDGED, *priced, "--cache", "trial", server=server)
        cap = 0.9 * free.report["suites"][0]["usage"]["cost"]
        result = run_eval(suite, *JUDGED, *priced, "--max-cost", cap, server=server)
    assert "judge stopped" in result.report["stopped"]
    assert result.report["suites"][0]["usage"]["cost"] <= cap


def test_a_judge_with_nothing_to_do_is_refused(run_eval):
    assert "needs a model" in run_eval(solved_suite("s", [1]), "--judge", "none").err
    bare = solved_suite(
        "b", [1], status="unresolved", fix_posts=[], fix=None, key_facts=[], root_cause=None
    )
    assert "no reference" in run_eval(bare, "--judge", "grader").err
