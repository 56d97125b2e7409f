from pathlib import Path

import pytest

from tests.builders import make_topic
from tests.evaluation.suites import ANSWER, POSTS, SOLVED, UNSOLVED, solved_suite, write_suite
from tests.fake_server import FakeServer, completion, error, prompt_of

BROKEN = "[system]\nAlways blame the firmware.\n\n[user]\n{{ title }}\n\n{{ thread }}\n"
INVENTED = ANSWER | {"fix": "Flash firmware 9.9.1 with `fwtool --force`."}
BASELINE = Path("baseline.json")
BOTH = ("--save", BASELINE, "--against", BASELINE)


def obedient(body):
    return INVENTED if "blame the firmware" in prompt_of(body) else ANSWER


@pytest.fixture
def server():
    with FakeServer(obedient) as running:
        yield running


@pytest.fixture
def suite():
    Path("broken.md").write_text(BROKEN, encoding="utf-8")
    return solved_suite("suite", range(1, 9))


def test_a_run_is_scored_and_a_rerun_comes_from_the_cache(run_eval, server, suite):
    first = run_eval(suite, "--json", "--price", "1,2", server=server)
    again = run_eval(suite, "--json", "--price", "1,2", server=server)
    assert (first.code, len(server.requests)) == (0, 8)
    assert first.block["after"]["fix_post"]["count"] == 8
    assert first.block["baselines"]["first_reply"]["fix_post"]["count"] == 0
    assert first.report["suites"][0]["usage"]["cost"] > 0
    assert again.block == first.block
    assert again.report["suites"][0]["usage"]["cache_hits"] == 8 + len(server.checks)
    assert not Path("kb").exists()


def test_a_broken_prompt_exits_3_though_verification_hides_it(run_eval, server, suite):
    assert run_eval(suite, "--save", BASELINE, server=server).code == 0
    saved = BASELINE.read_bytes()
    assert run_eval(suite, *BOTH, server=server).code == 0
    assert BASELINE.read_bytes() == saved

    broken = run_eval(suite, *BOTH, "--prompt", "broken.md", "--json", server=server)
    assert broken.code == 3
    assert broken.block["after"]["key_facts"]["value"] == 1
    regressed = [m for m in broken.report["comparison"]["measures"] if m["regressed"]]
    assert {("key_facts", "before"), ("fell_back", "after")} <= {
        (m["measure"], m["stage"]) for m in regressed
    }
    assert BASELINE.read_bytes() == saved
    assert "was not written" in broken.err


@pytest.mark.slow
def test_the_text_report_fits_a_terminal_and_lists_what_got_worse(run_eval, server, suite):
    run_eval(suite, "--save", BASELINE, server=server)
    text = run_eval(suite, "--against", BASELINE, "--prompt", "broken.md", server=server).out
    assert max(map(len, text.splitlines())) <= 80
    assert "8 threads got worse" in text
    assert "suite 7: Out of memory in job 7" in text
    assert "8/8 1.00 (0.68-1.00)" in text


def test_a_saved_run_holds_no_thread_text_and_no_absolute_path(run_eval, server, suite, tmp_path):
    run_eval(
        tmp_path / suite, "--prompt", tmp_path / "broken.md", "--save", BASELINE, server=server
    )
    text = BASELINE.read_text(encoding="utf-8")
    assert len(text.splitlines()) == 8 + 2
    assert not any(part in text for part in (tmp_path.name, "memory", "batch_size", "firmware"))


def test_an_unusable_baseline_is_refused_before_any_request(run_eval, server, suite):
    assert run_eval(suite, "--against", BASELINE, server=server).code == 2
    run_eval(solved_suite("other", [50]), "--save", BASELINE)
    result = run_eval(suite, "--against", BASELINE, server=server)
    assert (result.code, server.calls) == (2, [])
    assert "No thread can be compared" in result.err


@pytest.mark.parametrize(
    "options", [(*BOTH, "--limit", 2), ("--against", BASELINE, "--html", BASELINE)]
)
def test_options_that_would_spoil_a_baseline_are_refused(run_eval, suite, options):
    run_eval(suite, "--save", BASELINE)
    saved = BASELINE.read_bytes()
    assert (run_eval(suite, *options).code, BASELINE.read_bytes()) == (2, saved)


@pytest.mark.parametrize(("failing", "code"), [("job 1", 1), ("job", 3)])
def test_failed_threads_count_as_wrong_and_a_regression_wins(
    run_eval, server, suite, failing, code
):
    run_eval(suite, "--save", BASELINE, server=server)
    saved = BASELINE.read_bytes()
    server.script = lambda body: (
        completion(None, refusal="No.") if failing in prompt_of(body) else ANSWER
    )
    result = run_eval(suite, *BOTH, "--refresh", "--json", server=server)
    failed = len(result.report["suites"][0]["failures"])
    assert (result.code, BASELINE.read_bytes()) == (code, saved)
    assert result.block["after"]["fix_found"]["count"] == 8 - failed < 8


def test_a_stopped_run_exits_1_and_is_not_saved(run_eval, server, suite):
    server.script = lambda body: error(401, "Bad key.")
    result = run_eval(suite, solved_suite("b", [20]), "--save", BASELINE, server=server)
    assert (result.code, BASELINE.exists()) == (1, False)
    assert "8 threads not reached" in result.out
    assert "Stopped" in result.err


@pytest.mark.slow
def test_one_cost_cap_covers_every_suite(run_eval, server):
    suites = solved_suite("a", range(10, 30)), solved_suite("b", range(30, 50))
    options = "--json", "--price", "1000,0"
    first = run_eval(suites[0], *options, "--cache", "trial", server=server)
    cap = 1.7 * first.report["suites"][0]["usage"]["cost"]
    result = run_eval(*suites, *options, "--max-cost", cap, server=server)
    assert result.code == 1
    assert [suite["not_reached"] > 0 for suite in result.report["suites"]] == [False, True]
    assert sum(suite["usage"]["cost"] for suite in result.report["suites"]) <= cap


def test_a_thread_that_two_suites_label_differently_is_pooled_once(run_eval):
    suites = solved_suite("a", [1, 2, 3]), solved_suite("b", [2, 3, 4], key_facts=["firmware"])
    run_eval(*suites, "--save", BASELINE)
    result = run_eval(*suites, "--json", "--against", BASELINE)
    [pooled] = result.report["pooled"]
    assert pooled["threads"] == result.report["comparison"]["threads"] == 4
    assert pooled["after"]["key_facts"]["value"] == 0.75
    assert "as the first suite has it, and leave out 2 labels" in result.err


def test_suites_are_pooled_by_kind_of_labeller(run_eval):
    suites = solved_suite("a", [1, 2]), solved_suite("b", [2, 3])
    report = run_eval(*suites, solved_suite("c", [4], labelled_by="model"), "--json").report
    assert [(block["labelled_by"], block["threads"]) for block in report["pooled"]] == [
        ("people", 3)
    ]


def test_the_fix_post_is_not_scored_on_a_two_post_suite(run_eval):
    topic = make_topic(POSTS[0], POSTS[2], accepted=2)
    result = run_eval(write_suite("pairs", [topic], []), "--accepted", "--json")
    assert "fix_found" in result.block["after"]
    assert "fix_post" not in result.block["after"]


def test_a_suite_of_solved_threads_says_what_it_cannot_show(run_eval, suite):
    assert "invented fixes go unseen" in " ".join(run_eval(suite).out.split())


def test_a_label_with_no_thread_is_in_the_warnings_and_the_report(run_eval):
    suite = write_suite("s", [make_topic(*POSTS)], [{"topic_id": 1}, {"topic_id": 9}])
    result = run_eval(suite, "--json")
    assert "labels.jsonl:2: topic 9" in result.err
    assert result.report["suites"][0]["unmatched_labels"][0]["topic_id"] == 9


def test_a_server_cannot_send_the_terminal_a_control_sequence(run_eval, server):
    server.script = lambda body: completion(None, refusal="No \x1b[2J way.")
    text = run_eval(solved_suite("s", [1]), server=server).out
    assert "Failed: 1: " in text
    assert "\x1b" not in text


def test_that_note_names_only_the_labels_of_which_it_is_true(run_eval):
    labels = [SOLVED | {"topic_id": 1}, UNSOLVED | {"topic_id": 2, "blind": True}]
    suite = write_suite("s", [make_topic(*POSTS, topic_id=n) for n in (1, 2)], labels)
    text = " ".join(run_eval(suite).out.split())
    assert text.count("invented fixes go unseen") == 1
    assert "Of the threads that are labelled by people, none" in text


@pytest.mark.parametrize("option", ["--save", "--html"])
@pytest.mark.parametrize("name", ["suite/labels.jsonl", "suite/dumps/topics.json", "broken.md"])
def test_an_output_may_not_replace_an_input(run_eval, server, suite, option, name):
    before = Path(name).read_bytes()
    result = run_eval(suite, "--prompt", "broken.md", option, name, server=server)
    assert (result.code, Path(name).read_bytes(), server.calls) == (2, before, [])


def test_a_baseline_may_be_kept_in_its_suite(run_eval, suite):
    assert [run_eval(suite, "--save", suite / "base.json").code for _ in range(2)] == [0, 0]


def test_a_check_clears_doubts_and_is_counted(run_eval, server):
    doubtful = ANSWER | {"fix": "Set batch_size to 8 and do not enable gradient checkpointing."}
    server.script = lambda body: doubtful
    options = solved_suite("s", [1]), "--json", "--model", "first"
    alone = run_eval(*options, "--no-check", server=server)
    checked = run_eval(*options, "--check", "second", server=server)
    assert [run.block["after"]["doubted"]["count"] for run in (alone, checked)] == [1, 0]
    assert checked.report["check"] == "second"
    assert checked.report["suites"][0]["usage"]["requests"] == 1
