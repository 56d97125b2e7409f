"""Replays a large model's recorded answers to `full`, with --no-check and with its checks.

The shipped coefficients were fitted on these forums. So each fifth of the threads is run with a
locator and a confidence that were fitted without it. With --write, refits the shipped confidence.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from benchmarks.fit_full import fit_for_full
from benchmarks.real_suites import ROOT, add_data_option, load
from benchmarks.replay_figures import Row, is_known_right, of_confidence, of_entries, of_twins
from benchmarks.replaying import Checks, Record, Replayed, load_checks, load_records, replay
from benchmarks.tables import print_table
from summarizer.evaluation.calibrate import FOLDS, fold_locators
from summarizer.locate.weights import LocatorWeights
from summarizer.score.calibration import SHIPPED, Calibration, shipped_calibration

RECORDED_CHECKS = ROOT / "evals" / "recorded-checks.jsonl"
OBJECTIONS = {
    "faults every wording": {"fix_is_faithful": False, "posts_offer_a_fix": True},
    "denies everything": {
        "fix_is_faithful": False,
        "offer": "guess",
        "posts_offer_a_fix": False,
        "answered": 0,
        "cause_is_faithful": False,
        "asker_confirms": False,
    },
}


def by_folds(
    records: Sequence[Record], calibrations: Sequence[Calibration], checks: Checks | None
) -> list[Replayed]:
    return [
        one
        for fold, calibration in enumerate(calibrations)
        for one in replay([r for r in records if r.topic_id % FOLDS == fold], calibration, checks)
    ]


def held_out_calibrations(
    data: Path, records: Sequence[Record], checks: Checks, *, write: bool
) -> list[Calibration]:
    """One for each fold, with a confidence that is fitted on the other folds of `records`."""
    locators = fold_locators(load(data).examples(), LocatorWeights())
    calibrations = [shipped_calibration().but(locator=locator) for locator in locators]
    checked = by_folds(records, calibrations, checks)
    made = by_folds(records, calibrations, None) + [one for one in checked if one.entry.checked_by]
    if write:
        fitted = fit_for_full(made).model_dump_json(indent=2)
        SHIPPED.with_name("full.json").write_text(fitted + "\n")
    fits = (fit_for_full(m for m in made if m.record.topic_id % FOLDS != n) for n in range(FOLDS))
    return [kept.but(confidence=(fit,)) for kept, fit in zip(calibrations, fits, strict=True)]


def figures(
    records: Sequence[Record], calibrations: Sequence[Calibration], checks: Checks | None
) -> list[Row]:
    made = by_folds(records, calibrations, checks)
    rows = [*of_entries(made), *of_confidence(made)]
    if twins := [record.twin for record in records if record.wrong]:
        faithful = [record for record in records if record.faithful]
        sound, unchecked = (by_folds(faithful, calibrations, kind) for kind in (checks, None))
        rows += of_twins(by_folds(twins, calibrations, checks), sound, unchecked)
    return rows


def standing_in(records: Sequence[Record], calibrations: Sequence[Calibration]) -> Iterator[str]:
    """What a checker that objects to every entry leaves of the fixes that are known to be right."""
    good = [one for one in by_folds(records, calibrations, None) if is_known_right(one)]
    for name, verdict in OBJECTIONS.items():
        after = by_folds([one.record for one in good], calibrations, Checks({}, otherwise=verdict))
        cited = sum(
            bool(b.entry.fix) and set(b.entry.fix_posts) <= set(a.entry.fix_posts)
            for a, b in zip(good, after, strict=True)
        )
        yield (
            f"If the check {name}, {sum(bool(one.entry.fix) for one in after)} of {len(good)} good "
            f"fixes remain. The cited posts' sentences stand in for {cited}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--answers", type=Path, help="Other answers, laid out as recorded.jsonl.")
    parser.add_argument(
        "--fit-on", type=Path, nargs="*", default=[], help="More answers to fit on."
    )
    parser.add_argument("--checks", type=Path, nargs="*", default=[RECORDED_CHECKS])
    parser.add_argument("--requests", type=Path, help="Write the checks that have no answer here.")
    parser.add_argument("--labelled", action="store_true", help="Only the model-labelled suites.")
    options = parser.parse_args()
    data = options.data
    files = [data / "recorded-2.jsonl", *options.fit_on]
    fitted = [record for file in files for record in load_records(file, data)]
    calibrations = held_out_calibrations(
        data, fitted, load_checks(options.checks), write=options.write
    )
    records = load_records(options.answers, data) if options.answers else fitted
    if options.labelled:
        records = [record for record in records if record.in_suite]
    checks = load_checks(options.checks)
    columns = (figures(records, calibrations, kind) for kind in (checks, None))
    rows = [
        [name, f"{checked:.3f} ({count})", f"{alone:.3f} ({count_alone})"]
        for (name, checked, count), (_, alone, count_alone) in zip(*columns, strict=True)
        if count
    ]
    print_table(("", "By default", "--no-check"), rows)
    print("", *standing_in(records, calibrations), sep="\n")
    print(f"{len(checks.missing)} checks have no recorded answer, and were left unmade.")
    if options.requests:
        lines = (
            json.dumps({"id": key, "messages": list(map(asdict, request.messages))}) + "\n"
            for key, request in checks.missing.items()
        )
        options.requests.write_text("".join(lines))


if __name__ == "__main__":
    main()
