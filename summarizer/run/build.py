"""Brings a knowledge base up to date with dumps: chooses the threads, and stores the entries."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from summarizer.entry import STATUSES, Entry, Status
from summarizer.job import Job, Outcome
from summarizer.kb import KnowledgeBase
from summarizer.run.backend import open_backend, processes_for
from summarizer.run.loop import Progress, Totals, no_progress, work
from summarizer.run.plan import Notify, Plan, made_ready
from summarizer.run.report import FailedThread, RunReport
from summarizer.run.workers import forked_workers
from summarizer.sources import Dump, describe_notices, scan

SAMPLES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    paths: Sequence[Path]
    kb: Path
    forum: str | None = None
    match: re.Pattern[str] | None = None
    limit: int | None = None
    force: bool = False


@dataclass(slots=True)
class Backlog:
    """The threads of a dump that need work, by their place in it."""

    dump: Dump
    kb: KnowledgeBase | None
    places: set[int] = field(default_factory=set)
    filtered_out: int = 0
    unchanged: int = 0

    def jobs(self) -> Iterator[Job]:
        for place, topic in enumerate(self.dump if self.places else ()):
            if place in self.places:
                stored = self.kb.lookup(topic.identity) if self.kb else None
                yield Job(topic, self.kb.thread(stored.entry_id) if self.kb and stored else None)


def read_dumps(selection: Selection, cache: Path, notify: Notify) -> Dump:
    dump = scan(selection.paths, forum=selection.forum, skip=[selection.kb, cache])
    for line in describe_notices(dump.notices):
        notify(f"Warning: {line}")
    return dump


def find_backlog(dump: Dump, kb: KnowledgeBase | None, selection: Selection, plan: Plan) -> Backlog:
    backlog = Backlog(dump, kb)
    recipe = plan.recipe.digest()
    redo = selection.force or plan.settings.refresh
    for place, topic in enumerate(dump):
        stored = kb.lookup(topic.identity) if kb and not redo else None
        if selection.match and not topic.matches(selection.match):
            backlog.filtered_out += 1
        elif stored and (stored.fingerprint, stored.recipe) == (topic.fingerprint, recipe):
            backlog.unchanged += 1
        elif selection.limit is None or len(backlog.places) < selection.limit:
            backlog.places.add(place)
    return backlog


@dataclass(slots=True)
class Keeper:
    """The store stage. Each entry has its own transaction, so a killed run loses none."""

    kb: KnowledgeBase
    recipe: str
    statuses: Counter[Status] = field(default_factory=Counter)
    fallbacks: int = 0
    failures: list[FailedThread] = field(default_factory=list)
    samples: list[Entry] = field(default_factory=list)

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
        self.kb.store(entry, outcome.thread, fingerprint=job.topic.fingerprint, recipe=self.recipe)
        self.statuses[entry.status] += 1
        self.fallbacks += outcome.fell_back
        if entry.fix:
            ranked = sorted([*self.samples, entry], key=lambda e: (-(e.confidence or 0), e.id))
            self.samples = ranked[:SAMPLES]


def build(
    dump: Dump,
    selection: Selection,
    plan: Plan,
    started: float,
    progress: Progress = no_progress,
    *,
    may_fork: bool = False,
) -> RunReport:
    """Only the command `may_fork`: a program that calls the library may hold locks of its own."""
    plan = made_ready(plan)
    with (
        forked_workers(processes_for(plan, len(dump)) if may_fork else 0) as forked,
        KnowledgeBase.open(selection.kb, create=True) as kb,
        kb.writer_lock(),
    ):
        backlog = find_backlog(dump, kb, selection, plan)
        keeper, total = Keeper(kb, plan.recipe.digest()), len(backlog.places)
        backend = open_backend(plan, total, forked=forked)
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
        threads=len(dump),
        filtered_out=backlog.filtered_out,
        unchanged=backlog.unchanged,
        summarized=done,
        failed=failed,
        remaining=len(dump) - backlog.filtered_out - backlog.unchanged - done - failed,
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
    )
