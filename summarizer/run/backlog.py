"""Compares dumps with the knowledge base, to find the threads that need work.

Whatever needs no model is put right on the way: withdrawals, view counts, categories and tags.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from summarizer.job import Job
from summarizer.kb import KnowledgeBase
from summarizer.kb.knowledge_base import Stored
from summarizer.messages import counted
from summarizer.run.plan import Plan
from summarizer.run.selection import Selection
from summarizer.sources import Dump, Topic


@dataclass(slots=True)
class Backlog:
    """The threads of a dump that need work, by their place in it."""

    dump: Dump
    kb: KnowledgeBase | None
    places: set[int] = field(default_factory=set)
    filtered_out: int = 0
    unchanged: int = 0
    withdrawn: int = 0  # Entries that this dump has taken out of the knowledge base.

    @property
    def threads(self) -> int:
        return len(self.dump) + self.dump.filtered_out

    def jobs(self) -> Iterator[Job]:
        for place, topic in enumerate(self.dump if self.places else ()):
            if place in self.places:
                stored = self.kb.lookup(topic.identity) if self.kb else None
                yield Job(topic, self.kb.thread(stored.entry_id) if self.kb and stored else None)


def find_backlog(
    dump: Dump, kb: KnowledgeBase | None, selection: Selection, plan: Plan, *, dry_run: bool = False
) -> Backlog:
    """Withdrawals and details are recorded for every topic, whatever the selection leaves out."""
    backlog = Backlog(dump, kb, filtered_out=dump.filtered_out)
    recipe = plan.recipe.digest()
    redo = selection.force or plan.settings.refresh
    if kb and not dry_run:
        backlog.withdrawn = _withdraw(dump, kb)
    if kb and kb.is_new():
        kb = None  # With nothing to look up, the first request leaves sooner.
    old_copies, replaced = 0, []
    for place, topic in enumerate(dump):
        if kb and kb.is_withdrawn(topic.identity, topic.moment):
            old_copies += 1
            continue
        stored = kb.lookup(topic.identity) if kb else None
        same_posts = stored is not None and stored.fingerprint == topic.fingerprint
        if kb and stored and not dry_run:
            _update(kb, stored, topic, same_posts=same_posts)
        if not selection.wants(topic):
            backlog.filtered_out += 1
        elif stored and same_posts and stored.recipe == recipe and not redo:
            backlog.unchanged += 1
        elif selection.limit is None or len(backlog.places) < selection.limit:
            backlog.places.add(place)
            if stored:
                replaced.append(stored.entry_id)
    if old_copies:
        backlog.unchanged += old_copies
        plan.notify(f"Left out, since a later dump showed them private or deleted: {old_copies:,}.")
    if kb:
        _name_other_writers(kb, replaced, plan)
    return backlog


def _withdraw(dump: Dump, kb: KnowledgeBase) -> int:
    count = 0
    for withdrawal in dump.withdrawals:
        if not withdrawal.posts:
            count += kb.withdraw(withdrawal.identity, withdrawal.moment)
        elif stored := kb.lookup(withdrawal.identity):
            kb.withdraw_posts(stored.entry_id, withdrawal.posts)
    return count


def _update(kb: KnowledgeBase, stored: Stored, topic: Topic, *, same_posts: bool) -> None:
    """A hidden post is taken back now, for the run may fail or stop before it gets to the entry."""
    entry_id = stored.entry_id
    if same_posts:
        kb.update_details(entry_id, views=topic.views, category=topic.category, tags=topic.tags)
    elif gone := topic.withdrawn_since(kb.thread(entry_id)):
        kb.withdraw_posts(entry_id, gone)


def _name_other_writers(kb: KnowledgeBase, entry_ids: list[str], plan: Plan) -> None:
    """Entries made with no model cost nothing to make again, so they go without a word."""
    for model, count in kb.writers(entry_ids).most_common():
        if model not in (plan.recipe.model, "none"):
            plan.notify(
                f"Warning: this run replaces {counted(count, 'entry', 'entries')} "
                f"that {model} wrote. Its replies stay in the cache: to get the entries back at "
                "no cost, run again with that --model, the same prompt, and --offline. To keep "
                "both, use another --kb."
            )
