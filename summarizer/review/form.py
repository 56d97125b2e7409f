"""The edit form as text: filled, merged after a conflict, and read as an edit or a label."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from summarizer.declared_fields import DeclaredField
from summarizer.entry import STATUSES, WITH_FIX, Entry, FieldValue
from summarizer.kb.edits import Edit, InvalidEdit, label_from, same_text
from summarizer.labels.label import Label
from summarizer.review.view import FIELD_PREFIX, readable
from summarizer.thread import Thread

POST_NUMBERS = re.compile(r"[\s,;#]*+(?>[0-9]{1,9}+(?![0-9])[\s,;#]*+)*+")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
NULL = re.compile(r"\bnull\b", re.IGNORECASE)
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
    replaced: Texts = field(default_factory=dict)  # What a box held before it was updated.

    def merged_with(self, saved: "Form", declared: Sequence[DeclaredField]) -> "Form":
        """A form on the saved revision. It keeps each side's changes, and mine where they clash."""
        mine = {name: self.texts.get(name, theirs) for name, theirs in saved.texts.items()}
        changed_here = self._changed(mine)
        changed_there = self._changed(saved.texts)
        # A fix cannot be merged with a status that has none, so there one side's are kept whole.
        about_fix = {"status", "fix", "fix_posts"}
        about_fix |= {FIELD_PREFIX + one.name for one in declared if one.about == "fix"}
        differ_on_fix = (mine["status"] in WITH_FIX) != (saved.texts["status"] in WITH_FIX)
        if differ_on_fix and changed_here & about_fix:
            changed_here |= about_fix
        differing = [name for name in mine if not same_text(mine[name], saved.texts[name])]
        kept = [name for name in differing if name in changed_here]
        return Form(
            texts=saved.texts | {name: mine[name] for name in kept},
            base=saved.texts,
            revision=saved.revision,
            clashes={name: saved.texts[name] for name in kept if name in changed_there},
            replaced={name: mine[name] for name in differing if name not in changed_here},
        )

    def _changed(self, texts: Texts) -> set[str]:
        return {
            name
            for name, text in texts.items()
            if name not in self.base or not same_text(text, self.base[name])
        }


@dataclass(frozen=True, slots=True)
class Unsaved:
    """A decision that was refused, with what the person had typed."""

    action: str
    message: str
    typed: Form


def entry_texts(entry: Entry, declared: Sequence[DeclaredField]) -> Texts:
    """The note starts empty, because it is about the decision that is being made."""
    texts = {
        "status": entry.status,
        "fix_posts": ", ".join(map(str, entry.fix_posts)),
        "root_cause": entry.root_cause or "",
        "fix": entry.fix or "",
        "note": "",
        "problem": entry.problem,
        "failed_attempts": as_text(entry.failed_attempts),
    }
    for one in declared:
        value = entry.fields.get(one.name, "")
        is_choice = one.type in ("values", "boolean")
        texts[FIELD_PREFIX + one.name] = NOT_SAID if is_choice and value is None else as_text(value)
    return texts


def label_texts(label: Label | None, declared: Sequence[DeclaredField]) -> Texts:
    texts = dict.fromkeys(EMPTY_IF_ABSENT, "")
    if label:
        texts = {
            "status": label.status or "",
            "fix_posts": ", ".join(map(str, label.fix_posts)),
            "root_cause": label.root_cause or "",
            "fix": label.fix or "",
            "note": as_text(label.note),
        }
    for one in declared:
        value = label.fields.get(one.name, "") if label else ""
        texts[FIELD_PREFIX + one.name] = NOT_SAID if value is None else as_text(value)
    return texts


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


def as_edit(form: Form, entry: Entry, declared: Sequence[DeclaredField]) -> Edit:
    """`entry` is what the form was filled from. An untouched box keeps its exact value."""
    before = entry_texts(entry, declared)
    touched = {name for name, text in form.texts.items() if not same_text(text, before[name])}
    edit = _read(form.texts, [one for one in declared if FIELD_PREFIX + one.name in touched])
    attempts = entry.failed_attempts
    if "failed_attempts" in touched:
        attempts = tuple(filter(None, map(str.strip, form.texts["failed_attempts"].split("\n"))))
    return replace(
        edit,
        problem=form.texts["problem"].strip(),
        failed_attempts=attempts,
        fields={**entry.fields, **edit.fields},
    )


def as_label(form: Form, thread: Thread, declared: Sequence[DeclaredField]) -> Label:
    """An empty box is left unlabelled."""
    given = [one for one in declared if form.texts[FIELD_PREFIX + one.name].strip()]
    return label_from(_read(form.texts, given), thread, declared, form.texts["note"].strip())


def as_text(value: object) -> str:
    """A list has one item on each line."""
    if isinstance(value, tuple | list):
        return "\n".join(" ".join(str(item).split()) for item in value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def in_words(text: str, box: str, declared: Sequence[DeclaredField]) -> str:
    """A box's value as a reader is shown it, such as "User code" for `user_code`."""
    kinds = {FIELD_PREFIX + one.name: one.type for one in declared}
    if box in kinds and text == NOT_SAID:
        return "The thread does not say"
    if kinds.get(box) == "boolean":
        return {"true": "Yes", "false": "No"}.get(text, text)
    return readable(text) if box == "status" or kinds.get(box) == "values" else text


def hint_for(field: DeclaredField) -> str:
    """The prompt's description, without the sentences that tell a model when to answer null."""
    sentences = SENTENCE_END.split(field.description)
    hint = " ".join(sentence for sentence in sentences if not NULL.search(sentence))
    return hint.replace("root_cause", "the root cause")


def _read(texts: Texts, fields: Sequence[DeclaredField]) -> Edit:
    problems = {}
    status = next((status for status in STATUSES if status == texts["status"]), None)
    if status is None:
        problems["status"] = "Choose a status."
    if not POST_NUMBERS.fullmatch(texts["fix_posts"]):
        problems["fix_posts"] = "Give post numbers, best first, such as 4, 2."
    values: dict[str, FieldValue] = {}
    for one in fields:
        text = texts[box := FIELD_PREFIX + one.name]
        try:
            values[one.name] = None if text.strip() == NOT_SAID else one.value_of(text)
        except ValueError as error:
            problems[box] = f"{error}."
    if status is None or problems:
        raise InvalidEdit(problems)
    return Edit(
        status=status,
        root_cause=texts["root_cause"].strip() or None,
        fix=texts["fix"].rstrip().lstrip("\n") or None,
        fix_posts=tuple(dict.fromkeys(map(int, re.findall(r"\d+", texts["fix_posts"])))),
        fields=values,
    )
