"""How often a corrected share's 95% interval covers the truth, and how wide it is.

    python -m benchmarks.corrected_shares [--data FOLDER]

The simulation is seeded, and needs no data. The trial hides the accepted answers that Urho3D's
members marked, has the locator guess them with no model, and uncovers random samples of the marks.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from benchmarks.real_suites import add_data_option
from benchmarks.tables import print_table
from summarizer.ask.drafting import blank_entry
from summarizer.ask.extract import extract
from summarizer.entry import Provenance
from summarizer.locate.locator import locate
from summarizer.publish.report.prediction_powered import Answer, Pair, corrected_share
from summarizer.score.calibration import shipped_calibration
from summarizer.score.wilson import Interval, interval
from summarizer.sources import scan

SEED = 2026
NO_MODEL = Provenance(model="none", prompt=None, source="", pipeline_version=0)
THREADS, LABELLED, ROUNDS = 5000, 200, 4000
SHARES = (0.05, 0.1, 0.2, 0.3, 0.5)
ERROR_RATES = (0.05, 0.1, 0.25)
GROUP_SIZES = (0.2, 0.5)
ANSWERS: tuple[Answer, ...] = (None, False, True)
PAIRS = [Pair(*answers) for answers in product(ANSWERS, repeat=2)]

Counts = NDArray[np.int64]  # Threads for each of PAIRS.


@dataclass(frozen=True)
class Trial:
    truth: float
    corrected: Interval
    labels_alone: Interval
    model_alone: Interval


def trial(labelled: Counts, unlabelled: Counts, truth: float) -> Trial | None:
    known = dict(zip(PAIRS, labelled.tolist(), strict=True))
    by_label, by_model, guessed = Counter[Answer](), Counter[Answer](), Counter[Answer]()
    for pair, others in zip(PAIRS, unlabelled.tolist(), strict=True):
        guessed[pair.model] += others
        by_model[pair.model] += others + known[pair]
        by_label[pair.label] += known[pair]
    corrected = corrected_share(known, guessed)
    plain = (interval(each[True], each[True] + each[False]) for each in (by_label, by_model))
    return Trial(truth, corrected.interval, *plain) if corrected else None


def simulated(share: float, wrong: float, group: float, *, one_sided: bool) -> Iterator[Trial]:
    """The model errs independently about the share and, unless `group` is 1, about who is in the
    group. With `one_sided` it only ever overstates the share."""

    def chance(pair: Pair) -> float:
        misplaced = wrong if group < 1 else 0
        if pair.label is None:
            inside = share if pair.model else 1 - share
            return (1 - group) * (1 - misplaced if pair.model is None else misplaced * inside)
        actual = group * (share if pair.label else 1 - share)
        if pair.model is None:
            return actual * misplaced
        slip = wrong if not one_sided else 0 if pair.label else wrong / (1 - share)
        return actual * (1 - misplaced) * (1 - slip if pair.model == pair.label else slip)

    random, chances = np.random.default_rng(SEED), [chance(pair) for pair in PAIRS]
    for _ in range(ROUNDS):
        counts = (random.multinomial(size, chances) for size in (LABELLED, THREADS - LABELLED))
        if result := trial(*counts, truth=share):
            yield result


def coverage(trials: list[Trial], name: str = "corrected") -> float:
    return fmean(getattr(t, name)[0] <= t.truth <= getattr(t, name)[1] for t in trials)


def width(trials: list[Trial], name: str = "corrected") -> float:
    return fmean(getattr(t, name)[1] - getattr(t, name)[0] for t in trials)


def print_simulation() -> None:
    cases = {"All threads": (1.0, False), "All threads, errors on one side": (1.0, True)}
    cases |= {
        f"A group of {size:.0%} that the model assigns": (size, False) for size in GROUP_SIZES
    }
    rows = []
    for (name, (group, one_sided)), wrong in product(cases.items(), ERROR_RATES):
        by_share = [list(simulated(s, wrong, group, one_sided=one_sided)) for s in SHARES]
        cells = (f"{coverage(t):.3f}; {width(t) / width(t, 'labels_alone'):.2f}" for t in by_share)
        rows.append([name, f"{wrong:.0%}", *cells])
    print("Each cell has the coverage, and the width against the labels alone.")
    print_table(("Share of", "Model wrong in", *(f"Share {share}" for share in SHARES)), rows)


def print_real_trial(dumps: Path) -> None:
    """The share is of the threads that have an accepted answer. The guess is that the entry,
    made with the marks hidden, has a confirmed fix."""
    found = Counter[Pair]()
    with scan([dumps]) as dump:
        for topic in dump:
            thread = topic.to_thread()
            located = locate(thread.without_marks(), shipped_calibration().locator)
            entry = extract(blank_entry(located, NO_MODEL), located).entry
            found[Pair(entry.status == "confirmed", any(p.accepted for p in thread.posts))] += 1
    counts = np.array([found[pair] for pair in PAIRS])
    truth = sum(count for pair, count in found.items() if pair.label) / found.total()
    guessed = sum(count for pair, count in found.items() if pair.model) / found.total()
    print(f"\nUrho3D: {found.total():,} threads; {truth:.3f} accepted, {guessed:.3f} guessed.")
    random, rows = np.random.default_rng(SEED), []
    for size in (50, 100, 200):
        samples = (random.multivariate_hypergeometric(counts, size) for _ in range(ROUNDS))
        trials = [t for sample in samples if (t := trial(sample, counts - sample, truth))]
        names = ("model_alone", "labels_alone", "corrected")
        rows.append(
            [f"{size}", *(f"{coverage(trials, n):.3f}; {width(trials, n):.3f}" for n in names)]
        )
    print("Each cell has the coverage and the mean width.")
    print_table(("Labelled", "The entries alone", "The labels alone", "Corrected"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    dumps = parser.parse_args().data / "urho3d" / "dumps"
    print_simulation()
    if not dumps.is_dir():
        raise SystemExit(f"Skipped the trial: there is no {dumps}. Give the folder as --data.")
    print_real_trial(dumps)


if __name__ == "__main__":
    main()
