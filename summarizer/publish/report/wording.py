"""The sentences and cells that the terminal and the page share, so that they say the same."""

from collections.abc import Iterable, Iterator, Sequence

from summarizer.messages import counted
from summarizer.publish.report.by_error import Card
from summarizer.publish.report.keys import Key
from summarizer.publish.report.study import Study
from summarizer.score.wilson import interval

INTERVALS_MEAN = "A range after a share is its 95% interval (Wilson's)."
FAMILIES_NAMED = 3


def percent(share: float) -> str:
    """Only a share of exactly 0 or 1 is shown as 0% or 100%."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def interval_text(count: int, total: int) -> str:
    low, high = interval(count, total)
    return f"{low * 100:.0f}-{high * 100:.0f}%" if high >= 0.005 else "<1%"


def share_text(count: int, total: int) -> str:
    return f"{percent(count / total)}, {interval_text(count, total)}"


def hours_text(hours: float) -> str:
    if hours < 1:
        return f"{max(1, round(hours * 60))} min"
    return f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"


def title(keys: Sequence[Key]) -> str:
    nouns = " and ".join(key.noun for key in keys).replace("_", " ")
    return f"Threads by {nouns}" if keys else "Which errors get solved"


def rows_left_out(study: Study) -> str | None:
    shown = len({group.values[0] for group in study.groups})
    text = f"These are {shown:,} of {study.group_count:,} rows; --limit shows more."
    return text if shown < study.group_count else None


def credit(cards: Iterable[Card]) -> str:
    """The line under causes and fixes that are taken from these entries."""
    licenses = sorted({card.license for card in cards if card.license})
    under = f" Licensed, where the source says, under {' or '.join(licenses)}." if licenses else ""
    return f"Causes and fixes are summarised from threads whose text belongs to its authors.{under}"


def headline(study: Study) -> Iterator[str]:
    """Which threads the figures are about, from the whole knowledge base down."""
    passing = f"{study.threads:,} of the knowledge base's {study.threads_unfiltered:,} threads"
    if study.filters:
        yield f"Filters: {' '.join(study.filters)}"
    if study.threads < study.threads_unfiltered:
        narrowed = len(study.filters) > bool(study.only_families)
        rest = "pass the filters" if narrowed else "are counted; the others were rejected"
        yield f"{passing} {rest}."
    if study.only_families or not study.by:
        yield _with_errors(study)
    if study.chosen_by_outcome:
        yield (
            "These filters choose threads by how they ended, so no resolved share is shown: it "
            "would not tell how often a problem gets solved."
        )
    elif overall := study.overall:
        whole = study.by and not study.only_families
        subject = counted(overall.threads, "thread") if whole else f"those {overall.threads:,}"
        yield (
            f"Of {subject}, {counted(overall.resolved, 'is', 'are')} "
            f"resolved ({share_text(overall.resolved, overall.threads)}) and "
            f"{counted(overall.suggested, 'has', 'have')} an unconfirmed "
            f"fix ({share_text(overall.suggested, overall.threads)})."
        )
    elif study.by:
        yield "There are no threads to group."


def findings(study: Study) -> Iterator[str]:
    for least in study.least_solved:
        row = least.figures
        verdict = (
            "Its whole interval lies below the overall share."
            if least.clearly_below
            else "Its interval includes the overall share, so this may be chance."
        )
        yield (
            f"Least solved {least.kind}, ranked by interval: {least.name}, with {row.resolved:,} "
            f"of {row.threads:,} resolved ({share_text(row.resolved, row.threads)}). {verdict}"
        )


def _with_errors(study: Study) -> str:
    count = study.threads_with_any_error
    text = f"{count:,} of {study.threads:,} threads {'holds' if count == 1 else 'hold'} an error"
    if not (names := study.only_families):
        return f"{text}."
    which = " or ".join(names) if len(names) <= FAMILIES_NAMED else f"one of {len(names)} families"
    return f"{text} of any kind, and {study.threads_with_errors:,} an error in {which}."
