import csv
import io
import json
import random
from collections import Counter

import pytest
from bs4 import BeautifulSoup

from summarizer.declared_fields import DeclaredField
from summarizer.kb import Filters
from summarizer.labels.label import Label
from summarizer.publish.report.prediction_powered import Pair, corrected_share

MEMORY = "RuntimeError: CUDA out of memory."
NCCL = "RuntimeError: NCCL error: unhandled system error"
THREADS, DRAWN = 200, 80
RESOLVED, DATA = 0.25, 0.2


def truth(number):
    status = "confirmed" if number % 4 == 0 else "unresolved"
    return status, "data" if number % 5 == 0 else "user_code"


@pytest.fixture
def labelled(kb, add):
    """The model calls half the threads resolved, and puts 40% down to data: twice the truth."""
    kinds = {"user_code": "", "data": "", "hardware": ""}
    kb.declare_fields("full", [DeclaredField(name="cause_kind", type="values", values=kinds)])
    with kb.database.writing():
        for number in range(THREADS):
            add(
                number,
                NCCL if number % 7 == 0 else MEMORY,
                fix="Free it." if number % 2 == 0 else None,
                fields={"cause_kind": "data" if number % 5 < 2 else "user_code"},
            )
    label(kb, kb.sample.draw(DRAWN, Filters(), seed=1).drawn)


def label(kb, entry_ids, reviewer="Ida", **changes):
    labels = []
    for entry_id in entry_ids:
        number = kb.entry(entry_id).topic_id
        status, kind = truth(number)
        values = {"status": status, "fields": {"cause_kind": kind}} | changes
        made = Label(topic_id=number, labelled_by="people", blind=True, reviewer=reviewer, **values)
        labels.append((entry_id, made))
    kb.labels.add(labels)


def report(run, *options):
    return json.loads(run("report", "--json", *options))


def covers(corrected, share):
    return corrected["interval"][0] <= share <= corrected["interval"][1]


def undrawn(kb):
    sample = kb.sample.read()
    return sorted(sample.population.difference(sample.drawn))


def test_the_corrected_share_covers_the_truth_that_the_plain_one_misses(labelled, run):
    study = report(run)
    for row in (study["overall"], study["families"][0], study["signatures"][0]):
        assert not covers(row, RESOLVED)
        assert covers(row["corrected"], RESOLVED) and not covers(row["corrected"], 0.5)
    assert study["overall"]["corrected"]["labelled"] == DRAWN


def test_a_group_that_the_model_assigns_has_its_own_share_corrected(labelled, run):
    study = report(run, "--by", "cause_kind")
    data = next(group for group in study["groups"] if group["key"] == "data")
    assert (study["corrected_figure"], data["share"]) == ("share", 0.4)
    assert covers(data["corrected"], DATA) and not covers(data["corrected"], 0.4)


def test_a_cross_table_is_corrected_within_each_row(labelled, kb, run):
    groups = report(run, "--by", "family", "--by", "cause_kind")["groups"]
    cells = {tuple(group["key"]): group for group in groups}
    drawn = {kb.entry(key).topic_id for key in kb.sample.read().drawn}
    known, guessed = Counter(), Counter()
    for n in range(THREADS):
        pair = Pair(n % 5 < 2, n % 5 == 0) if n % 7 else Pair(None, None)
        known[pair] += n in drawn
        guessed[pair.model] += n not in drawn
    expected = corrected_share(known, guessed).model_dump(mode="json")
    assert cells["out-of-memory", "data"]["corrected"] == expected
    assert cells["nccl", "data"]["corrected"] is None


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--by", "year"), ("--by", "family,cause_kind")])
def test_every_form_has_the_corrected_share(labelled, run, options):
    study = report(run, *options)
    corrected = (study["groups"] or study["families"])[0]["corrected"]
    low, high = (round(100 * bound) for bound in corrected["interval"])
    shown = f"{corrected['share']:.0%}, {low}-{high}%"
    page = BeautifulSoup(run("report", "--html", "-", *options), "html.parser")
    assert shown in run("report", *options)
    assert shown in page.select_one(".sortable").text
    assert any(shown in chart.text for chart in page.select("svg.wide"))
    line = next(csv.DictReader(io.StringIO(run("report", "--csv", *options))))
    assert float(line["corrected_share"]) == corrected["share"]


@pytest.mark.slow
def test_a_row_with_too_few_labels_says_how_many_more_it_needs(labelled, kb, run):
    row = report(run)["families"][1]
    assert (row["name"], row["corrected"]) == ("nccl", None)
    assert f"about {row['labels_needed']} more" in run("report", "--html", "-")
    more = kb.sample.draw(DRAWN + row["labels_needed"] + 20, Filters()).drawn[DRAWN:]
    label(kb, more)
    assert report(run)["families"][1]["corrected"]


def test_reviews_and_labels_outside_the_sample_change_no_corrected_share(labelled, kb, run):
    before = report(run)["overall"]
    resolved = [key for key in undrawn(kb) if kb.entry(key).fix][:30]
    label(kb, resolved, status="unresolved")
    for entry_id in resolved:
        kb.reviews.reject(entry_id, kb.reviews.item(entry_id).revision)
    after = report(run)["overall"]
    assert after["resolved_share"] < before["resolved_share"]
    assert after["corrected"] == before["corrected"]


def test_threads_that_could_not_be_drawn_are_not_spoken_for(labelled, add, run):
    for number in range(THREADS, THREADS + 30):
        add(number, "KeyError: 'late'")
    study = report(run)
    assert (study["overall"]["corrected"], study["overall"]["not_corrected"]) == (
        None,
        "outside the sample",
    )
    assert study["families"][0]["corrected"]
    assert any("does not stand for 30 threads" in note for note in study["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("options", [("--field", "cause_kind=data"), ("--by", "fix_author")])
def test_what_labels_cannot_correct_is_said(labelled, run, options):
    study = report(run, *options)
    assert study["overall"]["corrected"] is None
    assert any(note.startswith("No share is corrected") for note in study["notes"])


def test_a_value_that_only_people_gave_is_noted(labelled, kb, run):
    label(kb, kb.sample.read().drawn[:5], fields={"cause_kind": "hardware"})
    assert any("never gave" in note for note in report(run, "--by", "cause_kind")["notes"])


@pytest.mark.slow
@pytest.mark.parametrize("field", ["fix_kind", "remedy"])
def test_a_field_that_is_skipped_on_solved_threads_does_not_bias_its_share(kb, add, run, field):
    """Half the threads have a fix. The model is no help, and two solved labels in three skip."""
    declared = DeclaredField(name=field, type="values", values={"setting": ""}, about="fix")
    kb.declare_fields("full", [declared])
    with kb.database.writing():
        for number in range(120):
            add(number, MEMORY, fix="Free it.", fields={field: "setting"})
    drawn = kb.sample.draw(120, Filters()).drawn
    label(kb, drawn[:60], status="unresolved", fields={})
    label(kb, drawn[60:], status="confirmed", fields={})
    assert report(run, "--by", field)["groups"][0]["corrected"] is None
    label(kb, drawn[60:80], status="confirmed", fields={field: "setting"})
    study = report(run, "--by", field)
    assert study["groups"][0]["corrected"]["share"] == pytest.approx(0.5, abs=0.01)
    assert any("80 threads are not used" in note for note in study["notes"])


def test_the_method_says_who_labelled_what(labelled, kb, run):
    label(kb, kb.sample.read().drawn[:3], reviewer="Olu", status="not_a_question")
    method = report(run)["method"]
    sample = method["sample"]
    assert (sample["labellers"], sample["labelled"]) == ({"Ida": DRAWN, "Olu": 3}, DRAWN - 3)
    for words in ("Ida (80) and Olu (3)", "seed 1", "differ on 3 threads", "prediction-powered"):
        assert words in method["paragraph"]


def test_without_a_sample_nothing_is_corrected(add, run):
    add(1, MEMORY)
    study = report(run)
    assert study["families"][0]["corrected"] is None
    assert "No random sample was labelled" in study["method"]["paragraph"]


@pytest.mark.parametrize("guess", [True, False])
def test_a_model_that_always_says_the_same_leaves_the_labels_share(guess):
    corrected = corrected_share({Pair(guess, True): 15, Pair(guess, False): 35}, {guess: 950})
    assert corrected.share == pytest.approx(0.3)


def test_a_sample_without_one_mistake_still_has_an_interval():
    labelled = {Pair(True, True): 15, Pair(False, False): 35}
    low, high = corrected_share(labelled, {True: 30_000, False: 70_000}).interval
    assert low < 0.27 and high > 0.33


def test_a_sample_of_every_thread_gives_the_labels_share():
    assert corrected_share({Pair(True, True): 10, Pair(True, False): 30}, {}).share == 0.25


def test_the_interval_covers_the_truth_in_a_group_that_the_model_assigns():
    chance, answers = random.Random(0), (None, False, True)

    def thread():
        (true,) = chance.choices(answers, (5, 4, 1))
        return Pair(chance.choice(answers) if chance.random() < 0.2 else true, true)

    guesses = Counter(thread().model for _ in range(20_000))
    found = [corrected_share(Counter(thread() for _ in range(200)), guesses) for _ in range(300)]
    assert sum(each.interval[0] <= 0.2 <= each.interval[1] for each in found) >= 0.93 * 300
