import json
from pathlib import Path

import pytest

import summarizer
from summarizer.ask.prompt import load_prompt
from summarizer.errors import UsageError
from summarizer.llm.schema import strict_schema
from tests.ask.answering import ADVICE, QUESTION, THREAD, checked, verified
from tests.builders import full_answer, make_topic, write_dump
from tests.conftest import ROOT
from tests.fake_server import FakeServer, prompt_of

SPAWN = "Use spawn instead of forkserver."
FIELDS = """
  layer: {description: Where the fault lay., values: [driver, user_code, no, 1.10]}
  part: {description: The part at fault., type: text}
  workers: {type: number}
  hangs: {type: boolean}
  steps: {type: list}
"""


def prompt_with(fields=FIELDS):
    Path("own.md").write_text(
        f"---\nfields:{fields}---\n[user]\nTitle: {{{{ title }}}}\n{{{{ thread }}}}"
    )
    return "own.md"


def given(**values):
    return verified(full_answer(SPAWN, [2], **values), THREAD, prompt_with())


def test_each_field_is_in_the_schema_and_described_once_declared():
    prompt = load_prompt(prompt_with())
    keys = strict_schema(prompt.answer_type)["properties"]
    assert keys["layer"]["anyOf"][0]["enum"] == ["driver", "user_code", "no", "1.10"]
    assert all({"type": "null"} in keys[field.name]["anyOf"] for field in prompt.fields)
    system = prompt.render({"title": "", "thread": ""})[0].content
    assert '- layer: Where the fault lay. One of "driver"; "user_code"' in system


def test_values_are_taken_as_meant_and_missing_ones_are_null():
    result = given(layer="User code", workers="2", hangs=True, steps=["Use spawn."])
    assert result.refusals == ()
    assert result.entry.fields == {
        "layer": "user_code",
        "part": None,
        "workers": 2,
        "hangs": True,
        "steps": ("Use spawn.",),
    }


def test_a_bad_or_invented_value_costs_only_itself():
    result = given(
        layer="kernel", part="The `nccl_comm` socket.", steps=["Use spawn.", "Run `gdb`."]
    )
    assert all(name in " ".join(result.refusals) for name in ("layer", "nccl_comm", "gdb"))
    assert result.entry.fix == SPAWN
    assert {k: v for k, v in result.entry.fields.items() if v} == {"steps": ("Use spawn.",)}


def test_the_kind_of_a_refused_claim_goes_with_it():
    kinds = {"cause_kind": "hardware", "fix_kind": "setting"}
    entry = checked(SPAWN, root_cause="The power supply is too weak.", **kinds).entry
    assert entry.fields == {"cause_kind": None, "fix_kind": "setting", "diagnosis": None}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("\n  fix: {type: text}\n", "built-in"),
        ("\n  Views: {type: number}\n", "built-in"),
        ("\n  my field: {type: text}\n", "letters, digits"),
        ("\n  a: {type: colour}\n", "type"),
        ("\n  a: {description: Only this.}\n", "values or a type"),
        ("\n  a: {values: [x, x]}\n", "twice"),
        ("\n  a: {type: text}\n  a: {type: list}\n", "twice"),
        ("\n  a: {type: text, values: [x]}\n", "values or a type"),
        (" [a, b]\n", "must map"),
    ],
)
def test_a_bad_declaration_is_refused(fields, cause):
    with pytest.raises(UsageError, match=cause):
        load_prompt(prompt_with(fields))


def test_a_changed_declaration_changes_the_prompts_label():
    before = load_prompt(prompt_with()).label
    assert load_prompt(prompt_with(FIELDS.replace("driver", "kernel"))).label != before


def test_a_copy_of_version_1_keeps_its_label_and_schema():
    prompt = load_prompt("full@1")
    released = json.loads((ROOT / "tests" / "ask" / "full-1.json").read_text())
    assert prompt.label == released["label"]
    assert json.dumps(strict_schema(prompt.answer_type)) == json.dumps(released["schema"])


def test_fields_reach_the_entry_and_are_null_with_no_model():
    dump = write_dump(Path("a.json"), make_topic(QUESTION, ("bob", ADVICE)))
    with FakeServer(lambda body: full_answer(SPAWN, [2], fix_kind="setting")) as server:
        summarizer.summarize(dump, base_url=server.url)
    assert "resource_limit" in prompt_of(server.requests[0])
    assert next(summarizer.entries()).fields["fix_kind"] == "setting"
    summarizer.summarize(dump, model="none", kb="other")
    assert next(summarizer.entries("other")).fields == dict.fromkeys(
        ("cause_kind", "fix_kind", "diagnosis")
    )
