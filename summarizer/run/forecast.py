"""What a run would send, cost and take, found without sending anything."""

import logging
import math
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from summarizer.ask.prompt import SHIPPED
from summarizer.ask.reader import PreparedThread
from summarizer.entry import Frozen, Provenance
from summarizer.errors import RunStopped, UsageError
from summarizer.job import Job, Outcome
from summarizer.kb import KnowledgeBase
from summarizer.llm.request import Usage
from summarizer.llm.sender import expected_usage
from summarizer.messages import counted, dollars
from summarizer.run.backlog import Backlog, find_backlog
from summarizer.run.plan import Plan
from summarizer.run.selection import Selection
from summarizer.run.threads import run_threads
from summarizer.sources import Dump, describe_notices
from summarizer.thread import Identity

logger = logging.getLogger(__name__)

# Assumptions, stated wherever a forecast is shown. docs/performance.md has the embedded model's.
EMBEDDED_SECONDS = 20.0  # A request, on two cores. It is 8 to 30, by the processor.
SERVER_SECONDS = 4.0  # A reply.
BATCH_SECONDS = 24 * 3600.0
LOCAL_THREADS_A_SECOND = 150
NOTICE_SAMPLE = 200  # Replaying every stored entry for a notice would double a long run's work.


class Forecast(Frozen):
    schema_version: int = 1
    dry_run: bool = True
    model: str
    prompt: str | None
    threads: int
    filtered_out: int
    unchanged: int
    to_summarize: int
    cache_hits: int
    requests: int
    checks: int  # Of the requests.
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # USD; None when the price is unknown.
    seconds: float
    token_counting: str | None
    damaged_input: bool
    warnings: tuple[str, ...]
    check: str | None  # The model that checks.


def forecast(dump: Dump, selection: Selection, plan: Plan) -> Forecast:
    with ExitStack() as stack:
        try:
            kb = stack.enter_context(KnowledgeBase.open(selection.kb))
        except UsageError:
            kb = None  # There is none yet, and a dry run creates nothing.
        backlog = find_backlog(dump, kb, selection, plan, dry_run=True)
        warn_of_asking_again(backlog, plan)
        usage = _replay(backlog, plan).usage
    return Forecast(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=backlog.threads,
        filtered_out=backlog.filtered_out,
        unchanged=backlog.unchanged,
        to_summarize=len(backlog),
        cache_hits=usage.cache_hits,
        requests=usage.requests,
        checks=usage.checks,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost=usage.cost,
        seconds=round(_seconds(plan, len(backlog), usage), 1),
        token_counting=plan.model.vocabulary.description if plan.model else None,
        damaged_input=any(notice.damage for notice in dump.notices),
        warnings=tuple(describe_notices(dump.notices)),
        check=plan.recipe.checking_model,
    )


def warn_of_asking_again(backlog: Backlog, plan: Plan) -> None:
    """Says how many stored entries of unchanged threads need new requests, why, at what cost, and
    how to avoid it."""
    kb, places = backlog.kb, sorted(backlog.remade)
    if not (kb and places) or (plan.settings.offline and not plan.delivery.requests):
        return
    sample = set(places[:: math.ceil(len(places) / NOTICE_SAMPLE)])
    replay = _replay(replace(backlog, places=sample), plan)
    if not replay.waiting:
        return
    scale, usage = len(places) / len(sample), replay.usage
    roughly = "roughly " if scale > 1 else ""
    reasons = Counter(
        _reason(kb.entry(stored.entry_id).provenance, plan, for_check=for_check)
        for identity, for_check in replay.waiting.items()
        if (stored := kb.lookup(identity))
    )
    entries = counted(round(len(replay.waiting) * scale), "stored entry", "stored entries")
    cost = "an unknown price" if usage.cost is None else f"about {dollars(usage.cost * scale)}"
    tokens = round((usage.prompt_tokens + usage.completion_tokens) * scale)
    requests = counted(round(usage.requests * scale), "request")
    lines = [
        f"this run asks again about {roughly}{entries}, although the threads have not changed. "
        f"That takes {roughly}{requests} and about {tokens:,} tokens, at {cost}.",
        *(f"  {round(count * scale):,}: {reason}" for reason, count in reasons.most_common()),
    ]
    logger.warning("\n".join(lines))


def _reason(made_with: Provenance, plan: Plan, *, for_check: bool) -> str:
    """Why an entry is asked about again, and how to avoid that."""
    if plan.settings.refresh:
        return "--refresh is given. Without it, the cached replies serve."
    if for_check:
        return "to be checked, from their cached answers. To avoid it, add --no-check."
    if made_with.model != plan.recipe.model:
        return f"written by {made_with.model}. To avoid it, name that --model, or another --kb."
    if made_with.prompt != plan.recipe.prompt_label:
        name = (made_with.prompt or "").partition("+")[0]
        option = f"add --prompt {name}" if name in SHIPPED else "give that prompt with --prompt"
        return f"made with the prompt {made_with.prompt}. To avoid it, {option}."
    return (
        "the cache lacks their replies. To avoid it, give the --cache, --base-url, --budget and "
        "--extra-body that they were made with."
    )


@dataclass(slots=True)
class _Replay:
    """What is left to send once threads have gone as far as the cache takes them."""

    plan: Plan
    usage: Usage = field(default_factory=Usage)
    waiting: dict[Identity, bool] = field(default_factory=dict)  # Whether for a check alone.

    def count(self, job: Job, outcome: Outcome) -> None:
        if outcome.awaited:
            self.waiting[job.topic.identity] = outcome.awaited.is_check
            if outcome.prepared and not outcome.awaited.is_check:
                self._expect_check(outcome.prepared)

    def _expect_check(self, prepared: PreparedThread) -> None:
        """A thread that has no answer yet may well get a fix, and so a check."""
        checker, model = self.plan.recipe.checker, self.plan.model
        if checker and model and (request := checker.expected_request(prepared)):
            model = checker.second if checker.second and checker.everything else model
            self.usage += expected_usage(request, model, batch=self.plan.delivery.in_batches)


def _replay(backlog: Backlog, plan: Plan) -> _Replay:
    replay = _Replay(plan)
    if plan.model:
        here = replace(plan.settings, scheduler=None)
        dry = replace(plan, settings=here, delivery=replace(plan.delivery, dry_run=True))
        totals = run_threads(backlog, dry, replay.count)
        if totals.stopped:
            raise RunStopped(totals.stopped)
        replay.usage += totals.usage
    return replay


def _seconds(plan: Plan, threads: int, usage: Usage) -> float:
    if plan.delivery.in_batches and usage.requests:
        return BATCH_SECONDS
    embedded = plan.model is not None and plan.model.embedded
    concurrency = plan.model.concurrency if plan.model else 1
    rpm, tpm = plan.settings.rpm, plan.settings.tpm
    return max(
        threads / LOCAL_THREADS_A_SECOND,
        usage.requests * (EMBEDDED_SECONDS if embedded else SERVER_SECONDS / concurrency),
        60 * usage.requests / rpm if rpm else 0,
        60 * (usage.prompt_tokens + usage.completion_tokens) / tpm if tpm else 0,
    )
