"""A report's figures as rows of text, shared by the terminal and the HTML page."""

from dataclasses import dataclass

from summarizer.evaluation.baselines import BASELINES
from summarizer.evaluation.compare import Comparison, MeasureChange, Shift, ThreadChange
from summarizer.evaluation.figures import LABELLERS, OUTCOMES, Block
from summarizer.evaluation.measures import BY_NAME, MEASURES, Measure
from summarizer.evaluation.report import EvalReport, SuiteReport
from summarizer.evaluation.statistics import Figure

Table = list[list[str]]  # The first row is the heading.


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    block: Block


def run_title(report: EvalReport) -> str:
    parts = {"Model": report.model, "prompt": report.prompt, "judge": report.judge}
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


def sections(name: str, blocks: list[Block]) -> list[Section]:
    return [
        Section(
            f"{name}: {counted(block.threads, 'thread')}, {LABELLERS[block.labelled_by]}", block
        )
        for block in blocks
    ]


def block_tables(block: Block) -> list[Table]:
    tables = [_scores(block), _baselines(block), _confusion(block)]
    return [table for table in tables if len(table) > 1]


def suite_notes(suite: SuiteReport) -> list[str]:
    usage = suite.usage
    cost = "cost unknown (give --price)" if usage.cost is None else f"${usage.cost:,.4f}"
    notes = [
        f"{suite.name}: {counted(usage.requests, 'request')}, "
        f"{counted(usage.cache_hits, 'cache hit')}, {usage.prompt_tokens:,} tokens in, "
        f"{usage.completion_tokens:,} out, {cost}, {suite.seconds:,.1f} s"
    ]
    if any("ece" in b.after and "false_fix" not in b.after for b in suite.scores):
        notes.append(
            "No thread is labelled as having no fix, so invented fixes go unseen "
            "and the confidence will look too low."
        )
    if suite.unmatched_labels:
        notes.append(f"Not scored: {counted(len(suite.unmatched_labels), 'label')} with no thread.")
    if suite.not_reached:
        notes.append(f"Not scored: {counted(suite.not_reached, 'thread')} not reached.")
    return notes


def comparison_tables(comparison: Comparison) -> list[Table]:
    groups: dict[str, list[MeasureChange]] = {}
    for change in comparison.measures:
        title = f"{change.suite or 'All suites'}, {LABELLERS[change.labelled_by]}"
        groups.setdefault(title, []).append(change)
    return [
        [[title, "Was", "Now", "Better", "Worse", "p", ""], *map(_comparison_row, changes)]
        for title, changes in groups.items()
    ]


def verdict(comparison: Comparison) -> str:
    if not comparison.threads:
        return "No thread was compared with the saved run."
    if comparison.regressed:
        names = dict.fromkeys(_title(change) for change in comparison.measures if change.regressed)
        return f"Regression: {'; '.join(names)}."
    if not comparison.measures:
        return (
            f"No regression: the scores of {counted(comparison.threads, 'thread')} are unchanged."
        )
    return "No regression: no measure fell by more than noise explains."


def describe_changes(thread: ThreadChange) -> str:
    return "; ".join(f"{_title(c)} {c.was:.2g} -> {c.now:.2g}" for c in thread.changes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _scores(block: Block) -> Table:
    columns = {"Result (95% interval)": block.after}
    if block.before is not None:
        columns = {"Before verification": block.before, "After verification": block.after}
    rows = [
        [measure.title, *(_full(measure, column.get(measure.name)) for column in columns.values())]
        for measure in MEASURES
        if any(measure.name in column for column in columns.values())
    ]
    return [["", *columns], *rows]


def _baselines(block: Block) -> Table:
    columns = [block.after, *(block.baselines[name] for name in BASELINES)]
    rows = [
        [measure.title, *(_value(measure, column.get(measure.name)) for column in columns)]
        for measure in MEASURES
        if measure.for_baselines and any(measure.name in column for column in columns)
    ]
    return [["Baselines", "Result", *BASELINES.values()], *rows]


def _confusion(block: Block) -> Table:
    rows = [[status, *map(str, given.values())] for status, given in block.confusion.items()]
    return [["Label \\ entry", *OUTCOMES], *rows]


def _comparison_row(change: MeasureChange) -> list[str]:
    return [
        _title(change),
        f"{change.was:.2f}",
        f"{change.now:.2f}",
        str(change.better),
        str(change.worse),
        "<0.001" if change.p < 0.001 else f"{change.p:.3f}",
        "WORSE" if change.regressed else "",
    ]


def _title(change: Shift) -> str:
    return BY_NAME[change.measure].title + (" (unverified)" if change.stage == "before" else "")


def _value(measure: Measure, figure: Figure | None) -> str:
    return "-" if figure is None else _number(measure, figure.value)


def _full(measure: Measure, figure: Figure | None) -> str:
    if figure is None:
        return "-"
    count = f"n={figure.threads}" if figure.count is None else f"{figure.count}/{figure.threads}"
    interval = ""
    if figure.low is not None and figure.high is not None:
        interval = f"({_number(measure, figure.low)}-{_number(measure, figure.high)})"
    return f"{count} {_number(measure, figure.value):>4} {interval:<11}"


def _number(measure: Measure, value: float) -> str:
    return f"{value:.0f}" if measure.kind == "median" else f"{value:.2f}"
