"""The embedded model's default way against giving it each whole thread, on the same threads.

The whole-thread way gets one request a thread, with no re-ask to slow it, and the same verifier.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.real_suites import add_data_option, load
from summarizer.evaluation.suite import LabelledTopic, Suite
from summarizer.job import Job, Outcome
from summarizer.labels.label import facts_kept
from summarizer.llm.client import Client, open_client
from summarizer.llm.faults import AskFailed
from summarizer.llm.request import Reply, Request
from summarizer.pipeline import consult, prepare
from summarizer.run.plan import Plan, make_plan
from summarizer.run.settings import Settings

WHOLE = Settings(model="local", prompt="full", context=8192, budget=8192, concurrency=1)


class WithoutReasks(Client):
    def __init__(self, client: Client) -> None:
        vars(self).update(vars(client))

    async def ask(self, request: Request[Any], **options: Any) -> Reply[Any]:
        if any(message.role == "assistant" for message in request.messages):
            raise AskFailed("No re-asks.")
        return await super().ask(request, **options)


async def outcomes(cases: Sequence[LabelledTopic], plan: Plan, *, reask: bool) -> list[Outcome]:
    assert plan.model is not None
    async with open_client(plan.model) as opened:
        client = opened if reask else WithoutReasks(opened)

        async def one(case: LabelledTopic) -> Outcome:
            outcome = prepare(Job(case.topic), plan.recipe)
            if outcome.prepared is None:
                return outcome
            try:
                return await consult(outcome.prepared, plan.recipe, client)
            except AskFailed as failure:
                return Outcome(identity=case.topic.identity, failure=str(failure))

        return await asyncio.gather(*map(one, cases))


def measure(name: str, cases: Sequence[LabelledTopic], settings: Settings, *, reask: bool) -> float:
    with tempfile.TemporaryDirectory() as cache:
        plan = make_plan(replace(settings, cache=Path(cache)))
        started = time.monotonic()
        results = asyncio.run(outcomes(cases, plan, reask=reask))
        rate = 3600 * len(cases) / (time.monotonic() - started)
    rows = [(case.label, result.entry) for case, result in zip(cases, results, strict=True)]
    right = sum(e is not None and bool(e.fix) == label.has_fix for label, e in rows)
    facts = statistics.mean(facts_kept(a, e and e.fix) or 0 for a, e in rows if a.key_facts)
    worded = sum(e is not None and e.fix_origin == "model" for _, e in rows)
    failed = sum(e is None for _, e in rows)
    print(f"| {name} | {rate:.0f} | {right} | {facts:.2f} | {worded} | {failed} |", flush=True)
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("--limit", type=int, default=3, help="Threads a suite.")
    options = parser.parse_args()
    cases = [
        case
        for name, labelled in load(options.data).labelled.items()
        for case in Suite(name=name, cases=tuple(labelled)).sample(options.limit).cases
    ]
    print(f"| {len(cases)} threads | An hour | Fix or none right | Key facts | Worded | Failed |")
    print("|---|---|---|---|---|---|")
    ours = measure("Default", cases, Settings(model="local"), reask=True)
    whole = measure("Whole thread", cases, WHOLE, reask=False)
    print(f"\nRatio: {ours / whole:.1f} (target: 2)")


if __name__ == "__main__":
    main()
