"""Brings a knowledge base up to date with dumps: runs the threads, and stores the entries."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from summarizer.entry import STATUSES, Entry, Status
from summarizer.job import Job, Outcome, Recipe
from summarizer.kb import KnowledgeBase
from summarizer.kb.knowledge_base import Stored
from summarizer.run.backlog import Backlog, find_backlog
from summarizer.run.forecast import warn_of_asking_again
from summarizer.run.loop import Progress, Totals, no_progress
from summarizer.run.plan import Plan, made_ready
from summarizer.run.record import record_of
from summarizer.run.report import BatchReport, FailedThread, RunReport, SuiteBatchReport
from summarizer.run.selection import Selection
from summarizer.run.threads import run_threads
from summarizer.sources import Dump, Topic, describe_notices
from summarizer.thread import Identity

SAMPLES = 3


@dataclass(slots=True)
class EntryWriter:
    """The store stage. Each entry has its own transaction, so a killed run loses none."""

    kb: KnowledgeBase
    recipe: Recipe
    digest: str  # The recipe's.
    statuses: Counter[Status] = field(default_factory=Counter)
    fallbacks: int = 0
    doubted: int = 0
    masked: int = 0
    unchecked: int = 0
    failures: list[FailedThread] = field(default_factory=list)
    samples: list[Entry] = field(default_factory=list)

    @classmethod
    def of(cls, kb: KnowledgeBase, recipe: Recipe) -> Self:
        kb.declare_fields(recipe.prompt_label or recipe.model, recipe.reader.fields)
        return cls(kb, recipe, recipe.digest())

    def write(self, job: Job, outcome: Outcome) -> None:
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
        if outcome.unchecked and (checked := self._checked_entry(stored, job.topic)):
            entry = checked  # The last verdict stands until there is a new one.
        else:
            # With no recipe, the next run takes the thread up again and asks for the missing check.
            digest = "" if outcome.unchecked else self.digest
            self.kb.store(entry, outcome.thread, fingerprint=job.topic.fingerprint, recipe=digest)
        self.statuses[entry.status] += 1
        self.fallbacks += outcome.fell_back
        self.doubted += bool(entry.doubts)
        self.unchecked += bool(outcome.unchecked)
        self.masked += outcome.thread.masked
        if entry.fix:
            ranked = sorted([*self.samples, entry], key=lambda e: (-(e.confidence or 0), e.id))
            self.samples = ranked[:SAMPLES]

    def _checked_entry(self, stored: Stored | None, topic: Topic) -> Entry | None:
        """The stored entry, if it is of the same posts, model and prompt, and was checked."""
        if not (stored and stored.recipe and stored.fingerprint == topic.fingerprint):
            return None
        entry = self.kb.entry(stored.entry_id)
        return entry if self.recipe.made_and_checked(entry) else None


def build(
    dump: Dump, selection: Selection, plan: Plan, started: float, progress: Progress = no_progress
) -> RunReport:
    """Gives a BatchReport where the plan's requests go in batches."""
    plan = made_ready(plan)
    with KnowledgeBase.open(selection.kb, create=True) as kb, kb.writer_lock():
        kb.reread_facts()
        backlog = find_backlog(dump, kb, selection, plan)
        warn_of_asking_again(backlog, plan)
        if backlog.left_by_limit:
            plan = replace(plan, delivery=replace(plan.delivery, part_of_a_job=True))
        writer = EntryWriter.of(kb, plan.recipe)
        totals = run_threads(backlog, plan, writer.write, progress=progress)
        kb.runs.record(record_of(backlog, selection, len(writer.failures)), selection.paths)
        report = report_of(backlog, writer, totals, selection, plan, started)
    return BatchReport(**dict(report), batch=totals.batch) if totals.batch else report


def fill_cache(topics: Sequence[Topic], plan: Plan, progress: Progress) -> SuiteBatchReport:
    """Gets an eval's replies through batches, and stores no entry."""
    ends: list[tuple[Identity, str | None]] = []  # Each thread, with the cause of its failure.
    totals = run_threads(
        [Job(topic) for topic in topics],
        plan,
        lambda job, outcome: ends.append((outcome.identity, outcome.failure)),
        progress=progress,
    )
    failures = tuple(
        FailedThread(topic_id=identity.topic_id, forum=identity.forum, cause=cause)
        for identity, cause in ends
        if cause
    )
    assert totals.batch is not None
    return SuiteBatchReport(
        model=plan.recipe.model,
        prompt=plan.recipe.prompt_label,
        threads=len(topics),
        ready=len(ends) - len(failures),
        failed=len(failures),
        **asdict(totals.usage),
        stopped=totals.stopped,
        failures=failures,
        batch=totals.batch,
    )


def report_of(
    backlog: Backlog,
    writer: EntryWriter,
    totals: Totals,
    selection: Selection,
    plan: Plan,
    started: float,
) -> RunReport:
    dump, usage = backlog.dump, totals.usage
    done, failed = writer.statuses.total(), len(writer.failures)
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
        statuses={status: writer.statuses[status] for status in STATUSES},
        fallbacks=writer.fallbacks,
        requests=usage.requests,
        cache_hits=usage.cache_hits,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
        cost=usage.cost,
        seconds=round(time.monotonic() - started, 2),
        stopped=totals.stopped,
        damaged_input=any(notice.damage for notice in dump.notices),
        warnings=tuple(describe_notices(dump.notices)),
        failures=tuple(writer.failures),
        samples=tuple(writer.samples),
        doubted=writer.doubted,
        withdrawn=backlog.withdrawn,
        held_back=writer.kb.held_back(),
        masked=writer.masked,
        checks=usage.checks,
        unchecked=writer.unchecked,
        kept=backlog.kept,
    )
