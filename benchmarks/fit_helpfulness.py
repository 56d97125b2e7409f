"""Fits the shipped chance that an entry helps an asker, on evals/helpful-entries.jsonl.

    python -m benchmarks.fit_helpfulness [--data DIR] [--kb DIR] [--recorded FILE] [--write]

It prints how helpful the replies are, cross-validated, at each least chance that could be asked of
them. --write replaces summarizer/answers/helpfulness.json.

The judged entries were a large model's for every thread. Its answers quote the forums and are not
shipped, so give a model's answers for the Urho3D and FoundationDB threads as --recorded.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, quantiles
from typing import Any

from benchmarks.real_suites import ROOT
from benchmarks.replaying import read_lines
from benchmarks.search_quality import add_forum_options, forum_kb, question_of, without_index
from benchmarks.tables import print_table
from summarizer.answers import Answerer
from summarizer.answers.helpfulness import FITS, SHIPPED, Fit, Signals, chance_of_any, fit_name
from summarizer.answers.offering import MOST_ENTRIES
from summarizer.answers.passages import PassageReader
from summarizer.evaluation.calibrate import FOLDS
from summarizer.evaluation.fit_linear import fit, yes_or_no
from summarizer.kb import KnowledgeBase

JUDGEMENTS = ROOT / "evals" / "helpful-entries.jsonl"
PENALTY = 0.2
LEAST_CHANCES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85)
# The chance that each verdict stands for. A reader of whole replies called all those helpful that
# held a `helpful` entry, and half of those whose best entry was a `perhaps`.
VERDICTS = {"helpful": 1.0, "perhaps": 0.5, "unhelpful": 0.0}


@dataclass(frozen=True)
class Question:
    topic_id: int
    fit_name: str
    judged: list[tuple[Signals, float]]  # Its candidates, each with the chance that it helps.


def questions(
    kb: KnowledgeBase, suite: str, lines: Sequence[dict[str, Any]], data: Path
) -> Iterator[Question]:
    """A query that was typed for another forum is asked too, and no entry helps with it."""
    answerer, entries = Answerer(kb), {entry.topic_id: entry for entry in kb.entries()}
    reader = PassageReader(kb.database)
    typed = {(r["suite"], r["topic_id"]): r["query"] for r in read_lines(data / "recorded.jsonl")}
    for line in lines:
        topic_id, is_own = line["topic_id"], line["suite"] == suite
        if line["asked"] == "typed":
            found = answerer.shortlist(typed[line["suite"], topic_id])
        elif is_own:
            entry = entries[topic_id]
            text = entry.title if line["asked"] == "title" else question_of(kb, entry)
            found = answerer.shortlist(text, entry)
        else:
            continue
        helps = {topic: chance for name, chance in VERDICTS.items() for topic in line[name]}
        judged = [
            (signals, helps[match.entry.topic_id] if is_own else 0.0)
            for match, signals in zip(found.candidates, found.signals(reader), strict=True)
            if not is_own or match.entry.topic_id in helps
        ]
        yield Question(topic_id, fit_name(found.query, found.candidates), judged)


def all_questions(data: Path, folder: Path, recorded: Sequence[Path]) -> dict[str, list[Question]]:
    """By the name of their fit. Each is asked with the index and without."""
    lines, found = read_lines(JUDGEMENTS), defaultdict(list)
    for suite, by_model in sorted({(line["suite"], line["by_model"]) for line in lines}):
        own = [line for line in lines if line["by_model"] == by_model]
        with forum_kb(data, suite, folder, recorded if by_model else None) as kb:
            asked = list(questions(kb, suite, own, data))
            with without_index(kb):
                asked += questions(kb, suite, own, data)
        for question in filter(lambda each: each.judged, asked):
            found[question.fit_name].append(question)
    return dict(sorted(found.items()))


def fitted(asked: Sequence[Question]) -> Fit:
    pairs = [pair for question in asked for pair in question.judged]
    floors = {
        name: round(quantiles([signals[name] for signals, _ in pairs], n=3)[0], 3)
        for name in pairs[0][0]
        if name.startswith("rivals.")
    }
    floored = Fit(weights={}, floors=floors).floored
    choices = [
        yes_or_no(floored(signals), answer, weight)
        for signals, helps in pairs
        for answer, weight in ((True, helps), (False, 1 - helps))
        if weight
    ]
    return Fit(weights=fit(choices, {}, penalty=PENALTY), floors=floors)


def fitted_without(fold: int, asked: Sequence[Question]) -> Fit:
    return fitted([each for each in asked if each.topic_id % FOLDS != fold])


def cross_validated(asked: Sequence[Question]) -> Iterator[tuple[float, float]]:
    """For each question, the chance given to its reply, and how helpful its best entry is."""
    for fold in range(FOLDS):
        model = fitted_without(fold, asked)
        for question in (each for each in asked if each.topic_id % FOLDS == fold):
            rated = sorted((model.chance(signals), helps) for signals, helps in question.judged)
            chances, helps = zip(*rated[-MOST_ENTRIES:], strict=True)
            yield chance_of_any(chances), max(helps)


def _share(helps: Sequence[float]) -> str:
    return f"{fmean(helps):.2f} of {len(helps)}" if helps else ""


def report(by_fit: dict[str, list[Question]]) -> None:
    replies = [list(cross_validated(asked)) for asked in by_fit.values()]
    rows = [
        [str(least), *(_share([helps for p, helps in each if p >= least]) for each in replies)]
        for least in LEAST_CHANCES
    ]
    print_table(("Least chance", *by_fit), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_forum_options(parser)
    parser.add_argument("--write", action="store_true", help="Replace the shipped weights.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        by_fit = all_questions(options.data, options.kb or Path(scratch), options.recorded)
    report(by_fit)
    if options.write:
        fits = {name: fitted(asked) for name, asked in by_fit.items()}
        SHIPPED.write_bytes(FITS.dump_json(fits, indent=1) + b"\n")


if __name__ == "__main__":
    main()
