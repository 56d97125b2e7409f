"""Cross-validated quality on the real suites; with --write, refits the shipped coefficients.

Every thread is scored by a locator and a confidence that were fitted without it.
"""

import argparse
import statistics
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from scipy.stats import mannwhitneyu

from benchmarks.real_suites import FITTED, add_data_option, load
from summarizer.entry import Entry, FittedOn
from summarizer.evaluation.calibrate import (
    FOLDS,
    Trial,
    cross_validate,
    fit_confidence,
    fold_locators,
    fold_of,
)
from summarizer.evaluation.fit_locator import fit_locator
from summarizer.evaluation.statistics import calibration_error
from summarizer.evaluation.suite import Suite
from summarizer.labels.label import facts_kept, is_right
from summarizer.locate.weights import LocatorWeights
from summarizer.run.plan import make_plan
from summarizer.run.settings import Settings
from summarizer.score.calibration import SHIPPED, ConfidenceFit, shipped_calibration
from summarizer.score.confidence import chance


def say(text: str) -> None:
    print(text, file=sys.stderr)


def show(name: str, values: Iterable[float | None]) -> None:
    known = [value for value in values if value is not None]
    if len(known) > 1:
        margin = 1.96 * statistics.stdev(known) / len(known) ** 0.5
        print(f"| {name} | {statistics.mean(known):.3f} ± {margin:.3f} | {len(known)} |")


def entry_of(trial: Trial) -> Entry:
    if trial.outcome.entry is None:
        raise SystemExit(f"Topic {trial.case.label.topic_id} failed: {trial.outcome.failure}")
    return trial.outcome.entry


def report(name: str, trials: Sequence[Trial]) -> None:
    rows = [(trial.case.label, entry_of(trial)) for trial in trials]
    fixed = [(label, entry) for label, entry in rows if label.has_fix]
    given = [(label, entry) for label, entry in fixed if entry.fix]
    print(f"\n| {name} | Mean, 95% interval | Threads |\n|---|---|---|")
    show("Fixes found", (bool(entry.fix) for _, entry in fixed))
    show("Fix given where there is none", (bool(e.fix) for a, e in rows if a.has_fix is False))
    show("Fix post right", (bool(e.fix) and e.fix_posts[0] in a.fix_posts for a, e in fixed))
    show("... of fixes given", (e.fix_posts[0] in a.fix_posts for a, e in given))
    show("Key facts kept", (facts_kept(label, entry.fix) for label, entry in fixed))
    show("... of fixes given", (facts_kept(label, entry.fix) for label, entry in given))
    asked = [entry for _, entry in given if entry.provenance.prompt]
    show("Worded by the model", (entry.fix_origin == "model" for entry in asked))
    confirmed = [a for a, e in rows if a.status and e.status == "confirmed"]
    show("`confirmed` is labelled so", (label.status == "confirmed" for label in confirmed))
    caused = [(a.has_root_cause, bool(e.root_cause)) for a, e in rows]
    show("Root cause given, where labelled", (ours for known, ours in caused if known))
    show("Root cause given, where none", (ours for known, ours in caused if known is False))
    words = statistics.median(len((entry.fix or "").split()) for _, entry in given)
    print(f"| Median words of a fix | {words:.0f} | {len(given)} |")


def report_confidence(trials: Sequence[Trial], fits: Sequence[ConfidenceFit]) -> None:
    """`fits` has one for each fold, fitted without it."""
    pairs = []
    for trial in trials:
        entry, label = entry_of(trial), trial.case.label
        if (right := is_right(label, entry.fix_posts, entry.fix)) is not None:
            pairs.append((chance(fits[fold_of(label)], trial.outcome.signals), right))
    print(f"| Expected calibration error | {calibration_error(pairs).value:.3f} | {len(pairs)} |")
    of_right, of_wrong = ([c for c, right in pairs if right is side] for side in (True, False))
    if of_right and of_wrong:
        area = mannwhitneyu(of_right, of_wrong).statistic / (len(of_right) * len(of_wrong))
        print(f"| AUROC of the confidence | {area:.3f} | {len(pairs)} |")
    show("Confidence of 0.8 or more", (confidence >= 0.8 for confidence, _ in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--model", default="none")
    parser.add_argument("--limit", type=int, help="Threads a suite, for a slow model.")
    parser.add_argument("--cache", type=Path, default=Path("cache"))
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    suites = load(options.data)
    plan = make_plan(Settings(model=options.model, cache=options.cache))
    examples = suites.examples()
    locators = fold_locators(examples, LocatorWeights())
    cases = [
        case
        for name, labelled in suites.labelled.items()
        for case in Suite(name=name, cases=tuple(labelled)).sample(options.limit).cases
    ]
    trials, usage = cross_validate(cases, plan, locators)
    say(f"{usage.requests} requests, {usage.cache_hits} cache hits.")

    shipped, recipe = shipped_calibration(), plan.recipe
    about = FittedOn(suites=FITTED, count=0, model=recipe.model, prompt=recipe.prompt_label)
    prior = shipped.confidence[0].model_copy(update={"fitted_on": about})
    if plan.model is None:
        prior = ConfidenceFit(fitted_on=about, right_post={}, right_facts={})
    report("Model-labelled suites", trials)
    # The suites alone have too few wrong fixes to teach the confidence what one looks like.
    extra = cross_validate(suites.extra, plan, locators)[0] if plan.model is None else []
    fits = [
        fit_confidence([t for t in trials + extra if fold_of(t.case.label) != fold], prior, about)
        for fold in range(FOLDS)
    ]
    report_confidence(trials, fits)
    fit = fit_confidence(trials + extra, prior, about)
    if plan.model is None:
        report("Extra model labels", extra)
        report_confidence(extra, fits)
        for site, answered in suites.marked.items():
            held_out = cross_validate(answered, plan, locators)[0]
            report(f"Accepted answers: {site}", held_out)
            report_confidence(held_out, fits)
        changes = {
            "locator": fit_locator(examples, LocatorWeights()),
            "confidence": (fit, *shipped.confidence[1:]),
        }
    else:
        others = (f for f in shipped.confidence if f.fitted_on.model != recipe.model)
        changes = {"confidence": (*others, fit)}
    if options.write:
        SHIPPED.write_text(shipped.model_copy(update=changes).model_dump_json(indent=0) + "\n")


if __name__ == "__main__":
    main()
