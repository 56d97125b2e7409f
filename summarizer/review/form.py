"""The edit form as text: filled from an entry, merged after a conflict, and read as an edit."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from summarizer.declared_fields import DeclaredField
from summarizer.entry import STATUSES, Entry, FieldValue
from summarizer.kb.edits import Edit, InvalidEdit, same_text
from summarizer.review.view import FIELD_PREFIX

POST_NUMBERS = re.compile(r"[\s,;#]*+(?>[0-9]{1,9}+(?![0-9])[\s,;#]*+)*+")
# These are empty when a post lacks them, since a browser does not send a disabled box.
EMPTY_IF_ABSENT = ("status", "fix_posts", "root_cause", "fix", "note")
NOT_SAID = "-"  # Labels a field as null, where an empty box would leave it unlabelled.

Texts = dict[str, str]  # What each box holds, by its name in the form.


@dataclass(frozen=True, slots=True, kw_only=True)
class Form:
    """A form carries the revision and the texts that it started from through every refusal."""

    texts: Texts
    base: Texts
    revision: int
    problems: Mapping[str, str] = field(default_factory=dict)
    clashes: Texts = field(default_factory=dict)  # What was saved meanwhile in a box changed here.
    replaced: Texts = field(
        default_factory=dict
    )  # What a box held before it was brought up to date.

    def merged_with(self, saved: "Form") -> "Form":
        """A form on the saved revision. It keeps each side's changes, and mine where they clash."""
        texts, clashes, replaced = dict(saved.texts), {}, {}
        for name, theirs in saved.texts.items():
            mine, before = self.texts.get(name, theirs), self.base.get(name)
            if same_text(mine, theirs):
                continue
            if before is not None and same_text(mine, before):
                replaced[name] = mine
                continue
            texts[name] = mine
            if before is None or not same_text(theirs, before):
                clashes[name] = theirs
        return Form(
            texts=texts,
            base=saved.texts,
            revision=saved.revision,
            clashes=clashes,
            replaced=replaced,
        )


def filled(entry: Entry | None, declared: Sequence[DeclaredField], revision: int) -> Form:
    """With no entry, the empty form of a blind label."""
    texts = dict.fromkeys(EMPTY_IF_ABSENT, "")
    if entry:
        texts = {
            "status": entry.status,
            "fix_posts": ", ".join(map(str, entry.fix_posts)),
            "root_cause": entry.root_cause or "",
            "fix": entry.fix or "",
            "note": entry.review.note or "",
            "problem": entry.problem,
            "failed_attempts": as_text(entry.failed_attempts),
        }
    values = entry.fields if entry else {}
    for item in declared:
        is_choice = item.type in ("values", "boolean")
        said_to_be_null = is_choice and values.get(item.name, "") is None
        text = NOT_SAID if said_to_be_null else as_text(values.get(item.name))
        texts[FIELD_PREFIX + item.name] = text
    return Form(texts=texts, base=texts, revision=revision)


def posted(values: Mapping[str, str], saved: Form, revision: int) -> Form:
    """A box that the post lacks counts as unchanged, but for those in EMPTY_IF_ABSENT."""
    texts = {
        name: values.get(name, "" if name in EMPTY_IF_ABSENT else text).replace("\r\n", "\n")
        for name, text in saved.texts.items()
    }
    try:
        base = {name: str(text) for name, text in json.loads(values.get("base", "")).items()}
    except (ValueError, AttributeError):
        base = {}  # Every difference from a later revision then counts as a clash.
    return Form(texts=texts, base=base, revision=revision)


def as_edit(form: Form, entry: Entry | None, declared: Sequence[DeclaredField]) -> Edit:
    """`entry` is what the form was filled from. An untouched box keeps its exact value."""
    texts, before, problems = form.texts, filled(entry, declared, form.revision).texts, {}
    status = next((status for status in STATUSES if status == texts["status"]), None)
    if status is None:
        problems["status"] = "Choose a status."
    if not POST_NUMBERS.fullmatch(texts["fix_posts"]):
        problems["fix_posts"] = "Give post numbers, best first, such as 4, 2."
    values = dict(entry.fields) if entry else {}
    for item in declared:
        text = texts[name := FIELD_PREFIX + item.name]
        if not same_text(text, before[name]):
            try:
                values[item.name] = None if text == NOT_SAID else item.value_of(text)
            except ValueError as error:
                problems[name] = f"{error}."
    if status is None or problems:
        raise InvalidEdit(problems)
    attempts = entry.failed_attempts if entry else None
    if entry and not same_text(texts["failed_attempts"], before["failed_attempts"]):
        attempts = tuple(filter(None, map(str.strip, texts["failed_attempts"].split("\n"))))
    return Edit(
        status=status,
        root_cause=texts["root_cause"].strip() or None,
        fix=texts["fix"].rstrip().lstrip("\n") or None,
        fix_posts=tuple(dict.fromkeys(map(int, re.findall(r"\d+", texts["fix_posts"])))),
        problem=texts["problem"].strip() if entry else None,
        failed_attempts=attempts,
        fields=values,
    )


def as_text(value: FieldValue) -> str:
    """A list has one item on each line."""
    if isinstance(value, tuple):
        return "\n".join(" ".join(str(item).split()) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
