"""One HTTP client for one endpoint: the only place that the API key reaches."""

import asyncio
import json
import re
from typing import Any

import aiohttp
import httpx2
import openai

from summarizer.errors import UsageError
from summarizer.llm.endpoint import Endpoint, api_key
from summarizer.llm.raw import RawReply, decode

CONNECT_SECONDS = 6.0
KEPT_HEADERS = ("retry-after", "x-ratelimit-")
KEY_LIKE = re.compile(r"\bsk-[\w*.-]{6,}")
# A dummy key such as "test" is also a word, and an answer may rightly hold it.
SHORTEST_SECRET = 12


def open_client(endpoint: Endpoint, *, timeout: float) -> openai.AsyncOpenAI:
    key = api_key(endpoint.service)
    if key is None and endpoint.service == "openai":
        raise UsageError(
            "This model needs OPENAI_API_KEY, or --base-url for another server.\n"
            "--model local and --model none need neither."
        )
    headers: dict[str, Any] = {}
    if key is None or endpoint.service == "azure":
        headers["Authorization"] = openai.omit
    if key is not None and endpoint.service == "azure":
        headers["api-key"] = key
    return openai.AsyncOpenAI(
        api_key=key or "unused",
        base_url=endpoint.url,
        max_retries=0,
        timeout=httpx2.Timeout(None, connect=min(CONNECT_SECONDS, timeout)),
        default_headers=headers,
        default_query=dict(endpoint.query),
        # aiohttp takes about half the processor time of the default transport. A redirect or a
        # proxy for loopback would send the text somewhere that the user did not choose.
        http_client=openai.DefaultAioHttpClient(
            trust_env=not endpoint.loopback, follow_redirects=False
        ),
    )


class Connection:
    def __init__(self, endpoint: Endpoint, *, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._client = open_client(endpoint, timeout=timeout)
        self._key = api_key(endpoint.service)
        bearer = self._key is not None and endpoint.service != "azure"
        self._headers: dict[str, Any] = {} if bearer else {"Authorization": openai.omit}
        self._under_v1: set[str] = set()

    async def send(self, body: dict[str, Any]) -> RawReply:
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()
        return await self._call_api("/chat/completions", content, self._timeout)

    async def get(self, path: str, *, timeout: float, root: bool = False) -> RawReply:
        """`root` is for a server's own routes, which lie beside its /v1."""
        if root:
            return await self._call(self._endpoint.url.removesuffix("/v1") + path, None, timeout)
        return await self._call_api(path, None, timeout)

    async def aclose(self) -> None:
        await self._client.close()

    async def _call_api(self, path: str, content: bytes | None, timeout: float) -> RawReply:
        """A base URL that is only a host may have had its /v1 left off."""
        if path not in self._under_v1:
            reply = await self._call(self._endpoint.url + path, content, timeout)
            if reply.status != 404 or self._endpoint.path:
                return reply
        reply = await self._call(f"{self._endpoint.url}/v1{path}", content, timeout)
        if reply.status == 200:
            self._under_v1.add(path)
        return reply

    async def _call(self, url: str, content: bytes | None, timeout: float) -> RawReply:
        options: openai.RequestOptions = {"headers": self._headers}
        try:
            # One deadline for the whole reply: a read timeout never ends a trickle.
            async with asyncio.timeout(timeout):
                if content is None:
                    response = await self._client.get(url, cast_to=httpx2.Response, options=options)
                else:
                    response = await self._client.post(
                        url, cast_to=httpx2.Response, content=content, options=options
                    )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            return RawReply(failure="timeout")
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            return self._failure(error)
        text = response.content.decode("utf-8-sig", errors="replace")
        failed = response.status_code != 200 or '"error"' in text
        return RawReply(
            status=response.status_code,
            headers={k: v for k, v in response.headers.items() if k.startswith(KEPT_HEADERS)},
            payload=decode(self._redact(text, failed=failed)),
        )

    def _failure(self, error: BaseException) -> RawReply:
        """Goes by the root cause: on the way up, a dropped connection becomes a ConnectTimeout."""
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError):
                return RawReply(failure="unreachable", payload=self._redact(_reason(cause)))
            if isinstance(cause, aiohttp.ConnectionTimeoutError):
                return RawReply(failure="unreachable", payload="connecting timed out")
            cause = cause.__cause__ or cause.__context__
        return RawReply(failure="dropped")

    def _redact(self, text: str, *, failed: bool = True) -> str:
        if self._key and len(self._key) >= SHORTEST_SECRET:
            for form in (self._key, self._key.replace("/", "\\/")):
                text = text.replace(form, "[key]")
        elif self._key and failed:
            text = re.sub(rf"(?<=[ :='])(?:{re.escape(self._key)})(?![\w-])", "[key]", text)
        return KEY_LIKE.sub("[key]", text) if failed else text


def _reason(error: aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError) -> str:
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientSSLError):
        return str(error)
    if isinstance(error.os_error, ConnectionRefusedError):
        return "connection refused"
    return str(error.os_error.strerror or error.os_error)
