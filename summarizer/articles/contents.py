"""One article's threads and remedies as they stand now, and the texts that may be shown."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from summarizer.articles.members import Members, best_first
from summarizer.articles.records import Part, Records, Section, Statement, Wording
from summarizer.kb.lost_words import LostWords

CONFIRMED_WEIGHT = 2  # In the order of remedies, a confirmation counts as two suggestions.


@dataclass(slots=True)
class Support:
    """The threads behind one remedy, the best first."""

    offered_in: list[int] = field(default_factory=list)
    # With the attempt in the entry's words.
    failed_in: dict[int, str] = field(default_factory=dict)

    @property
    def threads(self) -> list[int]:
        return list(dict.fromkeys([*self.offered_in, *self.failed_in]))


@dataclass(frozen=True, slots=True)
class Texts:
    """The texts of an article or a remedy: the keeper's where there are any, else a model's."""

    by_keeper: dict[Part, str]
    by_model: list[Statement]
    model: str | None

    def statements(self, part: Part) -> list[Statement]:
        return [each for each in self.by_model if each.part == part]

    def get(self, part: Part) -> str | None:
        written = (each.text for each in self.statements(part))
        return self.by_keeper.get(part) or next(written, None)


class Contents:
    def __init__(
        self,
        records: Records,
        article_id: str,
        threads: list[int],
        members: Members,
    ) -> None:
        """`threads` are all that the article has. Those among `members` are shown."""
        self.id = article_id
        self.records = records
        self.record = records.articles[article_id]
        self.members = members
        self.keys = best_first((key for key in threads if key in members), members)
        self._store = records.store
        self._threads = threads
        self._shown = set(self.keys)
        self._digest_of = cache(lambda key: members[key].text_digest())

    @cached_property
    def remedies(self) -> dict[str, Support]:
        """In the keeper's order, and otherwise the best supported first. Those that only old
        versions need come last, and those with equal counts stay in the model's order."""
        found: dict[str, Support] = defaultdict(Support)
        for key in self.keys:
            member, sorting = self.members[key], self.records.placements[key].sorting
            for remedy_id in sorting.offers if sorting and member.has_fix else ():
                found[remedy_id].offered_in.append(key)
            for remedy_id, place in sorting.failed.items() if sorting else ():
                if place < len(member.failed_attempts):
                    found[remedy_id].failed_in[key] = member.failed_attempts[place]
        chosen = {remedy_id: place for place, remedy_id in enumerate(self.record.order)}

        def rank(remedy_id: str) -> tuple[float, ...]:
            support, record = found[remedy_id], self.records.remedies[remedy_id]
            confirmed = sum(self.members[key].status == "confirmed" for key in support.offered_in)
            score = len(support.offered_in) + (CONFIRMED_WEIGHT - 1) * confirmed
            failures = len(support.failed_in) * (1 if support.offered_in else -1)
            place = record.wording.place if record.wording else math.inf
            by_counts = -score, -confirmed, place, failures
            return chosen.get(remedy_id, len(chosen)), _is_for_old_versions(record), *by_counts

        return {remedy_id: found[remedy_id] for remedy_id in sorted(found, key=rank)}

    def texts(self, section: Section, threads: Iterable[int]) -> Texts:
        rewritten = section.rewritten.items()
        by_keeper = {part: text for part, text in rewritten if not self.lost_words.found_in(text)}
        by_model = [each for each in self.standing(section, threads) if each.part not in by_keeper]
        model = section.wording.model if section.wording and by_model else None
        return Texts(by_keeper, by_model, model)

    def standing(self, section: Section, threads: Iterable[int]) -> list[Statement]:
        """What a model wrote for a section that now has these threads. A statement goes as soon
        as one of its entries has changed or left the article."""
        own = set(threads) if section.wording else set()
        return [
            statement
            for statement in (section.wording.statements if section.wording else ())
            if not own.isdisjoint(statement.sources)
            and all(self._is_unchanged(*source) for source in statement.sources.items())
            and not self.lost_words.found_in(statement.text)
        ]

    @cached_property
    def lost_words(self) -> LostWords:
        """The words that no text of this article may hold, whoever wrote it."""
        texts = [each.text for wording in self._wordings for each in wording.statements]
        texts += (text for section in self._sections for text in section.rewritten.values())
        return self.lost_in(texts)

    def lost_in(self, texts: Sequence[str]) -> LostWords:
        """What the article's threads have lost, if any of it is in these texts."""
        seen = {*self._threads, *(key for wording in self._wordings for key in wording.shown)}
        if not (texts and (losers := self._store.with_lost_words(seen))):
            return LostWords()
        # Words that another thread still shows are not lost. Reading all the threads of a large
        # article is slow, so they are read only where the cited ones leave a doubt.
        statements = (each for wording in self._wordings for each in wording.statements)
        cited = {key for each in statements for key in each.sources}
        if not any(map(self._store.lost_words(losers | cited).found_in, texts)):
            return LostWords()
        return self._store.lost_words(seen)

    @property
    def _sections(self) -> list[Section]:
        return [self.record, *(self.records.remedies[name] for name in self.remedies)]

    @property
    def _wordings(self) -> list[Wording]:
        return [section.wording for section in self._sections if section.wording]

    def _is_unchanged(self, key: int, digest: str) -> bool:
        return key in self._shown and self._digest_of(key) == digest


def _is_for_old_versions(remedy: Section) -> bool:
    """It counts only while the page says so, by a version number in the model's own `when`."""
    wording = remedy.wording
    if wording is None or not wording.old_versions or "when" in remedy.rewritten:
        return False
    return any(each.part == "when" and re.search(r"\d", each.text) for each in wording.statements)
