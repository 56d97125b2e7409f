"""What a run does besides asking holds for the command, the Python API and a batch alike."""

import json
import logging
import re
from pathlib import Path

import pytest

import summarizer
from summarizer.kb import KnowledgeBase
from tests.ask.test_check import REVERSED, SPAWN
from tests.builders import full_answer, make_topic, summarize_here, write_dump
from tests.fake_server import FakeServer, completion
from tests.run.batch.batch_server import result_line
from tests.run.batch.forum import entries, run

WITHDRAWN = Path(__file__).parent / "withdrawn"
QUESTION, ADVICE = ("ann", "Why does my loader hang?"), ("bob", SPAWN)
SOUND = full_answer(SPAWN, [2], fix_kind="setting")


def topic(number, *more, **details):
    title = f"Loader {number} hangs"
    return make_topic(QUESTION, ADVICE, *more, topic_id=number, title=title) | details


class Way:
    """Runs a dump to the end. `said` is what the user was told, and `asked` what was sent."""

    def __init__(self, name, server, caplog):
        self.name, self.server, self.caplog = name, server, caplog

    def __call__(self, dump, script=lambda body: SOUND, **options):
        if not isinstance(dump, Path):
            dump = write_dump(Path("dump.json"), *dump)
        options = {"model": "first"} | options
        self.said, self.asked = "", []

        def answer(body):
            self.asked.append(body)
            return script(body)

        if self.name == "batch":
            return self._batch(dump, answer, options)
        self.server.script = answer
        if self.name == "run":
            return self._command("run", dump, "--base-url", self.server.url, options=options)
        self.caplog.clear()
        with self.caplog.at_level(logging.WARNING):
            report = summarizer.summarize(dump, base_url=self.server.url, **options)
        self.said = self.caplog.text
        return report.model_dump()

    def _command(self, *arguments, options):
        for name, value in options.items():
            flag = "--tag" if name == "tags" else f"--{name.replace('_', '-')}"
            arguments += (flag,) if value is True else (flag, value)
        code, report, said = run(*arguments)
        assert code == 0, said
        self.said += said
        return report

    def _batch(self, dump, answer, options):
        """Gives the last round's report, with the withdrawals of the first."""
        arguments = ["batch", dump, "--requests", "in.jsonl"]
        first = last = self._command(*arguments, options=options)
        while last["batch"]["requests_written"]:
            lines = Path("in.jsonl").read_text().splitlines()
            results = (json.dumps(result_line(json.loads(line), answer)) for line in lines)
            Path("out.jsonl").write_text("\n".join(results))
            last = self._command(*arguments, "--results", "out.jsonl", options=options)
        return last | {"withdrawn": first["withdrawn"]}


@pytest.fixture(params=["run", "api", "batch"])
def way(request, caplog):
    with FakeServer(None) as server:
        yield Way(request.param, server, caplog)


@pytest.mark.slow
def test_what_the_forum_takes_back_leaves_and_an_old_dump_does_not_restore_it(way):
    fix = "Add `#version 330` as the first line of the shader."
    way(WITHDRAWN / "1-before.json", lambda body: full_answer(fix, [2]))
    assert [entry.status for entry in entries()] == ["confirmed"] * 3
    report = way(WITHDRAWN / "2-after.json")
    assert (report["withdrawn"], report["held_back"]) == (2, 0)
    assert [(entry.topic_id, entry.fix) for entry in entries()] == [(18, None)]
    assert way(WITHDRAWN / "2-after.json")["withdrawn"] == 0
    report = way(WITHDRAWN / "1-before.json", force=True)
    assert (report["threads"], report["unchanged"], report["remaining"]) == (3, 2, 0)
    assert [(entry.topic_id, entry.fix) for entry in entries()] == [(18, None)]


@pytest.mark.slow
def test_a_dump_of_nothing_but_withdrawals_withdraws(way):
    way([topic(1), topic(2)])
    assert way([topic(1, archetype="private_message", views=11)])["withdrawn"] == 1
    assert [entry.topic_id for entry in entries()] == [2]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"limit": 0}, {"match": "nothing like it"}], ids=str)
def test_a_hidden_post_is_held_back_even_if_its_thread_is_left_out(way, options):
    way([topic(1)])
    later = topic(1, views=11)
    later["post_stream"]["posts"][1]["hidden"] = True
    assert (way([later], **options)["held_back"], entries()) == (1, [])
    assert way([later])["held_back"] == 0
    assert [entry.fix for entry in entries()] == [None]


def test_views_and_tags_change_with_no_request(way):
    way([topic(1, tags=["old"])])
    assert way([topic(1, views=70, tags=["cuda"])])["unchanged"] == 1
    assert ([(e.views, e.tags) for e in entries()], way.asked) == ([(70, ("cuda",))], [])


def test_a_tag_chooses_threads(way):
    report = way([topic(1, tags=["CUDA"]), topic(2, tags=["jit"]), topic(3)], tags="cuda")
    assert (report["filtered_out"], [entry.topic_id for entry in entries()]) == (2, [1])


def test_the_prompts_fields_become_columns(way):
    way([topic(1)])
    with KnowledgeBase.open(Path("kb")) as kb:
        assert "fix_kind" in [field.name for field in kb.declared_fields()]


@pytest.mark.slow
def test_another_models_entries_are_named_before_they_are_replaced(way):
    way([topic(1), topic(2)], model="dear")
    way([topic(1), topic(2)], model="dear", force=True)
    assert "replaces" not in way.said
    way([topic(1), topic(2), topic(3)], model="cheap")
    assert re.search(r"replaces 2 entries that dear wrote.*--offline", way.said)
    assert run("run", "dump.json", "--model", "dear", "--offline", "--limit", 2)[0] == 0
    assert [entry.provenance.model for entry in entries()] == ["dear", "dear", "cheap"]


def test_undeclared_keys_get_one_warning(way):
    way([topic(1), topic(2)], lambda body: SOUND | {"severity": "high"})
    assert way.said.count("severity") == way.said.count("fields: {") == 1


def test_doubts_are_counted_until_a_check_settles_them(way):
    cited = [{"field": "fix", "post": 2, "quote": SPAWN}]

    def script(body):
        return full_answer(REVERSED, [2], evidence=cited)

    assert way([topic(1)], script, no_check=True)["doubted"] == 1
    assert way([topic(1)], script, check="second")["doubted"] == 0
    assert way.asked == []  # The cached answer is checked.
    assert [(e.fix, e.doubts, e.checked_by) for e in entries()] == [(REVERSED, (), "second")]


def test_maskings_are_counted(way):
    assert way([topic(1, ("cy", "Write to cy@mail.example.org"))])["masked"] == 1


def test_the_terminal_shows_doubts_and_withdrawals():
    cited = [{"field": "fix", "post": 2, "quote": SPAWN}]
    with FakeServer(lambda body: completion(full_answer(REVERSED, [2], evidence=cited))) as server:
        run("run", write_dump(Path("a.json"), topic(1)), "--base-url", server.url)
        write_dump(Path("a.json"), topic(1, archetype="private_message", views=11), topic(2))
        shown = summarize_here("a.json", "--base-url", server.url, "--no-check").stdout
    for row in (r"  Doubt +“", r"Doubted +1 entry.*--doubted", r"Withdrawn +1 entry"):
        assert re.search(f"^{row}", shown, re.M), shown


def test_a_dry_run_withdraws_nothing_and_names_what_it_would_replace():
    with FakeServer(None) as server:
        Way("run", server, None)([topic(1), topic(2)], model="dear")
    write_dump(Path("a.json"), topic(1, archetype="private_message", views=11), topic(2, views=70))
    code, _, said = run("run", "a.json", "--model", "none", "--dry-run", "--force")
    assert (code, [entry.views for entry in entries()]) == (0, [10, 10])
    assert "replaces 1 entry that dear wrote" in said


def test_private_messages_alone_are_no_input():
    dump = write_dump(Path("a.json"), topic(1, archetype="private_message"))
    assert (run("run", dump, "--model", "none")[0], Path("kb").exists()) == (2, False)
