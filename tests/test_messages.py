import pytest

from summarizer.messages import counted, one_line, printable, without_controls


def test_only_one_is_singular():
    texts = [counted(count, "entry", "entries") for count in (0, 1, 1200)]
    assert texts == ["0 entries", "1 entry", "1,200 entries"]


@pytest.mark.parametrize(
    ("clean", "expected"),
    [(without_controls, "a[2J\n  b"), (printable, "a [2J    b"), (one_line, "a[2J b")],
)
def test_no_control_code_reaches_a_terminal(clean, expected):
    assert clean("a\x1b[2J\x9b\n  b") == expected
