"""The list of entries, and approving many of them at once."""

import math

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue

from summarizer.kb.queue import MOST_MATCHES, common_signatures, progress
from summarizer.review.context import kb, link, number, page, view
from summarizer.review.view import probability
from summarizer.thread import digest

PAGE_SIZE = 50
SUGGESTED_SIGNATURES = 40
BULK_DEFAULT = 0.9
BULK_SAMPLE = 5

pages = Blueprint("list", __name__)


@pages.get("/")
def entries() -> ResponseReturnValue:
    if view().blind:
        return redirect(link("entry.following"))
    queue = view().queue(kb())
    count = queue.count()
    last = max(math.ceil(count / PAGE_SIZE), 1)
    current = min(number("page") or 1, last)
    return page(
        "list.html",
        rows=queue.page((current - 1) * PAGE_SIZE, PAGE_SIZE),
        count=count,
        only_best=bool(view().q) and count == MOST_MATCHES,
        page=current,
        last_page=last,
        signatures=common_signatures(kb().database, SUGGESTED_SIGNATURES),
    )


@pages.route("/bulk", methods=["GET", "POST"])
def bulk() -> ResponseReturnValue:
    """Approves exactly the entries that the question was about, or asks again."""
    if view().blind:
        return redirect(link("entry.following"))
    threshold = probability(request.values.get("from", "").strip())
    threshold = BULK_DEFAULT if threshold is None else threshold
    among_first = number("among_first") or progress(kb().database).total
    chosen = view().queue(kb()).pending_from(threshold, among_first=among_first)
    token = digest(chosen)
    answered = request.method == "POST"
    if answered and request.form.get("chosen") == token:
        return redirect(link("list.entries", did=kb().reviews.approve_in_bulk(chosen)), 303)
    return page(
        "bulk.html",
        threshold=threshold,
        among_first=among_first,
        count=len(chosen),
        token=token,
        rows=[(kb().entry(entry_id), False) for entry_id, _ in chosen[:BULK_SAMPLE]],
        refusal="These entries changed meanwhile, so none was approved." if answered else None,
    ), 409 if answered else 200
