"""Brings the stored articles up to date with the entries, without a model."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from summarizer.articles.by_words import needs_placing, needs_sorting, place_by_words, sort_by_words
from summarizer.articles.format_4 import import_format_4
from summarizer.articles.members import Members, load_members
from summarizer.articles.records import Placement, Records
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import ArticleStore

FEW_CHANGES = 1000
# While a run is writing, a reader that cannot save would group everything again at each call. Where
# that takes longer than so many seconds, the new entries wait for their articles a little.
SLOW_GROUPING = 1.0
LONGEST_WAIT = 300.0


@dataclass(frozen=True, slots=True)
class _UnsavedGrouping:
    records: Records
    state: tuple[int, Mapping[int, str]]  # The file's time, and the changed entries' revisions.
    good_until: float  # Until then it serves even if more entries have changed.


_unsaved: dict[Path, _UnsavedGrouping] = {}  # The latest, by the knowledge base's file.


class Workspace:
    """All entries and records in memory. A read-only knowledge base is changed only there."""

    def __init__(self, kb: KnowledgeBase, *, saving: bool = True) -> None:
        self.kb = kb
        self.store = kb.article_store
        self._saving = saving and self.store.writable
        # The revisions are read first, so that an entry which changes meanwhile is not missed.
        self._changed = self.store.changed_entries()
        self.members, self._unpublished = load_members(self.store)
        self.records = Records(self.store).load()
        if self._changed:
            self.change(self._take_in_changes)

    def change(self, apply: Callable[[Records], None]) -> None:
        """The work is done without a lock, since it can be long. If the keeper has decided
        something meanwhile, it is done again on top of that decision."""
        while True:
            apply(self.records)
            sort_by_words(self.records, self.members)
            if not self._saving or _saved(self.store, self.records):
                return
            self.records = Records(self.store).load()

    def _take_in_changes(self, records: Records) -> None:
        is_first = not records.placements
        for key in (*self.members, *self._unpublished):
            records.placements.setdefault(key, Placement())
        _note_revisions(self.store, records, self.members, self._changed)
        if is_first:
            import_format_4(self.kb, records, self.members, self._unpublished)
        place_by_words(records, self.members, self._unpublished)


def current_records(kb: KnowledgeBase) -> Records:
    """Records that are up to date, into which the caller loads the articles that it needs."""
    store = kb.article_store
    records, changed = Records(store), store.changed_entries()
    if not changed:
        return records
    # Most reviews change no word, and then the other entries need not be read.
    if len(changed) <= FEW_CHANGES and len(records.load_placements(changed).placements) == len(
        changed
    ):
        members, _ = load_members(store, changed)
        pairs = [(records.placements[key], member) for key, member in members.items()]
        if not any(needs_placing(*pair) or needs_sorting(*pair) for pair in pairs):
            _note_revisions(store, records, members, changed)
            if not store.writable or _saved(store, records):
                return records
    return Workspace(kb).records if store.writable else _grouped_in_memory(kb, changed)


def _grouped_in_memory(kb: KnowledgeBase, changed: Mapping[int, str]) -> Records:
    path, started = kb.database.path.absolute(), time.monotonic()
    state = path.stat().st_mtime_ns, changed
    if (last := _unsaved.get(path)) and (last.state == state or started < last.good_until):
        records = last.records.read_through(kb.article_store)
        if not records.is_outdated():
            return records
    records = Workspace(kb).records
    ended = time.monotonic()
    good_until = ended + (LONGEST_WAIT if ended - started > SLOW_GROUPING else 0)
    _unsaved[path] = _UnsavedGrouping(records, state, good_until)
    return records


def _note_revisions(
    store: ArticleStore, records: Records, members: Members, changed: Mapping[int, str]
) -> None:
    for key, revision in changed.items():
        placement = records.placements[key]
        if member := members.get(key):
            url = store.post_url(key, member.fix_posts[0]) if member.fix_posts else None
            placement = placement.but(fix_url=url)
        elif not placement.article:
            placement = placement.but(digest="")  # If it returns, it may have a twin by then.
        records.placements[key] = placement.but(revision=revision)


def _saved(store: ArticleStore, records: Records) -> bool:
    with store.writing():
        if records.is_outdated():
            return False
        records.save()
        return True
