"""`summarize run` as a user meets it: the whole command, against a real server."""

import json
import shutil
import subprocess
import sys

import pytest

import summarizer
from tests.builders import full_answer, make_topic, summarize_here, write_dump
from tests.conftest import ROOT
from tests.fake_server import FakeServer, prompt_of

ADVICE = "You should wrap the validation loop in `torch.no_grad()`."
FIX = "Wrap the validation loop in `torch.no_grad()`."
EXAMPLES = ROOT / "examples" / "topics.json"


def topic(number, *more, **fields):
    question = ("ann", f"Why does run {number} stop with CUDA out of memory?")
    return make_topic(question, ("bob", ADVICE), *more, topic_id=number, **fields)


def sound(body):
    return full_answer(FIX, [2])


def run(server, *arguments):
    result = summarize_here(*arguments, "--base-url", server.url, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.slow
def test_nothing_is_asked_twice(tmp_path):
    topics = [topic(number) for number in (1, 2, 3)]
    write_dump(tmp_path / "dumps/a.json", *topics)
    with FakeServer(sound) as server:
        assert run(server, "dumps")["requests"] == 6  # An answer and a check for each.
        assert [entry.fix for entry in summarizer.entries()] == [FIX] * 3
        shutil.rmtree("dumps")
        write_dump(tmp_path / "moved/b.json", *(t | {"views": 999} for t in topics))
        assert run(server, "moved")["unchanged"] == 3
        assert run(server, "moved", "--kb", "other")["cache_hits"] == 6
        assert run(server, "moved", "--force")["cache_hits"] == 6
        assert len(server.requests) == 3

        later = topic(2, ("ann", "That worked!")) | {"views": 1000}
        write_dump(tmp_path / "moved/c.json", later)
        assert run(server, "moved")["summarized"] == 1
        assert len(server.requests) == 4
        assert "run 2" in prompt_of(server.requests[-1])


@pytest.mark.slow
@pytest.mark.parametrize("prompt", ["full", "guided"])
def test_a_confident_invention_gets_into_no_entry(prompt):
    invented = full_answer(
        "Flash the firmware and reseat the card.",
        [2],
        status="confirmed",
        root_cause="The firmware is corrupt.",
        problem="The firmware misbehaves.",
        failed_attempts=["Rolling back the firmware."],
        confidence=0.99,
    )
    with FakeServer(lambda body: invented) as server:
        report = run(server, EXAMPLES, "--prompt", prompt)
    assert len(server.requests) == 2 * report["fallbacks"] > 0
    assert "firmware" not in summarize_here("export", "--format", "jsonl").stdout
    assert [e.topic_id for e in summarizer.entries() if not e.fix] == [103, 105, 108]


def test_a_second_request_names_the_fault_and_can_mend_it(tmp_path):
    write_dump(tmp_path / "a.json", topic(1))

    def script(body):
        return sound(body) if "`no_sync()` is not in" in prompt_of(body) else wrong

    wrong = full_answer("Wrap the validation loop in `no_sync()`.", [2])
    with FakeServer(script) as server:
        assert run(server, "a.json")["fallbacks"] == 0
    assert [(e.fix, e.fix_origin) for e in summarizer.entries()] == [(FIX, "model")]


def test_private_posts_and_secrets_never_leave_the_machine(tmp_path):
    key = "sk-" + "a1B2c3D4" * 6
    data = topic(1, ("mod", "Whispered aside."), ("cat", f"Mail cat@example.com, key {key}"))
    data["post_stream"]["posts"][2]["post_type"] = 4
    write_dump(tmp_path / "a.json", data)
    with FakeServer(sound) as server:
        run(server, "a.json")
    sent = prompt_of(server.requests[0])
    assert ADVICE in sent
    assert not [word for word in ("Whispered", "cat@example.com", key) if word in sent]


def test_a_thread_without_replies_needs_no_request(tmp_path):
    write_dump(tmp_path / "a.json", make_topic(("ann", "Why does it crash?")))
    with FakeServer(sound) as server:
        report = run(server, "a.json")
    assert (report["requests"], report["statuses"]["unresolved"]) == (0, 1)


def test_a_dry_run_foretells_the_run_and_touches_nothing(tmp_path):
    write_dump(tmp_path / "a.json", topic(1), topic(2))
    with FakeServer(sound) as server:
        options = ("a.json", "--model", "fake-model")
        unpriced = run(server, *options, "--dry-run")
        assert (unpriced["requests"], unpriced["checks"], unpriced["cost"]) == (4, 2, None)
        assert (server.calls, [path.name for path in tmp_path.iterdir()]) == ([], ["a.json"])
        assert run(server, *options, "--limit", 1)["remaining"] == 1
        later = run(server, *options, "--dry-run", "--kb", "new", "--price", "1,2")
    assert (later["requests"], later["cache_hits"]) == (2, 2)
    tokens = later["prompt_tokens"] + 2 * later["completion_tokens"]
    assert later["cost"] == pytest.approx(tokens / 1e6)


def test_match_narrows_a_run_before_any_request(tmp_path):
    other = make_topic(("ann", "How do I plot it?"), ("bob", ADVICE), topic_id=2, title="Plots")
    write_dump(tmp_path / "a.json", topic(1), other)
    with FakeServer(sound) as server:
        report = run(server, "a.json", "--match", "family:all")
    assert (len(server.requests), report["filtered_out"]) == (1, 1)


def test_a_repeated_match_means_either(tmp_path):
    topics = [
        make_topic(("ann", f"How do I {verb} it?"), topic_id=number, title="A question")
        for number, verb in enumerate(["plot", "save", "load"], start=1)
    ]
    write_dump(tmp_path / "a.json", *topics)
    result = summarize_here(
        "a.json", "--model=none", "--match=(p)lot", r"--match=(s)ave|(x)\2", "--json"
    )
    report = json.loads(result.stdout)
    assert (report["summarized"], report["filtered_out"]) == (2, 1)


def test_an_option_that_takes_one_value_says_which_it_kept():
    result = summarize_here(EXAMPLES, "--model=none", "--limit=1", "--limit=2", "--json")
    assert json.loads(result.stdout)["summarized"] == 2
    assert "--limit takes one value and was given 2. The last one counts." in result.stderr


def test_a_bad_prompt_is_refused_before_any_request(tmp_path):
    (tmp_path / "p.md").write_text("{{ nothing }}")
    with FakeServer(sound) as server:
        result = summarize_here(EXAMPLES, "--base-url", server.url, "--prompt", "p.md")
    assert (result.returncode, server.calls, result.stderr.count("\n")) == (2, [], 1)


def test_a_partial_copy_never_replaces_a_fuller_one_and_the_id_outlives_a_new_host(tmp_path):
    write_dump(tmp_path / "whole.json", topic(1, ("ann", "That worked!"), forum=None))
    part = topic(1, ("ann", "That worked!"))
    del part["post_stream"]["posts"][1:]
    write_dump(tmp_path / "part.json", part)
    summarizer.summarize("whole.json", model="none")
    [before] = summarizer.entries()
    summarizer.summarize("part.json", model="none")
    [after] = summarizer.entries()
    assert (before.forum, after.forum) == (None, "forum.example")
    assert (after.id, after.status, after.thread_complete) == (before.id, "confirmed", True)


def test_two_forums_topics_with_one_id_stay_two(tmp_path):
    write_dump(tmp_path / "a.json", topic(1, forum="a.example"), topic(1, forum="b.example"))
    summarizer.summarize("a.json", model="none")
    assert len({entry.id for entry in summarizer.entries()}) == 2
    assert summarizer.summarize("a.json", model="none").unchanged == 2


def test_damage_is_a_warning_unless_strict(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([topic(1), topic(2)])[:-200])
    result = summarize_here("a.json", "--model", "none")
    assert (result.returncode, "a.json" in result.stderr) == (0, True)
    assert result.stderr.startswith("Model: none.")
    assert "Next: summarize review" in result.stdout
    assert summarize_here("a.json", "--model", "none", "--strict").returncode == 1


def test_a_folder_without_topics_exits_2_and_leaves_nothing(tmp_path):
    assert summarize_here(".", "--model", "none").returncode == 2
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_awkward_text_is_just_text(tmp_path):
    log = "<pre><code>" + "step 1 loss 0.5\n" * 330_000 + "</code></pre>"
    odd = [("cat", "<|endoftext|> \ud800"), ("dan", f"a{' ' * 1_000_000}b"), ("eve", log)]
    write_dump(tmp_path / "a.json", topic(1, *odd))
    with FakeServer(sound) as server:
        assert run(server, "a.json")["statuses"]["suggested"] == 1
    assert len(prompt_of(server.requests[0])) < 30_000


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["eval", "-h"]])
@pytest.mark.slow
def test_help_imports_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "summarizer", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"openai", "numpy", "bs4", "tiktoken", "flask", "pydantic"}


def test_the_users_own_files_give_eight_entries_and_no_invented_fix(real_suites):
    report = summarizer.summarize(real_suites / "pytorch/dumps", model="none")
    fixes = {entry.topic_id: entry.fix for entry in summarizer.entries()}
    assert (report.threads, report.damaged_input) == (8, True)
    assert [fixes[n] for n in (112180, 112209, 169600, 212455, 212502)] == [None] * 5
    assert "synchroniz" in fixes[211486]
