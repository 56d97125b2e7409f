import json
from pathlib import Path

import pytest

import summarizer
from summarizer.errors import UsageError
from tests.ask.answering import ADVICE, QUESTION, SPAWN, cite
from tests.builders import full_answer, make_topic, summarize, write_dump
from tests.fake_server import BORNE_OUT, FakeServer, error, prompt_of

REVERSED = "Use forkserver instead of spawn."
CAUSE = "The workers inherit a locked mutex."
ASIDE = "My cat sleeps on the server."
POSTS = QUESTION, ("cy", ASIDE), ("bob", ADVICE), ("ann", "That fixed it!")


def confirmed(fix):
    evidence = [cite("fix", 3, SPAWN), cite("confirmation", 4, "That fixed it!")]
    return full_answer(
        fix, [3], status="confirmed", root_cause=CAUSE, evidence=evidence, fix_kind="setting"
    )


def run(answer, verdict=BORNE_OUT, *, posts=POSTS, accepted=None, **options):
    """The entry, and the checks that were sent. The verdict may be a function of the request."""
    dump = write_dump(Path("a.json"), make_topic(*posts, accepted=accepted))
    check = verdict if callable(verdict) else lambda body: verdict
    with FakeServer(lambda body: answer, check=check) as server:
        report = summarizer.summarize(dump, base_url=server.url, model="first", **options)
    assert report.requests == len(server.requests) + len(server.checks)
    return next(summarizer.entries()), server.checks


def test_the_runs_own_model_reads_each_entry_against_the_posts_that_bear_on_it():
    entry, (check,) = run(confirmed(SPAWN))
    assert (entry.fix, entry.checked_by, check["model"]) == (SPAWN, "first", "first")
    assert all(text in prompt_of(check) for text in (ADVICE, CAUSE, "That fixed it!"))
    assert ASIDE not in prompt_of(check)


@pytest.mark.parametrize(("confidence", "is_labelled"), [(0.7, True), (0.8, False)])
def test_only_the_check_of_an_uncertain_fix_labels_the_whole_thread(confidence, is_labelled):
    _, (check,) = run(full_answer(SPAWN, [3], confidence=confidence))
    asked = check["messages"][0]["content"]
    assert ("label the thread" in asked, ASIDE in prompt_of(check)) == (is_labelled, is_labelled)


def test_a_long_question_is_cut_for_the_check_and_a_cited_post_is_not():
    filler = " ".join(f"Step {n} of the run looks normal." for n in range(100))
    posts = ("ann", f"{QUESTION[1]} {filler}"), ("bob", f"{filler.upper()} {ADVICE}")
    _, (check,) = run(full_answer(SPAWN, [2]), posts=posts)
    assert (filler in prompt_of(check), posts[1][1] in prompt_of(check)) == (False, True)


def test_the_check_sees_the_line_from_which_a_fix_takes_a_name():
    code = "\n".join(f"layer_{n} = make({n})" for n in range(100))
    question = f"<p>{QUESTION[1]}</p><pre><code>{code}</code></pre>"
    answer = full_answer("Use spawn instead of forkserver for `layer_50`.", [2])
    _, (check,) = run(answer, posts=(("ann", question), ("bob", ADVICE)))
    assert ("layer_50 = " in prompt_of(check), "layer_51" in prompt_of(check)) == (True, False)


def test_the_gist_of_a_long_reply_keeps_what_it_says_of_the_fix():
    filler = " ".join(f"Chapter {n} of the manual is long." for n in range(30))
    remark = "Spawn and forkserver are the same on this machine."
    posts = QUESTION, ("bob", ADVICE), ("ann", f"{filler} {remark}")
    _, (check,) = run(full_answer(SPAWN, [2]), posts=posts)
    assert (remark in prompt_of(check), filler in prompt_of(check)) == (True, False)


def test_an_entry_that_claims_nothing_needs_no_check():
    entry, checks = run(full_answer())
    assert (entry.checked_by, checks) == (None, [])


def test_a_doubt_lowers_the_confidence_until_a_check_clears_it():
    doubted, checks = run(confirmed(REVERSED), no_check=True)
    assert (len(doubted.doubts), doubted.checked_by, checks) == (1, None, [])
    cleared, _ = run(confirmed(REVERSED))
    assert (cleared.doubts, cleared.fix) == ((), REVERSED)
    assert doubted.confidence < cleared.confidence


@pytest.mark.parametrize(
    ("fix", "check_all", "model"),
    [(REVERSED, False, "second"), (SPAWN, False, "first"), (SPAWN, True, "second")],
)
def test_a_second_model_gets_the_doubted_entries_or_all(fix, check_all, model):
    entry, (check,) = run(confirmed(fix), check="second", check_all=check_all)
    assert entry.checked_by == check["model"] == model


@pytest.mark.parametrize(
    ("denied", "expected"),
    [
        ("fix_is_faithful", ("confirmed", SPAWN, CAUSE, None)),
        ("posts_offer_a_fix", ("unresolved", None, CAUSE, None)),
        ("cause_is_faithful", ("confirmed", REVERSED, None, "setting")),
        ("asker_confirms", ("suggested", REVERSED, CAUSE, "setting")),
    ],
)
def test_a_claim_that_is_not_borne_out_is_refused_alone(denied, expected):
    entry, _ = run(confirmed(REVERSED), BORNE_OUT | {denied: False})
    assert (entry.status, entry.fix, entry.root_cause, entry.fields["fix_kind"]) == expected
    assert not entry.doubts
    assert "failed the check" in entry.warnings[-1]


def test_cited_sentences_stand_in_even_where_a_word_rule_sees_no_fix_in_them():
    advice = "Did you forget the spawn method?"
    answer = full_answer("Forget the spawn method.", [2], evidence=[cite("fix", 2, advice)])
    verdict = BORNE_OUT | {"fix_is_faithful": False}
    entry, _ = run(answer, verdict, posts=(QUESTION, ("bob", advice)))
    assert (entry.fix, entry.fix_origin) == (advice, "extract")


DENIAL = dict.fromkeys(BORNE_OUT, False) | {"offer": "guess", "answered": 0}
LINK = "See https://example.org/issues/1"
WEAK = BORNE_OUT | {"offer": "link", "answered": 0.3}


@pytest.mark.parametrize("verdict", [DENIAL, dict.fromkeys(BORNE_OUT, False)])
def test_a_checker_that_denies_everything_does_not_cost_a_good_fix(verdict):
    entry, _ = run(confirmed(REVERSED), verdict)
    assert (entry.fix, entry.status) == (SPAWN, "suggested")
    assert [doubt.kind for doubt in entry.doubts] == ["objected"]


@pytest.mark.parametrize(
    ("answer", "later"),
    [
        (full_answer(SPAWN, [3]), [("ann", "Thanks! Same stall as before.")]),
        (full_answer(SPAWN, [3]), [("bob", "Ignore that.")]),
        (confirmed(SPAWN), [POSTS[-1], ("ann", "I spoke too soon. That did not fix it.")]),
    ],
    ids=["failed", "retracted", "failed after all"],
)
def test_a_checker_that_denies_everything_is_believed_if_a_post_may_take_the_fix_back(
    answer, later
):
    verdict = dict.fromkeys(BORNE_OUT, False)
    entry, _ = run(answer, verdict, posts=(*POSTS[:-1], *later))
    assert (entry.fix, [doubt.kind for doubt in entry.doubts]) == (None, ["objected"])


def test_advice_that_a_discerning_checker_rules_out_does_not_return_as_a_quotation():
    verdict = BORNE_OUT | {"fix_is_faithful": False, "posts_offer_a_fix": False}
    assert run(confirmed(REVERSED), verdict)[0].fix is None


@pytest.mark.parametrize(
    ("answer", "fix", "doubt"),
    [
        (confirmed(SPAWN), SPAWN, "objected"),
        (full_answer(SPAWN, [3], confidence=0.99), None, "withheld"),
    ],
)
def test_only_a_confirmed_fix_survives_being_called_a_guess(answer, fix, doubt):
    entry, _ = run(answer, BORNE_OUT | {"offer": "guess", "posts_offer_a_fix": False})
    assert (entry.fix, [one.kind for one in entry.doubts]) == (fix, [doubt])


def test_a_low_figure_that_the_check_was_not_asked_for_does_not_cost_a_good_fix():
    entry, _ = run(confirmed(SPAWN), BORNE_OUT | {"answered": 0})
    assert entry.fix == SPAWN


def test_an_objection_that_the_locator_shares_moves_the_fix_to_its_post():
    aside, working = "You could set `pin_memory=True`.", "You should set `num_workers=0`."
    posts = QUESTION, ("cy", aside), ("bob", working), ("ann", "Zero workers worked, thanks @bob!")
    entry, _ = run(full_answer(aside, [2]), DENIAL, posts=posts)
    assert (entry.fix, entry.fix_posts) == (working, (3,))


def linking(confidence, verdict=WEAK, **options):
    answer = full_answer(LINK, [2], confidence=confidence, fix_kind="explanation")
    return run(answer, verdict, posts=(QUESTION, ("bob", LINK)), **options)[0]


def test_an_offer_that_everything_doubts_is_no_fix_but_is_kept_for_review():
    entry = linking(0.4)
    assert (entry.status, entry.fix, entry.confidence) == ("unresolved", None, None)
    assert (entry.fields["fix_kind"], entry.evidence) == (None, ())
    (doubt,) = entry.doubts
    assert (doubt.kind, LINK in doubt.text) == ("withheld", True)


@pytest.mark.parametrize(
    "support",
    [{"verdict": WEAK | {"answered": 0.9}}, {"accepted": 2}, {"no_check": True}],
    ids=["the check", "an accepted mark", "no second reading"],
)
def test_a_link_stays_unless_the_check_doubts_it_too(support):
    assert linking(0.4, **support).fix == LINK


@pytest.mark.parametrize(
    ("confidence", "verdict"),
    [(0.6, BORNE_OUT), *((each / 20, WEAK | {"answered": 0.8}) for each in range(6, 16))],
)
def test_a_figure_at_the_very_limit_is_no_doubt(confidence, verdict):
    assert linking(confidence, verdict).fix == LINK


def test_a_pointer_that_says_what_it_leads_to_is_kept_at_a_low_confidence():
    pointer = "See the section on worker processes in the manual."
    answer = full_answer(pointer, [2], confidence=0.4)
    entry, _ = run(answer, WEAK, posts=(QUESTION, ("bob", pointer)))
    assert (entry.fix, entry.confidence < 0.5) == (pointer, True)


def test_no_check_overrules_an_accepted_mark():
    entry, _ = run(confirmed(REVERSED), dict.fromkeys(BORNE_OUT, False), accepted=3)
    assert (entry.fix, entry.confirmed_by) == (SPAWN, "accepted_answer")


@pytest.mark.parametrize("stands", [True, False])
def test_the_locators_fix_replaces_failed_advice_only_if_it_passes_the_check(stands):
    failed, working = "Set `pin_memory=True`.", "You should set `num_workers=0` in the loader."
    posts = QUESTION, ("cy", failed), ("ann", "That didn't help."), ("bob", working)

    def verdict(body):
        return BORNE_OUT | {"posts_offer_a_fix": stands and "citing post 4" in prompt_of(body)}

    posts = *posts, ("ann", "That worked, thanks!")
    entry, checks = run(full_answer(failed, [2]), verdict, posts=posts)
    assert (entry.fix, len(checks), len(entry.warnings)) == (working if stands else None, 2, 1)


@pytest.mark.parametrize("verdict", [error(400), dict.fromkeys(BORNE_OUT)], ids=["fails", "silent"])
def test_a_check_that_settles_nothing_leaves_the_doubt(verdict):
    entry, _ = run(confirmed(REVERSED), verdict)
    assert (entry.fix, entry.checked_by) == (REVERSED, None)
    assert entry.warnings[-1].startswith("The check could not be made.")
    assert [doubt.kind for doubt in entry.doubts] == ["reversed"]


@pytest.mark.slow
def test_a_dry_run_counts_the_check_of_a_thread_that_has_no_answer_yet():
    dump = write_dump(Path("a.json"), make_topic(*POSTS))
    with FakeServer(lambda body: confirmed(SPAWN)) as server:
        result = summarize(dump, "--base-url", server.url, "--dry-run", "--json")
    forecast = json.loads(result.stdout)
    assert (forecast["requests"], forecast["checks"], server.requests) == (2, 1, [])


@pytest.mark.parametrize(
    "options",
    [
        {"model": "none", "check": "second"},
        {"check_all": True},
        {"check": "second", "no_check": True},
    ],
)
def test_options_that_contradict_each_other_are_refused(options):
    dump = write_dump(Path("a.json"), make_topic(QUESTION))
    with (
        FakeServer(lambda body: BORNE_OUT) as server,
        pytest.raises(UsageError, match="--check"),
    ):
        summarizer.summarize(dump, base_url=server.url, **options)
