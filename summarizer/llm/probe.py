"""Reads what a server says of itself. Only the chat route is required: any other may be missing."""

from typing import Any

from summarizer.errors import RunStopped, UsageError
from summarizer.llm.raw import RawReply, ServerFacts, dig, dig_count
from summarizer.llm.server_errors import find_fault


def server_facts(model: str, *, models: RawReply, props: RawReply, ps: RawReply) -> ServerFacts:
    """Each reply is named for the route that gave it."""
    listed = _find(dig(models.payload, "data"), "id", model)
    running = dig(ps.payload, "models")
    context = (
        dig_count(props.payload, "default_generation_settings", "n_ctx")  # llama.cpp
        or dig_count(_find(running, "name", model), "context_length")  # Ollama
        or dig_count(listed, "max_model_len")  # vLLM
        or dig_count(listed, "context_length")
    )
    return ServerFacts(context=context or None, ollama=isinstance(running, list))


def model_names(models: RawReply, url: str) -> list[str]:
    if models.failure:
        raise RunStopped(
            f"Cannot connect to {url} ({models.payload or models.failure}).\n"
            "Start the server, or check --base-url and OPENAI_BASE_URL."
        )
    if models.status in (401, 402, 403) and isinstance(fault := find_fault(models), RunStopped):
        raise fault
    names = [dig(row, "id") for row in _rows(dig(models.payload, "data"))]
    if not (found := sorted({name for name in names if name and isinstance(name, str)})):
        raise UsageError(f"{url} lists no models. Name one with --model.")
    return found


def _find(rows: Any, field: str, model: str) -> Any:
    names = (model, f"{model}:latest")
    return next((row for row in _rows(rows) if dig(row, field) in names), None)


def _rows(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
