"""The chance that an entry's fix helps the asker of a question.

It is a logistic model, fitted on a large model's judgements by benchmarks/fit_helpfulness.py.
"""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter

from summarizer.answers.passages import PassageReader
from summarizer.entry import Entry, Frozen
from summarizer.kb.query import Query
from summarizer.kb.search import Match
from summarizer.locate.weights import probability

SHIPPED = Path(__file__).with_name("helpfulness.json")
Signals = dict[str, float]


class Fit(Frozen):
    weights: dict[str, float]
    # The signals about rivals count as at least this. A small knowledge base has few rivals or
    # none, and its only match would otherwise seem outstanding whatever it says.
    floors: dict[str, float]

    def chance(self, signals: Mapping[str, float]) -> float:
        return probability(self.weights, self.floored(signals))

    def floored(self, signals: Mapping[str, float]) -> Signals:
        return {name: max(value, self.floors.get(name, value)) for name, value in signals.items()}


FITS = TypeAdapter(dict[str, Fit])


@functools.cache
def shipped_fits() -> dict[str, Fit]:
    """By `fit_name`."""
    return FITS.validate_json(SHIPPED.read_bytes())


def fit_name(query: Query, candidates: Sequence[Match]) -> str:
    asked = "a few words" if query.is_a_few_words else "a whole question"
    return f"{asked}, by {'meaning' if have_embeddings(candidates) else 'words'}"


def have_embeddings(candidates: Sequence[Match]) -> bool:
    return bool(candidates) and all(match.similarity is not None for match in candidates)


def chance_of_any(chances: Iterable[float]) -> float:
    return 1 - math.prod(1 - chance for chance in chances)


def signals_of(
    query: Query, candidates: Sequence[Match], same_error: Sequence[Entry], reader: PassageReader
) -> list[Signals]:
    """For each candidate. Its rivals are the others: a match that they equal shares only a subject
    with the question, but a fix that they repeat holds beyond one asker's case."""
    read = functools.partial(reader.read, by_meaning=have_embeddings(candidates))
    question, headline = read(query.gist), read(query.headline)
    entries = [match.entry for match in candidates]
    problems = [read(_problem_of(entry)) for entry in entries]
    fixes = [read(_advice_of(entry)) for entry in entries]
    closeness = [
        {
            "question_in_entry": question.share_in(problem, fix),
            "words": match.words,
            "fix_like_question": fix.likeness(question),
        }
        for match, problem, fix in zip(candidates, problems, fixes, strict=True)
    ]

    def signals(place: int) -> Signals:
        entry, problem, fix = entries[place], problems[place], fixes[place]
        rivals = [other for other in range(len(entries)) if other != place]
        same_fix = [fix.share_in(fixes[rival]) for rival in rivals]
        return {
            "bias": 1.0,
            **closeness[place],
            **{
                f"rivals.{name}": _mean(closeness[rival][name] for rival in rivals)
                for name in closeness[place]
            },
            "rivals.same_problem": _mean(problem.share_in(problems[rival]) for rival in rivals),
            "rivals.same_fix": _mean(same_fix),
            "rivals.closest_fix": max(same_fix, default=0.0),
            "similarity": candidates[place].similarity or 0.0,
            "headline_in_entry": headline.share_in(problem, fix),
            "problem_in_question": problem.share_in(question),
            "problem_like_question": problem.likeness(question),
            "fix_like_own_problem": fix.likeness(problem),  # Such a fix is about its asker's code.
            "fix_posts": math.log(len(entry.fix_posts) or 1),
            # A fix that a person wrote has neither confidence.
            "confidence": entry.model_confidence or entry.confidence or 1.0,
            "fix_length": math.log1p(len(entry.fix or "")) - 5,
            "confirmed": float(entry.status == "confirmed"),
            "extracted": float(entry.fix_origin == "extract"),
            "same_error": float(entry in same_error),
            # A long post without a question is mostly its asker's own code going wrong.
            "question_length": math.log(len(query.text)) - 6,
            "question_marks": math.log1p(query.gist.count("?")),
            "question_has_error": float(bool(query.error)),
            "entry_has_another_error": float(bool(entry.main_error) and entry not in same_error),
        }

    return [signals(place) for place in range(len(entries))]


def _problem_of(entry: Entry) -> str:
    error = entry.main_error.signature if entry.main_error else ""
    return ". ".join(filter(None, dict.fromkeys([entry.title, entry.problem, error])))


def _advice_of(entry: Entry) -> str:
    """What a reply would give. With no model, the cause is often one of the fix's sentences."""
    fix, cause = entry.fix or "", entry.root_cause or ""
    return fix if cause in fix else f"{fix} {cause}"


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0])
