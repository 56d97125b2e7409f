"""Brings labels that were made elsewhere into a knowledge base, all of them or none."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from summarizer.declared_fields import DeclaredField
from summarizer.evaluation.label_file import LabelLine, read_label_lines, refuse
from summarizer.kb import KnowledgeBase
from summarizer.kb.history import TIME_FORMAT
from summarizer.labels.label import Label, of_its_forum
from summarizer.messages import counted

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Imported:
    added: Counter[str]  # By reviewer.
    known: int  # Labels that were here already, or that a newer one has replaced.


def import_labels(kb: KnowledgeBase, file: Path, reviewer: str | None = None) -> Imported:
    """`reviewer` is given to the labels that name nobody."""
    lines, warnings = read_label_lines(file)
    declared = kb.declared_fields()
    own = [line for line in lines if not line.label.agreed_by]
    # A person has one label for an entry, and an entry has one settlement, which is nobody's.
    chosen: dict[tuple[str, str | None], LabelLine] = {}
    new: list[tuple[str, Label]] = []
    problems: list[str] = []
    for line in own:
        try:
            entry_id = _entry_for(kb, line.label)
            label = _checked(kb, entry_id, line.label, declared)
            label = label.model_copy(update={"reviewer": label.reviewer or reviewer})
            whose = None if label.settles else label.author.casefold()
            first = chosen.setdefault((entry_id, whose), line)
            if not first.label.says_the_same(line.label):
                raise ValueError(
                    f"{label.author} labels topic {label.topic_id} differently on line"
                    f" {first.line}. Keep one of the two."
                )
            if first is line and _is_new(kb, entry_id, label):
                new.append((entry_id, label))
        except ValueError as error:
            problems.append(f"{line.place}: {error}")
    refuse(problems)
    kb.labels.add(new)
    for warning in (*warnings, *_warnings(lines, declared)):
        logger.warning(warning)
    return Imported(Counter(label.author for _, label in new), len(own) - len(new))


def _entry_for(kb: KnowledgeBase, label: Label) -> str:
    found = of_its_forum(label, kb.labels.entries_of_topic(label.topic_id))
    if len(found) > 1:
        raise ValueError(
            f'{len(found)} forums have a topic {label.topic_id}. Say which with "forum".'
        )
    if not found:
        forum = f" of {label.forum}" if label.forum else ""
        raise ValueError(f"topic {label.topic_id}{forum} is not in this knowledge base.")
    return found[0]


def _checked(
    kb: KnowledgeBase, entry_id: str, label: Label, declared: Sequence[DeclaredField]
) -> Label:
    """The label, with its time in UTC and each declared value spelt as the prompt spells it."""
    if label.labelled_by != "people":
        raise ValueError("a model made this label, and only people's labels can be imported.")
    if label.has_fix is None and not label.fields:
        raise ValueError('the label gives no "status", no fix and no "fields".')
    thread = kb.thread(entry_id)
    if label.fix_posts and not any(
        thread.post(number) or number in thread.withdrawn for number in label.fix_posts
    ):
        raise ValueError(
            f'"fix_posts" is {list(label.fix_posts)}, but topic {label.topic_id} has no such post.'
            " Use post numbers, not post ids."
        )
    try:
        values = {
            field.name: field.value_of(label.fields[field.name])
            for field in declared
            if field.name in label.fields
        }
    except ValueError as error:
        raise ValueError(f"{error}.") from error
    if label.labelled_at:
        label = label.model_copy(update={"labelled_at": _in_utc(label.labelled_at)})
    return label.with_fields(label.fields | values)


def _in_utc(text: str) -> str:
    """The time as the knowledge base spells it, so that two times compare as text."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).strftime(TIME_FORMAT)
    except (ValueError, OverflowError):
        raise ValueError(
            f'"labelled_at" is {text[:60]!r}, and no time such as 2026-05-01T09:30:00Z.'
        ) from None


def _is_new(kb: KnowledgeBase, entry_id: str, label: Label) -> bool:
    """A colleague's copy also holds our own labels, as they were when it was copied, and those
    must not come back over what we have changed since."""
    earlier = kb.labels.history(entry_id, label.reviewer, settles=label.settles)
    same = [one for one in earlier if one.label.says_the_same(label)]
    if any(one.in_force or label.labelled_at == (one.label.labelled_at or "") for one in same):
        return False
    current = next((one.label for one in earlier if one.in_force), None)
    if current is None:
        return True
    if label.reviewer is None and not label.settles:
        raise ValueError(
            f"topic {label.topic_id} already has another label with no name."
            " Say whose labels these are with --reviewer."
        )
    return not label.labelled_at or label.labelled_at >= (current.labelled_at or "")


def _warnings(lines: Sequence[LabelLine], declared: Sequence[DeclaredField]) -> list[str]:
    names = {field.name for field in declared}
    unknown = dict.fromkeys(name for line in lines for name in line.label.fields)
    warnings = [
        f'No prompt of this knowledge base declares "{name}", so it is kept but not compared.'
        for name in unknown
        if name not in names
    ]
    if merged := sum(bool(line.label.agreed_by) for line in lines):
        warnings.append(
            f"Left out {counted(merged, 'line')} that a suite merged from several people's labels."
            " `summarize labels export` on their machine gives each person's own."
        )
    return warnings
