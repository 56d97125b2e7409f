"""The options that a run, an eval, a batch and the articles share."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from summarizer.llm.model import ModelSettings

SettingsT = TypeVar("SettingsT", bound=ModelSettings)


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings(ModelSettings):
    """The model's options, and those of the pipeline around it."""

    calibration: Path | None = None
    budget: int | None = None  # Most tokens of thread text in a prompt.
    scheduler: str | None = None
    check: str | None = None  # The model that settles doubts.
    check_all: bool = False
    no_check: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery:
    """How requests reach the model. By default they are sent at once."""

    dry_run: bool = False
    batch: bool = False  # Through the server's Batch API, unless files are given.
    wait: bool = True  # For the open batches to end.
    requests: Path | None = None
    results: tuple[Path, ...] = ()
    part_of_a_job: bool = False  # Later commands will take on more of it, as after --limit.

    @property
    def in_batches(self) -> bool:
        return bool(self.batch or self.requests or self.results)

    def applied_to(self, settings: SettingsT) -> SettingsT:
        """With files, nothing is sent or downloaded."""
        return replace(settings, offline=True) if self.requests or self.results else settings


LIVE = Delivery()
