"""The list of entries, and approving many of them at once."""

import math
from dataclasses import dataclass

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from summarizer.errors import UsageError
from summarizer.review.context import concealed, kb, link, number, page, queue, showing, view
from summarizer.review.entry_pages import announce_review
from summarizer.review.view import LONGEST_FILTER, least_shown_from, typed_confidence
from summarizer.score.wilson import interval
from summarizer.thread import digest

PAGE_SIZE = 50
SUGGESTED_SIGNATURES = 40
BULK_DEFAULT = 0.9
BULK_SAMPLE = 5
RECOUNTED = (
    "None was approved, because the choice or its entries changed after they were counted."
    " This is the new count."
)

pages = Blueprint("list", __name__)


@dataclass(frozen=True, slots=True)
class Pager:
    current: int
    last: int
    start: int
    size: int


@dataclass(frozen=True, slots=True)
class TrackRecord:
    right: int
    read: int
    low: float
    high: float


def paged(count: int) -> Pager:
    last = max(math.ceil(count / PAGE_SIZE), 1)
    current = min(number("page") or 1, last)
    return Pager(current, last, (current - 1) * PAGE_SIZE, PAGE_SIZE)


@pages.get("/")
def entries() -> ResponseReturnValue:
    if view().blind:
        return redirect(link("entry.following"))
    if any(len(text) > 2 * LONGEST_FILTER for text in request.args.values()):
        return redirect(link("list.entries"))  # An address that is short enough to keep.
    counts = queue().tab_counts()
    pager = paged(counts[view().tab])
    return page(
        "list.html",
        rows=queue().page(pager.start, pager.size),
        counts=counts,
        only_best=queue().leaves_matches_out,
        pager=pager,
        signatures=queue().common_signatures(SUGGESTED_SIGNATURES),
        families=view().families,
        declared=kb().declared_fields(),
        record=_track_record(),
        concealed=len(concealed()),
    )


@pages.route("/bulk", methods=["GET", "POST"])
def bulk() -> ResponseReturnValue:
    """Approves exactly the entries that were counted for the posted choice, or counts again."""
    if view().blind:
        return redirect(link("entry.following"))
    typed = request.values.get("from", "").strip() or str(BULK_DEFAULT)
    with_doubted = bool(request.values.get("with_doubted")) or view().doubted == "yes"
    if "count" in request.form:
        choice = {"from": typed, "with_doubted": with_doubted or None}
        return redirect(link("list.bulk", **choice), 303)
    refusal, status = (RECOUNTED, 409) if request.method == "POST" else (None, 200)
    try:
        least = least_shown_from(typed_confidence(typed) or 0.0)
    except UsageError as error:
        least, refusal, status = math.inf, str(error), 400
    among_first = number("among_first") or queue().last_key()
    chosen = queue().pending_from(least, among_first=among_first, doubted=with_doubted)
    token, reviews = digest(chosen), kb().reviews
    if request.form.get("chosen") == token and math.isfinite(least):
        flash = announce_review("did", reviews.approve_in_bulk(chosen))
        return redirect(link("list.entries", **flash), 303)
    otherwise = queue().pending_from(least, among_first=among_first, doubted=not with_doubted)
    sample = [entry_id for entry_id, _ in chosen[:BULK_SAMPLE]]
    showing(sample)
    latest = reviews.latest_bulk()
    return page(
        "bulk.html",
        threshold=typed,
        with_doubted=with_doubted,
        doubted=abs(len(chosen) - len(otherwise)),
        among_first=among_first,
        count=len(chosen),
        token=token,
        rows=[queue().row(entry_id) for entry_id in sample],
        record=_track_record(),
        record_above=_track_record(least),
        latest=latest,
        latest_size=reviews.batch_size(latest.batch) if latest and latest.batch else 0,
        refusal=refusal,
    ), status


def _track_record(least_confidence: float | None = None) -> TrackRecord | None:
    right, read = kb().reviews.track_record(least_confidence)
    return TrackRecord(right, read, *interval(right, read)) if read else None
