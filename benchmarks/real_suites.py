"""The real forum suites that the shipped coefficients are fitted and measured on."""

import argparse
import json
from dataclasses import dataclass, replace
from pathlib import Path

from summarizer.entry import Evidence
from summarizer.evaluation.calibrate import examples_of
from summarizer.evaluation.fit_locator import Example
from summarizer.evaluation.label_file import read_labels
from summarizer.evaluation.suite import LabelledTopic, load_suite
from summarizer.sources import scan

ROOT = Path(__file__).parent.parent
FITTED = ("urho3d", "pytorch-pairs", "foundationdb")
MARKED = {
    "Urho3D": "urho3d",
    "Stack Exchange": "stackexchange/dumps",
    "GitHub Discussions": "github-discussions/rebuilt-graphql",
}


@dataclass(frozen=True)
class RealSuites:
    labelled: dict[str, list[LabelledTopic]]  # Model labels with reference text and key facts.
    extra: list[LabelledTopic]  # evals/extra-labels: model labels of status, fix posts and causes.
    marked: dict[str, list[LabelledTopic]]  # Accepted answers, by site.
    quotes: dict[tuple[int, str], tuple[Evidence, ...]]  # A large model's, by topic id and title.

    @property
    def accepted(self) -> list[LabelledTopic]:
        return self.marked["Urho3D"]

    @property
    def with_key_facts(self) -> list[LabelledTopic]:
        return [case for cases in self.labelled.values() for case in cases]

    def examples(self) -> list[Example]:
        """All that the locator learns from."""
        marked = [case for cases in self.marked.values() for case in cases]
        return [
            replace(e, quotes=self.quotes.get((e.thread.topic_id, e.thread.title), ()))
            for e in examples_of([*self.with_key_facts, *self.extra, *marked])
        ]


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")


def load(data: Path) -> RealSuites:
    if not data.is_dir():
        raise SystemExit(
            f"Skipped: the real suites are not in {data}. Give their folder as --data."
        )
    extra = []
    for name in FITTED:
        lines, _ = read_labels(ROOT / "evals" / "extra-labels" / f"{name}.jsonl")
        labels = {line.label.topic_id: line.label for line in lines}
        with scan([data / name / "dumps"]) as dump:
            extra += [
                LabelledTopic(topic.without_marks(), labels[topic.identity.topic_id])
                for topic in dump
                if topic.identity.topic_id in labels
            ]
    return RealSuites(
        labelled={name: list(load_suite(data / name, accepted=False).cases) for name in FITTED},
        extra=extra,
        marked={
            site: list(load_suite(data / folder, accepted=True).cases)
            for site, folder in MARKED.items()
        },
        quotes=_recorded_quotes(data / "recorded.jsonl"),
    )


def _recorded_quotes(file: Path) -> dict[tuple[int, str], tuple[Evidence, ...]]:
    rows = map(json.loads, file.read_bytes().splitlines())
    return {
        (row["topic_id"], row["title"]): tuple(Evidence(**q) for q in row["answer"]["evidence"])
        for row in rows
        if row["fix_faithful"]
    }
