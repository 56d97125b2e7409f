"""OpenAI's Files and Batches routes."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import aiohttp
import httpx2
import openai
import tenacity

from summarizer.errors import RunStopped
from summarizer.llm import faults
from summarizer.llm.batch_lines import chat_route
from summarizer.llm.connection import HttpConnection, ReplyTooLarge
from summarizer.llm.endpoint import AZURE_DEPLOYMENT, Endpoint
from summarizer.llm.raw import RawReply, decode, dig, dig_count
from summarizer.llm.server_errors import find_fault
from summarizer.messages import one_line

CALL_SECONDS = 60.0
TRANSFER_SECONDS = 3600.0
FIRST_CONTACT_SECONDS = 3.0  # How long to keep trying a server that has never answered.
OUTAGE_SECONDS = 600.0  # How long to keep trying one that has.
CLOCK_SKEW_SECONDS = 86_400
PAGE = 100
ENDED = ("completed", "failed", "expired", "cancelled")
QUEUE_FULL = "token_limit_exceeded"
# Azure keeps files for ever unless told otherwise, and refuses uploads once it holds 500 such
# files. Thirty days is its longest expiry, and what OpenAI applies by itself.
AZURE_EXPIRY = {"anchor": "created_at", "seconds": 30 * 86_400}
R = TypeVar("R")


class NotFound(RunStopped):
    """The server has no such route, batch or file."""


class ApiError(RunStopped):
    """The server said no, so it has certainly done nothing."""


class QueueFull(ApiError):
    """The account has too many tokens waiting in batches."""


class NoResponse(RunStopped):
    """The server may or may not have acted."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    id: str
    status: str
    files: tuple[str, ...]  # The ids of its result file and its error file.
    done: int
    error: str
    queue_full: bool

    @property
    def ended(self) -> bool:
        return self.status in ENDED


def stated_limit(complaint: str) -> int | None:
    found = re.search(r"Limit: (\d[\d,]*)", complaint)
    return int(found[1].replace(",", "")) if found else None


class BatchApi:
    def __init__(self, endpoint: Endpoint) -> None:
        # Azure's files and batches belong to the resource, not to one of its deployments.
        endpoint = replace(endpoint, path=AZURE_DEPLOYMENT.sub("/openai", endpoint.path))
        self._endpoint = endpoint
        connection = HttpConnection(endpoint, timeout=CALL_SECONDS)
        self._client, self._headers = connection.sdk, connection.headers
        self._redact = connection.redact
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._patience = FIRST_CONTACT_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._loop:
            self._loop.run(self._client.close())

    def upload(self, path: Path) -> str:
        async def post() -> Any:
            with path.open("rb") as file:
                response = await self._client.files.with_raw_response.create(
                    file=(path.name, file),
                    purpose="batch",
                    extra_body=self._expiry("expires_after"),
                    extra_headers=self._headers,
                )
            return decode(response.text)

        try:
            return self._id_of(self._retried(post, TRANSFER_SECONDS))
        except NotFound:
            raise self._no_batches() from None

    def create(self, file_id: str) -> str:
        """Never retries, because a call that got no response may still have made the batch."""
        body = {
            "input_file_id": file_id,
            "endpoint": chat_route(self._endpoint.service),
            "completion_window": "24h",
            **self._expiry("output_expires_after"),
        }
        options: openai.RequestOptions = {"headers": self._headers}
        post = functools.partial(
            self._client.post, "/batches", cast_to=httpx2.Response, body=body, options=options
        )
        try:
            return self._id_of(decode(self._once(post, CALL_SECONDS).text))
        except NotFound:
            raise self._no_batches() from None

    def find(self, file_id: str, *, since: float) -> str | None:
        """The batch that was made from an uploaded file."""
        query: dict[str, Any] = {"limit": PAGE}
        while True:
            page = self._get("/batches", query)
            rows = dig(page, "data")
            if not isinstance(rows, list):
                raise self._no_batches()
            for row in rows:
                if dig(row, "input_file_id") == file_id:
                    return self._id_of(row)
            if not rows or not dig(page, "has_more") or dig(rows[-1], "id") == query.get("after"):
                return None
            if 0 < dig_count(rows[-1], "created_at") < since - CLOCK_SKEW_SECONDS:
                return None
            query["after"] = self._id_of(rows[-1])

    def retrieve(self, batch_id: str) -> Batch:
        row = self._get(f"/batches/{quote(batch_id, safe='')}", {})
        error = dig(row, "errors", "data", 0)
        message = one_line(str(dig(error, "message") or "no cause given"))
        return Batch(
            id=self._id_of(row),
            status=str(dig(row, "status")),
            files=tuple(str(row[k]) for k in ("output_file_id", "error_file_id") if row.get(k)),
            done=sum(dig_count(row, "request_counts", key) for key in ("completed", "failed")),
            error=self._redact(message)[:400],
            queue_full=dig(error, "code") == QUEUE_FULL,
        )

    def download(self, file_id: str, path: Path) -> None:
        async def get() -> None:
            content = self._client.files.with_streaming_response.content
            async with content(file_id, extra_headers=self._headers) as response:
                await response.stream_to_file(path)

        self._retried(get, TRANSFER_SECONDS)

    def _expiry(self, field: str) -> dict[str, Any]:
        return {field: AZURE_EXPIRY} if self._endpoint.service == "azure" else {}

    def _get(self, route: str, query: dict[str, Any]) -> Any:
        options: openai.RequestOptions = {"headers": self._headers, "params": query}
        get = functools.partial(self._client.get, route, cast_to=httpx2.Response, options=options)
        return decode(self._retried(get, CALL_SECONDS).text)

    def _retried(self, call: Callable[[], Awaitable[R]], seconds: float) -> R:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(NoResponse),
            stop=tenacity.stop_before_delay(self._patience),
            wait=tenacity.wait_exponential(multiplier=0.2, max=60),
            reraise=True,
        )
        result: R = retrying(self._once, call, seconds)
        return result

    def _once(self, call: Callable[[], Awaitable[R]], seconds: float) -> R:
        try:
            result = self._loop.run(asyncio.wait_for(call(), seconds))
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, self._redact(error.response.text)) from None
        except ReplyTooLarge:
            raise NoResponse(f"{self._endpoint.url} sent a reply past the size limit.") from None
        except (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, TimeoutError):
            raise NoResponse(
                f"No answer from {self._endpoint.url}. Check the network and --base-url."
            ) from None
        self._patience = OUTAGE_SECONDS
        return result

    def _refusal(self, status: int, text: str) -> RunStopped:
        if QUEUE_FULL in text:
            return QueueFull(text)
        fault = find_fault(RawReply(status=status, payload=decode(text)))
        if status in (404, 405, 501):
            return NotFound(str(fault))
        return (NoResponse if isinstance(fault, faults.Transient) else ApiError)(str(fault))

    def _id_of(self, row: Any) -> str:
        found = dig(row, "id")
        if not isinstance(found, str) or not found or not found.isprintable():
            raise NoResponse(f"{self._endpoint.url} does not answer as a Batch API does.")
        return found

    def _no_batches(self) -> ApiError:
        return ApiError(
            f"{self._endpoint.url} has no Batch API. Check --base-url, which usually ends in /v1.\n"
            "`summarize run` works with any server, and --requests FILE with any batch runner."
        )
