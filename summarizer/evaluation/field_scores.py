"""Scores the fields that a prompt declares against the values in the labels."""

import json
import math
from collections.abc import Iterator, Sequence

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry, FieldValue
from summarizer.evaluation.measures import FIELD_PREFIX, Scores
from summarizer.evaluation.overlap import rouge
from summarizer.labels.label import Label

# The brackets keep these apart from a declared value of the same name.
NULL, FAILED = "(null)", "(failed)"
CATEGORICAL = ("values", "boolean")
WORDED = ("text", "list")


def score_fields(label: Label, entry: Entry | None, fields: Sequence[DeclaredField]) -> Scores:
    """`entry` is None for a failed thread, which is wrong whatever the label says."""
    return {
        FIELD_PREFIX + field.name: _score(field, label.fields[field.name], entry)
        for field in fields
        if field.name in label.fields
    }


def categories(field: DeclaredField, label: Label, entry: Entry | None) -> tuple[str, str]:
    """The row and the column of the field's confusion table in which a thread is counted."""
    try:
        labelled = _category(field.value_of(label.fields[field.name]))
    except ValueError:
        labelled = _category(label.fields[field.name])
    return labelled, _category(entry.fields.get(field.name)) if entry else FAILED


def disallowed(label: Label, fields: Sequence[DeclaredField]) -> Iterator[tuple[str, str]]:
    """The name of each field whose labelled value the declaration does not allow, and why."""
    for field in fields:
        value = label.fields.get(field.name)
        try:
            field.value_of(value)
        except ValueError as error:
            shown = json.dumps(value, ensure_ascii=False)[:60]
            yield field.name, f'"{field.name}" is {shown}, but the prompt says that {error}.'


def _score(field: DeclaredField, labelled: object, entry: Entry | None) -> float:
    try:
        expected = field.value_of(labelled)
    except ValueError:
        return 0  # The prompt has lost this value since the saved run, so it cannot be given.
    if entry is None:
        return 0
    given = entry.fields.get(field.name)
    if given == expected or given is None or expected is None:
        return given == expected
    if field.type in WORDED:
        return rouge(_text(given), [_text(expected)])["rouge1"]
    if isinstance(given, float) and isinstance(expected, float):
        return math.isclose(given, expected)
    return 0


def _category(value: object) -> str:
    if value is None:
        return NULL
    return value if isinstance(value, str) else json.dumps(value)


def _text(value: FieldValue) -> str:
    return "\n".join(value) if isinstance(value, tuple) else str(value)
