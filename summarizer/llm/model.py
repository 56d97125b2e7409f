"""Chooses the model, and the server that runs it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from summarizer.errors import UsageError
from summarizer.llm import embedded, tokens
from summarizer.llm.endpoint import OPENAI_URL, Endpoint, Service, api_key, parse_endpoint
from summarizer.llm.event_loop import EventLoopThread
from summarizer.llm.prices import (
    CLOSED_MODEL,
    FREE,
    Price,
    highest_list_price,
    list_price,
    plain_name,
)

HOSTED_DEFAULT = "gpt-6-luna"
EMBEDDED_CONTEXT = 4096
# Prompts, and so cache keys, depend on the context, so it is assumed rather than asked of the
# server. A server with less gets a smaller prompt, whose reply is cached under the original key.
CLOSED_MODEL_CONTEXT = 128_000
DEFAULT_CONTEXT = 32_768
EMBEDDED_CONCURRENCY = 2
LOCAL_CONCURRENCY = 4
REMOTE_CONCURRENCY = 16
LISTED_MODELS = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSettings:
    """Which model is asked, and within which limits. The API key is left out, so that these can
    be sent to a cluster's workers."""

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Model:
    """A model and its server, with every default filled in. It holds no secret."""

    settings: ModelSettings
    name: str  # What the server and an entry's provenance call it.
    choice: str  # The value of --model, by which a worker finds its own embedded model.
    endpoint: Endpoint | None  # None for the embedded model.
    context: int
    concurrency: int
    vocabulary: tokens.Vocabulary
    given_price: Price | None = None

    @property
    def cache_name(self) -> str:
        """Stands for the model in cache keys, because --extra-body changes what it answers."""
        extra_body = self.settings.extra_body
        return f"{self.name} {extra_body}" if extra_body else self.name

    @property
    def cache_host(self) -> str | None:
        """The server whose cached replies serve, where its name for the model means nothing
        elsewhere. None also where no server is named, as when replies come through files."""
        if self.endpoint is None or self.service == "openai":
            return None
        return None if CLOSED_MODEL.match(plain_name(self.name)) else self.endpoint.host

    @property
    def embedded(self) -> bool:
        return self.endpoint is None

    @property
    def service(self) -> Service:
        return self.endpoint.service if self.endpoint else "embedded"

    @property
    def destination(self) -> str:
        if self.endpoint is None:
            return "the text stays on this machine"
        return f"the text goes to {self.endpoint.url}"

    @property
    def price(self) -> Price | None:
        """At this moment, for some makers charge by the hour of the day."""
        if self.endpoint is None:
            return FREE
        return self.given_price or list_price(self.name, self.endpoint)

    @property
    def highest_price(self) -> Price | None:
        """For a request that is billed at an unknown time within the next day."""
        if self.endpoint is None:
            return FREE
        return self.given_price or highest_list_price(self.name, self.endpoint)

    def price_for_cap(self) -> Price:
        if (price := self.highest_price) is None:
            raise UsageError(
                f"--max-cost needs a price, and that of {self.name} is unknown.\n"
                f"Give it with --price {self.name}=IN,OUT, in USD a million tokens."
            )
        return price


def choose_model(settings: ModelSettings, *, download: bool = True) -> Model | None:
    """Gives None for the model "none". Contacts the server only when no model is named.

    The embedded model is fetched now, because prompts are measured in its vocabulary. Without
    `download`, or offline, a missing one stays missing and tokens are estimated.
    """
    model = (settings.model or "").strip()
    url = settings.base_url or os.environ.get("OPENAI_BASE_URL", "").strip()
    if model.lower() == "none":
        return None
    if not model and not url and api_key("openai") is None:
        model = "local"
    if embedded.is_embedded(model) and not _names_a_served_file(model, url, settings):
        if download and not settings.offline:
            embedded.locate_model(model)
        return _embedded_model(model, settings)

    endpoint = parse_endpoint(url or OPENAI_URL)
    name = model or _default_model(endpoint, settings)
    known_context = CLOSED_MODEL_CONTEXT if CLOSED_MODEL.match(name) else DEFAULT_CONTEXT
    usual_concurrency = LOCAL_CONCURRENCY if endpoint.loopback else REMOTE_CONCURRENCY
    given = settings.prices.get(name, settings.price)
    chosen = Model(
        settings=settings,
        name=name,
        choice=name,
        endpoint=endpoint,
        context=settings.context or known_context,
        concurrency=settings.concurrency or usual_concurrency,
        vocabulary=_vocabulary(name, endpoint, settings),
        given_price=Price(*given) if given else None,
    )
    if settings.max_cost is not None:
        chosen.price_for_cap()
    return chosen


def second_model(name: str, settings: ModelSettings, *, download: bool = True) -> Model | None:
    """Another model with the endpoint, cache and limits of the one that `settings` describe."""
    if settings.model not in (name, "none"):
        settings = replace(settings, context=None, price=None)  # These describe the first model.
    return choose_model(replace(settings, model=name), download=download)


def _names_a_served_file(model: str, url: str, settings: ModelSettings) -> bool:
    """A llama.cpp server lists its model by the name of the file. But OPENAI_BASE_URL may be meant
    for another program, so a file that exists here wins unless --base-url is given."""
    if not (url and model.lower().endswith(".gguf")):
        return False
    return bool(settings.base_url) or not Path(model).expanduser().is_file()


def _vocabulary(name: str, endpoint: Endpoint, settings: ModelSettings) -> tokens.Vocabulary:
    if endpoint.service != "openai":
        return tokens.estimate()
    # An offline run may be replaying another server's replies, and it must not download.
    if settings.offline and not (
        CLOSED_MODEL.match(name.removeprefix("ft:")) and tokens.is_on_disk(name)
    ):
        return tokens.estimate()
    return tokens.for_openai(name)


def _embedded_model(model: str, settings: ModelSettings) -> Model:
    trained = embedded.context_length(model) or EMBEDDED_CONTEXT
    return Model(
        settings=settings,
        name=embedded.model_name(model),
        choice=model,
        endpoint=None,
        context=settings.context or min(trained, EMBEDDED_CONTEXT),
        concurrency=settings.concurrency or EMBEDDED_CONCURRENCY,
        vocabulary=tokens.from_gguf(embedded.model_path(model)),
    )


def _default_model(endpoint: Endpoint, settings: ModelSettings) -> str:
    if endpoint.service == "openai":
        return HOSTED_DEFAULT
    if endpoint.deployment:
        return endpoint.deployment
    if endpoint.service == "azure":
        raise UsageError("Give the name of your Azure deployment with --model.")
    if settings.offline:
        raise UsageError("--offline cannot ask the server for its model. Name it with --model.")
    # The openai package takes most of a second to import, which a cached run is spared.
    from summarizer.llm.connection import list_models

    with EventLoopThread() as loop:
        names = loop.run(list_models(endpoint))
    if len(names) > 1:
        more = f" and {len(names) - LISTED_MODELS} more" if len(names) > LISTED_MODELS else ""
        raise UsageError(
            f"{endpoint.url} serves several models. Choose one with --model:\n"
            f"{', '.join(names[:LISTED_MODELS])}{more}"
        )
    return names[0]
