"""A person's reading of a thread, checked and applied to an entry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from summarizer.entry import WITH_FIX, Entry, Evidence, FieldValue, Status
from summarizer.errors import UsageError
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


def check(edit: Edit, thread: Thread) -> None:
    problems = {}
    if edit.status in WITH_FIX:
        if not edit.fix:
            problems["fix"] = f"A {edit.status} entry needs a fix. Write it, or change the status."
        if not edit.fix_posts:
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


def edited(entry: Entry, edit: Edit, thread: Thread) -> Entry:
    """Drops the evidence and the confidence that were about what has been changed, and the
    doubts on all that the edit gives."""
    check(edit, thread)
    new_fix = not same_text(edit.fix, entry.fix)
    new_cause = not same_text(edit.root_cause, entry.root_cause)
    new_posts = edit.fix_posts != entry.fix_posts
    changes: dict[str, Any] = {"status": edit.status, "fix_posts": edit.fix_posts}
    vouched = {"status", "root_cause", "fix", "fix_posts", *edit.fields}
    if edit.problem is not None:
        vouched.add("problem")
        if not same_text(edit.problem, entry.problem):
            changes["problem"] = edit.problem or entry.title
    if edit.failed_attempts is not None:
        vouched.add("failed_attempts")
        changes["failed_attempts"] = edit.failed_attempts
    changes["doubts"] = tuple(doubt for doubt in entry.doubts if doubt.field not in vouched)
    changes["fields"] = entry.fields | dict(edit.fields)
    if new_cause:
        changes["root_cause"] = edit.root_cause
    if new_fix:
        changes |= {"fix": edit.fix, "fix_origin": "human" if edit.fix else None}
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


def labelled_blind(generated: Entry, edit: Edit, thread: Thread) -> Entry:
    """Keeps nothing that a model wrote, since the person saw none of it."""
    blank = Entry(
        id=generated.id,
        topic_id=generated.topic_id,
        title=generated.title,
        status="unresolved",
        problem=generated.title,
        provenance=generated.provenance,
    )
    return edited(blank, edit, thread)


def same_text(one: str | None, other: str | None) -> bool:
    """A browser's form changes line ends and the space around a text."""
    return (one or "").strip().splitlines() == (other or "").strip().splitlines()
