"""Has a model sort each article's new threads into remedies and write it, and stores the result."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from summarizer.articles.contents import Contents
from summarizer.articles.draft import Draft, DraftRemedy
from summarizer.articles.members import Member, Members
from summarizer.articles.placing import LEAST_THREADS, inherited_ids
from summarizer.articles.prompts import Author
from summarizer.articles.records import Records, Sorting, Statement, Wording
from summarizer.articles.workspace import Workspace
from summarizer.articles.write_plan import WritePlan, outdated_sections
from summarizer.articles.write_step import WriteStep
from summarizer.run.runner import Runner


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
            drafts: dict[str, list[Draft]] = defaultdict(list)
            self._unfinished = {step.article_id for step in steps}
            waiting = set()
            for step, result in zip(steps, results, strict=True):
                if isinstance(result, Draft):
                    drafts[step.article_id].append(result)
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

    def _store(self, drafts: dict[str, list[Draft]], records: Records) -> None:
        threads = records.threads()
        for article_id, own in drafts.items():
            if keys := [key for key in threads[article_id] if key in self._workspace.members]:
                self._store_article(records, article_id, keys, own)
        records.follow_merges()

    def _store_article(
        self, records: Records, article_id: str, keys: list[int], drafts: Sequence[Draft]
    ) -> None:
        def is_free(key: int) -> bool:
            # The keeper may have decided something while the model worked, and that stands.
            placement = records.placements[key]
            by_keeper = placement.sorting and placement.sorting.by == "keeper"
            return placement.article == article_id and not by_keeper

        def is_unsorted(key: int) -> bool:
            sorting = records.placements[key].sorting
            return self._workspace.members[key].has_fix and not (sorting and sorting.by != "words")

        new = {t.key: t.member for d in drafts for t in d.threads if t.is_new and is_free(t.key)}
        remedies = [(draft, remedy) for draft in drafts for remedy in draft.remedies]
        inherited = _inherited(records, keys, set(new), [remedy for _, remedy in remedies])
        offers: dict[int, list[str]] = defaultdict(list)
        failed: dict[int, dict[str, int]] = defaultdict(dict)
        to_word: dict[str, tuple[Draft, tuple[Statement, ...]]] = {}
        for (draft, remedy), earlier in zip(remedies, inherited, strict=True):
            remedy_id = _joined(records, remedy.known) or next(iter(earlier), None)
            founder = min(remedy.offered_in or dict(remedy.failed_in), default=keys[0])
            remedy_id = remedy_id or records.add_remedy(
                article_id, self._workspace.members[founder].id
            )
            for key in remedy.offered_in:
                offers[key].append(remedy_id)
            for key, place in remedy.failed_in:
                failed[key].setdefault(remedy_id, place)
            if remedy.statements is not None:
                to_word.setdefault(remedy_id, (draft, remedy.statements))
        for key, member in new.items():
            sorting = Sorting(
                by="model",
                digest=member.text_digest(),
                offers=tuple(dict.fromkeys(offers[key])),
                failed=failed[key],
                recipe=self._author.recipe("write"),
            )
            records.change_placement(key, sorting=sorting)

        sortings = (records.placements[key].sorting for key in keys)
        settled = (each.offers for each in sortings if each and each.by != "words")
        sizes = Counter(
            name for offered in settled for name in set(map(records.current_remedy, offered))
        )
        for remedy_id, (draft, statements) in to_word.items():
            records.change_remedy(
                remedy_id, wording=self._wording(draft, statements, sizes[remedy_id])
            )
        self._outdated.difference_update(to_word)
        if (overview := drafts[0].overview) is not None:
            # An overview from a large article's first threads is written again once all are sorted.
            seen = len(keys) - sum(map(is_unsorted, keys))
            records.change_article(article_id, wording=self._wording(drafts[0], overview, seen))
            self._outdated.discard(article_id)
        records.change_article(article_id, may_repeat_remedies=len(drafts) > 1)

    def _wording(self, draft: Draft, statements: tuple[Statement, ...], threads: int) -> Wording:
        return Wording(
            model=self._author.model.name,
            recipe=self._author.prompt_digest("write"),
            checked=draft.checked,
            threads=threads,
            shown=tuple(thread.key for thread in draft.threads),
            statements=statements,
        )


def _inherited(
    records: Records, keys: list[int], new: set[int], remedies: list[DraftRemedy]
) -> list[list[str]]:
    """The ids of the remedies that these threads were in before pass to their new ones."""

    def is_settled(key: int) -> bool:
        sorting = records.placements[key].sorting
        return key not in new and sorting is not None and sorting.by != "words"

    in_use = {name for key in filter(is_settled, keys) for name in records.remedies_of(key)}
    in_use.update(name for remedy in remedies for name in remedy.known)
    earlier = [[] if each.known else _earlier_ids(records, each, new) for each in remedies]
    vacated = {name for had in earlier for name in had if not records.remedies[name].kept}
    return inherited_ids(earlier, sorted(vacated - in_use))


def _earlier_ids(records: Records, remedy: DraftRemedy, new: set[int]) -> list[str]:
    sortings = (records.placements[key].sorting for key in remedy.offered_in if key in new)
    return [name for sorting in sortings if sorting for name in sorting.offers]


def _joined(records: Records, known: Sequence[str]) -> str | None:
    """Merges the remedies into the first, and gives its id."""
    if not known:
        return None
    first, *others = dict.fromkeys(map(records.current_remedy, known))
    for name in others:
        if not (records.remedies[name].kept or records.remedies[first].hidden):
            records.change_remedy(name, merged_into=first)
    return first
