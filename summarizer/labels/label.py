"""A label: what is known to be true of one thread."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    field_validator,
    model_validator,
)

from summarizer.entry import WITH_FIX, Status
from summarizer.messages import one_line

LABEL_VERSION = 1
RIGHT_SHARE_OF_FACTS = 0.5
UNNAMED = "(unnamed)"
# These say how a label came about, and nothing about its thread.
ORIGIN = frozenset({"blind", "reviewer", "labelled_at", "note", "settles", "agreed_by"})

# Scores for different kinds of labeller are never pooled.
Labeller = Literal["people", "blind", "model"]
Item = TypeVar("Item")


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value


def reviewer_name(given: str | None) -> str | None:
    """The name on one line, or None for an empty one."""
    return one_line(unicodedata.normalize("NFC", given or "")) or None


Name = Annotated[str | None, AfterValidator(reviewer_name)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Label(BaseModel):
    """What a label leaves out is unknown, and null means that there is none. `knows` tells the
    two apart."""

    model_config = ConfigDict(frozen=True)

    schema_version: Literal[1] = 1
    topic_id: Whole
    forum: str | None = None
    labelled_by: Literal["people", "model"]
    blind: bool = False  # Labelled without a sight of any generated entry.
    status: Status | None = None
    fix_posts: tuple[Annotated[Whole, Field(ge=1)], ...] = ()
    root_cause: Text | None = None
    fix: Text | None = None
    key_facts: tuple[Text, ...] = ()
    summaries: tuple[Text, ...] = ()
    # Values for a prompt's declared fields. Only the declaration can tell whether one is valid.
    fields: dict[str, JsonValue] = {}
    reviewer: Name = None  # Who decided.
    labelled_at: str | None = None
    note: JsonValue = None  # A remark for other people, which nothing scores.
    settles: bool = False  # It overrules the labels that people gave this thread one by one.
    agreed_by: tuple[Name, ...] = ()  # Set where it is merged from several people's labels.

    @field_validator("fields", mode="before")
    @classmethod
    def _null_is_unknown(cls, value: object) -> object:
        return {} if value is None else value

    @field_validator("fix_posts", "key_facts", "summaries", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return () if value is None else value

    @field_validator("labelled_by", "status", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return "_".join(value.lower().split()) if isinstance(value, str) else value

    @field_validator("forum")
    @classmethod
    def _without_scheme(cls, value: str | None) -> str | None:
        return (value or "").strip().lower().split("://")[-1].rstrip("/") or None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        claims = self._claims_of_a_fix()
        if len(set(claims.values())) > 1:
            yes, no = (next(k for k, v in claims.items() if v is side) for side in (True, False))
            raise ValueError(
                f'"{yes}" says that there is a fix and "{no}" says that there is none; '
                "leave out a field that is unknown"
            )
        return self

    def knows(self, field: str) -> bool:
        return field in self.model_fields_set

    def with_fields(self, fields: Mapping[str, object]) -> Self:
        lists = {name: list(value) for name, value in fields.items() if isinstance(value, tuple)}
        return self.model_copy(update={"fields": {**fields, **lists}} if fields else {})

    def says_the_same(self, other: "Label") -> bool:
        """Whether the two say the same of their thread, whoever made them and whenever."""
        ignored = {"schema_version", "forum", *ORIGIN}
        return self.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)

    def as_json(self) -> str:
        """One line of a label file."""
        known: dict[str, Any] = self.model_dump(mode="json", exclude_unset=True)
        for name in ("forum", "fields", "note", "labelled_at"):
            if not known.get(name):
                known.pop(name, None)
        return json.dumps({"schema_version": LABEL_VERSION} | known | {"reviewer": self.reviewer})

    @property
    def author(self) -> str:
        return self.reviewer or UNNAMED

    @property
    def has_fix(self) -> bool | None:
        """Whether the thread holds a fix; None when the label does not say."""
        return next(iter(self._claims_of_a_fix().values()), None)

    @property
    def has_root_cause(self) -> bool | None:
        return self.root_cause is not None if self.knows("root_cause") else None

    @property
    def labeller(self) -> Labeller:
        return "blind" if self.blind and self.labelled_by == "people" else self.labelled_by

    def _claims_of_a_fix(self) -> dict[str, bool]:
        claims = {}
        if self.status is not None:
            claims["status"] = self.status in WITH_FIX
        if self.knows("fix_posts"):
            claims["fix_posts"] = bool(self.fix_posts)
        if self.knows("fix"):
            claims["fix"] = self.fix is not None
        if self.key_facts:
            claims["key_facts"] = True
        return claims


def of_its_forum(label: Label, candidates: Sequence[tuple[Item, str | None]]) -> list[Item]:
    """Each candidate is a topic with the label's id, and its forum. This gives those of exactly
    the label's forum or, failing that, those that may be of it, since either side may give a host
    without its path, or no forum at all."""
    wanted = label.forum or ""
    forums = [(item, (forum or "").lower()) for item, forum in candidates]
    return [item for item, forum in forums if forum == wanted] or [
        item
        for item, forum in forums
        if forum in ("", wanted.partition("/")[0]) or wanted in ("", forum.partition("/")[0])
    ]


def missing_facts(label: Label, fix: str | None) -> tuple[str, ...]:
    text = _comparable(fix or "")
    return tuple(fact for fact in label.key_facts if _comparable(fact) not in text)


def facts_kept(label: Label, fix: str | None) -> float | None:
    """The share of the label's key facts that `fix` contains; None when it has none."""
    if not label.key_facts:
        return None
    return 1 - len(missing_facts(label, fix)) / len(label.key_facts)


def is_right(label: Label, fix_posts: tuple[int, ...], fix: str | None) -> bool | None:
    """What `confidence` is the probability of: the first fix post is a labelled one and the fix
    has at least half the key facts. None when there is no fix, or the label cannot tell."""
    if not fix:
        return None
    if label.has_fix is False:
        return False
    if not label.fix_posts:
        return None
    if not fix_posts or fix_posts[0] not in label.fix_posts:
        return False
    kept = facts_kept(label, fix)
    return kept is None or kept >= RIGHT_SHARE_OF_FACTS


def _comparable(text: str) -> str:
    return " ".join(text.casefold().split())
