"""What tokens cost. An unknown price is None, never zero."""

import functools
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from summarizer.llm.endpoint import Endpoint

MILLION = 1_000_000
BATCH_SHARE = 0.5
# Nobody can host these, so a gateway that serves one passes on its maker's list price. The name
# of an open model says nothing about what a given server charges for it.
CLOSED_MODEL = re.compile(r"gpt-[3-9]|o[1-9]\b|chatgpt-|claude-|gemini-|grok-", re.IGNORECASE)
MAKER_PREFIX = re.compile(r"^(?:(?:models|openai|azure|google|gemini|anthropic|x-?ai)/)+")


def plain_name(model: str) -> str:
    """Gemini lists its models as models/NAME, and gateways as openai/NAME and the like."""
    return MAKER_PREFIX.sub("", model.lower())


@dataclass(frozen=True, slots=True, kw_only=True)
class Tokens:
    prompt: int = 0  # Includes `cached` and `cache_writes`.
    completion: int = 0  # Includes `thinking`.
    thinking: int = 0
    cached: int = 0
    cache_writes: int = 0


@dataclass(frozen=True, slots=True)
class Price:
    """USD a million tokens."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None
    per_request: float = 0.0  # USD.
    tiers: tuple[tuple[int, "Price"], ...] = ()  # For prompts of more than so many tokens.

    def cost(self, tokens: Tokens, *, batch: bool = False) -> float:
        rate = self._rate(tokens.prompt)
        cached = min(tokens.cached, tokens.prompt)
        written = min(tokens.cache_writes, tokens.prompt - cached)
        total = (
            (tokens.prompt - cached - written) * rate.input
            + cached * (rate.input if rate.cached is None else rate.cached)
            + written * (rate.input if rate.cache_write is None else rate.cache_write)
            + tokens.completion * rate.output
        )
        return (total / MILLION + self.per_request) * (BATCH_SHARE if batch else 1)

    def ceiling(self, tokens: Tokens, *, batch: bool = False) -> float:
        """The most that these tokens can cost, whatever the server's prompt cache does."""
        all_written = replace(tokens, cached=0, cache_writes=tokens.prompt)
        plain = replace(all_written, cache_writes=0)
        return max(self.cost(all_written, batch=batch), self.cost(plain, batch=batch))

    def _rate(self, prompt_tokens: int) -> "Price":
        return next((rate for start, rate in reversed(self.tiers) if prompt_tokens > start), self)


FREE = Price(0.0, 0.0)


def list_price(model: str, endpoint: Endpoint) -> Price | None:
    listed = _listed(model, endpoint)
    return _flatten(listed.get_prices(datetime.now(UTC))) if listed else None


def highest_list_price(model: str, endpoint: Endpoint) -> Price | None:
    return _highest_after(
        datetime.now(UTC).replace(minute=0, second=0, microsecond=0), model, endpoint
    )


@functools.lru_cache(maxsize=16)
def _highest_after(hour: datetime, model: str, endpoint: Endpoint) -> Price | None:
    """The dearest of the prices that hold in the day that follows."""
    if (listed := _listed(model, endpoint)) is None:
        return None
    prices = (_flatten(listed.get_prices(hour + timedelta(hours=later))) for later in range(26))
    return max(filter(None, prices), key=lambda price: price.input + price.output, default=None)


@functools.cache
def _listed(model: str, endpoint: Endpoint) -> Any:
    """The price table is large, so it is loaded only for a model that may be in it."""
    closed = CLOSED_MODEL.match(plain_name(model)) is not None
    if not closed and not endpoint.origin.startswith("https://"):
        return None
    provider = endpoint.service if endpoint.service != "other" else None
    server: dict[str, Any]
    server = {"provider_id": provider} if provider else {"provider_api_url": endpoint.url}
    lookups = [(model, server), (plain_name(model), {})] if closed else [(model, server)]

    import genai_prices

    for name, hint in lookups:
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), name, **hint)
        except LookupError:
            continue
        return found.model
    return None


def _flatten(listed: Any) -> Price | None:
    rates = (listed.input_mtok, listed.output_mtok, listed.cache_read_mtok, listed.cache_write_mtok)
    if rates[0] is None or rates[1] is None:
        return None

    def above(size: int) -> Price:
        cached, written = (None if rate is None else _tier(rate, size) for rate in rates[2:])
        return Price(_tier(rates[0], size), _tier(rates[1], size), cached, written)

    starts = sorted({tier.start for rate in rates for tier in getattr(rate, "tiers", ())})
    return replace(
        above(-1),
        per_request=_tier(listed.requests_kcount or 0, -1) / 1000,
        tiers=tuple((start, above(start)) for start in starts),
    )


def _tier(rate: Any, size: int) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= size]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
