"""The options that say which model is asked, and within which limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

HOSTED_DEFAULT = "gpt-6-luna"
EMBEDDED_DEFAULT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSettings:
    """The API key is left out, so that these can be sent to a cluster's workers."""

    model: str | None = None  # An API model name, a GGUF file, "local", "local:SIZE" or "none".
    prompt: str | None = None  # The name of a shipped prompt, or a file.
    base_url: str | None = None
    cache: Path = Path("cache")
    concurrency: int | None = None
    timeout: float | None = None  # Seconds to wait for one reply.
    context: int | None = None  # The model's context window, where the server does not say.
    price: tuple[float, float] | None = None  # USD a million input and output tokens.
    # The same, by a model's name. Settings are hashed, and these need take no part in that.
    prices: Mapping[str, tuple[float, float]] = field(default_factory=dict, hash=False)
    max_cost: float | None = None
    rpm: float | None = None
    tpm: float | None = None
    extra_body: str | None = None  # As `parse_extra_body` gives it.
    refresh: bool = False  # Ask again even where the cache has a reply.
    offline: bool = False  # Send nothing: use cached replies only.
