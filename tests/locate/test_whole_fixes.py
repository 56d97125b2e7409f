"""A fix holds all of the advice, and says nothing twice."""

import pytest

from tests.builders import make_thread, read

QUESTION = ("ann", "My export job fails with a timeout error every night. How can I fix it?")
FILLER = "The weather was rather grey over here all of this long and slow week. " * 4


def entry_for(reply):
    return read(make_thread(QUESTION, ("bob", reply), title="Export fails", accepted=2))[1].entry


@pytest.mark.parametrize(
    "advice",
    [
        "I don't know what you need the rows for, but you should write them out in pages.",
        "I was using a proxy in front of the store. Removing it solved the problem.",
        "Check each worker and try to isolate the slow query. Once this is done, add an index.",
        "Stop the scheduler. Then clear its lock file. After that you should set `retries=3`.",
        "You could compare the conn. count in `dbtop` with the limit, e.g. Pool size.",
        "You should watch the util. in disktop or lower the approx. size of a page.",
        "You should raise the timeout of the exporter, which is far too short for\nlarge tables.",
    ],
    ids=[
        "after an admission",
        "the step that helped",
        "a check as the first step",
        "a chain of steps",
        "abbreviations",
        "an abbreviation that no list holds",
        "a wrapped line",
    ],
)
def test_the_advice_is_given_whole(advice):
    assert advice.replace("\n", " ") in entry_for(f"{FILLER}\n\n{advice}\n\n{FILLER}").fix


@pytest.mark.parametrize(
    "lines",
    [
        ["1. Quit the exporter.", "2. Empty the spool.", "3. You should set `retries=3`."],
        ["You should change these:", "- a longer wait", "- smaller pages", "- fewer workers"],
    ],
    ids=["numbered steps", "an announced list"],
)
def test_a_list_keeps_every_item(lines):
    fix = entry_for("\n\n".join([FILLER, "\n".join(lines), FILLER])).fix
    assert "\n\n".join(lines) in fix


def table(rows):
    return "| Rows | Timeout |\n|---|---|\n" + "\n".join(f"| {n}000 | {n} s |" for n in rows)


def test_a_table_keeps_its_rows():
    text = f"You should set the timeout as follows:\n\n{table([1, 5, 9])}"
    assert entry_for(text).fix == text


def test_a_long_table_keeps_its_first_rows_and_says_so():
    fix = entry_for(f"You should set the timeout as follows:\n\n{table(range(1, 200))}").fix
    assert table(range(1, 10)) in fix
    assert fix.endswith("(The table goes on in post 2.)")


CAUSE = "The error happens because the exporter holds one lock for the whole table."


@pytest.mark.parametrize("step", ["You should set `page_size=500`.", "To fix this, use paging."])
def test_the_cause_is_not_repeated_in_the_fix(step):
    entry = entry_for(f"{CAUSE} {step}")
    assert (entry.root_cause, entry.fix) == (CAUSE, step)
    assert {(e.field, e.quote) for e in entry.evidence} == {("root_cause", CAUSE), ("fix", step)}


@pytest.mark.parametrize(
    "text",
    [
        CAUSE,
        f"{CAUSE} Dropping it solved the problem.",
        "The error happens because the table is locked, so you should set `page_size=500`.",
    ],
    ids=["nothing else", "the step points back to it", "it holds the step"],
)
def test_a_cause_that_the_fix_needs_is_given_once(text):
    entry = entry_for(text)
    assert (entry.root_cause, entry.fix) == (None, text)


def test_a_step_that_says_the_same_for_something_else_is_no_complaint():
    step = "Write `x = x.to(device)`, and the same for the targets."
    thread = make_thread(
        ("ann", "Why is my batch on the CPU?"), ("bob", f"It returns a copy. {step}"), accepted=2
    )
    assert step in read(thread)[1].entry.fix
