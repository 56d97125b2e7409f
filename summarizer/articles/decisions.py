"""The history of the keeper's decisions, with undo and redo.

A decision is stored as the fields that it changed, before and after. So undoing one leaves alone
whatever a model has added since.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter

from summarizer.articles.by_words import sort_by_words
from summarizer.articles.members import load_members
from summarizer.articles.records import Records
from summarizer.articles.workspace import current_records
from summarizer.entry import Frozen
from summarizer.kb import KnowledgeBase
from summarizer.kb.article_store import DecisionRow
from summarizer.kb.history import Conflict

Kind = Literal["articles", "remedies", "placements"]


class RecordChange(Frozen):
    kind: Kind
    name: str | int  # An id, or the key of a thread.
    before: dict[str, Any]
    after: dict[str, Any]


_CHANGES = TypeAdapter(list[RecordChange])


class PastDecision(NamedTuple):
    decision: DecisionRow
    texts: dict[str, str | None]  # What it rewrote. None brought back the generated text.
    can_turn: bool  # Whether it can be undone now or, if it is undone, redone.


class Decisions:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._store = kb.article_store

    def history(self, article_ids: Collection[str]) -> list[PastDecision]:
        """The decisions on any of these articles, undone ones included. The latest is first."""
        rows = self._store.decisions()
        return [
            PastDecision(row, self._rewritten_by(row), _obstacle(row, reversed(rows)) is None)
            for row in reversed(rows)
            if not set(row.articles.split()).isdisjoint(article_ids)
        ]

    def get(self, step: int) -> DecisionRow:
        if found := next((row for row in self._store.decisions() if row.step == step), None):
            return found
        raise Conflict("There is no such decision.")

    def changes_of(self, step: int) -> list[RecordChange]:
        return _CHANGES.validate_json(self._store.changes_of(step))

    def make(
        self,
        action: str,
        reviewer: str | None,
        decide: Callable[[Records], None],
        *,
        article_ids: Collection[str],
        keys: Collection[int] = (),
    ) -> int:
        """Records what `decide` changes in these articles and threads, and gives its step."""
        with self._changing(article_ids, keys) as records:
            before = {kind: dict(table) for kind, table in _tables(records).items()}
            decide(records)
            self._settle(records)
            changes = list(_differences(before, records))
            touched = " ".join(dict.fromkeys([*article_ids, *records.articles]))
            stored = _CHANGES.dump_json(changes).decode()
            return self._store.add_decision(touched, action, reviewer, _now(), stored)

    def undo(self, step: int) -> None:
        self._turn(step, undoing=True)

    def redo(self, step: int) -> None:
        self._turn(step, undoing=False)

    def _turn(self, step: int, *, undoing: bool) -> None:
        changes = self.changes_of(self.get(step).step)
        keys = [int(each.name) for each in changes if each.kind == "placements"]
        with self._changing(self.get(step).articles.split(), keys) as records:
            decision = self.get(step)
            if bool(decision.undone_at) == undoing:
                raise Conflict(f"That decision is {'undone' if undoing else 'in force'} already.")
            if obstacle := _obstacle(decision, self._store.decisions()):
                raise Conflict(obstacle)
            for change in changes:
                now, wanted = (
                    (change.after, change.before) if undoing else (change.before, change.after)
                )
                table = _tables(records)[change.kind]
                record = table.get(change.name)
                if record is None or getattr(record, "merged_into", None) != now.get("merged_into"):
                    raise Conflict("A model has merged this since, so nothing was changed.")
                table[change.name] = record.model_validate(record.model_dump() | wanted)
            self._settle(records)
            self._store.mark_undone(step, _now() if undoing else None)

    def _rewritten_by(self, decision: DecisionRow) -> dict[str, str | None]:
        change = next((c for c in self.changes_of(decision.step) if "rewritten" in c.after), None)
        before, after = (
            (change.before["rewritten"], change.after["rewritten"]) if change else ({}, {})
        )
        return {
            part: after.get(part) for part in before | after if before.get(part) != after.get(part)
        }

    @contextmanager
    def _changing(self, article_ids: Collection[str], keys: Collection[int]) -> Iterator[Records]:
        current_records(self._kb)
        with self._store.writing():
            records = Records(self._store).load_placements(keys)
            homes = filter(None, (placement.article for placement in records.placements.values()))
            for article_id in {*article_ids, *map(records.current_id, article_ids), *homes}:
                records.load(article_id)
            yield records
            records.save()

    def _settle(self, records: Records) -> None:
        records.follow_merges()
        sort_by_words(records, load_members(self._store, records.placements)[0])


def _obstacle(decision: DecisionRow, decisions: Iterable[DecisionRow]) -> str | None:
    """On each article, decisions are undone from the latest back, and redone in order."""
    articles = set(decision.articles.split())
    for other in (each for each in decisions if not articles.isdisjoint(each.articles.split())):
        if other.step > decision.step and not other.undone_at:
            return f"A later decision comes first: “{other.action}”. Undo that one."
        if other.step < decision.step and (other.undone_at or "") > decision.made_at:
            return f"It rests on “{other.action}”, which is undone. Redo that first."
    return None


def _tables(records: Records) -> dict[Kind, dict[Any, Any]]:
    return {
        "articles": records.articles,
        "remedies": records.remedies,
        "placements": records.placements,
    }


def _differences(
    before: Mapping[Kind, dict[Any, Frozen]], records: Records
) -> Iterator[RecordChange]:
    for kind, table in _tables(records).items():
        for name, record in table.items():
            # What a split makes was, until then, a part of that from which it was split.
            earlier = before[kind].get(name) or record.but(merged_into=record.split_from)
            if earlier is not record:
                old, new = earlier.model_dump(mode="json"), record.model_dump(mode="json")
                # A merge is always noted, so that undo can tell whether one has happened since.
                fields = [each for each in new if old[each] != new[each] or each == "merged_into"]
                yield RecordChange(
                    kind=kind,
                    name=name,
                    before={field: old[field] for field in fields},
                    after={field: new[field] for field in fields},
                )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
