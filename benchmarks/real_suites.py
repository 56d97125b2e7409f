"""The real forum suites that the shipped coefficients are fitted and measured on."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from summarizer.evaluation.labels import read_labels
from summarizer.evaluation.suite import LabelledTopic, load_suite
from summarizer.sources import scan

ROOT = Path(__file__).parent.parent
FITTED = ("urho3d", "pytorch-pairs", "foundationdb")


@dataclass(frozen=True)
class RealSuites:
    labelled: dict[str, list[LabelledTopic]]  # Model labels with reference text and key facts.
    extra: list[LabelledTopic]  # evals/extra-labels: model labels of status, fix posts and causes.
    accepted: list[LabelledTopic]  # Urho3D's accepted answers.

    @property
    def with_key_facts(self) -> list[LabelledTopic]:
        return [case for cases in self.labelled.values() for case in cases]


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
        accepted=list(load_suite(data / "urho3d", accepted=True).cases),
    )
