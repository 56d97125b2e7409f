"""A label: what is known to be true of one thread, and the file that holds a suite's labels."""

import difflib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from summarizer.entry import WITH_FIX, Status
from summarizer.errors import UsageError

LABEL_VERSION = 1
RIGHT_SHARE_OF_FACTS = 0.5
MISSPELLING_LIKENESS = 0.8
PROBLEMS_SHOWN = 5

# Scores for different kinds of labeller are never pooled.
Labeller = Literal["people", "blind", "model"]


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Label(BaseModel):
    """An absent field is unknown, and null means that there is none: ask `knows` which it is."""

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


@dataclass(frozen=True, slots=True)
class LabelLine:
    label: Label
    file: Path
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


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


def read_labels(file: Path) -> tuple[list[LabelLine], list[str]]:
    """The labels of a JSON Lines file, and warnings about fields that look misspelt."""
    labels: list[LabelLine] = []
    problems: list[str] = []
    warnings: dict[str, str] = {}
    text = _decode(file)
    if text.lstrip().startswith("["):
        raise UsageError(f"{file}:1: a JSON array. Write one label a line, as `jq -c '.[]'` does.")
    # splitlines() would also break at a Unicode line separator inside a label's text.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff").strip()  # `cat` leaves each file's byte-order mark in.
        if not line:
            continue
        try:
            fields = _fields_of(line)
            for name, meant in _misspellings(fields).items():
                note = f'{file}:{number}: "{name}" is ignored. Did you mean "{meant}"?'
                warnings.setdefault(name, note)
            labels.append(LabelLine(Label.model_validate(fields), file, number))
        except ValidationError as error:
            problems.append(f"{file}:{number}: {_cause_of(error, fields)}")
        except ValueError as error:
            problems.append(f"{file}:{number}: {error}")
    refuse(problems or _duplicates(labels))
    if not labels:
        raise UsageError(f"{file} holds no label. Write one JSON object a line.")
    return labels, list(warnings.values())


def refuse(problems: list[str]) -> None:
    """Raises one error for all the bad labels, if there are any."""
    if problems:
        hidden = len(problems) - PROBLEMS_SHOWN
        more = [f"... and {hidden} more."] if hidden > 0 else []
        raise UsageError("\n".join(problems[:PROBLEMS_SHOWN] + more))


def _comparable(text: str) -> str:
    return " ".join(text.casefold().split())


def _decode(file: Path) -> str:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{file}:{line}: not valid {error.encoding.upper()}. Save the file as UTF-8."
        ) from error


def _fields_of(line: str) -> dict[str, Any]:
    try:
        fields = json.loads(line, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not JSON ({error.msg}, column {error.colno}). Write one whole object a line."
        ) from error
    except RecursionError as error:
        raise ValueError("nested too deeply to be a label.") from error
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object. Write one object a line.")
    version = fields.get("schema_version")
    if isinstance(version, int) and version > LABEL_VERSION:
        raise ValueError(f"label format {version} is newer than this program. Upgrade summarize.")
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise ValueError(f'"{name}" is given twice, with different values.')
    return fields


def _misspellings(fields: dict[str, Any]) -> dict[str, str]:
    absent = [name for name in Label.model_fields if name not in fields]
    return {
        name: meant
        for name in fields
        if name not in Label.model_fields
        for meant in difflib.get_close_matches(
            name.strip().lower().replace("summary", "summaries"), absent, 1, MISSPELLING_LIKENESS
        )
    }


def _cause_of(error: ValidationError, fields: dict[str, Any]) -> str:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not first["loc"]:
        return f"{message}."
    name = first["loc"][0]
    if first["type"] == "missing":
        typed = [wrong for wrong, meant in _misspellings(fields).items() if meant == name]
        return f'"{name}" is missing' + (f' ("{typed[0]}" looks misspelt).' if typed else ".")
    if first["type"] == "string_too_short":
        return f'"{name}" holds an empty text. Write null for "there is none", or leave it out.'
    if first["type"] == "tuple_type":
        message = "should be a list"
    if first["type"] == "dict_type":
        message = 'should be an object, such as {"cause_kind": "data"}'
    return f'"{name}" {message} (got {repr(first["input"])[:60]}).'


def _duplicates(labels: list[LabelLine]) -> list[str]:
    first_seen: dict[tuple[int, str | None], LabelLine] = {}
    return [
        labelled_twice(item, first)
        for item in labels
        if (first := first_seen.setdefault((item.label.topic_id, item.label.forum), item))
        is not item
    ]


def labelled_twice(again: LabelLine, first: LabelLine) -> str:
    return (
        f"{again.place}: topic {again.label.topic_id} is already labelled on line {first.line}. "
        'Keep one label, or give each its "forum".'
    )
