"""One HTTP client for one endpoint: the only place that the API key reaches."""

import asyncio
import re
from contextlib import ExitStack, aclosing
from typing import Any

import aiohttp
import httpx2
import openai
from pydantic_core import to_json

from summarizer.errors import RunStopped, UsageError
from summarizer.llm.endpoint import Endpoint, api_key
from summarizer.llm.probe import model_names, server_facts
from summarizer.llm.raw import MOST_REPLY_MEGABYTES, RawReply, ServerFacts, decode

PROBE_SECONDS = 2.0
LISTING_SECONDS = 10.0
CONNECT_SECONDS = 6.0
KEPT_HEADERS = ("retry-after", "x-ratelimit-")
KEY_LIKE = re.compile(r"\bsk-[\w*.-]{6,}")
# A dummy key such as "test" is also a word, and an answer may rightly hold it.
SHORTEST_SECRET = 12


class ReplyTooLarge(openai.OpenAIError):
    """A reply passed the size limit, and the rest of it was not read."""


class BoundedClient(openai.DefaultAioHttpClient):
    """Uses aiohttp, which takes about half the processor time of the default transport."""

    async def send(
        self, request: httpx2.Request, *, stream: bool = False, **options: Any
    ) -> httpx2.Response:
        response = await super().send(request, stream=True, **options)
        if stream:  # A batch's result file goes to disk, so it may be of any size.
            return response
        body = bytearray()
        async with aclosing(response), aclosing(response.aiter_bytes()) as parts:
            async for part in parts:
                body += part
                if len(body) > MOST_REPLY_MEGABYTES * 1_000_000:
                    raise ReplyTooLarge
        response.headers.pop("content-encoding", None)  # The body is decoded already.
        return httpx2.Response(
            response.status_code, headers=response.headers, content=bytes(body), request=request
        )


class HttpConnection:
    def __init__(
        self, endpoint: Endpoint, *, timeout: float, server: ExitStack | None = None
    ) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._server = server or ExitStack()
        self._under_v1: set[str] = set()
        self._key = key = api_key(endpoint.service)
        if key is None and endpoint.service == "openai":
            raise UsageError(
                "This model needs OPENAI_API_KEY, or --base-url for another server.\n"
                "--model local and --model none need neither."
            )
        self.headers: dict[str, Any] = {}  # Each call through `sdk` must pass these.
        if key is None or endpoint.service == "azure":
            self.headers = {"Authorization": openai.omit, **({"api-key": key} if key else {})}
        if endpoint.service != "openai":  # The SDK fills these from OPENAI_ORG_ID and the like.
            self.headers |= {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self.sdk = openai.AsyncOpenAI(
            api_key=key or "unused",
            base_url=endpoint.url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=min(CONNECT_SECONDS, timeout)),
            default_headers=self.headers,
            default_query=dict(endpoint.query),
            # A redirect, or a proxy for loopback, would send the text where the user did not ask.
            http_client=BoundedClient(trust_env=not endpoint.loopback, follow_redirects=False),
        )

    async def probe(self, model: str) -> ServerFacts:
        if self._endpoint.service != "other":
            return ServerFacts()
        root = self._endpoint.url.removesuffix("/v1")  # A server's own routes lie beside its /v1.
        models, props, ps = await asyncio.gather(
            self._call_api("/models", None, PROBE_SECONDS),
            self._call(f"{root}/props", None, PROBE_SECONDS),
            self._call(f"{root}/api/ps", None, PROBE_SECONDS),
        )
        return server_facts(model, models=models, props=props, ps=ps)

    async def models(self) -> list[str]:
        return model_names(await self._call_api("/models", None, self._timeout), self._endpoint.url)

    async def send(self, body: dict[str, Any]) -> RawReply:
        raw = await self._call_api("/chat/completions", to_json(body), self._timeout)
        if self._endpoint.service == "embedded" and raw.failure == "unreachable":
            with self._server:  # As it closes, the server replaces this error with why it died.
                raise RunStopped("The embedded model no longer answers. Run again to continue.")
        return raw

    async def aclose(self) -> None:
        with self._server:
            await self.sdk.close()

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
        options: openai.RequestOptions = {"headers": self.headers}
        try:
            # One deadline covers the whole reply, because a server may trickle its bytes.
            async with asyncio.timeout(timeout):
                if content is None:
                    response = await self.sdk.get(url, cast_to=httpx2.Response, options=options)
                else:
                    response = await self.sdk.post(
                        url, cast_to=httpx2.Response, content=content, options=options
                    )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            return RawReply(failure="timeout")
        except ReplyTooLarge:
            return RawReply(failure="too large")
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError) as error:
            return self._failure(error)
        text = response.content.decode("utf-8-sig", errors="replace")
        failed = response.status_code != 200 or '"error"' in text
        return RawReply(
            status=response.status_code,
            headers={k: v for k, v in response.headers.items() if k.startswith(KEPT_HEADERS)},
            payload=decode(self.redact(text, failed=failed)),
        )

    def _failure(self, error: BaseException) -> RawReply:
        """Looks at the root cause, because httpx reports a dropped connection as a timeout."""
        cause: BaseException | None = error
        while cause is not None:
            if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError):
                return RawReply(failure="unreachable", payload=self.redact(_reason(cause)))
            if isinstance(cause, aiohttp.ConnectionTimeoutError):
                return RawReply(failure="unreachable", payload="connecting timed out")
            cause = cause.__cause__ or cause.__context__
        return RawReply(failure="dropped")

    def redact(self, text: str, *, failed: bool = True) -> str:
        if self._key and len(self._key) >= SHORTEST_SECRET:
            for form in (self._key, self._key.replace("/", "\\/")):
                text = text.replace(form, "[key]")
        elif self._key and failed:
            text = re.sub(rf"(?<=[ :='])(?:{re.escape(self._key)})(?![\w-])", "[key]", text)
        return KEY_LIKE.sub("[key]", text) if failed else text


async def list_models(endpoint: Endpoint) -> list[str]:
    async with aclosing(HttpConnection(endpoint, timeout=LISTING_SECONDS)) as connection:
        return await connection.models()


def _reason(error: aiohttp.ClientConnectorError | aiohttp.ClientHttpProxyError) -> str:
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientSSLError):
        return str(error)
    if isinstance(error.os_error, ConnectionRefusedError):
        return "connection refused"
    return str(error.os_error.strerror or error.os_error)
