"""The report as one HTML page that loads nothing else."""

import re
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from summarizer.publish.page import STATUS_NAMES
from summarizer.publish.report import Report, Tally, duration

ENTRIES_LISTED = 8  # Of each row; a page with every entry of a large forum would not open.
ALIKE_LISTED = 4
# Upper bounds in hours.
TIME_BANDS = {
    "Under an hour": 1,
    "1 to 6 hours": 6,
    "6 to 24 hours": 24,
    "1 to 7 days": 168,
    "Over a week": float("inf"),
}

_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(
    ["image", "heading", "lheading"]
)
_WEB_ADDRESS = re.compile(r"(?i)https?://")


def report_page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "duration": duration,
        "number": "{:,}".format,
        "percent": "{:.0%}".format,
        "markdown": _markdown,
    }
    environment.tests["web_address"] = lambda url: bool(_WEB_ADDRESS.match(url or ""))
    linked = {key for row in (*report.families, *report.signatures) for key in _linked(row)}
    return environment.get_template("report.html").render(
        report=report,
        cases=[case for key, case in report.entries.items() if key in linked],
        times=_time_bands(report),
        family_titles={family.name: family.title for family in report.families},
        status_names=STATUS_NAMES,
        entries_listed=ENTRIES_LISTED,
        alike_listed=ALIKE_LISTED,
    )


def _linked(row: Tally) -> list[str]:
    alike = (key for usual in (*row.causes, *row.fixes) for key in usual.entries[:ALIKE_LISTED])
    return [*row.entries[:ENTRIES_LISTED], *alike]


def _time_bands(report: Report) -> dict[str, int]:
    counts = dict.fromkeys(TIME_BANDS, 0)
    for case in report.entries.values():
        if (hours := case.hours_to_fix) is not None:
            counts[next(name for name, bound in TIME_BANDS.items() if hours < bound)] += 1
    return counts


def _markdown(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for token in tokens:
        for child in token.children or ():
            if child.type == "link_open" and not _WEB_ADDRESS.match(str(child.attrGet("href"))):
                child.attrs.clear()
    return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {}))
