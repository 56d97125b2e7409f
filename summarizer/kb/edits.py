"""A person's reading of a thread, checked and applied to an entry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from summarizer.declared_fields import DeclaredField
from summarizer.entry import WITH_FIX, Entry, Evidence, FieldValue, Status
from summarizer.errors import UsageError
from summarizer.kb.lost_words import LostWords
from summarizer.labels.label import Label
from summarizer.thread import Thread


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """`problem`, `failed_attempts` and each declared field stay as they are unless given."""

    status: Status
    root_cause: str | None = None
    fix: str | None = None
    fix_posts: tuple[int, ...] = ()
    problem: str | None = None
    failed_attempts: tuple[str, ...] | None = None
    fields: Mapping[str, FieldValue] = field(default_factory=dict)


class InvalidEdit(UsageError):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(" ".join(problems.values()))
        self.problems = problems  # By field.


def check(edit: Edit, thread: Thread, *, fix_required: bool = True) -> None:
    problems = {}
    if edit.status in WITH_FIX:
        if fix_required and not edit.fix:
            problems["fix"] = f"A {edit.status} entry needs a fix. Write it, or change the status."
        if fix_required and not edit.fix_posts:
            problems["fix_posts"] = "Name the post that gives the fix."
        elif absent := [number for number in edit.fix_posts if not thread.post(number)]:
            problems["fix_posts"] = f"This thread has no post {', '.join(map(str, absent))}."
    else:
        advice = "Clear it, or choose confirmed or suggested."
        if edit.fix:
            problems["fix"] = f"This status has no fix. {advice}"
        if edit.fix_posts:
            problems["fix_posts"] = f"This status has no fix post. {advice}"
    if problems:
        raise InvalidEdit(problems)


def require_publishable(entry: Entry, thread: Thread, lost: LostWords) -> None:
    """Refuses an entry that would be held back, so that nobody takes it for published."""
    problems = lost_word_problems(entry, lost)
    if entry.fix_posts and not all(map(thread.post, entry.fix_posts)):
        problems["fix_posts"] = (
            "The post that gave this fix has gone. Name another, or change the status."
        )
    if problems:
        raise InvalidEdit(problems)


def lost_word_problems(entry: Entry, lost: LostWords) -> dict[str, str]:
    found = lost.in_entry(lost.dropped_from(entry))
    return {name: lost_word_problem(words) for name, words in found.items()}


def lost_word_problem(words: Sequence[str]) -> str:
    quoted = ", ".join(f"“{text}”" for text in dict.fromkeys(words))
    return f"Take out what the thread no longer has: {quoted}."


def edited(entry: Entry, edit: Edit, thread: Thread, declared: Sequence[DeclaredField]) -> Entry:
    """Drops the evidence and the confidence that were about what has been changed, the fields
    that describe a text which has been removed, and the doubts on all that the edit gives."""
    check(edit, thread)
    new_fix = not same_text(edit.fix, entry.fix)
    new_cause = not same_text(edit.root_cause, entry.root_cause)
    new_posts = edit.fix_posts != entry.fix_posts
    changes: dict[str, Any] = {"status": edit.status, "fix_posts": edit.fix_posts}
    reviewed = {"status", "root_cause", "fix", "fix_posts", *edit.fields}
    if edit.problem is not None:
        reviewed.add("problem")
        if not same_text(edit.problem, entry.problem):
            changes["problem"] = edit.problem or entry.title
    if edit.failed_attempts is not None:
        reviewed.add("failed_attempts")
        changes["failed_attempts"] = edit.failed_attempts
    changes["doubts"] = tuple(doubt for doubt in entry.doubts if doubt.field not in reviewed)
    orphaned = dict.fromkeys(_orphaned_fields(entry, edit, declared))
    changes["fields"] = entry.fields | dict(edit.fields) | orphaned
    if new_cause:
        changes["root_cause"] = edit.root_cause
    if new_fix:
        changes |= {"fix": edit.fix, "fix_origin": "human" if edit.fix else None}
    if new_fix or new_cause or new_posts or edit.status != entry.status:
        changes["checked_by"] = None
    if new_fix or new_posts:
        first = thread.post(edit.fix_posts[0]) if edit.fix_posts else None
        changes["fixed_at"] = first.created_at if first else None
        changes |= dict.fromkeys(("confidence", "model_confidence", "calibration"))
    same_confirmation = edit.status == entry.status == "confirmed" and not new_posts
    if not same_confirmation:
        changes["confirmed_by"] = "reviewer" if edit.status == "confirmed" else None

    def still_applies(item: Evidence) -> bool:
        return (
            thread.post(item.post) is not None
            and {
                "fix": not new_fix and item.post in edit.fix_posts,
                "root_cause": not new_cause,
                "confirmation": same_confirmation,
                "failed_attempts": edit.failed_attempts != (),
            }[item.field]
        )

    changes["evidence"] = tuple(filter(still_applies, entry.evidence))
    return entry.but(**changes)


def label_from(
    edit: Edit, thread: Thread, declared: Sequence[DeclaredField], note: str | None = None
) -> Label:
    """Only the status is required. An empty text is left out, which in a label means unknown."""
    check(edit, thread, fix_required=False)
    texts = {"root_cause": edit.root_cause, "fix": edit.fix, "fix_posts": edit.fix_posts}
    values: dict[str, Any] = {name: text for name, text in texts.items() if text}
    fields = dict(edit.fields)
    if edit.status not in WITH_FIX:
        values |= {"fix": None, "fix_posts": ()}
        fields |= {one.name: None for one in declared if one.about == "fix"}
    label = Label(
        topic_id=thread.topic_id, labelled_by="people", status=edit.status, note=note, **values
    )
    return label.with_fields(fields)


def _orphaned_fields(entry: Entry, edit: Edit, declared: Sequence[DeclaredField]) -> list[str]:
    """The fields that describe a fix or a cause which the edit does not have. A reviewer may name
    the kind of a cause without wording it, so such a field goes only along with the cause."""
    cause_removed = bool(entry.root_cause) and not edit.root_cause
    chosen = {name for name, value in edit.fields.items() if value != entry.fields.get(name)}
    return [
        one.name
        for one in declared
        if (one.name in entry.fields or one.name in chosen)
        and (
            (one.about == "fix" and not edit.fix)
            or (one.about == "root_cause" and cause_removed and one.name not in chosen)
        )
    ]


def same_text(one: str | None, other: str | None) -> bool:
    """A browser's form changes line ends and the space around a text."""
    return (one or "").strip().splitlines() == (other or "").strip().splitlines()
