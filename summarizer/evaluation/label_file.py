"""Reads a suite's labels from JSON Lines, and says where a bad one is."""

import difflib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from summarizer.errors import UsageError
from summarizer.files.reading import read_text
from summarizer.labels.label import LABEL_VERSION, Label

MISSPELLING_LIKENESS = 0.8
PROBLEMS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class LabelLine:
    label: Label
    file: Path
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


def read_labels(file: Path) -> tuple[list[LabelLine], list[str]]:
    """As `read_label_lines`, for a suite, which has one label for each thread."""
    labels, warnings = read_label_lines(file)
    refuse(_duplicates(labels))
    return labels, warnings


def read_label_lines(file: Path) -> tuple[list[LabelLine], list[str]]:
    """The labels of a JSON Lines file, and warnings about fields that look misspelt."""
    labels: list[LabelLine] = []
    problems: list[str] = []
    warnings: dict[str, str] = {}
    text = read_text(file)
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
    refuse(problems)
    if not labels:
        raise UsageError(f"{file} holds no label. Write one JSON object a line.")
    return labels, list(warnings.values())


def refuse(problems: list[str]) -> None:
    """Raises one error for all the bad labels, if there are any."""
    if problems:
        hidden = len(problems) - PROBLEMS_SHOWN
        more = [f"... and {hidden} more."] if hidden > 0 else []
        raise UsageError("\n".join(problems[:PROBLEMS_SHOWN] + more))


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
        if name in fields and fields[name] != value:
            raise ValueError(f'"{name}" is given twice, with different values.')
        fields[name] = value
    return fields


def _misspellings(fields: dict[str, Any]) -> dict[str, str]:
    absent = [name for name in Label.model_fields if name not in (*fields, "note")]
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
