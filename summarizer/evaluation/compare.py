"""Compares a run with a saved one, thread by thread."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from summarizer.entry import Frozen
from summarizer.errors import UsageError
from summarizer.evaluation.measures import FIELD_PREFIX, STAGES, Stage, compared, measure_named
from summarizer.evaluation.saved import SavedRun, SavedThread
from summarizer.evaluation.statistics import paired_p_values
from summarizer.evaluation.suite import CaseKey, Suite, once_each
from summarizer.labels.label import Labeller
from summarizer.messages import counted

SIGNIFICANCE = 0.05
# On a large suite the test finds losses too small to matter, and these do not fail the gate.
SMALLEST_REGRESSION = 0.01
SMALLEST_LISTED = 0.05  # Any rewording moves ROUGE a little, which is not worth listing.
IDS_SHOWN = 5


class Shift(Frozen):
    measure: str
    stage: Stage
    was: float
    now: float

    @property
    def loss(self) -> float:
        return round((self.was - self.now) * measure_named(self.measure).gate, 6)


class MeasureChange(Shift):
    suite: str | None  # None for all suites together.
    labelled_by: Labeller
    threads: int
    better: int
    worse: int
    p: float
    regressed: bool


class ThreadChange(Frozen):
    suite: str
    topic_id: int
    forum: str | None
    title: str
    changes: list[Shift]


class Comparison(Frozen):
    model: str  # This and `prompt` are the saved run's.
    prompt: str | None
    threads: int
    regressed: bool
    measures: list[MeasureChange]  # Those on which any thread changed.
    worse: list[ThreadChange]
    better: list[ThreadChange]  # A thread that gained here and lost there is in both lists.


@dataclass(frozen=True, slots=True)
class _Test:
    """One measure on one set of threads, which is tested for a regression."""

    suite: str | None
    labelled_by: Labeller
    measure: str
    stage: Stage


def check_comparable(saved: SavedRun, suites: Sequence[Suite], judge: str | None) -> list[str]:
    """Says what a comparison would leave out, and refuses one that would leave out everything."""
    now = {case.key: suite.name for suite in suites for case in suite.cases}
    known = {old.key for old in saved.threads}
    unpaired = [old for old in saved.threads if old.key not in now]
    by_id = defaultdict(list)
    for old in unpaired:
        by_id[old.topic_id].append(old)
    reasons: defaultdict[str, list[int]] = defaultdict(list)
    replaced = set()
    for key, name in now.items():
        if key in known:
            continue
        topic_id, thread = key.topic_id, key.thread
        earlier = [
            old
            for old in by_id[topic_id]
            if old.thread == thread or old.suite == name or old.forum == key.forum
        ]
        replaced |= {old.key for old in earlier}
        if not earlier:
            reasons["not in the saved run"].append(topic_id)
        elif any(old.thread == thread for old in earlier):
            reasons["labelled differently since the saved run"].append(topic_id)
        else:
            reasons["changed since the saved run"].append(topic_id)
    reasons["only in the saved run"] = [o.topic_id for o in unpaired if o.key not in replaced]
    left_out = [f"{_some(ids)} {reason}" for reason, ids in reasons.items() if ids]
    if known.isdisjoint(now):
        raise UsageError(
            f"No thread can be compared: {'; '.join(left_out)}.\n"
            "Give the suites and --accepted that it was saved with, or --save a new baseline."
        )
    notes = [f"Not compared: {reason}." for reason in left_out]
    if saved.judge != judge:
        notes.append(
            f"Not compared: judged scores, for the judge was {saved.judge or 'absent'} "
            f"and is now {judge or 'absent'}."
        )
    return notes


def compare(saved: SavedRun, run: SavedRun, titles: Mapping[CaseKey, str]) -> Comparison:
    earlier = {old.key: old for old in saved.threads}
    shared = [new for new in run.threads if new.key in earlier]
    changes = {
        new.key: list(_paired(earlier[new.key], new, same_judge=saved.judge == run.judge))
        for new in shared
    }
    measures = _results(_tests(shared, changes), list(changes))
    distinct = {new.key: new for new in shared}.values()

    def listed(side: int) -> list[ThreadChange]:
        found = [
            ThreadChange(
                suite=new.suite,
                topic_id=new.topic_id,
                forum=new.forum,
                title=titles[new.key],
                changes=moved,
            )
            for new in distinct
            if (moved := _notable(changes[new.key], side))
        ]
        return sorted(found, key=lambda item: -sum(abs(change.loss) for change in item.changes))

    return Comparison(
        model=saved.model,
        prompt=saved.prompt,
        threads=len(once_each(shared, lambda thread: thread.key)),
        regressed=any(measure.regressed for measure in measures),
        measures=measures,
        worse=listed(1),
        better=listed(-1),
    )


def _paired(old: SavedThread, new: SavedThread, *, same_judge: bool) -> Iterator[Shift]:
    labelled_alike = {
        FIELD_PREFIX + name
        for name, labelled in old.scored_fields.items()
        if labelled == (new.fields or {}).get(name)
    }
    for stage in STAGES:
        now = new.scores(stage)
        for name, was in compared(old.scores(stage)).items():
            if name.startswith(FIELD_PREFIX):
                # A field that the prompt has dropped scores 0, or dropping it would pass the gate.
                if name in labelled_alike:
                    yield Shift(measure=name, stage=stage, was=was, now=now.get(name, 0))
            elif name in now and (same_judge or not name.startswith("judged_")):
                yield Shift(measure=name, stage=stage, was=was, now=now[name])


def _tests(
    threads: list[SavedThread], changes: dict[CaseKey, list[Shift]]
) -> dict[_Test, dict[CaseKey, Shift]]:
    """Each suite is tested alone, so that another cannot hide its loss, and all together, so that
    small losses add up."""
    groups: defaultdict[tuple[str | None, Labeller], list[CaseKey]] = defaultdict(list)
    for thread in threads:
        groups[thread.suite, thread.labelled_by].append(thread.key)
    labellers = [labeller for _, labeller in groups]
    for labeller in dict.fromkeys(labellers):
        if labellers.count(labeller) > 1:
            labelled = (thread for thread in threads if thread.labelled_by == labeller)
            groups[None, labeller] = [t.key for t in once_each(labelled, lambda t: t.key)]
    names = compared({change.measure: 0 for found in changes.values() for change in found})
    tests: dict[_Test, dict[CaseKey, Shift]] = {
        _Test(*group, name, stage): {} for group in groups for stage in STAGES for name in names
    }
    for group, keys in groups.items():
        for key in keys:
            for change in changes[key]:
                tests[_Test(*group, change.measure, change.stage)][key] = change
    return {
        test: cells
        for test, cells in tests.items()
        if any(change.loss for change in cells.values())
        and not (test.stage == "before" and _same(cells, tests[replace(test, stage="after")]))
    }


def _results(tests: dict[_Test, dict[CaseKey, Shift]], keys: list[CaseKey]) -> list[MeasureChange]:
    losses = np.array(
        [[cells[key].loss if key in cells else 0 for cells in tests.values()] for key in keys],
        dtype=np.float64,
    ).reshape(len(keys), len(tests))
    return [
        MeasureChange(
            suite=test.suite,
            labelled_by=test.labelled_by,
            measure=test.measure,
            stage=test.stage,
            threads=len(cells),
            was=round(fmean(change.was for change in cells.values()), 4),
            now=round(fmean(change.now for change in cells.values()), 4),
            better=sum(change.loss < 0 for change in cells.values()),
            worse=sum(change.loss > 0 for change in cells.values()),
            p=round(p, 5),
            regressed=p < SIGNIFICANCE
            and fmean(change.loss for change in cells.values()) >= SMALLEST_REGRESSION,
        )
        for (test, cells), p in zip(tests.items(), paired_p_values(losses), strict=True)
    ]


def _same(first: dict[CaseKey, Shift], second: dict[CaseKey, Shift]) -> bool:
    def values(cells: dict[CaseKey, Shift]) -> dict[CaseKey, tuple[float, float]]:
        return {key: (change.was, change.now) for key, change in cells.items()}

    return values(first) == values(second)


def _notable(changes: list[Shift], side: int) -> list[Shift]:
    """Leaves out a change before verification that only repeats the one after it."""
    first_seen: dict[tuple[str, float, float], Shift] = {}
    for change in changes:
        if change.loss * side >= SMALLEST_LISTED:
            first_seen.setdefault((change.measure, change.was, change.now), change)
    return list(first_seen.values())


def _some(ids: list[int]) -> str:
    shown = ", ".join(map(str, ids[:IDS_SHOWN])) + (", ..." if len(ids) > IDS_SHOWN else "")
    return f"{counted(len(ids), 'thread')} ({shown})"
