import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from summarizer.llm.faults import InvalidAnswer
from summarizer.llm.parsing import parse_answer
from summarizer.llm.request import Message, Request
from tests.llm.asking import Answer

PROMPT = r"Is it in D:\new, or Program Files\nvidia? I set \theta and x\nabla."
REQUEST = Request(
    messages=(Message("user", PROMPT),), answer_type=Answer, max_tokens=50, prompt_tokens=20
)


def fix_in(text):
    return parse_answer(text, REQUEST).fix


@pytest.mark.parametrize(
    "fix",
    [
        r"Use C:\data.",
        r"Use C:\new\temp now",
        r"C:\temp",
        r"C:\Users\bob\new\.config",
        r"C:\users\tom",
        r"Move it to D:\new.",
        r"C:\Program Files\nvidia",
        r"Lower \theta",
        r"Match \d+\.\w",
        "C:\\data\\",
    ],
)
def test_a_bare_backslash_stays_a_backslash(fix):
    assert fix_in(f'{{"fix": "{fix}", "confidence": 1}}') == fix


@pytest.mark.parametrize(
    "fix",
    [
        "for i in x:\n\tprint(i)\nfoo\nbar",
        "Then:\na, or\n\nabla",
        'Send\nx"}',
        "Plan B:\nreboot",
        "Option A:\n- one\n- two",
        'Open "C:\\data\\", then\nwait',
        "C:\\new\nthen \\\\server\\temp é",
    ],
)
def test_real_escapes_are_left_alone(fix):
    assert fix_in(json.dumps({"fix": fix})) == fix


@given(st.text(alphabet="abnrtu \n\t\\\"'{}:,é"))
def test_valid_json_is_read_as_it_is(fix):
    assert fix_in(json.dumps({"fix": fix})) == fix


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('{"fix": "Go.", "posts": [1, 2,],}', "Go."),
        ("{'fix': 'Use {x', 'seen': True, 'cause': None}", "Use {x"),
        ('{fix: "Go." // why\n "confidence": 1}', "Go."),
        ('{"fix": "Set "fast" on", "confidence": 1}', 'Set "fast" on'),
        ('{"fix": "Say "hi", then go", "confidence": 1}', 'Say "hi", then go'),
        (
            '{"fix": "Use d["k"] = f("a", "b") here", "confidence": 1}',
            'Use d["k"] = f("a", "b") here',
        ),
        ('{"fix": "One\nTwo"}', "One\nTwo"),
        (r'{"fix": "It\'s C:\data\nThen go"}', "It's C:\\data\nThen go"),
        (r'{"fix": "a\\b C:\\new\n\"q\"",}', 'a\\b C:\\new\n"q"'),
    ],
)
def test_broken_but_clear_json_is_mended(text, fix):
    assert fix_in(text) == fix


@pytest.mark.parametrize(
    "whole",
    [
        '{"fix": "Use f() {x} and \\"}\\"", "more": {"fix": "Inner."}, "confidence": 0.95}',
        "{'fix': 'Use {x}', 'confidence': 0.95,}",
    ],
)
@pytest.mark.parametrize("before", ["", '{"fix": "Draft."} Better:\n```json\n'])
def test_a_reply_cut_at_any_point_is_never_completed(whole, before):
    for end in range(2, len(whole)):
        with pytest.raises(InvalidAnswer):
            fix_in(before + whole[:end])


def test_a_line_break_in_the_models_own_first_answer_stays_one_in_its_second():
    fix = "Run:\n```\napt-get update\npip install torch\n```"
    reply = json.dumps({"fix": fix})
    again = (*REQUEST.messages, Message("assistant", reply), Message("user", "Answer again."))
    assert parse_answer(reply, replace(REQUEST, messages=again)).fix == fix
