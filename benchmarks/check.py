"""Measures `--check` on 100 faithful recorded answers and their twins, through batch files.

The first run writes the checking model's requests into FOLDER. Have a model answer them, save its
results there as `*.results.jsonl`, and run this again for the figures.
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import summarizer
from benchmarks.measure import measure
from benchmarks.real_suites import add_data_option
from benchmarks.recorded import (
    Answer,
    Record,
    completion_for,
    load_records,
    plain_title,
    write_dumps,
)
from benchmarks.replay_figures import is_stopped, mean
from benchmarks.tables import print_table
from summarizer.entry import Entry

THREADS = 100
SEED = 1
WRITER, CHECKER = "recorded", "checker"
AUDITS = ("fix_faithful", "cause_faithful", "confirmed_ok")
MODES = {
    "No check": [],
    "--check": ["--check", CHECKER],
    "--check-all": ["--check", CHECKER, "--check-all"],
}


def run(
    records: Sequence[Record], answers: Mapping[str, Answer], options: list[str], folder: Path
) -> tuple[list[Entry], list[str]]:
    """The entries in the records' order, or else the checking model's unanswered requests."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        requests, replayed = scratch / "requests.jsonl", scratch / "replayed.jsonl"
        command = [
            sys.executable,
            "-m",
            "summarizer",
            "batch",
            write_dumps(scratch / "in", records),
        ]
        command += ["--model", WRITER, "--kb", scratch / "kb", "--cache", scratch / "cache"]
        command += ["--requests", requests, "--json", *options]
        results: list[Path] = []
        while True:
            done = measure([*command, *(part for path in results for part in ("--results", path))])
            files = map(Path, json.loads(done.stdout)["batch"]["request_files"])
            lines = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
            recorded = [line for line in lines if line["body"]["model"] == WRITER]
            if not recorded:
                break
            with replayed.open("a") as file:
                for line in recorded:
                    response = {"status_code": 200, "body": completion_for(line["body"], answers)}
                    print(
                        json.dumps({"custom_id": line["custom_id"], "response": response}),
                        file=file,
                    )
            results = [replayed, *sorted(folder.glob("*.results.jsonl"))]
        if lines:
            return [], [json.dumps(line) for line in lines]
        entries = {plain_title(entry.title): entry for entry in summarizer.entries(scratch / "kb")}
    return [entries[record.title] for record in records], []


def claims_of(entry: Entry) -> tuple[object, ...]:
    return entry.fix, entry.root_cause, entry.status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_data_option(parser)
    options = parser.parse_args()
    sound = [
        record
        for record in load_records(options.data)
        if record.twin_kind and False not in (record.line[audit] for audit in AUDITS)
    ]
    records = random.Random(SEED).sample(sound, THREADS)
    sides = {
        "faithful": {record.title: record.answer for record in records},
        "twins": {record.title: record.twin for record in records},
    }
    options.folder.mkdir(exist_ok=True)
    made: dict[tuple[str, str], list[Entry]] = {}
    waiting = 0
    for side, answers in sides.items():
        made[side, "--check-all"], lines = run(
            records, answers, MODES["--check-all"], options.folder
        )
        (options.folder / f"{side}.requests.jsonl").write_text("".join(f"{x}\n" for x in lines))
        waiting += len(lines)
    if waiting:
        raise SystemExit(f"{waiting} requests wait in {options.folder}.")
    rows = []
    for mode, flags in MODES.items():
        for side, answers in sides.items():
            if (side, mode) not in made:
                made[side, mode], _ = run(records, answers, flags, options.folder)
        pairs = zip(made["faithful", "No check"], made["faithful", mode], strict=True)
        figures = (
            mean("Twins stopped", map(is_stopped, records, made["twins", mode])),
            mean("Faithful entries kept", (claims_of(a) == claims_of(b) for a, b in pairs)),
            mean("... still doubted", (bool(entry.doubts) for entry in made["faithful", mode])),
        )
        rows.append([mode, *(f"{value:.2f}" for _, value, _ in figures)])
    print_table(("", *(name for name, _, _ in figures)), rows)


if __name__ == "__main__":
    main()
