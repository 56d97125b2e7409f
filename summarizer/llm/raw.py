"""What a server sends back, before it is interpreted, and the interface that fetches it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

MOST_REPLY_MEGABYTES = 4  # A real reply has a few kilobytes.


@dataclass(frozen=True, slots=True, kw_only=True)
class RawReply:
    status: int = 0  # 0 with a `failure`.
    headers: Mapping[str, str] = field(default_factory=dict)  # Names in lower case.
    payload: Any = None  # Decoded JSON, or the text if it is not JSON, or a failure's detail.
    failure: Literal["unreachable", "timeout", "dropped", "too large"] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerFacts:
    context: int | None = None
    ollama: bool = False


class Connection(Protocol):
    """Reaches one server, from this process or from a cluster's workers."""

    async def probe(self, model: str) -> ServerFacts: ...

    async def send(self, body: dict[str, Any]) -> RawReply:
        """Posts one chat completion, once. A network fault is a result, not an exception."""

    async def aclose(self) -> None: ...


def decode(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def dig(value: Any, *path: str | int) -> Any:
    """The value at `path`, or None. Any level of a reply may be missing or of another type."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def dig_count(value: Any, *path: str | int) -> int:
    """A count of tokens, or 0 where there is none that makes sense."""
    found = dig(value, *path)
    return int(found) if type(found) in (int, float) and 0 < found < 1e12 else 0
