"""The exports that have a record on each line: entries as JSON Lines or CSV, and labels."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from summarizer.entry import Entry, FieldValue
from summarizer.errors import UsageError
from summarizer.files.reading import read_text
from summarizer.labels.label import Label
from summarizer.messages import without_controls
from summarizer.publish.folder import StagedFiles
from summarizer.sources import topic_json
from summarizer.thread import Thread

CELL_LIMIT = 32_767  # Excel spills a longer cell into the rows below. It counts UTF-16 units.
CUT_MARK = " [cut: the whole text is in the JSONL export]"

_FORMULA = re.compile(r"[\t\r]|[\s\u200b\ufeff]*[-=+@＝＋－＠]")
# These are valid inside a JSON string, but many programs take them for the end of a line.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")

COLUMNS: dict[str, Callable[[Entry], FieldValue]] = {
    "id": lambda entry: entry.id,
    "topic_id": lambda entry: entry.topic_id,
    "title": lambda entry: entry.title,
    "status": lambda entry: entry.status,
    "confidence": lambda entry: entry.confidence,
    "problem": lambda entry: entry.problem,
    "root_cause": lambda entry: entry.root_cause,
    "fix": lambda entry: entry.fix,
    # With a bare comma between them, a spreadsheet would read posts 2 and 5 as one number.
    "fix_posts": lambda entry: " | ".join(map(str, entry.fix_posts)),
    "fix_origin": lambda entry: entry.fix_origin,
    "confirmed_by": lambda entry: entry.confirmed_by,
    "failed_attempts": lambda entry: entry.failed_attempts,
    "errors": lambda entry: "\n".join(error.text for error in entry.errors),
    "signatures": lambda entry: "\n".join(error.signature for error in entry.errors),
    "environment": lambda entry: ", ".join(f"{c.name} {c.version}" for c in entry.environment),
    "url": lambda entry: entry.url,
    "forum": lambda entry: entry.forum,
    "created_at": lambda entry: entry.created_at,
    "fixed_at": lambda entry: entry.fixed_at,
    "thread_complete": lambda entry: entry.thread_complete,
    "review_state": lambda entry: entry.review.state,
    "review_stale": lambda entry: entry.review.stale,
    "review_note": lambda entry: entry.review.note,
    "warnings": lambda entry: entry.warnings,
    "model": lambda entry: entry.provenance.model,
    "schema_version": lambda entry: entry.schema_version,
    "doubts": lambda entry: tuple(f"{doubt.field}: {doubt.text}" for doubt in entry.doubts),
    "families": lambda entry: entry.families,
    "replies": lambda entry: entry.replies,
    "participants": lambda entry: entry.participants,
    "views": lambda entry: entry.views,
    "category": lambda entry: entry.category,
    "tags": lambda entry: entry.tags,
    "fix_author": lambda entry: entry.fix_author,
    "fix_author_role": lambda entry: entry.fix_author_role,
    "hours_to_fix": lambda entry: entry.hours_to_fix,
    "source": lambda entry: entry.source,
    "license": lambda entry: entry.license,
    "torch_version": lambda entry: (entry.versions or {}).get("torch"),
    "cuda_version": lambda entry: (entry.versions or {}).get("cuda"),
    "driver_version": lambda entry: (entry.versions or {}).get("driver"),
}
# These follow the declared fields, so that no column of an earlier release has moved.
LATER_COLUMNS: dict[str, Callable[[Entry], FieldValue]] = {
    "note": lambda entry: entry.note,
    "main_error": lambda entry: entry.main_error.text if entry.main_error else None,
    "checked_by": lambda entry: entry.checked_by,
    "reviewer": lambda entry: entry.review.reviewer,
}


def write_jsonl(entries: Iterable[Entry], file: TextIO) -> int:
    count = 0
    for entry in entries:
        line = entry.model_dump_json()
        if not line.isascii():
            line = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match.group()):04x}", line)
        file.write(line + "\n")
        count += 1
    return count


def read_records(path: Path, kind: str) -> Iterator[dict[str, object]]:
    """The entries of an earlier export, as far as the file is one."""
    with suppress(UsageError, ValueError, RecursionError, csv.Error):
        lines = io.StringIO(read_text(path), newline="")
        for record in csv.DictReader(lines) if kind == "csv" else map(json.loads, lines):
            if isinstance(record, dict):
                yield record


def write_csv(entries: Iterable[Entry], file: TextIO, field_names: Sequence[str] = ()) -> int:
    """Each of the declared fields in `field_names` gets a column. If a later column has the same
    name, the declared field keeps it."""
    later = [f"entry_{name}" if name in field_names else name for name in LATER_COLUMNS]
    rows = (
        [
            *(value_of(entry) for value_of in COLUMNS.values()),
            *map(entry.fields.get, field_names),
            *(value_of(entry) for value_of in LATER_COLUMNS.values()),
        ]
        for entry in entries
    )
    return write_table([*COLUMNS, *field_names, *later], rows, file)


def write_table(header: Iterable[str], rows: Iterable[Iterable[FieldValue]], file: TextIO) -> int:
    """Writes CSV that a spreadsheet opens safely, and returns the number of rows."""
    if not file.isatty():
        file.write("\ufeff")  # Without the mark, Excel does not read the file as UTF-8.
    writer = csv.writer(file)
    writer.writerow(map(cell, header))
    count = 0
    for row in rows:
        writer.writerow(map(cell, row))
        count += 1
    return count


def cell(value: FieldValue) -> str | float | None:
    """A value that a spreadsheet shows in one cell, and never runs as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        value = "\n".join(value)
    if not isinstance(value, str):
        return value
    text = without_controls(value)
    if _FORMULA.match(text):
        text = "'" + text
    if 2 * len(text) > CELL_LIMIT and len(units := text.encode("utf-16-le")) > 2 * CELL_LIMIT:
        text = units[: 2 * (CELL_LIMIT - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK
    return text


def write_suite(labelled: Iterable[tuple[Label, Thread]], files: StagedFiles) -> list[Label]:
    """Writes an eval suite, and returns the labels that it wrote."""
    labels = []
    with files.open("dumps/topics.jsonl") as topics:
        for label, seen in labelled:
            thread = replace(seen, forum=seen.forum or label.forum)
            topics.write(json.dumps(topic_json(thread)) + "\n")
            # Without the date, labelling a thread again in the same way changes no file.
            labels.append(label.model_copy(update={"forum": thread.forum, "labelled_at": None}))
    with files.open("labels.jsonl") as file:
        write_labels(labels, file)
    return labels


def write_labels(labels: Iterable[Label], file: TextIO) -> None:
    file.writelines(label.as_json() + "\n" for label in labels)
