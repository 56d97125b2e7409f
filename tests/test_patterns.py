"""Before Python 3.11.5, a possessive repeat of a group keeps what its last, failed try consumed.
Debian 12 has 3.11.2, where that would leave secrets unmasked. An atomic group is not affected."""

import re
from pathlib import Path

import pytest

import summarizer

TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\n])*\]|\((?:\?>)?|\)(?:(?:[*+?]|\{+[\d,]+\}+)\+)?")


def unsafe_repeats(source):
    opened = []
    for token in TOKEN.finditer(source):
        if token[0].startswith("("):
            opened.append(token[0])
        elif token[0].startswith(")"):
            is_atomic = opened and opened.pop() == "(?>"
            if token[0] != ")" and not is_atomic:
                yield source.count("\n", 0, token.start()) + 1


@pytest.mark.parametrize(
    ("source", "lines"),
    [(r"(?:a\))*+", [1]), ("\n(?>(a|[)]){1,5}+)", [2]), ("(?>(?:a)b)++(c)*", [])],
)
def test_unsafe_repeats_are_found(source, lines):
    assert list(unsafe_repeats(source)) == lines


def test_only_atomic_groups_are_repeated_possessively():
    found = [
        f"{path.name}:{line}"
        for path in Path(summarizer.__file__).parent.rglob("*.py")
        for line in unsafe_repeats(path.read_text(encoding="utf-8"))
    ]
    assert not found, "Write (?>…)*+ in place of (?:…)*+."
