"""Replays a large model's recorded answers, and their wrong twins, through `summarize run`.

The shipped coefficients were fitted on these threads. So each fifth of them is run with a locator
and a confidence that were fitted without it. With --write, refits the confidence for `full`.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import summarizer
from benchmarks.measure import measure
from benchmarks.real_suites import FITTED, add_data_option, load
from benchmarks.recorded import Answer, Record, load_records, plain_title, replaying, write_dumps
from benchmarks.replay_figures import Made, of_answers, of_twins
from benchmarks.tables import print_table
from summarizer.entry import FittedOn
from summarizer.evaluation.calibrate import (
    CONFIDENCE_PENALTY,
    Trial,
    cross_validate,
    fold_locators,
    fold_of,
)
from summarizer.evaluation.fit_linear import fit, yes_or_no
from summarizer.labels.label import RIGHT_SHARE_OF_FACTS, facts_kept
from summarizer.locate.weights import LocatorWeights
from summarizer.run.plan import make_plan
from summarizer.run.settings import Settings
from summarizer.score.calibration import SHIPPED, ConfidenceFit, shipped_calibration

MODEL = "a large model"
# So few of the answers are wrong that only a few signals can be fitted, and those need a start.
SIGNALS = ("bias", "model_confidence", "post_odds", "has_fix", "confirmed", "fell_back")
PRIOR_FOR_POST = dict(zip(SIGNALS, (3.0, 5.0, 0.5, 0.2, 0.0, -1.0), strict=True))
PRIOR_FOR_FACTS = {"bias": 4.0, "model_confidence": 2.0}


def fit_for_full(trials: Sequence[Trial], prompt: str | None) -> ConfidenceFit:
    posts, facts = [], []
    for trial in trials:
        entry, label = trial.outcome.entry, trial.case.label
        if entry and entry.fix:
            signals = {name: trial.outcome.signals[name] for name in SIGNALS}
            right_post = entry.fix_posts[0] in label.fix_posts
            posts.append(yes_or_no(signals, right_post))
            if right_post and (kept := facts_kept(label, entry.fix)) is not None:
                facts.append(yes_or_no(signals, kept >= RIGHT_SHARE_OF_FACTS))
    return ConfidenceFit(
        fitted_on=FittedOn(suites=FITTED, count=len(posts), model=MODEL, prompt=prompt),
        right_post=fit(posts, PRIOR_FOR_POST, penalty=CONFIDENCE_PENALTY),
        right_facts=fit(facts, PRIOR_FOR_FACTS, penalty=CONFIDENCE_PENALTY),
    )


def run(
    records: Sequence[Record], answers: Mapping[str, Answer], calibration: str
) -> tuple[Made, int]:
    """The entries, and the number of requests."""
    with tempfile.TemporaryDirectory() as scratch, replaying(answers) as url:
        folder = Path(scratch)
        (folder / "calibration.json").write_text(calibration)
        command = [sys.executable, "-m", "summarizer", "run", write_dumps(folder / "in", records)]
        command += ["--model", MODEL, "--base-url", url, "--json", "--kb", folder / "kb"]
        command += ["--cache", folder / "cache", "--calibration", folder / "calibration.json"]
        requests = json.loads(measure(command).stdout)["requests"]
        entries = {plain_title(entry.title): entry for entry in summarizer.entries(folder / "kb")}
    return [(record, entries[record.title]) for record in records], requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    records, suites = load_records(options.data), load(options.data)
    answers = {record.title: record.answer for record in records}
    twins = {record.title: record.twin for record in records if record.twin_kind}
    locators = fold_locators(suites.examples(), LocatorWeights())
    with tempfile.TemporaryDirectory() as cache, replaying(answers) as url:
        plan = make_plan(Settings(model=MODEL, base_url=url, cache=Path(cache)))
        trials, _ = cross_validate(suites.with_key_facts, plan, locators)
    prompt = plan.recipe.prompt_label
    if options.write:
        fitted = fit_for_full(trials, prompt).model_dump_json(indent=2)
        SHIPPED.with_name("full.json").write_text(fitted + "\n")

    of_faithful, of_wrong, requests = [], [], 0
    for fold, locator in enumerate(locators):
        fitted = fit_for_full([t for t in trials if fold_of(t.case.label) != fold], prompt)
        changes = {"locator": locator, "confidence": (fitted,)}
        calibration = shipped_calibration().model_copy(update=changes).model_dump_json()
        part = [record for record in records if record.topic["id"] % len(locators) == fold]
        made, sent = run(part, answers, calibration)
        of_faithful, requests = [*of_faithful, *made], requests + sent
        of_wrong += run([record for record in part if record.twin_kind], twins, calibration)[0]
    rows = (*of_answers(of_faithful, requests), *of_twins(of_wrong))
    print_table(("", "Value", "Threads"), [[name, f"{v:.2f}", str(n)] for name, v, n in rows])


if __name__ == "__main__":
    main()
