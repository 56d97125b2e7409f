"""The report as one HTML page that loads nothing else."""

import base64
import hashlib
import textwrap
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from summarizer.entry import STATUS_NAMES
from summarizer.messages import counted, without_controls
from summarizer.publish.prose_html import as_html, is_web_address
from summarizer.publish.report import charts, columns, wording
from summarizer.publish.report.by_error import Card
from summarizer.publish.report.cross_table import cross_table
from summarizer.publish.report.figures import Figures, RowId
from summarizer.publish.report.keys import Key
from summarizer.publish.report.study import Study

TEMPLATES = Path(__file__).with_name("templates")
# A page with every entry of a large forum would not open. Up to MOST_ENTRIES it has them all, and
# beyond that it has the first ENTRIES_OF_ROW of each row.
MOST_ENTRIES, ENTRIES_OF_ROW = 2000, 8
ALIKE_LISTED = 4
SIGNATURES_OF_FAMILY = 10


def report_page(study: Study, keys: Sequence[Key]) -> str:
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    listed = None if len(study.entries) <= MOST_ENTRIES else ENTRIES_OF_ROW
    page = _environment().get_template("by_key.html" if keys else "by_error.html")
    text = page.render(
        study=study,
        keys=keys,
        charts=list(charts.charts_of(study, keys)),
        crossed=cross_table(study.groups, keys) if len(keys) == 2 else None,
        cards=[] if keys else _linked_cards(study, listed),
        entries_listed=listed,
        anchors=_anchors(study),
        family_titles={family.name: family.title for family in study.families},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return without_controls(text)  # One of them in a label would spoil a saved chart.


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "wording": wording,
        "columns": columns,
        "counted": counted,
        "label_lines": charts.label_lines,
        "wrap": textwrap.wrap,
        "status_names": STATUS_NAMES,
        "alike_listed": ALIKE_LISTED,
        "signatures_of_family": SIGNATURES_OF_FAMILY,
    }
    environment.filters |= {"number": "{:,}".format, "markdown": as_html}
    environment.tests["web_address"] = is_web_address
    return environment


def _anchors(study: Study) -> dict[RowId, str]:
    """The id of each row's element in the page."""
    tables: list[Sequence[Figures]] = (
        [study.groups] if study.by else [study.families, study.signatures]
    )
    return {
        row.row_id: f"{row.row_id.kind}-{place}"
        for rows in tables
        for place, row in enumerate(rows, 1)
    }


def _linked_cards(study: Study, listed: int | None) -> list[Card]:
    linked: set[str] = set()
    for row in (*study.families, *study.signatures):
        linked.update(row.entries[:listed])
        for alike in (*row.causes, *row.fixes):
            linked.update(alike.entries[:ALIKE_LISTED])
    return [card for key, card in study.entries.items() if key in linked]
