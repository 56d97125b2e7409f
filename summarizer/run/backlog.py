"""Compares dumps with the knowledge base, to find the threads that need work.

Stored threads are brought up to date on the way, so what a forum has taken back goes at once, even
if the run then fails or stops before it gets to the entry.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from summarizer.job import Job, Recipe
from summarizer.kb import KnowledgeBase
from summarizer.kb.knowledge_base import Stored
from summarizer.llm.embedded import is_embedded_name
from summarizer.messages import counted
from summarizer.run.plan import Plan
from summarizer.run.selection import Selection
from summarizer.sources import Dump

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class Backlog:
    """The threads of a dump that need work, by their place in it."""

    dump: Dump
    kb: KnowledgeBase | None
    places: set[int] = field(default_factory=set)
    remade: set[int] = field(default_factory=set)  # Of those: unchanged, and a model wrote them.
    retried: set[int] = field(default_factory=set)  # Of those: their last check failed.
    filtered_out: int = 0
    unchanged: int = 0
    kept: int = 0  # Of the unchanged: a capable model's entries, which this one may not replace.
    withdrawn: int = 0  # Entries that this dump has taken out of the knowledge base.

    @property
    def left_by_limit(self) -> int:
        return self.threads - self.filtered_out - self.unchanged - len(self)

    @property
    def threads(self) -> int:
        return len(self.dump) + self.dump.filtered_out

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Job]:
        """Checks that failed before come last. If they came first and failed again, the model
        would seem unable to answer any."""
        yield from self._jobs(self.places - self.retried)
        yield from self._jobs(self.places & self.retried)

    def _jobs(self, places: set[int]) -> Iterator[Job]:
        for place, topic in enumerate(self.dump if places else ()):
            if place in places:
                stored = self.kb.lookup(topic.identity) if self.kb else None
                yield Job(topic, self.kb.thread(stored.entry_id) if self.kb and stored else None)


def find_backlog(
    dump: Dump, kb: KnowledgeBase | None, selection: Selection, plan: Plan, *, dry_run: bool = False
) -> Backlog:
    """Every stored thread is brought up to date, whatever the selection leaves out."""
    backlog = Backlog(dump, kb, filtered_out=dump.filtered_out)
    recipe = plan.recipe.digest()
    redo = selection.force or plan.settings.refresh
    if kb and not dry_run:
        backlog.withdrawn = _withdraw(dump, kb)
    may_replace_any = selection.force or _is_capable(plan.recipe.model)
    old_copies, replaced, kept = 0, Counter[str](), Counter[str]()
    for place, topic in enumerate(dump):
        if kb and kb.is_withdrawn(topic.identity, topic.moment, selection.include_private):
            old_copies += 1
            continue
        stored = kb.lookup(topic.identity) if kb else None
        if kb and stored and not dry_run:
            same_posts = kb.catch_up(stored.entry_id, topic)
        else:
            same_posts = stored is not None and stored.fingerprint == topic.fingerprint
        if not selection.wants(topic):
            backlog.filtered_out += 1
        elif (
            kb and stored and same_posts and not redo and _is_done(stored, kb, plan.recipe, recipe)
        ):
            backlog.unchanged += 1
        elif stored and same_posts and _is_capable(stored.model) and not may_replace_any:
            kept[stored.model] += 1
        elif selection.limit is None or len(backlog.places) < selection.limit:
            backlog.places.add(place)
            # Entries made with no model cost nothing to make again, so they go without a word.
            if stored and stored.model != "none":
                replaced[stored.model] += 1
                if not stored.recipe:
                    backlog.retried.add(place)
                if same_posts:
                    backlog.remade.add(place)
    if old_copies:
        backlog.unchanged += old_copies
        logger.info(f"Left out, since a later dump showed them private or deleted: {old_copies:,}.")
    backlog.kept = kept.total()
    backlog.unchanged += backlog.kept
    _name_other_models(replaced, kept, plan.recipe.model)
    return backlog


def _is_done(stored: Stored, kb: KnowledgeBase, recipe: Recipe, digest: str) -> bool:
    """A run without checks would only bring back what a check has taken out of an entry."""
    if stored.recipe.startswith(digest):
        return True
    if recipe.checker or not stored.recipe:  # An entry with no recipe is due to be made again.
        return False
    return recipe.made_and_checked(kb.entry(stored.entry_id))


def _withdraw(dump: Dump, kb: KnowledgeBase) -> int:
    count = 0
    for topic in dump.withdrawals:
        if topic.is_gone:
            count += kb.withdraw(topic.identity, topic.moment, private=topic.is_private)
        elif stored := kb.lookup(topic.identity):
            kb.catch_up(stored.entry_id, topic)
    return count


def _is_capable(model: str) -> bool:
    return model != "none" and not is_embedded_name(model)


def _name_other_models(replaced: Counter[str], kept: Counter[str], own: str) -> None:
    for model, count in kept.most_common():
        logger.info(
            f"Keeping {counted(count, 'entry', 'entries')} that {model} wrote, as the threads have "
            "not changed. Add --force to replace them."
        )
    for model, count in replaced.most_common():
        if model != own:
            logger.warning(
                f"this run replaces {counted(count, 'entry', 'entries')} "
                f"that {model} wrote. Its replies stay in the cache: to get the entries back at "
                "no cost, run again with that --model, the same prompt, and --offline. To keep "
                "both, use another --kb."
            )
