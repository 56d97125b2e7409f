"""Turns a request into the body that a given server takes, and learns from its complaints."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from summarizer.llm.endpoint import Service
from summarizer.llm.prices import plain_name
from summarizer.llm.request import Request
from summarizer.llm.schema import schema_text, strict_schema

Body = dict[str, Any]

REASONING_TOKENS = 4000
OPENAI_MODEL = re.compile(r"gpt-[3-9]|o[1-9]\b|chatgpt-")
THINKS_UNASKED = re.compile(r"gemini-(2\.5|[3-9])|grok-[3-9]")
# Google advises leaving their temperature alone, since a lower one can make them loop.
KEEPS_TEMPERATURE = re.compile(r"gemini-[3-9]")
ALWAYS_REASONS = re.compile(r"o[1-9]\b|gpt-5(?![.\d])")
REASONS_ON_REQUEST = re.compile(r"gpt-(5\.\d|[6-9])")
BILLS_CACHE_WRITES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
ABOUT_SIZE = re.compile(r"too large|at most|less than|exceed")
# Anthropic complains of a schema with many nullable fields, and names no parameter.
ABOUT_SCHEMA = re.compile(
    r"response.format|json.(schema|object|mode)|structured.output|grammar|\bschemas?\b|union.type"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    limit_renamed: bool = False
    output: Literal["json_schema", "json_object", "text"] = "json_schema"
    temperature: bool = True
    reasoning_effort: Literal["none", "low"] | None = None
    reasons: bool = False  # Reasoning counts against the token limit.
    system_role: bool = True
    explicit_cache: bool = False
    no_store: bool = False  # Only OpenAI knows `store`, and gateways pass it on to its models.
    routed: bool = False  # OpenRouter chooses a provider for the request.


def dialect_for(model: str, service: Service) -> Dialect:
    """The first guess. `max_tokens` is the default because Ollama ignores the newer name."""
    if service == "embedded":
        return Dialect()
    name = plain_name(model)
    dialect = Dialect(
        temperature=KEEPS_TEMPERATURE.match(name) is None,
        reasons=THINKS_UNASKED.match(name) is not None,
        no_store=service == "openai" or (service == "other" and bool(OPENAI_MODEL.match(name))),
    )
    if ALWAYS_REASONS.match(name):
        dialect = replace(dialect, temperature=False, reasoning_effort="low", reasons=True)
    elif REASONS_ON_REQUEST.match(name):
        dialect = replace(dialect, reasoning_effort="none")
    if service == "openrouter":
        return replace(dialect, routed=True)
    if service == "other" and not dialect.reasoning_effort:
        return dialect
    return replace(
        dialect,
        limit_name="max_completion_tokens",
        explicit_cache=BILLS_CACHE_WRITES.match(name) is not None,
    )


def schema_instruction(request: Request[Any]) -> str:
    schema = schema_text(request.answer_type)
    return f"Reply with one JSON object, and nothing else, that fits this schema: {schema}"


def build_body(request: Request[Any], model: str, dialect: Dialect, *, max_tokens: int) -> Body:
    body: Body = {
        "model": model,
        "messages": _messages(request, dialect),
        dialect.limit_name: max_tokens,
        "stream": False,  # Some servers stream unless they are told not to.
    }
    if dialect.output == "json_schema":
        schema = {"name": "answer", "strict": True, "schema": strict_schema(request.answer_type)}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif dialect.output == "json_object":
        body["response_format"] = {"type": "json_object"}
    if dialect.temperature:
        body["temperature"] = 0
    if dialect.reasoning_effort:
        body["reasoning_effort"] = dialect.reasoning_effort
    if dialect.no_store:
        body["store"] = False
    if dialect.explicit_cache:
        # Each thread is sent once, so paying extra to cache it would be waste.
        body["prompt_cache_options"] = {"mode": "explicit"}
    if dialect.routed:
        # Otherwise a provider may ignore the schema, and the prompt may lose its middle.
        body["provider"] = {"require_parameters": True}
        body["plugins"] = [{"id": "context-compression", "enabled": False}]
    return body


def _messages(request: Request[Any], dialect: Dialect) -> list[dict[str, str]]:
    messages = [
        # A lone surrogate cannot be sent as UTF-8.
        {"role": message.role, "content": message.content.encode(errors="replace").decode()}
        for message in request.messages
    ]
    instruction = "" if dialect.output == "json_schema" else schema_instruction(request)
    if instruction not in messages[-1]["content"]:
        messages[-1]["content"] += f"\n\n{instruction}"
    if not dialect.system_role and len(messages) > 1 and messages[0]["role"] == "system":
        system = messages.pop(0)["content"]
        messages[0]["content"] = f"{system}\n\n{messages[0]['content']}"
    return messages


def adapt(dialect: Dialect, complaint: str) -> Dialect | None:
    """Drops what the server complains of. No change is ever undone, so the retries end."""
    text = complaint.lower()
    if dialect.explicit_cache and "prompt_cache" in text:
        return replace(dialect, explicit_cache=False)
    if dialect.no_store and re.search(r"\bstore\b", text):
        return replace(dialect, no_store=False)
    if dialect.temperature and "temperature" in text:
        return replace(dialect, temperature=False)
    if dialect.reasoning_effort and re.search(r"reasoning.effort", text):
        effort: Literal["low"] | None = "low" if dialect.reasoning_effort == "none" else None
        return replace(dialect, reasoning_effort=effort, reasons=True)
    if dialect.limit_name in text and not dialect.limit_renamed and not ABOUT_SIZE.search(text):
        if dialect.limit_name == "max_tokens":
            return replace(dialect, limit_name="max_completion_tokens", limit_renamed=True)
        return replace(dialect, limit_name="max_tokens", limit_renamed=True)
    if dialect.system_role and re.search(r"system.{0,20}(role|not supported)|role.*system", text):
        return replace(dialect, system_role=False)
    # OpenRouter does not say which parameter its providers lack.
    unrouted = dialect.routed and "requested parameters" in text
    if unrouted and dialect.temperature:
        return replace(dialect, temperature=False)
    if unrouted and dialect.reasoning_effort:
        return replace(dialect, reasoning_effort=None, reasons=True)
    if dialect.output != "text" and (unrouted or ABOUT_SCHEMA.search(text)):
        return replace(dialect, output="json_object" if dialect.output == "json_schema" else "text")
    return None
