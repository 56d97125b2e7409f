"""Corrects each row's shares for the model's mistakes, by the labelled random sample.

It reads the entries as the model made them. Reviews are no random choice, so they play no part.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from summarizer.entry import Entry, Status
from summarizer.kb import Filters, KnowledgeBase
from summarizer.kb.sample import Sample
from summarizer.labels.label import Label
from summarizer.messages import counted
from summarizer.publish.report.figures import OVERALL, Row, RowId, ShareName
from summarizer.publish.report.keys import Key
from summarizer.publish.report.prediction_powered import (
    FEWEST_LABELS,
    Answer,
    Pair,
    corrected_share,
)

# A sample still stands for a row when at most this share of the row's threads could not be drawn.
MOST_OUTSIDE = 0.05
# A group's own share is of many threads, but the labels must also say something about the group.
FEWEST_IN_GROUP = 3
STATUS_OF: dict[ShareName, Status] = {"resolved_share": "confirmed", "suggested_share": "suggested"}


class Classification(NamedTuple):
    """What the model, or the people who labelled it, made of one thread."""

    status: Status
    rows: frozenset[RowId]


class Labelled(NamedTuple):
    model: Classification
    label: Classification


class Share(NamedTuple):
    """The threads of `part` that have `status`, or any status, out of those of `whole`."""

    part: RowId
    whole: RowId
    status: Status | None = None

    def answer(self, reading: Classification) -> Answer:
        if self.whole not in reading.rows:
            return None
        return self.part in reading.rows and self.status in (None, reading.status)


def why_uncorrectable(filters: Filters, keys: Sequence[Key]) -> str | None:
    """Why the sample cannot correct a report with these options, if it cannot."""
    bounded = filters.min_confidence is not None or filters.max_confidence is not None
    if (
        bounded
        or filters.statuses
        or filters.states
        or filters.fields
        or filters.doubted is not None
    ):
        return (
            "No share is corrected, because these filters choose threads by the model's own answers"
            " or by their reviews. Group with --by in their place."
        )
    if names := [key.name for key in keys if key.decided_by == "model alone"]:
        return f"No share is corrected, because labels cannot be compared on {names[0]}."
    return None


def usable_labels(given: Mapping[str, Label | None], fields: Sequence[Key]) -> dict[str, Label]:
    """Of the settled labels, by entry and in the order drawn, those that give a status and each of
    the fields.

    Whether people skip a field can depend on whether the thread has a fix. The kind of fix, for
    one, cannot be skipped where there is none. So the labels with a fix and those without are cut
    to the same share, which keeps them in the sample's proportion."""

    def is_complete(label: Label) -> bool:
        return all(
            key.name in label.fields or (key.needs_fix and not label.has_fix) for key in fields
        )

    strata: defaultdict[bool | None, dict[str, Label]] = defaultdict(dict)
    for entry_id, label in given.items():
        if label and label.status:
            strata[label.has_fix][entry_id] = label
    share = min((fmean(map(is_complete, each.values())) for each in strata.values()), default=0)
    usable: dict[str, Label] = {}
    for stratum in strata.values():
        complete = [(one, label) for one, label in stratum.items() if is_complete(label)]
        usable.update(complete[: round(share * len(stratum))])
    return usable


class Corrections:
    def __init__(
        self, sample: Sample, keys: Sequence[Key], rows_of: Callable[[Entry], frozenset[RowId]]
    ) -> None:
        self._sample = sample
        self._rows_of = rows_of
        self._fields = [key for key in keys if key.decided_by == "model and labels"]
        self._outside: Counter[RowId] = Counter()
        self._labelled: dict[RowId, list[Labelled]] = defaultdict(list)
        self._unlabelled: dict[RowId, Counter[Status]] = defaultdict(Counter)
        self._labelled_in_sample = 0  # Whether or not they pass the report's filters.
        self._labelled_total = 0
        self._unlabelled_total = 0
        self._left_out = 0  # Labelled threads of the sample whose labels are not used.

    @property
    def group_figure(self) -> ShareName:
        """A group's own share needs correcting only where the model assigns the groups."""
        return "share" if self._fields else "resolved_share"

    def add_counted(self, entry: Entry) -> None:
        """Takes each entry that the plain figures count."""
        if entry.id not in self._sample.population:
            self._outside.update(self._rows_of(entry))

    def read(self, kb: KnowledgeBase, filters: Filters) -> None:
        by_entry = kb.labels.by_entry()
        given = {one: by_entry[one].settled for one in self._sample.drawn if one in by_entry}
        labels = usable_labels(given, self._fields)
        self._labelled_in_sample, self._left_out = len(given), len(given) - len(labels)
        passing = kb.ids(replace(filters, include_rejected=True))
        for entry in kb.sample.generated():
            if entry.id not in passing or not (rows := self._rows_of(entry)):
                continue
            if label := labels.get(entry.id):
                fields = {key.name: label.fields.get(key.name) for key in self._fields}
                truth = entry.but(status=label.status, fields=entry.fields | fields)
                both = Labelled(
                    Classification(entry.status, rows),
                    Classification(truth.status, self._rows_of(truth)),
                )
                self._labelled_total += 1
                for row in rows | both.label.rows:
                    self._labelled[row].append(both)
            else:
                self._unlabelled_total += 1
                for row in rows:
                    self._unlabelled[row][entry.status] += 1

    def applied(self, row: Row, *, whole: RowId | None = None) -> Row:
        """The row with its corrected shares. `whole` is what a group's own share is of."""
        row_id = row.row_id
        shares = {name: Share(row_id, row_id, status) for name, status in STATUS_OF.items()}
        if whole and self._fields:
            shares["share"] = Share(row_id, whole)
        main = self.group_figure if whole else "resolved_share"
        # Threads that the model put in another group may belong in this one.
        scope = OVERALL if self._fields else row_id
        if self._outside[scope] > MOST_OUTSIDE * self._threads(scope):
            return row.but(not_corrected="outside the sample")
        if lacking := self._lacking(shares[main]):
            return row.but(**lacking)
        corrected = {
            name: result
            for name, share in shares.items()
            if (result := corrected_share(*self._counts(share)))
        }
        return row.but(corrected=corrected[main], corrected_shares=corrected)

    def notes(self, rows: Iterable[RowId]) -> Iterator[str]:
        """`rows` are all that the report has, before any limit."""
        if outside := self._outside[OVERALL]:
            yield (
                f"The sample does not stand for {counted(outside, 'thread')} that came later or "
                f"did not pass its filters. A row with over {MOST_OUTSIDE:.0%} of such threads is "
                "not corrected; `summarize labels draw N --replace` draws from them all."
            )
        if self._left_out:
            names = " and ".join(["a status", *(key.name for key in self._fields)])
            yield (
                f"The labels of {counted(self._left_out, 'thread')} are not used. For a correction "
                f"that is sound, give every drawn thread {names}, and settle each disagreement."
            )
        known = set(rows)
        if missed := sum(row.kind == "group" and row not in known for row in self._labelled):
            yield (
                f"The labels put threads in {counted(missed, 'group')} that the model never gave, "
                "so the corrected shares do not add up to 100%."
            )

    def _threads(self, row: RowId) -> int:
        by_model = sum(row in both.model.rows for both in self._labelled.get(row, ()))
        return by_model + self._unlabelled[row].total() + self._outside[row]

    def _counts(self, share: Share) -> tuple[Counter[Pair], Mapping[Answer, int]]:
        labelled = Counter(
            Pair(share.answer(both.model), share.answer(both.label))
            for both in self._labelled.get(share.whole, ())
        )
        labelled[Pair(None, None)] = self._labelled_total - labelled.total()
        part, whole = self._unlabelled[share.part], self._unlabelled[share.whole].total()
        hits = part[share.status] if share.status else part.total()
        return labelled, {True: hits, False: whole - hits, None: self._unlabelled_total - whole}

    def _lacking(self, share: Share) -> dict[str, object]:
        """What to say of a share that has too few labels. It is empty if there are enough."""
        in_whole = sum(share.whole in b.label.rows for b in self._labelled.get(share.whole, ()))
        in_part = len(self._labelled.get(share.part, ()))
        missing = {share.part: FEWEST_IN_GROUP - in_part, share.whole: FEWEST_LABELS - in_whole}
        short = [
            (count, self._unlabelled[row].total()) for row, count in missing.items() if count > 0
        ]
        if not short:
            return {}
        if any(count > left for count, left in short):
            return {"not_corrected": "too few threads"}
        # Labels are drawn from the whole population, and only some of them fall in this row.
        to_label = len(self._sample.population) - self._labelled_in_sample
        needed = math.ceil(max(count * to_label / left for count, left in short))
        return {"not_corrected": f"too few labels; about {needed:,} more", "labels_needed": needed}
