import pytest

from summarizer.evaluation.figures import blocks_of
from summarizer.evaluation.overlap import rouge, same_cause
from summarizer.evaluation.scoring import score_thread
from tests.builders import make_entry, make_thread, make_topic
from tests.evaluation.suites import CAUSE, FIX, POSTS, SOLVED, UNSOLVED, one_case, outcome_of

GOOD = {
    "status": "confirmed",
    "fix": FIX,
    "fix_posts": (3,),
    "root_cause": CAUSE,
    "fix_origin": "model",
    "confidence": 0.8,
}


def scored(label, entry=None, **fields):
    case = one_case(label)
    return score_thread(case, outcome_of(case, entry, **fields))


def test_a_right_entry_gets_full_marks():
    full = "fix_found status_right fix_post fix_post_given key_facts key_facts_given right "
    full += "cause_given cause_matches fix_rouge1 fix_rouge2 fix_rougeL model_worded"
    rest = {"doubted": 0, "words": 8, "confidence": 0.8, "brier": 0.04, "failed": 0}
    assert scored(SOLVED, GOOD).after == dict.fromkeys(full.split(), 1) | rest


def test_no_fix_scores_zero_overall_and_is_left_out_among_fixes_given():
    scores = scored(SOLVED, {}).after
    assert (scores["fix_found"], scores["fix_post"], scores["key_facts"]) == (0, 0, 0)
    assert not scores.keys() & {"fix_post_given", "key_facts_given", "right", "words"}


def test_only_the_first_fix_post_counts():
    scores = scored(SOLVED, GOOD | {"fix_posts": (2, 3)}).after
    assert (scores["fix_post"], scores["right"], scores["brier"]) == (0, 0, 0.64)


def test_an_invented_fix_and_cause_are_wrong():
    scores = scored(UNSOLVED, GOOD).after
    assert (scores["false_fix"], scores["cause_withheld"], scores["right"]) == (1, 0, 0)


def test_a_failed_thread_is_wrong_even_where_silence_is_right():
    silent = {"false_fix": 0, "status_right": 1, "cause_withheld": 1, "failed": 0}
    assert scored(UNSOLVED, {}).after == silent
    assert scored(UNSOLVED).after == {name: 1 - value for name, value in silent.items()}


def test_what_a_label_leaves_out_is_not_scored():
    assert scored({}, GOOD).after.keys() == {"words", "model_worded", "doubted", "failed"}


def test_the_unverified_claim_is_scored_apart():
    claim = make_entry(
        make_thread(*POSTS),
        status="confirmed",
        fix="Buy a new GPU.",
        fix_posts=(2,),
        confidence=1.0,
    )
    result = scored(SOLVED, GOOD | {"fix_origin": "extract"}, unverified=claim, fell_back=True)
    assert (result.before["key_facts"], result.before["brier"]) == (0, 1)
    assert [result.after[name] for name in ("key_facts", "fell_back", "model_worded")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("condensed", "shown", "expected"), [(True, (1, 3), 1), (True, (1, 2), 0), (False, (), None)]
)
def test_the_fix_posts_survival_is_scored_only_where_the_thread_was_cut(condensed, shown, expected):
    scores = scored(SOLVED, GOOD, condensed=condensed, shown_posts=shown).after
    assert scores.get("fix_post_shown") == expected


def test_baselines_copy_whole_posts():
    topic = make_topic(*POSTS)
    topic["post_stream"]["posts"][3]["actions_summary"] = [{"id": 2, "count": 5}]
    case = one_case(SOLVED, topic)
    result = score_thread(case, outcome_of(case, GOOD | {"fix": "Lower batch_size."}))
    assert result.after["key_facts"] == 0.5
    assert {
        k: (s["fix_post"], s["key_facts"], s["words"]) for k, s in result.baselines.items()
    } == {
        "first_reply": (0, 0, 5),
        "first_answer": (0, 0, 5),
        "most_liked": (0, 0, 3),
        "copy_post": (1, 1, 18),
    }


def test_rouge_is_only_for_peoples_text():
    label = {"fix": FIX, "summaries": [f"Training crashes. {CAUSE} {FIX}", "Unrelated."]}
    assert scored(label, GOOD).after["summary_rouge1"] == 0.5
    assert not any("rouge" in name for name in scored(label | {"labelled_by": "model"}, GOOD).after)


@pytest.mark.parametrize("text", ["Уменьшите размер пакета", "减小批量大小"])
def test_rouge_reads_any_script(text):
    assert rouge(text, [text])["rougeL"] == 1


def test_a_cause_matches_on_content_words_only():
    assert same_cause("Batches are too large for the memory.", CAUSE)
    assert not same_cause("The driver of one of the cards is not in the list.", CAUSE)


def test_kinds_of_labeller_are_never_pooled():
    threads = [
        scored(SOLVED, GOOD),
        scored(SOLVED, {}),
        scored(SOLVED | {"blind": True}, GOOD),
        scored(SOLVED | {"labelled_by": "model"}),
    ]
    people, blind, model = blocks_of(threads)
    assert [b.after["fix_found"].value for b in (people, blind, model)] == [0.5, 1, 0]
    assert people.confusion["confirmed"]["unresolved"] == 1
    assert model.confusion["confirmed"]["failed"] == 1
