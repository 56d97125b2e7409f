"""Takes over the articles that format 4 of the knowledge base stored: ids, threads and wording."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any

from summarizer.articles.alike import alike_advice, alike_questions
from summarizer.articles.by_words import family_name, place_by_words
from summarizer.articles.members import Member, Members
from summarizer.articles.records import ArticleRecord, Part, Records, Sorting, Statement, Wording
from summarizer.articles.statements import without_bold
from summarizer.entry import STATUSES, Frozen
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore
from summarizer.thread import digest

# Format 4 worded this many remedies of an article, each from this many of its best entries.
REMEDIES_WORDED, ENTRIES_SHOWN = 8, 4
# Where it had an index, it merged fixes by their embeddings too, and did not record which.
LEAST_NEARNESS, FIXES_TRIED, PARTNERS_TRIED = 0.35, 300, 14


class _Outline(Frozen):
    id: str
    former_ids: tuple[str, ...] = ()
    family: str | None = None
    signatures: tuple[str, ...] = ()
    keys: tuple[int, ...]


def import_format_4(
    kb: KnowledgeBase, records: Records, members: Members, unpublished: Members
) -> None:
    store = kb.article_store
    history, wordings = store.format_4_threads(), store.format_4_wordings()
    outlines = [_Outline.model_validate_json(each) for each in store.format_4_outlines()]
    heirs = {former: each.id for each in outlines for former in each.former_ids}
    # An article that had fallen to one thread has no outline. It returns, with its note.
    fallen = history.keys() - heirs.keys() - {each.id for each in outlines}
    outlines += [_Outline(id=name, keys=tuple(history[name])) for name in sorted(fallen)]
    records.articles = {name: ArticleRecord(merged_into=heirs.get(name)) for name in history}

    everyone = members | unpublished
    homes: dict[int, _Outline] = {}
    for outline in outlines:
        for key in outline.keys:
            homes[key] = max(homes.get(key, outline), outline, key=_fit(everyone[key], fallen))
    from_forms = {key for each in outlines for key in _titled_by_a_form(store, each, everyone)}
    for key, outline in homes.items():
        # Errors are grouped anew, by the main error. Other questions stay as they were, since
        # embeddings may have joined them.
        anew = outline.signatures or outline.id in fallen or key in from_forms
        asked = "" if anew else everyone[key].problem_digest()
        records.change_placement(key, article=outline.id, digest=asked)
    lived_in = {outline.id for outline in homes.values()}
    for outline in (each for each in outlines if each.id not in lived_in):
        heir = Counter(homes[key].id for key in outline.keys).most_common(1)[0][0]
        records.change_article(outline.id, merged_into=heir)
    place_by_words(records, members, unpublished)
    for key, outline in homes.items():
        # A thread that matches no other leaves only if that costs no wording, and if its main
        # error or its title shows that it was in the wrong article.
        leaves = (everyone[key].main_error or key in from_forms) and outline.id not in wordings
        if not (records.placements[key].article or leaves):
            records.change_placement(key, article=records.current_id(outline.id))

    for outline in sorted(outlines, key=lambda each: each.id not in lived_in):
        if outline.id in wordings:
            wording = _OldWording(kb, records, members, json.loads(wordings[outline.id]))
            wording.take_over(outline)


def _titled_by_a_form(store: ArticleStore, outline: _Outline, members: Members) -> Iterator[int]:
    """The questions that share a title with another, and nothing else."""
    with_title = defaultdict(list)
    for key in () if outline.signatures else outline.keys:
        with_title[members[key].title].append(key)
    for title, keys in with_title.items():
        if len(keys) > 1:
            questions = [store.question(key) for key in keys]
            groups = alike_questions([title] * len(keys), questions.__getitem__)
            yield from (keys[first] for first, *others in groups if not others)


def _fit(member: Member, fallen: set[str]) -> Callable[[_Outline], tuple[object, ...]]:
    """A thread could be in an article for each of its errors. It stays in that of its main one."""
    family = member.main_error and family_name(member.main_error)
    return lambda outline: (
        outline.id not in fallen,
        member.signature in outline.signatures,
        bool(family) and family == outline.family,
        len(outline.keys),
    )


class _OldWording:
    """Each text was stored under a digest of the fixes and causes that it was written from, so
    its entries are found by grouping them again. A text whose entries have changed is not found."""

    def __init__(
        self, kb: KnowledgeBase, records: Records, members: Members, stored: Mapping[str, Any]
    ) -> None:
        self._kb, self._records, self._members = kb, records, members
        self._model: str = stored["model"]
        self._texts: dict[str, str] = stored["texts"]

    def take_over(self, outline: _Outline) -> None:
        records, members = self._records, self._members
        article_id = records.current_id(outline.id)
        fixes = [key for key in outline.keys if key in members and members[key].has_fix]
        groups = self._remedies(sorted(fixes, key=self._rank))[:REMEDIES_WORDED]
        for keys in groups:
            text = self._texts.get(digest(self._source(keys)))
            here = [key for key in keys if records.placements[key].article == article_id]
            if text and here and not any(records.placements[key].sorting for key in here):
                remedy_id = records.add_remedy(article_id, members[here[0]].id)
                wording = self._wording("steps", text, keys[:ENTRIES_SHOWN])
                records.change_remedy(remedy_id, wording=wording)
                for key in here:
                    # With no digest it is sorted again, for its failed attempts, and keeps the id.
                    sorting = Sorting(by="words", digest="", offers=(remedy_id,))
                    records.change_placement(key, sorting=sorting)
        summary = self._texts.get(digest([self._source(keys) for keys in groups]))
        if summary and not records.articles[article_id].wording:
            shown = [key for keys in groups for key in keys[:ENTRIES_SHOWN]]
            records.change_article(article_id, wording=self._wording("summary", summary, shown))

    def _remedies(self, keys: list[int]) -> list[list[int]]:
        """The remedies as they were, in the order in which they were worded."""
        members = self._members
        alike = alike_advice([members[key].fix or "" for key in keys])
        by_words = [[keys[place] for place in places] for places in alike]
        mates = {key: group for group in by_words for key in group}
        groups, free = [], dict.fromkeys(keys)
        for found in self._worded(keys, mates):
            if all(key in free for key in found):
                rest = [key for key in mates[found[0]] if key in free and key not in found]
                groups.append(found + rest * (len(found) == ENTRIES_SHOWN))
                free = {key: None for key in free if key not in groups[-1]}
        groups += filter(None, ([key for key in group if key in free] for group in by_words))

        def order(group: list[int]) -> tuple[object, ...]:
            confirmed = sum(members[key].status == "confirmed" for key in group)
            return -confirmed, confirmed - len(group), self._rank(group[0])

        return sorted(groups, key=order)

    def _worded(self, keys: list[int], mates: dict[int, list[int]]) -> Iterator[list[int]]:
        """The best entries of each remedy that has a text."""
        index, tried = self._kb.embeddings, keys[:FIXES_TRIED]
        vectors = index.vectors("fix", tried) if index.exists() else None
        for place, first in enumerate(tried):
            near = [] if vectors is None else (vectors @ vectors[place] >= LEAST_NEARNESS).tolist()
            partners = [
                key
                for other, key in enumerate(keys[place + 1 :], place + 1)
                if mates[key] is mates[first] or (other < len(near) and near[other])
            ][:PARTNERS_TRIED]
            for size in range(ENTRIES_SHOWN - 1, -1, -1):
                for rest in combinations(partners, size):
                    if digest(self._source([first, *rest])) in self._texts:
                        yield [first, *rest]

    def _source(self, keys: list[int]) -> str:
        best = [self._members[key] for key in keys[:ENTRIES_SHOWN]]
        fixes = [f"Fix: {each.fix}" for each in best]
        causes = [f"Cause: {each.root_cause}" for each in best if each.root_cause]
        return "\n".join(dict.fromkeys((*fixes, *causes)))

    def _rank(self, key: int) -> tuple[object, ...]:
        entry = self._kb.entry(self._members[key].id)
        return (
            entry.review.state != "edited",
            entry.review.state not in ("approved", "edited"),
            STATUSES.index(entry.status),
            bool(entry.doubts),
            -(entry.confidence or 0),
            entry.topic_id,
            entry.id,
        )

    def _wording(self, part: Part, text: str, keys: list[int]) -> Wording:
        sources = {key: self._members[key].text_digest() for key in keys}
        text = without_bold(text, "\n".join(self._source([key]) for key in keys))
        statement = Statement(part=part, text=text, sources=sources)
        return Wording(
            model=self._model, recipe="", threads=0, shown=tuple(keys), statements=(statement,)
        )
