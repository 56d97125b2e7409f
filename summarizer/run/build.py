"""Brings a knowledge base up to date with dumps: runs the threads, and stores the entries."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from summarizer.entry import STATUSES, Entry, Status
from summarizer.job import Job, Outcome, Recipe
from summarizer.kb import KnowledgeBase
from summarizer.run.backend import open_backend
from summarizer.run.backlog import Backlog, find_backlog
from summarizer.run.loop import Progress, Totals, no_progress, work
from summarizer.run.plan import Plan, made_ready
from summarizer.run.report import FailedThread, RunReport
from summarizer.run.selection import Selection
from summarizer.run.workers import Pool
from summarizer.sources import Dump, describe_notices

SAMPLES = 3


@dataclass(slots=True)
class Keeper:
    """The store stage. Each entry has its own transaction, so a killed run loses none."""

    kb: KnowledgeBase
    recipe: str
    statuses: Counter[Status] = field(default_factory=Counter)
    fallbacks: int = 0
    doubted: int = 0
    masked: int = 0
    failures: list[FailedThread] = field(default_factory=list)
    samples: list[Entry] = field(default_factory=list)

    @classmethod
    def of(cls, kb: KnowledgeBase, recipe: Recipe) -> Self:
        kb.declare_fields(recipe.prompt_label or recipe.model, recipe.reader.fields)
        return cls(kb, recipe.digest())

    def keep(self, job: Job, outcome: Outcome) -> None:
        identity = job.topic.identity
        if outcome.entry is None or outcome.thread is None:
            cause = outcome.failure or ""
            self.kb.record_failure(identity, cause)
            failure = FailedThread(topic_id=identity.topic_id, forum=identity.forum, cause=cause)
            self.failures.append(failure)
            return
        stored = self.kb.lookup(identity)
        entry_id = stored.entry_id if stored else self.kb.new_id(identity)
        entry = outcome.entry.model_copy(update={"id": entry_id})
        # With no recipe, the next run takes the thread up again and asks for the missing check.
        recipe = "" if outcome.unchecked else self.recipe
        self.kb.store(entry, outcome.thread, fingerprint=job.topic.fingerprint, recipe=recipe)
        self.statuses[entry.status] += 1
        self.fallbacks += outcome.fell_back
        self.doubted += bool(entry.doubts)
        self.masked += outcome.thread.masked
        if entry.fix:
            ranked = sorted([*self.samples, entry], key=lambda e: (-(e.confidence or 0), e.id))
            self.samples = ranked[:SAMPLES]


def build(
    dump: Dump,
    selection: Selection,
    plan: Plan,
    started: float,
    progress: Progress = no_progress,
    pool: Pool | None = None,
) -> RunReport:
    plan = made_ready(plan)
    with KnowledgeBase.open(selection.kb, create=True) as kb, kb.writer_lock():
        backlog = find_backlog(dump, kb, selection, plan)
        keeper, total = Keeper.of(kb, plan.recipe), len(backlog.places)
        backend = open_backend(plan, total, pool=pool)
        totals = work(
            backlog.jobs(), plan, keeper.keep, total=total, progress=progress, backend=backend
        )
        return report_of(backlog, keeper, totals, selection, plan, started)


def report_of(
    backlog: Backlog,
    keeper: Keeper,
    totals: Totals,
    selection: Selection,
    plan: Plan,
    started: float,
) -> RunReport:
    dump, usage = backlog.dump, totals.usage
    done, failed = keeper.statuses.total(), len(keeper.failures)
    return RunReport(
        kb=str(selection.kb),
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=backlog.threads,
        filtered_out=backlog.filtered_out,
        unchanged=backlog.unchanged,
        summarized=done,
        failed=failed,
        remaining=backlog.threads - backlog.filtered_out - backlog.unchanged - done - failed,
        statuses={status: keeper.statuses[status] for status in STATUSES},
        fallbacks=keeper.fallbacks,
        requests=usage.requests,
        cache_hits=usage.cache_hits,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost=usage.cost,
        seconds=round(time.monotonic() - started, 2),
        stopped=totals.stopped,
        damaged_input=any(notice.damage for notice in dump.notices),
        warnings=tuple(describe_notices(dump.notices)),
        failures=tuple(keeper.failures),
        samples=tuple(keeper.samples),
        doubted=keeper.doubted,
        withdrawn=backlog.withdrawn,
        held_back=keeper.kb.held_back(),
        masked=keeper.masked,
    )
