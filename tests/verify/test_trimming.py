import pytest

from summarizer.verify.refusals import refusals_of, trimmed
from summarizer.verify.source_text import SourceText
from tests.ask.answering import ADVICE, SPAWN, checked, cite


@pytest.mark.parametrize(
    "added", [" Then flush the kernel cache nightly.", ", and clear the cache."]
)
def test_an_added_step_is_dropped_alone(added):
    fix = SPAWN.rstrip(".") + added if added[0] == "," else SPAWN + added
    result = checked(fix, evidence=[cite("fix", 2, SPAWN)])
    assert result.refusals
    assert (result.entry.fix, result.entry.fix_origin) == (SPAWN, "model")


def trim(statement, quote=SPAWN):
    source = SourceText(ADVICE)
    refusals = refusals_of(statement, source)
    assert refusals
    return trimmed(statement, refusals, source, [quote])


def test_a_refused_item_leaves_no_empty_bullet():
    assert trim(f"- {SPAWN}\n- Flush the kernel cache nightly.") == f"- {SPAWN}"


def test_code_is_never_cut_from_the_words_that_announce_it():
    assert trim(f"{SPAWN} Like this:\n```\nset_start_method(x)\n```") is None


def test_nothing_is_left_if_the_quoted_advice_would_go_with_the_cut():
    statement = "Upgrade to torch 1.9. Use spawn instead of forkserver with --safe."
    assert trim(statement, f"Upgrade to torch 1.9. {SPAWN}") is None
