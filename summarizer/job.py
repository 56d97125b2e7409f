"""What goes into the pipeline for one thread, and what comes out of it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from summarizer.ask.check import Checker
from summarizer.ask.reader import PreparedThread, Reader
from summarizer.entry import Entry, Provenance
from summarizer.llm.request import Request
from summarizer.score.calibration import (
    Calibration,
    ConfidenceFit,
    fit_for_any_model,
    shipped_calibration,
)
from summarizer.sources import Topic
from summarizer.thread import Identity, Thread, digest

# Raise this when a change to a stage should rebuild existing entries.
PIPELINE_VERSION = 4


@dataclass(frozen=True, slots=True)
class Job:
    topic: Topic
    stored: Thread | None = None  # The copy in the knowledge base, which may be fuller.


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """Everything but the thread that an entry is made from. It is small enough to send to
    each worker."""

    model: str
    reader: Reader
    own_calibration: str | None  # As JSON, because a worker may not see the user's file.
    checker: Checker | None = None
    extra_body: str | None = None

    @property
    def prompt_label(self) -> str | None:
        return self.reader.prompt_label

    @property
    def checking_model(self) -> str | None:
        """The model of --check, or else the run's own if that checks."""
        if self.checker is None:
            return None
        return self.checker.second.name if self.checker.second else self.model

    @property
    def calibration(self) -> Calibration:
        return _parsed(self.own_calibration) if self.own_calibration else shipped_calibration()

    @property
    def confidence_fit(self) -> ConfidenceFit | None:
        own = self.calibration.fit_for(self.model, self.prompt_label)
        return own or fit_for_any_model(self.reader.name)

    def provenance(self, thread: Thread) -> Provenance:
        return Provenance(
            model=self.model,
            prompt=self.prompt_label,
            source=thread.source,
            pipeline_version=PIPELINE_VERSION,
        )

    def made_and_checked(self, entry: Entry) -> bool:
        """Whether this model and prompt made the entry, and a model has read it since."""
        made = entry.provenance.model, entry.provenance.prompt
        # Entries from before `checked_by` show a check only by the warning that it left.
        checked = entry.checked_by or any("failed the check" in each for each in entry.warnings)
        return bool(checked) and made == (self.model, self.prompt_label)

    def digest(self) -> str:
        """Is stored with each entry. The check, if there is one, adds a part at the end."""
        asking = [self.model, self.prompt_label, self.reader.settings, self.extra_body]
        unchecked = digest([PIPELINE_VERSION, *asking, self.calibration.model_dump_json()])
        return f"{unchecked} {digest([self.checker.settings])}" if self.checker else unchecked


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """Where one thread stands: it has an entry, a failure, or a request yet to be answered."""

    identity: Identity
    thread: Thread | None = None  # None only when the thread could not be read.
    entry: Entry | None = None
    failure: str | None = None
    prepared: PreparedThread | None = None
    awaited: Request[Any] | None = None  # The request at which a dry run stopped.
    unverified: Entry | None = None  # The model's first answer, before verification.
    fell_back: bool = False  # Verification replaced or removed the model's fix.
    undeclared: tuple[str, ...] = ()  # Keys of the reply that the prompt does not declare.
    unchecked: str | None = None  # Why the check that was asked for could not be made.
    shown_posts: tuple[int, ...] = ()  # The posts in the prompt.
    condensed: bool = False  # The thread was over the budget.
    signals: Mapping[str, float] = field(default_factory=dict)  # What `confidence` is made from.


@functools.lru_cache(maxsize=8)
def _parsed(text: str) -> Calibration:
    return Calibration.model_validate_json(text)
