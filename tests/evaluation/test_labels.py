import json
from pathlib import Path

import pytest

from summarizer.errors import UsageError
from summarizer.evaluation.label_file import read_labels
from summarizer.labels.label import Label, facts_kept, is_right

GOOD = '{"topic_id": 1, "labelled_by": "people", "fix": "Größe\u2028halbieren"}'
FILE = Path("labels.jsonl")


def label(**fields):
    return Label(topic_id=1, labelled_by="people", **fields)


def read(*lines):
    FILE.write_text("\n".join(lines), encoding="utf-8")
    return read_labels(FILE)


def second(**fields):
    return json.dumps({"topic_id": 2, "labelled_by": "model"} | fields)


@pytest.mark.parametrize(
    ("fields", "has_fix"),
    [
        ({}, None),
        ({"status": None, "key_facts": []}, None),
        ({"status": "suggested"}, True),
        ({"status": "not_a_question"}, False),
        ({"fix_posts": [2]}, True),
        ({"fix_posts": []}, False),
        ({"fix_posts": None}, False),
        ({"fix": "Reboot."}, True),
        ({"fix": None}, False),
        ({"key_facts": ["reboot"]}, True),
    ],
)
def test_absent_is_unknown_and_null_is_none(fields, has_fix):
    assert label(**fields).has_fix is has_fix


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_labels_read_the_same_however_they_were_saved(encoding, newline):
    FILE.write_bytes(newline.join([GOOD, "", "  ", second(), ""]).encode(encoding))
    labels, warnings = read_labels(FILE)
    assert [(item.label.topic_id, item.line) for item in labels] == [(1, 1), (2, 4)]
    assert labels[0].label.fix == "Größe\u2028halbieren"
    assert warnings == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"topic_id": 2,', "not JSON"),
        ("[1, 2]", "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"topic_id": 2}', '"labelled_by" is missing'),
        ('{"topic_id": 2, "labeled_by": "model"}', '"labeled_by" looks misspelt'),
        ('{"topic_id": 2, "topic_id": 3, "labelled_by": "model"}', "given twice"),
        (second(topic_id=True), "whole number"),
        (second(status="solved"), "'confirmed'"),
        (second(fix_posts=3), "should be a list"),
        (second(fix_posts=[0]), "greater than or equal to 1"),
        (second(key_facts="batch"), "should be a list"),
        (second(key_facts=[" "]), "empty text"),
        (second(status="unresolved", fix_posts=[2]), '"fix_posts" says that there is a fix'),
        (second(status="confirmed", fix=None), '"fix" says that there is none'),
        (second(schema_version=2), "Upgrade"),
        (second(topic_id=1), "already labelled on line 1"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_label_gets_its_file_line_and_cause(line, cause):
    with pytest.raises(UsageError) as error:
        read(GOOD, "", line)
    assert str(error.value).startswith("labels.jsonl:3: ")
    assert cause in str(error.value)


def test_many_bad_labels_make_a_short_message():
    with pytest.raises(UsageError) as error:
        read(*["nonsense"] * 100)
    assert str(error.value).splitlines()[5:] == ["... and 95 more."]


def test_another_encoding_is_refused_not_guessed():
    FILE.write_bytes(second().encode() + b'\n{"fix": "Gr\xf6\xdfe"}')
    with pytest.raises(UsageError, match=r"labels\.jsonl:2: not valid UTF-8"):
        read_labels(FILE)


def test_an_array_gets_one_error_not_one_a_line():
    with pytest.raises(UsageError, match=r"^labels\.jsonl:1: a JSON array[^\n]*$"):
        read("[", f"{GOOD},", second(), "]")


def test_typed_values_may_differ_in_case_and_spacing():
    [item], _ = read(second(labelled_by=" People", status="Not a question", topic_id="2"))
    assert (item.label.labelled_by, item.label.status) == ("people", "not_a_question")
    assert item.label.topic_id == 2


def test_an_empty_file_is_refused():
    with pytest.raises(UsageError, match="holds no label"):
        read("")


def test_extra_fields_pass_but_a_likely_misspelling_is_named():
    _, warnings = read(second(note="x", hard_case="y", fix_post=[2], summary="z"))
    assert warnings == [
        'labels.jsonl:1: "fix_post" is ignored. Did you mean "fix_posts"?',
        'labels.jsonl:1: "summary" is ignored. Did you mean "summaries"?',
    ]


def test_key_facts_match_in_any_letter_case_and_spacing():
    facts = label(key_facts=["Batch  size", "amp", "zero_grad", "eval()"])
    assert facts_kept(facts, "Halve the BATCH\nSIZE.") == 0.25
    assert facts_kept(facts, None) == 0
    assert facts_kept(label(), "Anything") is None


@pytest.mark.parametrize(
    ("fields", "posts", "fix", "right"),
    [
        ({"fix_posts": [2, 3], "key_facts": ["one", "two"]}, (3,), "one", True),
        ({"fix_posts": [2], "key_facts": ["one", "two", "six"]}, (2,), "one", False),
        ({"fix_posts": [2]}, (2,), "anything", True),
        ({"fix_posts": [2]}, (4, 2), "anything", False),
        ({"fix_posts": [2]}, (), "anything", False),
        ({"status": "unresolved"}, (2,), "anything", False),
        ({"status": "confirmed"}, (2,), "anything", None),
        ({"fix_posts": [2]}, (), None, None),
    ],
)
def test_right_needs_the_first_post_and_half_the_facts(fields, posts, fix, right):
    assert is_right(label(**fields), posts, fix) is right
