"""What several people's labels for one thread add up to."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry
from summarizer.labels.label import ORIGIN, Label

STATUS = "status"
# The brackets keep these apart from a declared value of the same name.
STATED, NOT_STATED = "(stated)", "(not stated)"
ABOUT_THE_FIX = (STATUS, "fix", "fix_posts", "key_facts")
FREE_TEXT = ("text", "list")


def category(field: DeclaredField, value: object) -> str:
    """The value as it is compared. No two people word a text alike, so of a text or a list it
    only counts whether the thread states one."""
    if value is None:
        return NOT_STATED
    if field.type in FREE_TEXT:
        return STATED
    return value if isinstance(value, str) else json.dumps(value)


def categories(label: Label, declared: Sequence[DeclaredField]) -> dict[str, str]:
    """The status and each declared field, where the label gives them."""
    given: dict[str, str] = {STATUS: label.status} if label.status else {}
    return given | {
        field.name: category(field, label.fields[field.name])
        for field in declared
        if field.name in label.fields
    }


@dataclass(frozen=True, kw_only=True)
class EntryLabels:
    labels: tuple[Label, ...]  # One for each person.
    settlement: Label | None = None
    declared: tuple[DeclaredField, ...] = ()

    @classmethod
    def of(cls, in_force: Sequence[Label], declared: tuple[DeclaredField, ...]) -> Self:
        own = sorted((one for one in in_force if not one.settles), key=lambda one: one.author)
        settlement = next((one for one in in_force if one.settles), None)
        return cls(labels=tuple(own), settlement=settlement, declared=declared)

    @cached_property
    def votes(self) -> dict[str, dict[str, str]]:
        """For the status and each declared field, the category that each person gave."""
        votes: dict[str, dict[str, str]] = {}
        for label in self.labels:
            for name, given in categories(label, self.declared).items():
                votes.setdefault(name, {})[label.author] = given
        return votes

    @cached_property
    def differing(self) -> tuple[str, ...]:
        """The status and the fields on which people differ, whether or not that is settled."""
        names = [name for name, votes in self.votes.items() if len(set(votes.values())) > 1]
        # A label without a status may still say whether there is a fix.
        if {True, False} <= {label.has_fix for label in self.labels}:
            names = [STATUS, *names]
        return tuple(dict.fromkeys(names))

    @cached_property
    def disputed(self) -> tuple[str, ...]:
        """Those that differ and are still to be settled."""
        decided = categories(self.settlement, self.declared) if self.settlement else {}
        return tuple(name for name in self.differing if name not in decided)

    @cached_property
    def agreed_fields(self) -> dict[str, object]:
        return {
            name: value
            for label in reversed(self.labels)
            for name, value in label.fields.items()
            if name not in self.differing
        }

    @cached_property
    def settled(self) -> Label | None:
        """The thread's one label. A disputed field is left out of it, and there is none while the
        status is disputed."""
        if STATUS in self.disputed:
            return None
        if self.settlement:
            # An eval scores blind labels apart. If the settling of a difference between them did
            # not count as blind, their score would leave out the sample's hardest threads.
            blind = bool(self.differing) and all(label.blind for label in self.labels)
            settlement = self.settlement.model_copy(update={"blind": blind})
            return settlement.with_fields(self.agreed_fields | settlement.fields)
        return self.common_ground if len(self.labels) > 1 else next(iter(self.labels), None)

    def contradicts(self, entry: Entry) -> bool:
        """Whether the settled status is not the entry's, and nobody has reviewed the entry."""
        unread = entry.review.state == "pending" or entry.review.method == "bulk"
        labelled = self.settled.status if self.settled else None
        return unread and labelled not in (None, entry.status)

    @cached_property
    def common_ground(self) -> Label | None:
        """What nobody disputes. Each text is that of the first person who gives one, and anyone's
        fix post counts as right."""
        if not self.labels:
            return None
        left_out = {"fields", *ORIGIN, *(ABOUT_THE_FIX if STATUS in self.differing else ())}
        values: dict[str, object] = {}
        for label in self.labels:
            for name, value in label.model_dump(exclude_unset=True, exclude=left_out).items():
                values[name] = values.get(name) or value
        if values.get("fix_posts"):
            posts = (number for label in self.labels for number in label.fix_posts)
            values["fix_posts"] = tuple(dict.fromkeys(posts))
        values["blind"] = all(label.blind for label in self.labels)
        values["agreed_by"] = [label.reviewer for label in self.labels]
        return Label.model_validate(values).with_fields(self.agreed_fields)
