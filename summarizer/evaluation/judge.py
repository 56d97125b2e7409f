"""Has a second model grade each entry's cause and fix against the label's."""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from summarizer.errors import RunStopped, StorageError, ThreadFailed, UsageError
from summarizer.evaluation.scoring import Scored
from summarizer.evaluation.suite import Suite
from summarizer.llm.client import Client, open_client
from summarizer.llm.prices import Price
from summarizer.llm.request import Message, Request
from summarizer.llm.target import Target, resolve_target
from summarizer.llm.usage import Usage
from summarizer.run.loop import INTERRUPTED
from summarizer.run.settings import Settings

POINTS = {"right": 1.0, "partly": 0.5, "wrong": 0.0}
VERDICT_TOKENS = 150
MOST_CHARACTERS = 6000  # Of a reference or a candidate.


class Verdict(BaseModel):
    reason: str
    grade: Literal["right", "partly", "wrong"]


@dataclass(frozen=True, slots=True)
class Judge:
    target: Target
    settings: Settings


@dataclass(slots=True)
class Judged:
    threads: list[Scored]
    usage: Usage = field(default_factory=Usage)
    failures: list[tuple[Scored, str]] = field(default_factory=list)
    stopped: str | None = None


@dataclass(frozen=True, slots=True)
class _Question:
    index: int
    measure: str
    field: str
    title: str
    reference: str
    candidate: str | None


def choose_judge(
    model: str, settings: Settings, suites: Sequence[Suite], *, notify: Callable[[str], None]
) -> Judge:
    """The judge shares the endpoint, cache and limits of the model under test."""
    if not any(c.label.fix or c.label.root_cause for suite in suites for c in suite.cases):
        raise UsageError('--judge has no reference: no label has a "fix" or a "root_cause".')
    own = replace(settings, model=model, prompt=None, max_cost=None)
    if settings.model not in (model, "none"):
        own = replace(own, context=None, price=None)  # These describe the model under test.
    target = resolve_target(own, notify=notify)
    if target is None:
        raise UsageError("--judge needs a model: an API model name, a GGUF file or 'local'.")
    if settings.price and target.price is None:
        target = replace(target, given_price=Price(*settings.price))
    if settings.max_cost is not None:
        target.price_for_cap()  # Refuses an unknown price before the run has spent anything.
    notify(f"Judge: {target.name}; {target.destination}.")
    return Judge(target, own)


def judge_threads(
    threads: Sequence[Scored],
    judge: Judge,
    *,
    max_cost: float | None,
    notify: Callable[[str], None],
    advance: Callable[[], None],
) -> Judged:
    result = Judged(list(threads))

    async def work(client: Client, queue: Iterator[_Question]) -> None:
        for question in queue:
            try:
                points = await _grade(question, client, judge.target)
            except ThreadFailed as error:
                # The judge's fault, not the entry's, so the field is left unscored.
                result.failures.append((threads[question.index], f"The judge failed: {error}"))
            else:
                scored = result.threads[question.index]
                after = scored.after | {question.measure: points}
                result.threads[question.index] = replace(scored, after=after)
            advance()

    async def judge_all(queue: Iterator[_Question]) -> None:
        settings = replace(judge.settings, max_cost=max_cost)
        async with open_client(judge.target, settings, notify=notify) as client:
            workers = settings.concurrency or judge.target.concurrency
            try:
                # Every worker is awaited, so that replies already paid for reach the cache.
                endings = await asyncio.gather(
                    *(work(client, queue) for _ in range(workers)), return_exceptions=True
                )
            finally:
                result.usage = client.usage
        for ending in endings:
            if ending is not None:
                raise ending

    try:
        if questions := list(_questions(threads)):
            asyncio.run(judge_all(iter(questions)))
    except (RunStopped, StorageError) as error:
        result.stopped = f"The judge stopped: {error}"
    except KeyboardInterrupt:
        result.stopped = INTERRUPTED
    return result


def fields_to_judge(threads: Sequence[Scored]) -> int:
    return sum(1 for _ in _questions(threads))


def _questions(threads: Sequence[Scored]) -> Iterator[_Question]:
    for index, scored in enumerate(threads):
        label, entry = scored.case.label, scored.outcome.entry
        title = entry.title if entry else ""
        if label.root_cause:
            cause = entry.root_cause if entry else None
            yield _Question(index, "judged_cause", "root cause", title, label.root_cause, cause)
        if label.fix:
            fix = entry.fix if entry else None
            yield _Question(index, "judged_fix", "fix", title, label.fix, fix)


async def _grade(question: _Question, client: Client, target: Target) -> float:
    if not question.candidate:
        return POINTS["wrong"]

    def shrink(tokens: int) -> Request[Verdict]:
        characters = MOST_CHARACTERS
        while (request := _request(question, target, characters)).prompt_tokens > tokens:
            characters //= 2
            if not characters:
                raise ThreadFailed("its context is too small for the instructions.")
        return request

    reply = await client.ask(shrink(target.context - VERDICT_TOKENS), shrink=shrink)
    return POINTS[reply.answer.grade]


def _request(question: _Question, target: Target, characters: int) -> Request[Verdict]:
    instructions = (files(__package__) / "templates" / "judge.md").read_text(encoding="utf-8")
    material = json.dumps(
        {
            "field": question.field,
            "title": question.title,
            "reference": question.reference[:characters],
            "candidate": (question.candidate or "")[:characters],
        },
        ensure_ascii=False,
    )
    return Request(
        messages=(Message("system", instructions), Message("user", material)),
        answer_type=Verdict,
        max_tokens=VERDICT_TOKENS,
        prompt_tokens=target.vocabulary.count(f"{instructions}\n{material}"),
    )
