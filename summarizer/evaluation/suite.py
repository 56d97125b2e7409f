"""A suite: labelled threads, with every accepted-answer mark removed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from summarizer.errors import ThreadFailed, UsageError
from summarizer.evaluation.label_file import LabelLine, labelled_twice, read_labels, refuse
from summarizer.labels.label import ORIGIN, Label, Labeller, of_its_forum
from summarizer.messages import counted
from summarizer.sources import Notice, Topic, scan
from summarizer.thread import digest

LABELS = "labels.jsonl"
DUMPS = "dumps"
DIGEST_LENGTH = 10

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseKey:
    """A thread and its label, equal in any two runs whose scores for it can be compared."""

    topic_id: int
    thread: str  # This and `label` are digests.
    label: str
    forum: str | None = field(compare=False)


@dataclass(frozen=True, slots=True)
class LabelledTopic:
    topic: Topic  # Without marks, so that no stage can see one.
    label: Label
    place: str = ""  # The label's file and line, if it was read from a file.

    @property
    def key(self) -> CaseKey:
        """Declared fields are left out, so that labelling one does not outdate a saved run."""
        ignored = {"schema_version", "forum", "fields", *ORIGIN}
        known = self.label.model_dump(exclude_unset=True, exclude=ignored)
        return CaseKey(
            topic_id=self.label.topic_id,
            thread=digest(self.topic.fingerprint)[:DIGEST_LENGTH],
            label=digest(known)[:DIGEST_LENGTH],
            forum=self.topic.identity.forum,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Suite:
    name: str
    cases: tuple[LabelledTopic, ...]  # By topic id.
    unmatched: tuple[LabelLine, ...] = ()  # Labels whose thread is not in the dumps.
    notices: tuple[Notice, ...] = ()  # About the dumps.
    warnings: tuple[str, ...] = ()  # About the labels, the unmatched ones included.

    def sample(self, limit: int | None) -> "Suite":
        """The same threads every time, and a larger sample holds every smaller one."""
        drawn = sorted(self.cases, key=lambda case: digest(case.label.topic_id))[:limit]
        return replace(self, cases=_in_order(drawn))


def once_each(items: Iterable[T], key_of: Callable[[T], CaseKey]) -> list[T]:
    """The first item of each thread, however the later ones label it.

    Two suites hold the same thread where its id and either its forum or its posts are the same.
    """
    kept: list[T] = []
    seen: set[tuple[int, str]] = set()
    for item in items:
        key = key_of(item)
        marks = {(key.topic_id, mark.lower()) for mark in (key.forum, key.thread) if mark}
        if seen.isdisjoint(marks):
            kept.append(item)
        seen |= marks
    return kept


def shared_thread_warnings(suites: Sequence[Suite]) -> list[str]:
    keys: defaultdict[Labeller, dict[CaseKey, None]] = defaultdict(dict)
    for case in (case for suite in suites for case in suite.cases):
        keys[case.label.labeller][case.key] = None
    ignored = sum(
        len(distinct) - len(once_each(distinct, lambda key: key)) for distinct in keys.values()
    )
    warning = (
        "Some threads are in several suites, with other labels or posts. The pooled figures count "
        f"each thread once, as the first suite has it, and leave out {counted(ignored, 'label')}."
    )
    return [warning] if ignored else []


def load_suites(paths: Sequence[Path], *, accepted: bool) -> list[Suite]:
    """Each under a name of its own. A path that is given twice counts once."""
    suites = []
    names: Counter[str] = Counter()
    for path in {path.resolve(): path for path in paths}.values():
        suite = load_suite(path, accepted=accepted)
        names[suite.name] += 1
        suffix = f" ({names[suite.name]})" if names[suite.name] > 1 else ""
        suites.append(replace(suite, name=suite.name + suffix))
    return suites


def files_of(paths: Sequence[Path]) -> list[Path]:
    """The files and folders that loading these suites reads, which no output may replace."""
    inputs = []
    for path in paths:
        folder = path.parent if path.name == LABELS else path
        inputs += [folder / LABELS, folder / DUMPS] if (folder / LABELS).is_file() else [path]
    return inputs


def load_suite(path: Path, *, accepted: bool) -> Suite:
    """With `accepted`, the labels are the dumps' own marks, and `path` may be a bare dump."""
    if path.name == LABELS and path.is_file():
        path = path.parent
    if not path.exists() and path != Path("-"):
        raise UsageError(f"{path} does not exist. A suite is a folder with {DUMPS}/ and {LABELS}.")
    return _from_marks(path) if accepted else _from_labels(path)


def _from_labels(folder: Path) -> Suite:
    if not (folder / LABELS).is_file():
        raise UsageError(
            f"{folder} has no {LABELS}. A suite is a folder with {DUMPS}/ and {LABELS};\n"
            "add --accepted to use the forum's accepted answers as labels."
        )
    if not (folder / DUMPS).exists():
        raise UsageError(f"{folder} has no {DUMPS}/ folder. Put the labelled threads there.")
    labels, warnings = read_labels(folder / LABELS)
    wanted = {item.label.topic_id for item in labels}
    topics: defaultdict[int, list[Topic]] = defaultdict(list)
    # Whoever labelled a thread chose to include it.
    with scan([folder / DUMPS], include_private=True) as dump:
        for topic in dump:
            if topic.identity.topic_id in wanted:
                topics[topic.identity.topic_id].append(topic)
        notices = tuple(dump.notices)
    cases, unmatched = _pair(labels, topics)
    if not cases:
        raise UsageError(
            f"No label in {folder / LABELS} has a thread in {folder / DUMPS}. "
            'Check "topic_id" and "forum".'
        )
    warnings += [
        f"{item.place}: topic {item.label.topic_id}"
        f"{f' of {item.label.forum}' if item.label.forum else ''} is not in the dumps."
        for item in unmatched
    ]
    return Suite(
        name=_name_of(folder),
        cases=_in_order(cases),
        unmatched=tuple(unmatched),
        notices=notices,
        warnings=tuple(warnings),
    )


def _pair(
    labels: list[LabelLine], topics: defaultdict[int, list[Topic]]
) -> tuple[list[LabelledTopic], list[LabelLine]]:
    cases, unmatched, problems = [], [], []
    taken: dict[int, LabelLine] = {}
    for item in labels:
        same_id = topics[item.label.topic_id]
        found = of_its_forum(item.label, [(topic, topic.identity.forum) for topic in same_id])
        if not found:
            unmatched.append(item)
        elif len(found) > 1:
            problems.append(
                f"{item.place}: {len(found)} forums have a topic {item.label.topic_id}. "
                'Say which with "forum".'
            )
        elif (first := taken.setdefault(id(found[0]), item)) is not item:
            problems.append(labelled_twice(item, first))
        elif _lacks_every_fix_post(found[0], item.label):
            problems.append(
                f'{item.place}: "fix_posts" is {list(item.label.fix_posts)}, but topic '
                f"{item.label.topic_id} has no such public post. Use post numbers, not post ids."
            )
        else:
            cases.append(LabelledTopic(found[0].without_marks(), item.label, item.place))
    refuse(problems)
    return cases, unmatched


def _lacks_every_fix_post(topic: Topic, label: Label) -> bool:
    if not label.fix_posts:
        return False
    try:
        thread = topic.to_thread()
    except ThreadFailed:
        return False  # The label is not at fault, and the run will report the thread.
    return not any(thread.post(number) for number in label.fix_posts)


def _from_marks(path: Path) -> Suite:
    is_suite = (path / LABELS).is_file() and (path / DUMPS).exists()
    with scan([path / DUMPS if is_suite else path]) as dump:
        # An unmarked thread is unknown, not unresolved, so it is left out.
        cases = [
            LabelledTopic(topic.without_marks(), _label_from_marks(topic))
            for topic in dump
            if topic.accepted_posts
        ]
        if not cases:
            raise UsageError(
                f"No thread in {path} has an accepted answer. "
                f"Label some in {LABELS} and leave out --accepted."
            )
        return Suite(name=_name_of(path), cases=_in_order(cases), notices=tuple(dump.notices))


def _label_from_marks(topic: Topic) -> Label:
    return Label(
        topic_id=topic.identity.topic_id,
        forum=topic.identity.forum,
        labelled_by="people",
        fix_posts=topic.accepted_posts,
    )


def _name_of(path: Path) -> str:
    if path == Path("-"):
        return "stdin"
    path = path.resolve()
    return path.parent.name if path.name == DUMPS else path.name


def _in_order(cases: list[LabelledTopic]) -> tuple[LabelledTopic, ...]:
    return tuple(sorted(cases, key=lambda case: (case.label.topic_id, case.label.forum or "")))
