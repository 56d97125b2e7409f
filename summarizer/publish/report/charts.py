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
from summarizer.publish.report.study import Study
from summarizer.score.wilson import Interval, interval

MOST_ROWS = 120  # Ten years of months.
# Okabe and Ito's colours, which colour-blind readers can tell apart, each with one for text on it.
COLOURS = (
    *(("#0072b2", "#fff"), ("#e69f00", "#000"), ("#009e73", "#000"), ("#f0e442", "#000")),
    *(("#d55e00", "#000"), ("#56b4e9", "#000"), ("#cc79a7", "#000"), ("#333333", "#fff")),
)
MISSING_COLOUR = ("#dddddd", "#000")
TIME_BANDS = {  # Upper bounds in hours.
    "Under an hour": 1,
    "1 to 6 hours": 6,
    "6 to 24 hours": 24,
    "1 to 7 days": 168,
    "Over a week": math.inf,
}


class Share(NamedTuple):
    label: str
    part: int
    whole: int

    @property
    def value(self) -> float:
        return self.part / self.whole

    @property
    def interval(self) -> Interval:
        return interval(self.part, self.whole)


@dataclass(frozen=True)
class ShareChart:
    """One bar for each share, with its interval."""

    title: str
    axis: str
    caption: str
    rows: Sequence[Share]
    overall: float | None = None

    @property
    def top(self) -> float:
        """Where the axis ends, chosen so that its five steps are round."""
        highest = max(self.overall or 0, *(row.interval[1] for row in self.rows))
        return next(top for top in (0.05, 0.1, 0.25, 0.5, 1.0) if highest <= top)


@dataclass(frozen=True)
class StackedChart:
    """One bar for each row of a cross table, divided among the columns."""

    title: str
    axis: str
    caption: str
    table: CrossTable
    colours: Sequence[tuple[str, str]]


def charts_of(study: Study, keys: Sequence[Key]) -> Iterator[ShareChart | StackedChart]:
    if len(keys) == 2 and study.groups:
        yield _cross_chart(study, keys)
    elif study.groups:
        named = [(keys[0].label(group.values[0]), group) for group in study.groups]
        # The threads without a value are often most, and their bar would flatten the others.
        shares = [Share(label, g.threads, g.base) for label, g in named if g.key is not None]
        lacking = (
            f"Not drawn: {counted(g.threads, 'thread')} with no {keys[0].noun}."
            for g in study.groups
            if g.key is None
        )
        if shares:
            yield _share_chart(study, wording.title(keys), "Share of threads", shares, *lacking)
        yield from _resolved_chart(study, keys[0].noun, named)
    elif not keys:
        ranked = sorted(study.families, key=lambda row: row.interval[1])
        yield from _resolved_chart(
            study,
            "family",
            [(row.title, row) for row in ranked if row.threads >= FEWEST_RANKED],
            f"Families of {FEWEST_RANKED} threads or more, the most surely unsolved first.",
        )
        if study.overall and study.overall.mostly_timed:
            yield _time_chart(study)


def label_lines(label: str, characters: int, lines: int) -> list[str]:
    """SVG does not wrap text. The tables have every label in full."""
    return textwrap.wrap(label, characters, max_lines=lines, placeholder="…")


def _share_chart(
    study: Study,
    title: str,
    axis: str,
    shares: Sequence[Share],
    *remarks: str,
    overall: float | None = None,
) -> ShareChart:
    caption = _caption(study, len(shares), "Whiskers are 95% Wilson intervals.", *remarks)
    return ShareChart(title, axis, caption, shares[:MOST_ROWS], overall)


def _resolved_chart(
    study: Study, subject: str, rows: Sequence[tuple[str, Figures]], *remarks: str
) -> Iterator[ShareChart]:
    if rows and (overall := study.overall) and not study.chosen_by_outcome:
        yield _share_chart(
            study,
            f"Resolved threads by {subject.replace('_', ' ')}",
            "Share with a confirmed fix",
            [Share(label, row.resolved, row.threads) for label, row in rows],
            f"The dashed line is the overall share, {overall.resolved:,} of {overall.threads:,}.",
            *remarks,
            overall=overall.resolved_share,
        )


def _time_chart(study: Study) -> ShareChart:
    counts = dict.fromkeys(TIME_BANDS, 0)
    for hours in study.hours:
        counts[next(name for name, bound in TIME_BANDS.items() if hours < bound)] += 1
    shares = [Share(name, count, len(study.hours)) for name, count in counts.items()]
    return _share_chart(study, "Time to fix", "Share of dated, resolved threads", shares)


def _cross_chart(study: Study, keys: Sequence[Key]) -> ShareChart | StackedChart:
    table, title = cross_table(study.groups, keys), wording.title(keys)
    axis = f"Share of the threads of each {keys[0].noun}"
    values = len(table.columns) - table.ends_with_missing
    if table.adds_up and values <= len(COLOURS):
        remark = "Numbers in the bars are threads, and n is a row's total."
        return StackedChart(
            title,
            axis,
            _caption(study, len(table.rows), remark),
            CrossTable(table.columns, table.ends_with_missing, table.rows[:MOST_ROWS], None),
            [*COLOURS[:values], MISSING_COLOUR],
        )
    # Values that overlap cannot be stacked, and too many colours cannot be told apart.
    shares = [
        Share(": ".join(map(Key.label, keys, group.values)), group.threads, group.base)
        for group in sorted(study.groups, key=lambda group: -group.threads)
    ]
    return _share_chart(study, title, axis, shares, "The largest pairs come first.")


def _caption(study: Study, rows: int, *remarks: str) -> str:
    """A chart can be saved and read without its page, so its caption names the filters."""
    cut = [f"These are the first {MOST_ROWS} of {rows:,} rows."] if rows > MOST_ROWS else []
    filters = [f"Filters: {' '.join(study.filters)}"] if study.filters else []
    return " ".join((*remarks, *cut, *filters))
