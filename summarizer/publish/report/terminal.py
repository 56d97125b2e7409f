"""The report as tables for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from summarizer.messages import one_line
from summarizer.publish.report import wording
from summarizer.publish.report.by_error import Alike, Card, SignatureRow
from summarizer.publish.report.columns import (
    Cell,
    Column,
    cross_columns,
    error_columns,
    group_columns,
)
from summarizer.publish.report.cross_table import CrossTable, cross_table
from summarizer.publish.report.figures import Figures
from summarizer.publish.report.keys import Key
from summarizer.publish.report.study import Study

TEXT_LENGTH = 300
CROSS_LABELS_WIDTH = 26  # Characters that a cross table needs for its row labels and totals.
NARROWEST_COLUMN = 11
CORRECTION_WIDTH = 15


def study_tables(study: Study, keys: Sequence[Key], width: int) -> Iterator[RenderableType]:
    findings = ("".join(wording.finding(least)) for least in study.least_solved)
    for sentence in (*wording.headline(study), *findings):
        yield Text(one_line(sentence))
    if len(keys) == 2 and study.groups:
        yield from _cross_tables(study, keys, width)
    elif study.groups:
        yield _groups_table(study, keys[0])
    elif not keys:
        yield from _error_tables(study)
    for note in filter(None, (wording.rows_left_out(study), *study.notes)):
        yield Text(one_line(note))
    if study.overall:
        yield Text(" ".join(wording.explanations(study)), style="dim")
        yield Text(one_line(f"Method: {study.method.paragraph}"), style="dim")
    if study.signatures and not keys:
        yield Text(one_line(wording.credit(study.entries.values())), style="dim")


def _error_tables(study: Study) -> Iterator[Table]:
    columns = error_columns(study)
    if study.families:
        table = _table("Family", *(column.heading for column in columns))
        for family in study.families:
            label = Text(one_line(family.title))
            table.add_row(label, *_cells(family, columns))
        yield table
    if study.signatures:
        subject = f"Signature ({len(study.signatures):,} of {study.signature_count:,})"
        table = _table(subject, *(column.heading for column in columns))
        table.show_lines = True
        for row in study.signatures:
            cells = _cells(row, columns)
            table.add_row(_signature(row, study.entries), *cells)
        yield table


def _groups_table(study: Study, key: Key) -> Table:
    columns = group_columns(study)
    table = _table(key.name, *(column.heading for column in columns))
    for group in study.groups:
        table.add_row(Text(one_line(key.label(group.values[0]))), *_cells(group, columns))
    return table


def _cross_tables(study: Study, keys: Sequence[Key], width: int) -> Iterator[RenderableType]:
    crossed = cross_table(study.groups, keys)
    for column in cross_columns(study):
        yield Text(f"\n{column.heading}", style="bold")
        yield from _blocks(crossed, keys[0].name, column, width)
    if crossed.note:
        yield Text(crossed.note)


def _blocks(crossed: CrossTable, subject: str, column: Column, width: int) -> Iterator[Table]:
    """The columns a few at a time, since squeezing them all in would cut their figures."""
    texts = (text for group in crossed.groups for text in _lines(column.cell(group)))
    widest = max([NARROWEST_COLUMN, *map(len, texts)])
    at_once = max(1, (width - CROSS_LABELS_WIDTH) // (widest + 2))
    for start in range(0, len(crossed.columns), at_once):
        part = slice(start, start + at_once)
        table = _table(subject, "Threads")
        for label in crossed.columns[part]:
            heading = textwrap.fill(one_line(label), widest, max_lines=3)
            table.add_column(Text(heading), justify="right", no_wrap=True)
        for row in crossed.rows:
            if any(row.cells[part]):
                cells = (
                    "\n".join(_lines(column.cell(group))) if group else ""
                    for group in row.cells[part]
                )
                table.add_row(Text(one_line(row.label)), f"{row.threads:,}", *cells)
        yield table


def _table(subject: str, *headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column(Text(one_line(subject)), overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _cells(row: Figures, columns: Sequence[Column]) -> list[str]:
    return ["\n".join(_lines(column.cell(row))) for column in columns]


def _lines(cell: Cell) -> list[str]:
    # The word "corrected" gets a line to itself, so that a share stays beside its interval.
    label, _, share = cell.correction.partition("corrected ")
    correction = ["corrected", share] if share else textwrap.wrap(label, CORRECTION_WIDTH)
    return [*filter(None, (cell.figure, cell.detail)), *correction]


def _signature(row: SignatureRow, cards: dict[str, Card]) -> Text:
    cell = Text()
    cell.append(one_line(row.signature), "bold")
    # A fix in the thread's own sentences often holds the cause, which need not be shown twice.
    repeated = row.causes and row.fixes and row.causes[0].text in row.fixes[0].text
    for name, groups in (("root_cause", () if repeated else row.causes), ("fix", row.fixes)):
        if groups:
            card = cards[groups[0].entries[0]]
            said = one_line(groups[0].title or groups[0].text)
            words = textwrap.shorten(said, TEXT_LENGTH, placeholder=" …")
            cell.append(f"\n{_label(name, groups[0], card)}: ", "cyan")
            cell.append(f"{words} ").append_text(_reference(card, len(groups[0].entries)))
    if not (row.causes or row.fixes):
        cell.append("\n").append_text(_reference(cards[row.entries[0]], row.threads))
    return cell


def _label(name: str, alike: Alike, card: Card) -> str:
    noun = "cause" if name == "root_cause" else "fix"
    label = f"Usual {noun}" if alike.usual else f"One thread's {noun}"
    return f"{label} (unconfirmed)" if name == "fix" and card.status == "suggested" else label


def _reference(card: Card, threads: int) -> Text:
    more = f" +{threads - 1:,}" if threads > 1 else ""
    style = Style(dim=True, link=card.url if card.url and card.url.isprintable() else None)
    return Text(f"[{one_line(card.id)}{more}]", style=style)
