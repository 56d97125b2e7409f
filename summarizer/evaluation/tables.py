"""A report's figures as rows of text, shared by the terminal and the HTML page."""

from summarizer.evaluation.baselines import BASELINES
from summarizer.evaluation.compare import Comparison, MeasureChange, Shift, ThreadChange
from summarizer.evaluation.figures import LABELLERS, OUTCOMES, Block, FieldFigures
from summarizer.evaluation.measures import MEASURES, Measure, measure_named
from summarizer.evaluation.report import EvalReport, SuiteReport
from summarizer.evaluation.statistics import Figure
from summarizer.messages import counted

Table = list[list[str]]  # The first row is the heading.

MARKS_HIDDEN = (
    "Accepted-answer marks are hidden from every stage, so these figures show what the posts' "
    "words alone give. A real run uses the marks too."
)
VOTES_HIDDEN = (
    "Votes are hidden too, and answers are in the order written, since both follow the accepted "
    "mark."
)
WIDEST_HEADING = 56  # Characters of column names, beyond which a table numbers its columns.
_FIELD_MEASURES = (
    Measure("accuracy", "accuracy", "rate"),
    Measure("kappa", "kappa", "mean"),
    Measure("overlap", "word overlap", "mean"),
)


def run_title(report: EvalReport) -> str:
    parts = {
        "Model": report.model,
        "prompt": report.prompt,
        "check": report.check,
        "judge": report.judge,
    }
    return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


def block_title(name: str, block: Block) -> str:
    return f"{name}: {counted(block.threads, 'thread')}, {LABELLERS[block.labelled_by]}"


def block_tables(block: Block) -> list[Table]:
    tables = [_scores(block), _baselines(block), _confusion(block), _field_scores(block)]
    tables += [
        _field_confusion(name, f.confusion) for name, f in block.fields.items() if f.confusion
    ]
    return [table for table in tables if len(table) > 1]


def suite_notes(suite: SuiteReport) -> list[str]:
    usage = suite.usage
    cost = "cost unknown (give --price)" if usage.cost is None else f"${usage.cost:,.4f}"
    notes = [
        f"{suite.name}: {counted(usage.requests, 'request')}, "
        f"{counted(usage.cache_hits, 'cache hit')}, {usage.prompt_tokens:,} tokens in, "
        f"{usage.completion_tokens:,} out, {cost}, {suite.seconds:,.1f} s"
    ]
    notes += [
        f"Of the threads that are {LABELLERS[block.labelled_by]}, none is marked as having no "
        "fix, so invented fixes go unseen there and the confidence will look too low."
        for block in suite.scores
        if "ece" in block.after and "false_fix" not in block.after
    ]
    if suite.votes_hidden:
        notes.append(VOTES_HIDDEN)
    if any("kappa" in field.after for block in suite.scores for field in block.fields.values()):
        notes.append("Kappa is agreement beyond chance: 1 is perfect, and 0 is a guess.")
    if names := ", ".join(suite.undeclared_fields):
        notes.append(f"Not scored: {names}. A field needs a model, and a prompt that declares it.")
    if names := ", ".join(suite.unlabelled_fields):
        notes.append(f'Not scored: {names}, for which no label has a value under "fields".')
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


def _scores(block: Block) -> Table:
    return [["", *_stages(block)], *_rows(MEASURES, _stages(block))]


def _field_scores(block: Block) -> Table:
    rows = [
        [f"{name} {title}", *cells]
        for name, figures in block.fields.items()
        for title, *cells in _rows(_FIELD_MEASURES, _stages(figures))
    ]
    return [["Fields", *_stages(block)], *rows]


def _stages(figures: Block | FieldFigures) -> dict[str, dict[str, Figure]]:
    if figures.before is None:
        return {"Result (95% interval)": figures.after}
    return {"Before verification": figures.before, "After verification": figures.after}


def _rows(measures: tuple[Measure, ...], columns: dict[str, dict[str, Figure]]) -> Table:
    return [
        [measure.title, *(_full(measure, column.get(measure.name)) for column in columns.values())]
        for measure in measures
        if any(measure.name in column for column in columns.values())
    ]


def _baselines(block: Block) -> Table:
    # Only three fit a terminal. Where votes are shown, there are no comments for First answer to
    # skip, so it says little more than First reply.
    spare = "first_answer" if "most_liked" in block.baselines else "most_liked"
    names = [name for name in BASELINES if name != spare]
    columns = [block.after, *(block.baselines[name] for name in names)]
    rows = [
        [measure.title, *(_value(measure, column.get(measure.name)) for column in columns)]
        for measure in MEASURES
        if measure.for_baselines and any(measure.name in column for column in columns)
    ]
    return [["Baselines", "Result", *(BASELINES[name] for name in names)], *rows]


def _confusion(block: Block) -> Table:
    rows = [[status, *map(str, given.values())] for status, given in block.confusion.items()]
    return [["Label \\ entry", *OUTCOMES], *rows]


def _field_confusion(name: str, counts: dict[str, dict[str, int]]) -> Table:
    columns, rows = list(next(iter(counts.values()))), list(counts)
    if len("  ".join(columns)) > WIDEST_HEADING:
        numbers = {value: str(number) for number, value in enumerate(rows, 1)}
        columns = [numbers.get(value, value) for value in columns]
        rows = [f"{numbers[value]} {value}" for value in rows]
    cells = [
        [row, *map(str, given.values())] for row, given in zip(rows, counts.values(), strict=True)
    ]
    return [[f"{name}: label \\ entry", *columns], *cells]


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
    return measure_named(change.measure).title + (
        " (unverified)" if change.stage == "before" else ""
    )


def _value(measure: Measure, figure: Figure | None) -> str:
    return "-" if figure is None else _number(measure, figure.value)


def _full(measure: Measure, figure: Figure | None) -> str:
    if figure is None:
        return "-"
    count = f"n={figure.threads}" if figure.count is None else f"{figure.count}/{figure.threads}"
    interval = ""
    if figure.low is not None and figure.high is not None:
        dash = " to " if figure.low < 0 else "-"
        interval = f"({_number(measure, figure.low)}{dash}{_number(measure, figure.high)})"
    return f"{count} {_number(measure, figure.value):>4} {interval:<11}"


def _number(measure: Measure, value: float) -> str:
    return f"{value:.0f}" if measure.kind == "median" else f"{value:.2f}"
