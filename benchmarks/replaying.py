"""Takes a large model's recorded answers and checks through the pipeline, with no server."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from benchmarks.real_suites import ROOT
from summarizer.ask.answers import CheckAnswer
from summarizer.ask.check import Checker
from summarizer.ask.prompt import load_prompt
from summarizer.ask.reader import DEFAULT_BUDGET, FullReader
from summarizer.ask.step import tokens_in
from summarizer.entry import Entry
from summarizer.evaluation.label_file import read_labels
from summarizer.job import Job, Outcome, Recipe
from summarizer.labels.label import Label
from summarizer.llm.client import Client
from summarizer.llm.faults import AskFailed
from summarizer.llm.request import Reply, Request, Usage
from summarizer.llm.tokens import estimate
from summarizer.pipeline import consult, prepare
from summarizer.score.calibration import Calibration
from summarizer.sources import Topic, scan
from summarizer.thread import digest

MODEL = "a large model"
PAIRS = "pytorch-pairs"
CLAIMS_START = "The entry claims:"


@dataclass(frozen=True, kw_only=True)
class Record:
    """A thread, the model's answer about it, and what is known to be right."""

    suite: str
    topic: Topic  # Without its accepted marks.
    answer: dict[str, Any]
    label: Label | None
    in_suite: bool  # Whether the label is the suite's own, which has key facts.
    statuses: tuple[str, ...]  # What each of several blind passes called the thread, if any did.
    accepted: tuple[int, ...]  # The posts that the forum's members marked.
    faithful: bool  # Whether an audit, if there was one, found no fault in the answer.
    wrong: dict[str, Any] | None  # The `kind` of a wrong twin, and its `changes` to the answer.

    @property
    def topic_id(self) -> int:
        return self.topic.identity.topic_id

    @property
    def twin(self) -> "Record":
        assert self.wrong
        return replace(self, answer=self.answer | self.wrong["changes"])


@dataclass(frozen=True)
class Replayed:
    record: Record
    outcome: Outcome
    entry: Entry
    requests: list[Request[Any]]


@dataclass
class Checks:
    """A model's verdicts, by a hash of the thread's id and the claims that it was shown."""

    verdicts: dict[str, dict[str, Any]]
    otherwise: dict[str, Any] | None = None  # The verdict where none is recorded.
    missing: dict[str, Request[Any]] = field(default_factory=dict)

    def answer(self, record: Record, request: Request[Any]) -> dict[str, Any]:
        claims = request.messages[-1].content.rpartition(CLAIMS_START)[2]
        key = digest([record.suite, record.topic_id, claims])[:10]
        if verdict := self.verdicts.get(key, self.otherwise):
            return verdict
        self.missing[key] = request
        raise AskFailed("No check is recorded.")


@dataclass
class _RecordedClient:
    """A second request gets the first answer again, which is the worst that a model can do."""

    record: Record
    checks: Checks | None
    requests: list[Request[Any]] = field(default_factory=list)

    async def ask(self, request: Request[Any], **options: object) -> Reply[Any]:
        self.requests.append(request)
        answer = self.record.answer
        if self.checks and request.answer_type is CheckAnswer:
            answer = self.checks.answer(self.record, request)
        return Reply(answer=request.answer_type.model_validate(answer), usage=Usage())


def read_lines(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def load_checks(files: Sequence[Path]) -> Checks:
    return Checks({line.pop("id"): line for file in files for line in read_lines(file)})


def load_records(file: Path, data: Path) -> list[Record]:
    lines = read_lines(file)
    suites = sorted({line["suite"] for line in lines})
    return [record for suite in suites for record in _records_of(suite, lines, data)]


def replay(
    records: Sequence[Record], calibration: Calibration, checks: Checks | None
) -> list[Replayed]:
    """Without `checks`, this is a run with --no-check."""
    prompt, vocabulary = load_prompt("full"), estimate()
    overhead = tokens_in(prompt.render({"title": "", "thread": ""}), vocabulary)
    recipe = Recipe(
        model=MODEL,
        reader=FullReader(
            prompt=prompt, vocabulary=vocabulary, overhead=overhead, budget=DEFAULT_BUDGET
        ),
        own_calibration=calibration.model_dump_json(),
        checker=Checker(own=True, budget=DEFAULT_BUDGET) if checks else None,
    )

    async def replayed(record: Record) -> Replayed:
        outcome, client = prepare(Job(record.topic), recipe), _RecordedClient(record, checks)
        if outcome.prepared:
            outcome = await consult(outcome.prepared, recipe, cast(Client, client))
        assert outcome.entry
        return Replayed(record, outcome, outcome.entry, client.requests)

    async def each() -> list[Replayed]:
        return [await replayed(record) for record in records]

    return asyncio.run(each())


def _records_of(suite: str, lines: Sequence[dict[str, Any]], data: Path) -> Iterator[Record]:
    wanted = {line["topic_id"]: line for line in lines if line["suite"] == suite}
    own = _labels_in(data / suite / "labels.jsonl")
    labels = _labels_in(ROOT / "evals" / "extra-labels" / f"{suite}.jsonl") | own
    with scan([data / suite / "dumps"]) as dump:
        for topic in dump:
            if line := wanted.get(topic.identity.topic_id):
                posts = topic.to_thread().posts
                audits = (line.get(f) for f in ("fix_faithful", "cause_faithful", "confirmed_ok"))
                yield Record(
                    suite=suite,
                    topic=topic.without_marks(),
                    answer=line["answer"],
                    label=labels.get(topic.identity.topic_id),
                    in_suite=topic.identity.topic_id in own,
                    statuses=tuple(line.get("statuses", ())),
                    # With a single reply, a mark says nothing of which post is right.
                    accepted=tuple(p.number for p in posts if p.accepted and suite != PAIRS),
                    faithful=False not in audits,
                    wrong=line.get("wrong"),
                )


def _labels_in(file: Path) -> dict[int, Label]:
    return {row.label.topic_id: row.label for row in read_labels(file)[0] if row.label.status}
