"""Asks a server what it serves. Only the chat route is required: every other may be missing."""

import asyncio
from typing import TYPE_CHECKING, Any

from summarizer.errors import RunStopped, UsageError
from summarizer.llm.blocking import run_to_end
from summarizer.llm.endpoint import Endpoint
from summarizer.llm.raw import RawReply, ServerFacts, dig, dig_count
from summarizer.llm.server_errors import find_fault

if TYPE_CHECKING:
    from summarizer.llm.connection import HttpConnection

PROBE_SECONDS = 2.0
LISTING_SECONDS = 10.0


async def probe(connection: "HttpConnection", model: str) -> ServerFacts:
    listing, properties, loaded = await asyncio.gather(
        connection.get("/models", timeout=PROBE_SECONDS),
        connection.get("/props", timeout=PROBE_SECONDS, root=True),
        connection.get("/api/ps", timeout=PROBE_SECONDS, root=True),
    )
    listed = _find(dig(listing.payload, "data"), "id", model)
    running = dig(loaded.payload, "models")
    context = (
        dig_count(properties.payload, "default_generation_settings", "n_ctx")  # llama.cpp
        or dig_count(_find(running, "name", model), "context_length")  # Ollama
        or dig_count(listed, "max_model_len")  # vLLM
        or dig_count(listed, "context_length")
    )
    return ServerFacts(context=context or None, ollama=isinstance(running, list))


def _find(rows: Any, field: str, model: str) -> Any:
    names = (model, f"{model}:latest")
    return next((row for row in _rows(rows) if dig(row, field) in names), None)


def _rows(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def list_models(endpoint: Endpoint) -> list[str]:
    raw = run_to_end(_listing(endpoint))
    if raw.failure:
        raise RunStopped(
            f"Cannot connect to {endpoint.url} ({raw.payload or raw.failure}).\n"
            "Start the server, or check --base-url and OPENAI_BASE_URL."
        )
    if raw.status in (401, 402, 403) and isinstance(fault := find_fault(raw), RunStopped):
        raise fault
    names = [dig(row, "id") for row in _rows(dig(raw.payload, "data"))]
    if not (found := sorted({name for name in names if name and isinstance(name, str)})):
        raise UsageError(f"{endpoint.url} lists no models. Name one with --model.")
    return found


async def _listing(endpoint: Endpoint) -> RawReply:
    from summarizer.llm.connection import HttpConnection

    connection = HttpConnection(endpoint, timeout=LISTING_SECONDS)
    try:
        return await connection.get("/models", timeout=LISTING_SECONDS)
    finally:
        await connection.aclose()
