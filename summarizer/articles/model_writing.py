"""Has a model sort each article's new threads into remedies and write it, and stores the result."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from summarizer.articles.contents import Contents
from summarizer.articles.draft import ArticleDraft
from summarizer.articles.draft_store import DraftStore
from summarizer.articles.members import Member, Members
from summarizer.articles.placing import LEAST_THREADS
from summarizer.articles.prompts import Author
from summarizer.articles.records import Records
from summarizer.articles.workspace import Workspace
from summarizer.articles.write_plan import WritePlan, outdated_sections
from summarizer.articles.write_step import WriteStep
from summarizer.run.runner import Runner

UNCHECKED = "The check got no valid reply, so the text is unchecked. --no-check leaves checks out."


class Writing:
    def __init__(self, workspace: Workspace, author: Author, wanted: set[int]) -> None:
        """Only the threads among `wanted` are shown to the model."""
        self._workspace = workspace
        self._author = author
        self._shown = {key: each for key, each in workspace.members.items() if key in wanted}
        records = workspace.records
        self._unfinished = {
            article_id
            for article_id, threads in records.threads().items()
            if len(wanted.intersection(threads)) >= LEAST_THREADS
        }
        # Found once, so that a text which cannot be mended is not asked for again and again.
        whole = self._articles(workspace.members)
        self._outdated = {name for each in whole for name in outdated_sections(each, author)}
        self._asked: set[str] = set()
        self.written: set[str] = set()
        self.failures: list[str] = []

    def run(self, runner: Runner) -> None:
        while not runner.totals.stopped and (steps := self._next_steps()):
            results = runner.run_steps(steps, title="Writing")
            drafts: dict[str, list[ArticleDraft]] = defaultdict(list)
            self._unfinished = {step.article_id for step in steps}
            waiting = set()
            for step, result in zip(steps, results, strict=True):
                if isinstance(result, ArticleDraft):
                    drafts[step.article_id].append(result)
                    if self._author.checker and result.sections() and not result.checked:
                        self.failures.append(f"{step.article_id}: {UNCHECKED}")
                    continue
                self._unfinished.discard(step.article_id)
                if result is not None:
                    self.failures.append(f"{step.article_id}: {result}")
                elif not runner.totals.stopped:
                    waiting.add(step.article_id)
            # An article that awaits a reply stays as it is, so that the next command makes the
            # same requests and finds their replies.
            ready = {name: each for name, each in drafts.items() if name not in waiting}
            self._workspace.change(partial(self._store, ready))
            self.written.update(ready)

    def unsorted(self) -> list[Member]:
        """The threads in articles that have a fix which only words have sorted."""
        placements = self._workspace.records.placements
        sortings = ((member, placements[key].sorting) for key, member in self._shown.items())
        return [m for m, sorting in sortings if m.has_fix and sorting and sorting.by == "words"]

    def _next_steps(self) -> list[WriteStep]:
        plans = (
            WritePlan(each, self._author, self._outdated) for each in self._articles(self._shown)
        )
        steps = {step.summary: step for plan in plans for step in plan.steps()}
        # If a reply has changed nothing, the same request would only get the same reply.
        fresh = [step for summary, step in steps.items() if summary not in self._asked]
        self._asked.update(steps)
        return fresh

    def _articles(self, members: Members) -> Iterator[Contents]:
        """The largest first, so that a cap is spent on those."""
        records = self._workspace.records
        for name, threads in sorted(records.threads().items(), key=lambda pair: -len(pair[1])):
            if name in self._unfinished and not records.articles[name].hidden:
                contents = Contents(records, name, threads, members)
                if contents.keys:
                    yield contents

    def _store(self, drafts: dict[str, list[ArticleDraft]], records: Records) -> None:
        threads = records.threads()
        for article_id, own in drafts.items():
            if keys := [key for key in threads[article_id] if key in self._workspace.members]:
                store = DraftStore(records, self._workspace.members, self._author, article_id, keys)
                self._outdated -= store.keep(own)
        records.follow_merges()
