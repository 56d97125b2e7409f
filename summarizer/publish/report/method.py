"""What was read, chosen, asked and labelled, as data and as a paragraph for a paper."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import computed_field

from summarizer.entry import Entry, Frozen
from summarizer.kb import KnowledgeBase
from summarizer.kb.runs import DumpDigest, RunRecord, this_version
from summarizer.kb.sample import Sample
from summarizer.messages import counted
from summarizer.publish.report.keys import NO_MODEL

ErrorsCounted = Literal["all", "main"]
DIGEST_SHOWN = 12
DUMPS_NAMED = 5


class Writer(Frozen):
    """A model and a prompt, with the counted entries that they made."""

    model: str
    prompt: str | None
    checked_by: str | None
    entries: int


class SampleMethod(Frozen):
    population: int
    filters: tuple[str, ...]
    seeds: tuple[int, ...]
    drawn: int
    labelled: int  # Drawn threads with a label on which the labellers agree, or that was settled.
    disputed: int
    labellers: dict[str, int]  # The drawn threads that each labelled.
    not_blind: int  # Labels by someone who had seen the entry.


class Method(Frozen):
    version: str  # Of the program that made the report. Each run has its own.
    dumps: tuple[DumpDigest, ...]
    runs: tuple[RunRecord, ...]
    threads_read: int | None  # This and the next are null if no run was recorded.
    threads_matched: int | None
    threads_summarized: int
    threads_counted: int
    filters: tuple[str, ...]
    errors: ErrorsCounted
    models: tuple[Writer, ...]
    reviewed: int  # Counted entries that a person approved or edited.
    sample: SampleMethod | None
    corrected: bool  # Whether any share of this report is.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def paragraph(self) -> str:
        parts = (_reading(self), _writing(self), _counting(self), _labelling(self))
        return " ".join(sentence for part in parts for sentence in part)


class MethodCounts:
    """Takes the counted entries one at a time."""

    def __init__(self) -> None:
        self._writers: Counter[tuple[str, str | None, str | None]] = Counter()
        self._reviewed = 0

    def add(self, entry: Entry) -> None:
        self._writers[entry.provenance.model, entry.provenance.prompt, entry.checked_by] += 1
        self._reviewed += entry.review.state in ("approved", "edited")

    def method(
        self,
        kb: KnowledgeBase,
        sample: Sample | None,
        *,
        summarized: int,
        filters: tuple[str, ...],
        errors: ErrorsCounted,
        corrected: bool,
    ) -> Method:
        runs = kb.runs.all()
        return Method(
            version=this_version(),
            dumps=tuple(dict.fromkeys(dump for run in runs for dump in run.dumps)),
            runs=runs,
            threads_read=sum({run.dumps: run.read for run in runs}.values()) if runs else None,
            threads_matched=sum(run.matched for run in runs) if runs else None,
            threads_summarized=summarized,
            threads_counted=self._writers.total(),
            filters=filters,
            errors=errors,
            models=tuple(
                Writer(model=model, prompt=prompt, checked_by=checker, entries=count)
                for (model, prompt, checker), count in self._writers.most_common()
            ),
            reviewed=self._reviewed,
            sample=_sample_method(kb, sample) if sample else None,
            corrected=corrected,
        )


def _sample_method(kb: KnowledgeBase, sample: Sample) -> SampleMethod:
    by_entry = kb.labels.by_entry()
    threads = [by_entry[entry_id] for entry_id in sample.drawn if entry_id in by_entry]
    labels = [label for thread in threads for label in thread.labels]
    names = (
        label.author if label.labelled_by == "people" else f"{label.author} (a model)"
        for label in labels
    )
    return SampleMethod(
        population=len(sample.population),
        filters=sample.filters,
        seeds=tuple(dict.fromkeys(draw.seed for draw in sample.draws)),
        drawn=len(sample.drawn),
        labelled=sum(thread.settled is not None for thread in threads),
        disputed=sum(bool(thread.disputed) for thread in threads),
        labellers=dict(sorted(Counter(names).items())),
        not_blind=sum(not label.blind for label in labels),
    )


def _reading(method: Method) -> Iterator[str]:
    if not method.runs:
        yield "No run has recorded its dumps; running on them again does so, with no request."
    for run in method.runs:
        chosen = (
            f"{run.matched:,} matched {' '.join(run.choice)}"
            if run.choice
            else "none was filtered out"
        )
        failed = f", and {run.failed:,} could not be summarised" if run.failed else ""
        yield (
            f"We read {counted(run.read, 'thread')} from {_dumps(run.dumps)} with summarize "
            f"{run.version}; {chosen}{failed}."
        )


def _dumps(dumps: Sequence[DumpDigest]) -> str:
    named = [
        f"{dump.name} (SHA-256 {dump.sha256[:DIGEST_SHOWN]})" if dump.sha256 else dump.name
        for dump in dumps[:DUMPS_NAMED]
    ]
    more = [counted(len(dumps) - DUMPS_NAMED, "more file")] if len(dumps) > DUMPS_NAMED else []
    return _listed([*named, *more])


def _writing(method: Method) -> Iterator[str]:
    filters = f" under the filters {' '.join(method.filters)}" if method.filters else ""
    yield (
        f"Of {counted(method.threads_summarized, 'summarised thread')}, this report by summarize "
        f"{method.version} counts {method.threads_counted:,}{filters}."
    )
    by_model: defaultdict[tuple[str, str | None], list[Writer]] = defaultdict(list)
    for writer in method.models:
        by_model[writer.model, writer.prompt].append(writer)
    for (model, prompt), writers in by_model.items():
        entries = counted(sum(writer.entries for writer in writers), "entry was", "entries were")
        if model == NO_MODEL:
            yield f"{entries} extracted by word rules, with no language model."
            continue
        checks = [f"{one.checked_by} checked {one.entries:,}" for one in writers if one.checked_by]
        yield (
            f"{entries} written by the model {model} with the prompt {prompt}, of which "
            f"{_listed(checks) if checks else 'no model checked any'}."
        )
    if method.reviewed:
        yield f"People approved or edited {method.reviewed:,} of them."


def _counting(method: Method) -> Iterator[str]:
    which = "its main error alone" if method.errors == "main" else "every error pasted in it"
    yield f"Errors were read without a model, and a thread counts under {which}."
    yield "Plain shares have Wilson's 95% intervals, which leave out mistakes in the entries."


def _labelling(method: Method) -> Iterator[str]:
    if not (sample := method.sample):
        yield "No random sample was labelled, so no share is corrected for those mistakes."
        return
    frame = f" that passed {' '.join(sample.filters)}" if sample.filters else ""
    yield (
        f"A random sample of {sample.drawn:,} was drawn from {counted(sample.population, 'thread')}"
        f"{frame} (seed {_listed(map(str, sample.seeds))})."
    )
    if sample.labellers:
        people = _listed(f"{name} ({count:,})" for name, count in sample.labellers.items())
        seen = f"{counted(sample.not_blind, 'label was', 'labels were')} not made blind"
        yield (
            f"It was labelled by {people}, which gave {counted(sample.labelled, 'thread')} an "
            f"agreed label; {seen if sample.not_blind else 'all labels were made blind'}."
        )
    if sample.disputed:
        yield f"Labellers still differ on {counted(sample.disputed, 'thread')}."
    if method.corrected:
        yield (
            "Corrected shares combine these labels with the unreviewed entries by "
            "prediction-powered inference, and their 95% intervals include the entries' mistakes."
        )


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
