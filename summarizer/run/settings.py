"""The options that a run, an eval and a batch share."""

from dataclasses import dataclass
from pathlib import Path

from summarizer.llm.settings import ModelSettings


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings(ModelSettings):
    """The model's options, and those of the pipeline around it."""

    prompt: str | None = None  # "full", "guided" or a file.
    calibration: Path | None = None
    budget: int | None = None  # Most tokens of thread text in a prompt.
    scheduler: str | None = None
    check: str | None = None  # The model that settles doubts.
    check_all: bool = False
