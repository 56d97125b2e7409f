"""Evals of threads that are not from a Discourse forum."""

from pathlib import Path

import pytest

from summarizer.evaluation.suite import load_suite
from tests.evaluation.suites import write_suite
from tests.sources.other_sites import answer, at, gh_issue, plain, question, write_site


def test_votes_are_said_to_be_hidden_and_the_first_answer_is_no_comment(run_eval):
    comment = {"Id": 1, "PostId": 1, "Text": "Which card?", "CreationDate": at(2).rstrip("Z")}
    posts = question(AcceptedAnswerId=5), answer(5), answer(6, "Buy a larger card.", Score=9)
    site = write_site(Path("stackoverflow.com"), *posts, comments=[comment])
    result = run_eval(site, "--accepted", "--json")
    assert result.report["suites"][0]["votes_hidden"]
    right = {name: found["fix_post"]["count"] for name, found in result.block["baselines"].items()}
    assert (right["first_reply"], right["first_answer"], "most_liked" in right) == (0, 1, False)
    text = run_eval(site, "--accepted", "--html", "page.html").out
    for expected in ("Votes are hidden too", "First answer"):
        assert expected in text
        assert expected in Path("page.html").read_text(encoding="utf-8")


def test_issue_1_of_two_repositories_is_two_cases():
    issues = [gh_issue(url=f"https://github.com/acme/{name}/issues/1") for name in ("a", "b")]
    labels = [
        {"topic_id": 1, "forum": "https://github.com/Acme/A/", "status": "unresolved"},
        {"topic_id": 1, "forum": "github.com/acme/b", "status": "suggested"},
    ]
    cases = load_suite(write_suite("s", issues, labels), accepted=False).cases
    assert [(case.topic.identity.forum, case.label.status) for case in cases] == [
        ("github.com/acme/a", "unresolved"),
        ("github.com/acme/b", "suggested"),
    ]


@pytest.mark.parametrize(("forum", "found"), [("github.com", 2), ("github.com/acme/other", 1)])
def test_a_label_may_leave_out_the_path_but_not_name_another(forum, found):
    labels = [{"topic_id": 1, "forum": forum}, {"topic_id": 2}]
    suite = write_suite("s", [gh_issue(), plain(id=2)], labels)
    assert len(load_suite(suite, accepted=False).cases) == found
