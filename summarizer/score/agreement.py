"""How far people agree with each other and with the model, on the status and declared fields."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from summarizer.declared_fields import DeclaredField
from summarizer.entry import Entry, Frozen
from summarizer.labels.consensus import FREE_TEXT, STATUS, EntryLabels, categories, category
from summarizer.score.wilson import Interval, interval

# The brackets keep these two raters apart from a person of the same name.
MODEL, SETTLED = "(model)", "(settled)"

Ratings = Mapping[str, str]  # The category that each rater gave one thread.


class Agreement(Frozen):
    """Over the `threads` that have two ratings or more. The intervals are at 95%."""

    threads: int = 0
    agreement: float | None = None
    agreement_interval: Interval | None = None
    kappa: float | None = None  # None where only one category occurs.
    kappa_interval: Interval | None = None


class PairAgreement(Agreement):
    between: tuple[str, str]


class FieldAgreement(Agreement):
    """Its own figures are those between people."""

    compares: str  # "value", or "presence" for a text or a list.
    model: Agreement  # Between the settled labels and the model.
    pairs: tuple[PairAgreement, ...]  # Every two people, and each person with the model.


class Disagreement(Frozen):
    id: str
    topic_id: int
    title: str
    fields: dict[str, dict[str, str]]  # What each person gave, for all that is still disputed.


class AgreementReport(Frozen):
    fields: dict[str, FieldAgreement]
    disagreements: tuple[Disagreement, ...]
    settled: int  # Threads on which people differed, and which someone has settled.
    reviewers: dict[str, int]  # How many threads each person labelled.
    not_blind: int  # Labels that were made after a sight of the model's or another's answer.


def agreement_of(threads: Sequence[Ratings]) -> Agreement:
    """Cohen's kappa for two raters, and Conger's extension of it for more.

    Kappa's interval is Wilson's interval for the agreement, put on kappa's scale. A bootstrap
    would give no width at all where a few threads all agree."""
    rated = [ratings for ratings in threads if len(ratings) > 1]
    if not rated:
        return Agreement()
    observed = fmean(
        fmean(one == other for one, other in combinations(ratings.values(), 2)) for ratings in rated
    )
    low, high = interval(observed * len(rated), len(rated))
    result = Agreement(
        threads=len(rated), agreement=round(observed, 4), agreement_interval=(low, high)
    )
    if (chance := _chance_agreement(rated)) == 1:
        return result

    def beyond_chance(share: float) -> float:
        return round(max((share - chance) / (1 - chance), -1.0), 4)

    return result.but(
        kappa=beyond_chance(observed), kappa_interval=(beyond_chance(low), beyond_chance(high))
    )


def agreement_report(
    labelled: Sequence[tuple[Entry, EntryLabels]], declared: Sequence[DeclaredField]
) -> AgreementReport:
    """Each entry must be as the model made it, with no review applied."""
    labels = [label for _, given in labelled for label in given.labels]
    return AgreementReport(
        fields={
            STATUS: _field_agreement(labelled, None),
            **{field.name: _field_agreement(labelled, field) for field in declared},
        },
        disagreements=tuple(
            Disagreement(
                id=entry.id,
                topic_id=entry.topic_id,
                title=entry.title,
                fields={name: given.votes.get(name, {}) for name in given.disputed},
            )
            for entry, given in labelled
            if given.disputed
        ),
        settled=sum(bool(given.differing) and not given.disputed for _, given in labelled),
        reviewers=dict(sorted(Counter(label.author for label in labels).items())),
        not_blind=sum(not label.blind for label in labels),
    )


def agreement_rows(report: AgreementReport) -> list[tuple[str, ...]]:
    """The figures as the texts of a table, with its header first."""

    def figure(value: float | None, bounds: Interval | None, style: str) -> str:
        if value is None or bounds is None:
            return "-"
        low, high = bounds
        return f"{value:{style}} ({low:{style}} to {high:{style}})"

    rows: list[tuple[str, ...]] = [("Field", "Between", "Threads", "Agreement", "Kappa")]
    for name, field in report.fields.items():
        compared: dict[str, Agreement] = {" and ".join(pair.between): pair for pair in field.pairs}
        if len(report.reviewers) > 2:
            compared = {"all people": field} | compared
        if len(report.reviewers) > 1:
            compared[f"{SETTLED} and {MODEL}"] = field.model
        rows += [
            (
                name if field.compares == "value" else f"{name} (stated or not)",
                between,
                f"{one.threads:,}",
                figure(one.agreement, one.agreement_interval, ".0%"),
                figure(one.kappa, one.kappa_interval, ".2f"),
            )
            for between, one in compared.items()
            if one.threads
        ]
    return rows


def _field_agreement(
    labelled: Sequence[tuple[Entry, EntryLabels]], field: DeclaredField | None
) -> FieldAgreement:
    """Without a field, it is that of the status."""
    name = field.name if field else STATUS
    threads = []
    for entry, given in labelled:
        settled = categories(given.settled, given.declared) if given.settled else {}
        others = {MODEL: _model_category(entry, field), SETTLED: settled.get(name)}
        threads.append(
            given.votes.get(name, {}) | {rater: one for rater, one in others.items() if one}
        )
    people = sorted({rater for ratings in threads for rater in ratings} - {MODEL, SETTLED})

    def among(raters: Sequence[str]) -> Agreement:
        return agreement_of(
            [{rater: ratings[rater] for rater in raters if rater in ratings} for ratings in threads]
        )

    pairs = (
        PairAgreement(between=pair, **dict(among(pair)))
        for pair in combinations([*people, MODEL], 2)
    )
    return FieldAgreement(
        **dict(among(people)),
        compares="presence" if field and field.type in FREE_TEXT else "value",
        model=among([SETTLED, MODEL]),
        pairs=tuple(pair for pair in pairs if pair.threads),
    )


def _model_category(entry: Entry, field: DeclaredField | None) -> str | None:
    if field is None:
        return entry.status
    # Without a prompt a field is null because nobody was asked, not because the thread is silent.
    asked = entry.provenance.prompt is not None and field.name in entry.fields
    return category(field, entry.fields[field.name]) if asked else None


def _chance_agreement(rated: Sequence[Ratings]) -> float:
    """The agreement if each rater gave the same categories as often, but at random."""
    habits: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for ratings in rated:
        for rater, given in ratings.items():
            habits[rater][given] += 1

    def by_chance(one: Counter[str], other: Counter[str]) -> float:
        return sum(one[given] * other[given] for given in one) / (one.total() * other.total())

    return fmean(
        fmean(by_chance(habits[one], habits[other]) for one, other in combinations(ratings, 2))
        for ratings in rated
    )
