"""Where requests go, and the key that goes with them."""

import ipaddress
import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from summarizer.errors import UsageError

Service = Literal["openai", "azure", "openrouter", "embedded", "other"]

OPENAI_URL = "https://api.openai.com/v1"
AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
AZURE_API_VERSION = "2024-10-21"
AZURE_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)$")
SECRET_PARAMETER = re.compile(r"key|token|secret|password", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Endpoint:
    """Holds no secret, so it may be printed and pickled."""

    origin: str
    path: str
    query: tuple[tuple[str, str], ...] = ()
    service: Service = "other"

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def host(self) -> str:
        """The same for each way of writing one server's address."""
        parts = urlsplit(self.origin)
        name = parts.hostname or ""
        name = "localhost" if name in ("127.0.0.1", "0.0.0.0", "::1") else name
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
        return f"{name}:{port}{self.path.removesuffix('/v1')}"

    @property
    def loopback(self) -> bool:
        host = urlsplit(self.origin).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost" or host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    @property
    def deployment(self) -> str | None:
        found = AZURE_DEPLOYMENT.search(self.path)
        return unquote(found[1]) if found else None


def parse_endpoint(url: str) -> Endpoint:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\x00-\x20]", url.strip()):
        raise UsageError("The base URL must look like http://localhost:8000/v1 or https://HOST/v1.")
    query = dict(parse_qsl(parts.query))
    if "@" in parts.netloc or any(SECRET_PARAMETER.search(name) for name in query):
        raise UsageError("Take the credentials out of the base URL and set OPENAI_API_KEY instead.")

    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    service = _service(parts.hostname or "", path, query)
    if service == "azure" and AZURE_DEPLOYMENT.search(path):
        query.setdefault("api-version", os.environ.get("OPENAI_API_VERSION") or AZURE_API_VERSION)
    elif service == "azure" and path in ("", "/openai"):
        path = "/openai/v1"
    elif not path:
        path = {"openai": "/v1", "openrouter": "/api/v1"}.get(service, "")
    return Endpoint(
        origin=f"{parts.scheme}://{parts.netloc}",
        path=path,
        query=tuple(query.items()),
        service=service,
    )


def _service(host: str, path: str, query: dict[str, str]) -> Service:
    if f".{host}".endswith(".api.openai.com"):
        return "openai"
    if f".{host}".endswith(".openrouter.ai"):
        return "openrouter"
    if host.endswith(AZURE_HOSTS) or AZURE_DEPLOYMENT.search(path) or "api-version" in query:
        return "azure"
    return "other"


def api_key(service: Service) -> str | None:
    if service == "embedded":
        return None
    variable = "AZURE_OPENAI_API_KEY"
    if service != "azure" or not os.environ.get(variable, "").strip():
        variable = "OPENAI_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds a line break or a non-ASCII character. Set it again.")
    return key or None
