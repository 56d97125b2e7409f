"""Has a second model grade each entry's cause and fix against the label's."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Literal, Self

from pydantic import BaseModel

from summarizer.ask.step import Step, Verified
from summarizer.errors import ThreadFailed, UsageError
from summarizer.evaluation.scoring import Scored
from summarizer.evaluation.suite import Suite
from summarizer.llm.model import Model, second_model
from summarizer.llm.request import Message, Request
from summarizer.llm.tokens import Vocabulary
from summarizer.run.loop import INTERRUPTED, Progress, Totals
from summarizer.run.plan import Plan
from summarizer.run.runner import open_runner
from summarizer.run.settings import Settings

logger = logging.getLogger(__name__)

POINTS = {"right": 1.0, "partly": 0.5, "wrong": 0.0}
VERDICT_TOKENS = 150
MOST_CHARACTERS = 6000  # The judge sees this much of a reference or a candidate.


class Verdict(BaseModel):
    reason: str
    grade: Literal["right", "partly", "wrong"]


@dataclass(frozen=True, slots=True)
class _TextPair:
    """A label's cause or fix, and the entry's that is graded against it."""

    index: int  # The thread's place among those that are judged.
    measure: str
    field: str
    title: str
    reference: str
    candidate: str | None


def choose_judge(name: str, settings: Settings, suites: Sequence[Suite]) -> Model:
    if not any(c.label.fix or c.label.root_cause for suite in suites for c in suite.cases):
        raise UsageError('--judge has no reference: no label has a "fix" or a "root_cause".')
    judge = second_model(name, settings)
    if judge is None:
        raise UsageError("--judge needs a model: an API model name, a GGUF file or 'local'.")
    logger.info(f"Judge: {judge.name}; {judge.destination}.")
    return judge


def judge_threads(
    threads: Sequence[Scored], judge: Model, plan: Plan, progress: Progress, suite: str
) -> tuple[list[Scored], list[tuple[Scored, str]], Totals]:
    """Gives the threads with their judged scores, and those on which the judge failed."""
    judged, failures = list(threads), []

    def grade(pair: _TextPair, points: float) -> None:
        scored = judged[pair.index]
        judged[pair.index] = replace(scored, after=scored.after | {pair.measure: points})

    asked: list[_TextPair] = []
    for pair in _text_pairs(threads):
        if pair.candidate:
            asked.append(pair)
        else:
            grade(pair, POINTS["wrong"])
    steps = [_Grading(pair, judge, judge.context - VERDICT_TOKENS) for pair in asked]
    with open_runner(judge, progress=progress, cap=plan.cap) as runner:
        verdicts = runner.run_steps(steps, title=f"Judging {suite}")
    totals = runner.totals
    for pair, verdict in zip(asked, verdicts, strict=True):
        if isinstance(verdict, ThreadFailed):
            # The entry is not to blame, so the field is left unscored.
            failures.append((threads[pair.index], f"The judge failed: {verdict}"))
        elif verdict:
            grade(pair, POINTS[verdict.grade])
    if totals.stopped not in (None, INTERRUPTED):
        totals.stopped = f"The judge stopped: {totals.stopped}"
    return judged, failures, totals


def _text_pairs(threads: Sequence[Scored]) -> Iterator[_TextPair]:
    for index, scored in enumerate(threads):
        label, entry = scored.case.label, scored.outcome.entry
        title = entry.title if entry else ""
        if label.root_cause:
            cause = entry.root_cause if entry else None
            yield _TextPair(index, "judged_cause", "root cause", title, label.root_cause, cause)
        if label.fix:
            fix = entry.fix if entry else None
            yield _TextPair(index, "judged_fix", "fix", title, label.fix, fix)


@dataclass(frozen=True)
class _Grading(Step[Verdict, Verdict]):
    pair: _TextPair
    judge: Model
    most_prompt_tokens: int

    @property
    def vocabulary(self) -> Vocabulary:
        return self.judge.vocabulary

    def within(self, prompt_tokens: int) -> Self:
        return replace(self, most_prompt_tokens=prompt_tokens)

    def request(self) -> Request[Verdict]:
        characters = MOST_CHARACTERS
        while characters:
            request = _request(self.pair, self.judge, characters)
            if request.prompt_tokens <= self.most_prompt_tokens:
                return request
            characters //= 2
        # Texts that are cut to nothing cannot be graded. The server will name the overflow.
        return _request(self.pair, self.judge, MOST_CHARACTERS)

    def verify(self, answer: Verdict) -> Verified[Verdict]:
        return Verified(answer)


def _request(pair: _TextPair, judge: Model, characters: int) -> Request[Verdict]:
    instructions = (files(__package__) / "templates" / "judge.md").read_text(encoding="utf-8")
    material = json.dumps(
        {
            "field": pair.field,
            "title": pair.title,
            "reference": pair.reference[:characters],
            "candidate": (pair.candidate or "")[:characters],
        },
        ensure_ascii=False,
    )
    return Request(
        messages=(Message("system", instructions), Message("user", material)),
        answer_type=Verdict,
        max_tokens=VERDICT_TOKENS,
        prompt_tokens=judge.vocabulary.count(f"{instructions}\n{material}"),
    )
