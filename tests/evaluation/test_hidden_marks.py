"""No accepted-answer mark reaches any stage during an eval."""

import pytest

from summarizer.evaluation import harness
from summarizer.evaluation.suite import load_suite
from summarizer.job import Job
from summarizer.run.plan import make_plan
from summarizer.run.settings import Settings
from summarizer.run.threads import run_threads
from summarizer.sources import scan
from tests.builders import make_topic
from tests.evaluation.suites import ANSWER, POSTS, write_suite
from tests.fake_server import FakeServer

FORMS = ("post", "old", "new")


def marked(form, post):
    topic = make_topic(*POSTS, accepted=post if form == "post" else None)
    mark = {"post_number": post, "username": "cy", "excerpt": "The accepted excerpt"}
    for row in topic["post_stream"]["posts"]:
        row["topic_accepted_answer"] = True
    return topic | {"old": {"accepted_answer": mark}, "new": {"accepted_answers": [mark]}}.get(
        form, {}
    )


MARKED = [marked(form, post) for form in FORMS for post in (2, 3)]


def saved_as_suite(topic):
    return write_suite("s", [topic], [{"topic_id": 1}])


@pytest.mark.slow
@pytest.mark.parametrize("prompt", [None, "full", "guided"])
def test_any_mark_on_any_post_gives_what_no_mark_gives(run_eval, monkeypatch, prompt):
    outcomes = []

    def watched(jobs, plan, keep, **options):
        return run_threads(jobs, plan, lambda job, o: (outcomes.append(o), keep(job, o)), **options)

    def seen(topic, *options):
        with FakeServer(lambda body: ANSWER) as server:
            if prompt:
                options += ("--prompt", prompt, "--refresh")
            result = run_eval(saved_as_suite(topic), *options, server=server if prompt else None)
        assert result.code == 0
        assert bool(server.requests) == bool(prompt)
        return server.requests, outcomes.pop()

    monkeypatch.setattr(harness, "run_threads", watched)
    unmarked = seen(make_topic(*POSTS))
    for topic in MARKED:
        assert seen(topic, "--accepted") == unmarked
    assert seen(MARKED[0]) == unmarked


@pytest.mark.parametrize("form", FORMS)
def test_outside_an_eval_the_same_marks_do_change_the_entry(form):
    folder = saved_as_suite(marked(form, 3))
    hidden = [case.topic for case in load_suite(folder, accepted=True).cases]
    with scan([folder / "dumps"]) as dump:
        assert entry_of(dump) != entry_of(hidden)


def entry_of(topics):
    outcomes = []
    plan = make_plan(Settings(model="none"))
    run_threads(list(map(Job, topics)), plan, lambda _, outcome: outcomes.append(outcome))
    return outcomes[0].entry
