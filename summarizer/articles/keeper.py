"""What the keeper of a knowledge base can decide about its articles.

Each decision binds the model. What it is about is marked as kept, and no model merges two things
that are kept. The article's threads are pinned, so a model only adds to them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from summarizer.articles.decisions import Decisions
from summarizer.articles.records import Part, Records, Section, Sorting
from summarizer.articles.workspace import current_records
from summarizer.errors import UsageError
from summarizer.kb import KnowledgeBase
from summarizer.kb.filters import EVERYTHING_KEPT
from summarizer.kb.history import Conflict
from summarizer.messages import counted

ARTICLE_PARTS: tuple[Part, ...] = ("title", "summary", "check")
REMEDY_PARTS: tuple[Part, ...] = ("title", "when", "cause", "steps")
LONGEST_TITLE, LONGEST_TEXT = 200, 20_000
CHANGED = "The article has changed since you opened it, so nothing was saved."


class Keeper:
    """Decides on one article. Each method gives the decision's step, for `Decisions.undo`."""

    def __init__(self, kb: KnowledgeBase, article_id: str, reviewer: str | None = None) -> None:
        self._kb = kb
        self._store = kb.article_store
        self._id = article_id
        self._reviewer = reviewer

    def rewrite(self, texts: Mapping[Part, str | None], remedy_id: str | None = None) -> int:
        """Rewrites parts of the article or of a remedy. None brings back the generated text, and
        so does an empty title or empty steps. Any other empty part is left out of the page."""
        parts = REMEDY_PARTS if remedy_id else ARTICLE_PARTS
        cleaned = {part: _cleaned(part, text) for part, text in texts.items() if part in parts}

        def decide(records: Records) -> None:
            lost = self._store.lost_words(records.threads()[self._id])
            if words := lost.found_in("\n".join(filter(None, cleaned.values()))):
                raise UsageError(f"The forum has taken back “{words[0]}”. Leave those words out.")
            section = self._keep(records, remedy_id)
            rewritten = {p: t for p, t in (section.rewritten | cleaned).items() if t is not None}
            self._change(records, remedy_id, rewritten=rewritten)

        verb = "Retitled" if cleaned.keys() == {"title"} else "Rewrote"
        return self._decide(f"{verb} {'a remedy' if remedy_id else 'the article'}", decide)

    def set_hidden(self, remedy_id: str | None = None, *, hidden: bool) -> int:
        def decide(records: Records) -> None:
            self._keep(records, remedy_id)
            self._change(records, remedy_id, hidden=hidden)

        what = "a remedy" if remedy_id else "the article"
        return self._decide(f"Hid {what}" if hidden else f"Showed {what} again", decide)

    def order_remedies(self, remedy_ids: Sequence[str]) -> int:
        """These come first, in this order. With none, the counts decide again."""

        def decide(records: Records) -> None:
            self._keep_remedies(records, remedy_ids)
            records.change_article(self._id, order=tuple(remedy_ids))

        return self._decide("Ordered the remedies" + " by their counts" * (not remedy_ids), decide)

    def merge_remedy(self, remedy_id: str, into: str) -> int:
        if remedy_id == into:
            raise UsageError("Choose another remedy to merge it into.")

        def decide(records: Records) -> None:
            self._keep_remedies(records, [remedy_id, into])
            records.change_remedy(remedy_id, merged_into=into)

        return self._decide("Merged two remedies", decide)

    def split_remedy(self, remedy_id: str, entry_ids: Sequence[str]) -> int:
        """Makes a remedy of their own for these threads."""
        keys = self._keys(entry_ids)

        def decide(records: Records) -> None:
            self._keep_remedies(records, [remedy_id])
            if set(keys).issuperset(_offering(records, remedy_id)):
                raise UsageError("To split a remedy, leave at least one thread in it.")
            new_id = records.add_remedy(self._id, entry_ids[0])
            records.change_remedy(new_id, kept=True, split_from=remedy_id)
            self._resort(records, keys, remedy_id, new_id)

        return self._decide("Split a remedy", decide)

    def move_to_remedy(
        self, entry_ids: Sequence[str], source: str | None, target: str | None
    ) -> int:
        """Takes the threads out of one remedy and puts them into another. Either may be None."""
        keys = self._keys(entry_ids)
        if target and not all(self._kb.entry(each).fix for each in entry_ids):
            raise UsageError("Only a thread with a fix can go into a remedy. Edit its entry first.")

        def decide(records: Records) -> None:
            self._keep_remedies(records, [name for name in (source, target) if name])
            self._resort(records, keys, source, target)

        where = "into a remedy" if target else "out of a remedy"
        return self._decide(f"Moved {counted(len(keys), 'thread')} {where}", decide)

    def move_in(self, entry_ids: Sequence[str]) -> int:
        """Brings threads into the article, from another one or from none."""
        keys = self._keys(entry_ids)

        def decide(records: Records) -> None:
            _move(records, keys, self._id)

        return self._decide(f"Moved {counted(len(keys), 'thread')} in", decide, keys=keys)

    def move_out(self, entry_ids: Sequence[str]) -> int:
        """The threads stay out of every article until the keeper moves them into one."""
        keys = self._keys(entry_ids)

        def decide(records: Records) -> None:
            self._require_some_of(records, keys)
            _move(records, keys, None)

        return self._decide(f"Moved {counted(len(keys), 'thread')} out", decide)

    def split(self, entry_ids: Sequence[str]) -> int:
        """Makes an article of their own for these threads."""
        keys = self._keys(entry_ids)

        def decide(records: Records) -> None:
            self._require_some_of(records, keys)
            new_id = records.add_article(entry_ids[0])
            records.change_article(new_id, split_from=self._id)
            _move(records, keys, new_id)

        return self._decide("Split the article", decide)

    def merge_into(self, article_id: str) -> int:
        """This article's address and note pass to the other."""
        if current_records(self._kb).current_id(article_id) == self._id:
            raise UsageError("Choose another article to merge this one into.")

        def decide(records: Records) -> None:
            _keep_article(records, self._id)
            _keep_article(records, article_id)
            records.change_article(self._id, merged_into=article_id)
            records.change_article(article_id, may_repeat_remedies=True)

        return self._decide("Merged two articles", decide, article_id)

    def _decide(
        self, action: str, decide: Callable[[Records], None], *others: str, keys: Sequence[int] = ()
    ) -> int:
        def checked(records: Records) -> None:
            for name in (self._id, *others):
                if name not in records.articles or records.articles[name].merged_into:
                    raise Conflict(CHANGED)
            decide(records)

        return Decisions(self._kb).make(
            action, self._reviewer, checked, article_ids=(self._id, *others), keys=keys
        )

    def _keep(self, records: Records, remedy_id: str | None) -> Section:
        if remedy_id:
            self._keep_remedies(records, [remedy_id])
            return records.remedies[remedy_id]
        _keep_article(records, self._id)
        return records.articles[self._id]

    def _change(self, records: Records, remedy_id: str | None, **changes: object) -> None:
        if remedy_id:
            records.change_remedy(remedy_id, **changes)
        else:
            records.change_article(self._id, **changes)

    def _keep_remedies(self, records: Records, remedy_ids: Sequence[str]) -> None:
        _keep_article(records, self._id)
        for remedy_id in remedy_ids:
            remedy = records.remedies.get(remedy_id)
            if remedy is None or remedy.merged_into or remedy.article != self._id:
                raise Conflict(CHANGED)
            records.change_remedy(remedy_id, kept=True)
        chosen = set(remedy_ids)
        keys = [key for key in records.placements if chosen.intersection(records.remedies_of(key))]
        self._resort(records, keys, None, None)

    def _resort(
        self, records: Records, keys: Iterable[int], source: str | None, target: str | None
    ) -> None:
        """Pins the threads to their remedies, less the source and with the target."""
        for key in keys:
            placement = records.placements.get(key)
            if placement is None or placement.article != self._id:
                raise Conflict(CHANGED)
            sorting = placement.sorting or Sorting(by="keeper", digest="")
            offers = [name for name in (*sorting.offers, target) if name and name != source]
            sorting = sorting.but(by="keeper", offers=tuple(dict.fromkeys(offers)))
            records.change_placement(key, sorting=sorting)

    def _require_some_of(self, records: Records, keys: Sequence[int]) -> None:
        threads = records.threads()[self._id]
        if not set(keys).issubset(threads):
            raise Conflict(CHANGED)
        if self._store.passing(EVERYTHING_KEPT, threads).issubset(keys):
            raise UsageError("Leave at least one thread in the article, or else merge or hide it.")

    def _keys(self, entry_ids: Sequence[str]) -> list[int]:
        if not entry_ids:
            raise UsageError("Choose at least one thread first.")
        keys = {entry_id: self._store.key_of(entry_id) for entry_id in entry_ids}
        if unknown := [entry_id for entry_id, key in keys.items() if key is None]:
            raise UsageError(f"There is no entry {unknown[0]}.")
        return [key for key in keys.values() if key is not None]


def _cleaned(part: Part, text: str | None) -> str | None:
    if text is None:
        return None
    text = " ".join(text.split()) if part == "title" else text.replace("\r\n", "\n").strip()
    if len(text) > (longest := LONGEST_TITLE if part == "title" else LONGEST_TEXT):
        raise UsageError(f"That text has {len(text):,} characters, and may have {longest:,}.")
    return text or (None if part in ("title", "steps") else "")


def _offering(records: Records, remedy_id: str) -> list[int]:
    return [
        key
        for key, placement in records.placements.items()
        if placement.sorting and remedy_id in placement.sorting.offers
    ]


def _keep_article(records: Records, article_id: str) -> None:
    records.change_article(article_id, kept=True)
    for key in records.threads()[article_id]:
        if not records.placements[key].pinned:
            records.change_placement(key, pinned=True)


def _move(records: Records, keys: Sequence[int], target: str | None) -> None:
    """A remedy goes along if all its threads do. An article that is left empty merges too."""
    moving = set(keys)
    homes = {records.placements[key].article for key in keys}
    staying = [key for key in records.placements if key not in moving]
    for article_id in filter(None, {*homes, target}):
        _keep_article(records, article_id)
    if target:
        in_use = {name for key in staying for name in records.remedies_of(key)}
        for name in {name for key in keys for name in records.remedies_of(key)} - in_use:
            records.change_remedy(name, article=target)
        records.change_article(target, may_repeat_remedies=True)
    for key in keys:
        records.change_placement(key, article=target, by="keeper", pinned=True)
    left = {records.placements[key].article for key in staying}
    for emptied in filter(None, homes - left - {target}):
        records.change_article(emptied, merged_into=target)
