"""What each chart of the page shows. templates/charts.html draws them."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from summarizer.messages import counted
from summarizer.publish.report import wording
from summarizer.publish.report.cross_table import CrossTable, cross_table
from summarizer.publish.report.figures import FEWEST_RANKED, Figures
from summarizer.publish.report.keys import Key
from summarizer.publish.report.prediction_powered import Corrected
from summarizer.publish.report.study import Study
from summarizer.score.wilson import Interval, interval

MOST_ROWS = 120  # Ten years of months.
MOST_GRID_COLUMNS = 14  # More would not be legible on a printed page.
TIME_BANDS = {  # Upper bounds in hours.
    "Under an hour": 1,
    "1 to 6 hours": 6,
    "6 to 24 hours": 24,
    "1 to 7 days": 168,
    "Over a week": math.inf,
}


class Bar(NamedTuple):
    label: str
    part: int
    whole: int
    corrected: Corrected | None = None

    @property
    def value(self) -> float:
        return self.part / self.whole

    @property
    def interval(self) -> Interval:
        return interval(self.part, self.whole)


@dataclass(frozen=True)
class BarChart:
    """One bar for each share, with its interval."""

    title: str
    axis: str
    caption: str
    rows: Sequence[Bar]
    overall: float | None = None

    @property
    def has_corrected(self) -> bool:
        return any(row.corrected for row in self.rows)

    @property
    def top(self) -> float:
        """Where the axis ends, chosen so that its five steps are round."""
        corrected = (row.corrected.interval[1] for row in self.rows if row.corrected)
        highest = max(self.overall or 0, *(row.interval[1] for row in self.rows), *corrected)
        return next(top for top in (0.05, 0.1, 0.25, 0.5, 1.0) if highest <= top)


@dataclass(frozen=True)
class GridChart:
    """A cross table whose cells are shaded by their threads."""

    title: str
    across: str  # What the columns are.
    caption: str
    table: CrossTable

    @property
    def has_corrected(self) -> bool:
        return any("share" in group.corrected_shares for group in self.table.groups)

    @property
    def longest_word(self) -> int:
        """In the columns' names, which should not be broken within a word."""
        return max(map(len, " ".join(self.table.columns).split()), default=0)

    @property
    def most_threads(self) -> int:
        return max(group.threads for group in self.table.groups)


def charts_of(study: Study, keys: Sequence[Key]) -> Iterator[BarChart | GridChart]:
    if len(keys) == 2:
        yield from _grid_chart(study, keys)
    elif keys:
        # The threads without a value are often most, and their bar would flatten the others.
        named = [(keys[0].label(g.values[0]), g) for g in study.groups if g.key is not None]
        bars = [Bar(name, g.threads, g.base, g.corrected_shares.get("share")) for name, g in named]
        aside = _set_aside(study, keys)
        if bars:
            yield _bar_chart(study, wording.title(keys), "Share of threads", bars, *aside)
        yield from _resolved_chart(study, keys[0].noun, named, *aside)
    else:
        ranked = sorted(study.families, key=lambda row: row.interval[1])
        yield from _resolved_chart(
            study,
            "family",
            [(row.title, row) for row in ranked if row.threads >= FEWEST_RANKED],
            f"Families of {FEWEST_RANKED} threads or more, the most surely unsolved first.",
            *_how_families_count(study),
        )
        if study.overall and study.overall.mostly_timed:
            yield _time_chart(study)


def label_lines(label: str, characters: int, lines: int) -> list[str]:
    """SVG does not wrap text. The tables have every label in full."""
    return textwrap.wrap(label, characters, max_lines=lines, placeholder="…")


def _bar_chart(
    study: Study,
    title: str,
    axis: str,
    bars: Sequence[Bar],
    *remarks: str,
    overall: float | None = None,
) -> BarChart:
    legend = ["Whiskers are 95% Wilson intervals."]
    if any(bar.corrected for bar in bars):
        legend.append(f"Diamonds mark {wording.CORRECTED_MEANS}.")
    caption = _caption(study, len(bars), *legend, *remarks)
    return BarChart(title, axis, caption, bars[:MOST_ROWS], overall)


def _resolved_chart(
    study: Study, subject: str, rows: Sequence[tuple[str, Figures]], *remarks: str
) -> Iterator[BarChart]:
    if rows and (overall := study.overall) and not study.chosen_by_outcome:
        yield _bar_chart(
            study,
            f"Resolved threads by {subject.replace('_', ' ')}",
            "Share with a confirmed fix",
            [
                Bar(label, row.resolved, row.threads, row.corrected_shares.get("resolved_share"))
                for label, row in rows
            ],
            f"The dashed line is the overall share, {overall.resolved:,} of {overall.threads:,}.",
            *remarks,
            overall=overall.resolved_share,
        )


def _time_chart(study: Study) -> BarChart:
    counts = dict.fromkeys(TIME_BANDS, 0)
    for hours in study.hours:
        counts[next(name for name, bound in TIME_BANDS.items() if hours < bound)] += 1
    bars = [Bar(name, count, len(study.hours)) for name, count in counts.items()]
    return _bar_chart(study, "Time to fix", "Share of dated, resolved threads", bars)


def _grid_chart(study: Study, keys: Sequence[Key]) -> Iterator[GridChart]:
    stated = [group for group in study.groups if None not in group.values]
    if not stated:
        return
    table = cross_table(stated, keys, most_columns=MOST_GRID_COLUMNS)
    remarks = ["A cell has its threads, by which it is shaded, and their share of the row's n."]
    if any("share" in group.corrected_shares for group in stated):
        remarks.append(f"In bold is {wording.CORRECTED_MEANS}.")
    remarks += filter(None, [table.note, *_set_aside(study, keys)])
    caption = _caption(study, len(table.rows), *remarks)
    shown = CrossTable(table.columns, table.rows[:MOST_ROWS], None)
    yield GridChart(wording.title(keys), keys[1].noun.replace("_", " "), caption, shown)


def _set_aside(study: Study, keys: Sequence[Key]) -> list[str]:
    """What a chart of groups does not draw, and why its groups may not add up."""
    lacking = [
        f"{counted(study.missing[key.name], 'thread')} with no {key.noun.replace('_', ' ')}"
        for key in keys
        if study.missing.get(key.name)
    ]
    remarks = [f"Not drawn: {', and '.join(lacking)}."] if lacking else []
    for key in keys:
        if key.name == "family":
            remarks += _how_families_count(study)
        elif key.name in study.overlapping:
            remarks.append(key.overlap)
    return [*remarks, *filter(None, [wording.rows_left_out(study)])]


def _how_families_count(study: Study) -> list[str]:
    overlap = ["So the groups may overlap."] if study.method.errors == "all" else []
    return [wording.errors_counted(study), *overlap]


def _caption(study: Study, rows: int, *remarks: str) -> str:
    """A chart can be saved and read without its page, so its caption names the filters."""
    cut = [f"These are the first {MOST_ROWS} of {rows:,} rows."] if rows > MOST_ROWS else []
    filters = [f"Filters: {' '.join(study.filters)}"] if study.filters else []
    return " ".join((*remarks, *cut, *filters))
