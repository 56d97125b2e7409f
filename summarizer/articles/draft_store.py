"""Puts what a model has sorted and written for one article into its records."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.articles.draft import ArticleDraft, DraftRemedy
from summarizer.articles.members import Members
from summarizer.articles.placing import inherited_ids
from summarizer.articles.prompts import Author
from summarizer.articles.records import Records, Sorting, Statement, Wording


@dataclass(frozen=True, slots=True)
class DraftStore:
    records: Records
    members: Members
    author: Author
    article_id: str
    keys: list[int]  # Of the article's published threads.

    def keep(self, drafts: Sequence[ArticleDraft]) -> set[str]:
        """Takes the drafts of one wave, and gives the ids of what they have worded."""
        new = {t.key for d in drafts for t in d.threads if t.is_new and self._is_free(t.key)}
        remedies = [(draft, remedy) for draft in drafts for remedy in draft.remedies]
        ids = self._ids([remedy for _, remedy in remedies], new)
        self._sort(new, [(name, remedy) for name, (_, remedy) in zip(ids, remedies, strict=True)])

        sizes = Counter(name for key in self.keys for name in self._settled_offers(key))
        worded = set()
        for name, (draft, remedy) in zip(ids, remedies, strict=True):
            if remedy.statements is not None and name not in worded:
                wording = self._wording(draft, remedy.statements, sizes[name])
                wording = wording.but(place=remedy.place, old_versions=remedy.old_versions)
                self.records.change_remedy(name, wording=wording)
                worded.add(name)
        if drafts[0].overview is not None:
            # An overview from a large article's first threads is written again once all are sorted.
            seen = sum(self._is_settled(key) or not self.members[key].has_fix for key in self.keys)
            wording = self._wording(drafts[0], drafts[0].overview, seen)
            self.records.change_article(self.article_id, wording=wording)
            worded.add(self.article_id)
        self.records.change_article(self.article_id, may_repeat_remedies=len(drafts) > 1)
        return worded

    def _ids(self, remedies: list[DraftRemedy], new: set[int]) -> list[str]:
        """A new remedy takes over the id of the one that most of its threads were in before."""
        records = self.records
        settled = (key for key in self.keys if key not in new and self._is_settled(key))
        in_use = {name for key in settled for name in records.remedies_of(key)}
        in_use.update(name for remedy in remedies for name in remedy.known)
        earlier = [
            [
                name
                for key in each.offered_in
                if key in new and not each.known
                for name in self._offers(key)
            ]
            for each in remedies
        ]
        vacated = {name for had in earlier for name in had if not records.remedies[name].kept}
        ids = []
        for remedy, had in zip(
            remedies, inherited_ids(earlier, sorted(vacated - in_use)), strict=True
        ):
            if remedy.known or had:
                ids.append(self._merged(remedy.known) if remedy.known else had[0])
            else:
                founder = min(remedy.offered_in or dict(remedy.failed_in))
                ids.append(records.add_remedy(self.article_id, self.members[founder].id))
        return ids

    def _merged(self, known: Sequence[str]) -> str:
        """Merges the remedies into the first. What is kept or hidden stays as it is."""
        first, *others = dict.fromkeys(map(self.records.current_remedy, known))
        for name in others:
            if not (self.records.remedies[name].kept or self.records.remedies[first].hidden):
                self.records.change_remedy(name, merged_into=first)
        return first

    def _sort(self, new: set[int], remedies: list[tuple[str, DraftRemedy]]) -> None:
        offers: dict[int, list[str]] = defaultdict(list)
        failed: dict[int, dict[str, int]] = defaultdict(dict)
        for name, remedy in remedies:
            for key in remedy.offered_in:
                offers[key].append(name)
            for key, place in remedy.failed_in:
                failed[key].setdefault(name, place)
        recipe = self.author.recipe("write")
        for key in new:
            sorting = Sorting(
                by="model",
                digest=self.members[key].text_digest(),
                offers=tuple(dict.fromkeys(offers[key])),
                failed=failed[key],
                recipe=recipe,
            )
            self.records.change_placement(key, sorting=sorting)

    def _wording(
        self, draft: ArticleDraft, statements: tuple[Statement, ...], threads: int
    ) -> Wording:
        return Wording(
            model=self.author.model.name,
            recipe=self.author.prompt_digest("write"),
            checked=draft.checked,
            threads=threads,
            shown=tuple(thread.key for thread in draft.threads),
            statements=statements,
        )

    def _is_free(self, key: int) -> bool:
        """The keeper may have decided something while the model worked, and that stands."""
        placement = self.records.placements[key]
        by_keeper = placement.sorting and placement.sorting.by == "keeper"
        return placement.article == self.article_id and not by_keeper

    def _is_settled(self, key: int) -> bool:
        sorting = self.records.placements[key].sorting
        return sorting is not None and sorting.by != "words"

    def _offers(self, key: int) -> tuple[str, ...]:
        sorting = self.records.placements[key].sorting
        return sorting.offers if sorting else ()

    def _settled_offers(self, key: int) -> set[str]:
        offers = self._offers(key) if self._is_settled(key) else ()
        return set(map(self.records.current_remedy, offers))
