"""The options that a run, an eval and a batch share."""

from dataclasses import dataclass
from pathlib import Path

HOSTED_DEFAULT = "gpt-6-luna"
EMBEDDED_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The API key is no setting: it is read from the environment at the moment of connecting."""

    model: str | None = None  # An API model name, a GGUF file, "local", "local:SIZE" or "none".
    base_url: str | None = None
    prompt: str | None = None  # "full", "guided" or a file.
    cache: Path = Path("cache")
    calibration: Path | None = None
    concurrency: int | None = None
    timeout: float | None = None  # Seconds to wait for one reply.
    context: int | None = None  # The model's context window, where the server does not say.
    budget: int | None = None  # Most tokens of thread text in a prompt.
    price: tuple[float, float] | None = None  # USD a million input and output tokens.
    max_cost: float | None = None
    rpm: float | None = None
    tpm: float | None = None
    refresh: bool = False  # Ask again even where the cache has a reply.
    offline: bool = False  # Send nothing: use cached replies only.
    scheduler: str | None = None
