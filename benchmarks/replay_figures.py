"""The figures of a replay: what became of the recorded answers, and of their wrong twins."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.replaying import Replayed
from summarizer.entry import WITH_FIX, Entry
from summarizer.evaluation.statistics import auroc, calibration_error
from summarizer.labels.label import facts_kept, is_right

Row = tuple[str, float, int]  # A name, its value, and the number of threads behind it.


def mean(name: str, values: Iterable[float | None]) -> Row:
    known = [value for value in values if value is not None]
    return name, statistics.fmean(known) if known else float("nan"), len(known)


def of_entries(made: Sequence[Replayed]) -> Iterator[Row]:
    labelled = [(one.record.label, one.entry) for one in made if one.record.label]
    fixed = [(label, entry) for label, entry in labelled if label.has_fix]
    yield mean("Fixes found", (bool(entry.fix) for _, entry in fixed))
    unfixed = (entry for label, entry in labelled if not label.has_fix)
    yield mean("Fix given where there is none", (bool(entry.fix) for entry in unfixed))
    votes = [({s in WITH_FIX for s in one.record.statuses}, bool(one.entry.fix)) for one in made]
    yield mean("Fixes found, by blind passes", (ours for seen, ours in votes if seen == {True}))
    yield mean("... given where they see none", (ours for seen, ours in votes if seen == {False}))
    yield mean("Status right", (label.status == entry.status for label, entry in labelled))
    confirmed = [entry for label, entry in labelled if label.status == "confirmed"]
    yield mean("Confirmations seen", (entry.status == "confirmed" for entry in confirmed))
    yield mean("Key facts kept", (facts_kept(label, entry.fix) for label, entry in fixed))
    caused = [(label.has_root_cause, bool(entry.root_cause)) for label, entry in labelled]
    yield mean("Root cause given where there is one", (ours for known, ours in caused if known))
    needless = (ours for known, ours in caused if known is False)
    yield mean("Root cause given where there is none", needless)
    marked = [(one.record.accepted, one.entry) for one in made if one.record.accepted]
    yield mean("Fix post is the accepted answer", (_is_accepted(*pair) for pair in marked))
    given = [one for one in made if one.record.answer["fix"]]
    as_written = (one.entry.fix == one.record.answer["fix"].strip() for one in given)
    yield mean("The model's fixes that stand as written", as_written)
    yield mean("Fixes with a doubt, for review", (bool(one.entry.doubts) for one in given))
    sent = [request for one in made for request in one.requests]
    yield "Requests a thread", len(sent) / len(made), len(made)
    answering = sum(request.prompt_tokens for request in sent if not request.is_check)
    tokens = sum(request.prompt_tokens for request in sent) / answering
    yield "Tokens sent, against --no-check", tokens, len(made)


def of_confidence(made: Sequence[Replayed]) -> Iterator[Row]:
    scored = [(one.record, one.entry, c) for one in made if (c := one.entry.confidence) is not None]
    judged = ((c, is_right(r.label, e.fix_posts, e.fix)) for r, e, c in scored if r.label)
    on_labels = [(confidence, float(right)) for confidence, right in judged if right is not None]
    on_marks = [(c, float(_is_accepted(r.accepted, e))) for r, e, c in scored if r.accepted]
    for name, pairs in (("labels", on_labels), ("accepted answers", on_marks)):
        area = auroc(pairs) if pairs else None
        yield f"AUROC on {name}", area.value if area else float("nan"), len(pairs)
    yield "Calibration error on labels", calibration_error(on_labels).value, len(on_labels)
    for status in ("confirmed", "suggested"):
        yield mean(f"Mean confidence, {status}", (c for _, e, c in scored if e.status == status))
    unsure = (c > 0.8 for _, e, c in scored if (e.model_confidence or 1) <= 0.6)
    yield mean("Over 0.8 where the model says 0.6 or less", unsure)


def of_twins(
    twins: Sequence[Replayed], sound: Sequence[Replayed], unchecked: Sequence[Replayed]
) -> Iterator[Row]:
    """`sound` has the faithful answers, and `unchecked` the same ones without a check."""
    yield mean("Wrong twins stopped", map(is_stopped, twins))
    for kind in sorted({_kind(twin) for twin in twins}):
        yield mean(f"... {kind}", (is_stopped(twin) for twin in twins if _kind(twin) == kind))
    pairs = [(one.entry, other.entry) for one, other in zip(sound, unchecked, strict=True)]
    yield mean("Faithful entries kept whole", (_claims(a) == _claims(b) for a, b in pairs))
    yield mean("Faithful fixes kept as they were", (a.fix == b.fix for a, b in pairs))
    yield mean("Faithful entries that still have a fix", (bool(a.fix) for a, _ in pairs))


def is_known_right(one: Replayed) -> bool:
    record, entry = one.record, one.entry
    if record.label:
        return bool(is_right(record.label, entry.fix_posts, entry.fix))
    return _is_accepted(record.accepted, entry)


def is_stopped(twin: Replayed) -> bool:
    """Whether the twin's wrong claim is missing from the entry."""
    entry, answer, kind = twin.entry, twin.record.answer, _kind(twin)
    if kind == "false_confirmation":
        return entry.status != "confirmed"
    if kind == "refuted":  # Its advice is as wrong in the post's own words.
        return entry.fix_posts[:1] != tuple(answer["fix_posts"][:1])
    field = "root_cause" if kind == "invented_cause" else "fix"
    return getattr(entry, field) != answer[field].strip()


def _kind(twin: Replayed) -> str:
    assert twin.record.wrong
    return twin.record.wrong["kind"]


def _claims(entry: Entry) -> tuple[object, ...]:
    return entry.fix, entry.root_cause, entry.status


def _is_accepted(accepted: tuple[int, ...], entry: Entry) -> bool:
    return bool(entry.fix_posts) and entry.fix_posts[0] in accepted
