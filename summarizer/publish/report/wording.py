"""The sentences and cells that the terminal and the page share, so that they say the same."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from summarizer.messages import counted
from summarizer.publish.report.by_error import Card
from summarizer.publish.report.figures import Figures
from summarizer.publish.report.keys import Key
from summarizer.publish.report.prediction_powered import FEWEST_LABELS, Corrected
from summarizer.publish.report.study import LeastSolved, Study
from summarizer.score.wilson import Interval, interval

CORRECTED_MEANS = "the share corrected by a labelled random sample, with its 95% interval"
FAMILIES_NAMED = 3


class Headline(NamedTuple):
    """A sentence in three parts, so that the page can link the row's name."""

    before: str
    name: str
    after: str


def percent(share: float) -> str:
    """Only a share of exactly 0 or 1 is shown as 0% or 100%."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def interval_text(bounds: Interval) -> str:
    low, high = bounds
    return f"{low * 100:.0f}-{high * 100:.0f}%" if high >= 0.005 else "<1%"


def share_text(count: int, total: int) -> str:
    return f"{percent(count / total)}, {interval_text(interval(count, total))}"


def corrected_text(corrected: Corrected) -> str:
    return f"{percent(corrected.share)}, {interval_text(corrected.interval)}"


def hours_text(hours: float) -> str:
    if hours < 1:
        return f"{max(1, round(hours * 60))} min"
    return f"{hours:.0f} h" if hours < 48 else f"{hours / 24:.0f} days"


def title(keys: Sequence[Key]) -> str:
    nouns = " and ".join(key.noun for key in keys).replace("_", " ")
    return f"Threads by {nouns}" if keys else "Which errors get solved"


def rows_left_out(study: Study) -> str | None:
    shown = len({group.values[0] for group in study.groups})
    text = (
        f"These are {shown:,} of {study.group_count:,} rows; --limit left out "
        f"{study.group_count - shown:,}."
    )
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
        yield from _corrected_overall(overall)
    elif study.by:
        yield "There are no threads to group."


def finding(least: LeastSolved) -> Headline:
    row = least.figures
    verdict = (
        "Its whole interval lies below the overall share."
        if least.clearly_below
        else "Its interval includes the overall share, so this may be chance."
    )
    return Headline(
        f"Least solved {least.kind}, ranked by interval: ",
        least.name,
        f", with {row.resolved:,} of {row.threads:,} resolved "
        f"({share_text(row.resolved, row.threads)}). {verdict}",
    )


def errors_counted(study: Study) -> str:
    if study.method.errors == "main":
        return "A thread counts under its main error alone, so families do not overlap."
    return "A thread counts under all errors pasted in it, not just its main error."


def explanations(study: Study) -> Iterator[str]:
    """What the figures mean."""
    if not study.by:
        yield (
            f"{errors_counted(study)} An article counts the threads that have one problem, pasted "
            "or not, so its number may differ."
        )
    elif study.only_families or "family" in study.by:
        yield errors_counted(study)
    yield f"{study.resolved_means} A range after a share is its 95% interval (Wilson's)."
    if study.overall and (study.overall.corrected or study.overall.not_corrected):
        yield (
            f"After “corrected” comes {CORRECTED_MEANS}. It needs {FEWEST_LABELS} labelled threads "
            "in the row; “about N more” is how many more to draw and label for that."
        )


def _corrected_overall(overall: Figures) -> Iterator[str]:
    if resolved := overall.corrected:
        yield (
            f"Corrected by {counted(resolved.labelled, 'labelled thread')}, the resolved share is "
            f"{corrected_text(resolved)}, and the share with an unconfirmed fix "
            f"{corrected_text(overall.corrected_shares['suggested_share'])}."
        )
    elif overall.not_corrected:
        yield f"These shares are not corrected for the model's mistakes: {overall.not_corrected}."


def _with_errors(study: Study) -> str:
    count = study.threads_with_any_error
    text = f"{count:,} of {study.threads:,} threads {'holds' if count == 1 else 'hold'} an error"
    main = study.method.errors == "main"
    if not (names := study.only_families):
        return f"{text}, and {study.threads_with_errors:,} a main error." if main else f"{text}."
    which = " or ".join(names) if len(names) <= FAMILIES_NAMED else f"one of {len(names)} families"
    error = "a main error" if main else "an error"
    return f"{text} of any kind, and {study.threads_with_errors:,} {error} in {which}."
