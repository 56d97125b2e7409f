"""A prompt's declared fields in an eval."""

from pathlib import Path

import pytest

from summarizer.declared_fields import DeclaredField
from summarizer.evaluation.field_scores import score_fields
from summarizer.labels.label import Label
from tests.builders import make_topic
from tests.evaluation.suites import (
    ANSWER,
    POSTS,
    SOLVED,
    one_case,
    outcome_of,
    solved_suite,
    write_suite,
)
from tests.fake_server import FakeServer, prompt_of

LAYER = "{layer: {values: [driver, library]}}"


def prompt(fields, system="Summarise."):
    text = f"---\nfields: {fields}\n---\n[system]\n{system}\n\n[user]\n{{{{ title }}}}\n"
    Path("mine.md").write_text(text + "{{ thread }}\n", encoding="utf-8")
    return "--prompt", "mine.md"


def suite_with(*fields):
    return write_suite(
        "s",
        [make_topic(*POSTS, topic_id=n, title=f"Job {n}") for n in range(1, len(fields) + 1)],
        [SOLVED | {"topic_id": n, "fields": given} for n, given in enumerate(fields, 1)],
    )


@pytest.fixture
def server():
    def reply(body):
        asked = prompt_of(body)
        layer = "library" if "Job 2" in asked or "Blame libraries" in asked else "driver"
        return ANSWER | ({"layer": layer} if "layer" in asked else {})

    with FakeServer(reply) as running:
        yield running


@pytest.mark.parametrize(
    ("kind", "labelled", "given", "score"),
    [
        ("boolean", "yes", True, 1),
        ("boolean", False, None, 0),
        ("number", "8.0", 8, 1),
        ("number", 0, None, 0),
        ("number", 0.3, 0.1 + 0.2, 1),
        ("number", 8, 9, 0),
        ("text", "RTX 3090", "rtx 3090", 1),
        ("text", "RTX 3090", "RTX 4090", 0.5),
        ("text", None, None, 1),
        ("text", None, "RTX 3090", 0),
        ("list", ["run gdb", "print shapes"], ("print shapes", "run gdb"), 1),
        ("list", ["run gdb", "print shapes"], ("run gdb",), 2 / 3),
        ("list", [], None, 1),
    ],
)
def test_each_type_is_scored_in_its_own_way(kind, labelled, given, score):
    label = Label(topic_id=1, labelled_by="people", fields={"x": labelled})
    entry = outcome_of(one_case({}), {"fields": {"x": given}}).entry
    fields = [DeclaredField(name="x", type=kind), DeclaredField(name="unknown", type=kind)]
    assert score_fields(label, entry, fields) == {"fields.x": pytest.approx(score)}
    assert score_fields(label, None, fields) == {"fields.x": 0}


def test_a_list_of_values_gets_accuracy_kappa_and_a_confusion_table(run_eval, server):
    values = ["Driver", "library", "library", None]
    suite = suite_with(*({"layer": value} for value in values), {})
    layer = run_eval(suite, *prompt(LAYER), "--json", server=server).block["fields"]["layer"]
    assert (layer["after"]["accuracy"]["count"], layer["after"]["accuracy"]["threads"]) == (2, 4)
    assert layer["after"]["kappa"]["value"] == pytest.approx(3 / 11, abs=1e-4)
    assert layer["confusion"] == {
        "driver": {"driver": 1, "library": 0, "(null)": 0},
        "library": {"driver": 1, "library": 1, "(null)": 0},
        "(null)": {"driver": 1, "library": 0, "(null)": 0},
    }
    text = run_eval(suite, *prompt(LAYER), "--html", "page.html", server=server).out
    page = Path("page.html").read_text(encoding="utf-8")
    for expected in ("layer accuracy", "layer kappa", "layer: label \\ entry"):
        assert expected in text
        assert expected in page
    assert page.count("wrong layer") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changed", "code"),
    [
        pytest.param((LAYER,), 0, id="unchanged"),
        pytest.param((LAYER, "Blame libraries."), 3, id="misleading"),
        pytest.param(("{}",), 3, id="dropped"),
        pytest.param(("{layer: {values: [kernel, library]}}",), 3, id="value lost"),
    ],
)
def test_a_prompt_that_spoils_a_field_fails_the_gate(run_eval, server, changed, code):
    suite = solved_suite("s", range(1, 7), fields={"layer": "driver"})
    run_eval(suite, *prompt(LAYER), "--save", "base.json", server=server)
    result = run_eval(suite, *prompt(*changed), "--against", "base.json", server=server)
    assert result.code == code
    assert ("Regression: Field layer." in result.out) == bool(code)


@pytest.mark.slow
@pytest.mark.parametrize("earlier", [{}, {"layer": "driver"}], ids=["unlabelled", "relabelled"])
def test_a_new_label_for_a_field_leaves_the_rest_comparable(run_eval, server, earlier):
    suite = solved_suite("s", range(1, 7), fields=earlier)
    run_eval(suite, *prompt(LAYER), "--save", "base.json", server=server)
    solved_suite("s", range(1, 7), fields={"layer": "library"})
    result = run_eval(suite, *prompt(LAYER), "--against", "base.json", server=server)
    assert result.code == 0
    assert "the scores of 6 threads are unchanged" in result.out
    assert ('Not compared: "layer"' in result.err) == bool(earlier)


def test_a_value_that_is_not_declared_is_refused_before_any_request(run_eval, server):
    suite = suite_with({"layer": "driver"}, {"layer": "drivr"})
    result = run_eval(suite, *prompt(LAYER), server=server)
    assert (result.code, server.requests) == (2, [])
    assert 'labels.jsonl:2: "layer" is "drivr"' in result.err
    assert "driver, library" in result.err


def test_a_number_must_be_finite(run_eval, server):
    suite = suite_with({"gpus": float("nan")})
    result = run_eval(suite, *prompt("{gpus: {type: number}}"), server=server)
    assert '"gpus" is NaN, but the prompt says that gpus must be a number' in result.err


def test_a_field_that_only_one_side_has_is_named(run_eval, server):
    text = run_eval(suite_with({"layr": "driver"}), *prompt(LAYER), server=server).out
    assert "Not scored: layr." in text
    assert "Not scored: layer, for which no label" in text


def test_with_no_model_no_field_is_scored(run_eval):
    result = run_eval(suite_with({"cause_kind": "of my own"}), "--json")
    assert (result.code, result.block["fields"]) == (0, {})
    assert result.report["suites"][0]["undeclared_fields"] == ["cause_kind"]


def test_an_undeclared_key_gets_one_warning_over_all_suites(run_eval, server):
    server.script = lambda body: ANSWER | {"severity": "high"}
    result = run_eval(solved_suite("a", [1, 2]), solved_suite("b", [3]), server=server)
    assert sum("severity" in line for line in result.err.splitlines() if "Warning" in line) == 1
