"""Sends from this process. Nothing is started or contacted before the first request."""

import importlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from summarizer.errors import RunStopped
from summarizer.llm import embedded
from summarizer.llm.endpoint import parse_endpoint
from summarizer.llm.probe import ServerFacts, probe
from summarizer.llm.raw import RawReply
from summarizer.llm.target import Target
from summarizer.run.settings import Settings

if TYPE_CHECKING:
    from summarizer.llm.connection import Connection

HOSTED_TIMEOUT = 120.0
LOCAL_TIMEOUT = 300.0
EMBEDDED_TIMEOUT = 1800.0


def import_client() -> None:
    """Otherwise the first request does it."""
    importlib.import_module("summarizer.llm.connection")


class DirectTransport:
    def __init__(
        self, target: Target, settings: Settings, *, notify: Callable[[str], None]
    ) -> None:
        self._target = target
        self._settings = settings
        self._notify = notify
        self._server = ExitStack()
        self._connection: Connection | None = None

    async def send(self, body: dict[str, Any]) -> RawReply:
        raw = await self._connect().send(body)
        if self._target.embedded and raw.failure == "unreachable":
            with self._server:  # On its way out, the server replaces this with why it died.
                raise RunStopped("The embedded model no longer answers. Run again to continue.")
        return raw

    async def probe(self) -> ServerFacts:
        connection = self._connect()
        if self._target.service != "other":
            return ServerFacts()
        return await probe(connection, self._target.name)

    async def aclose(self) -> None:
        with self._server:
            if self._connection is not None:
                await self._connection.aclose()

    def _connect(self) -> "Connection":
        if self._connection is None:
            from summarizer.llm.connection import Connection

            endpoint = self._target.endpoint
            if endpoint is None:
                endpoint = replace(parse_endpoint(self._start_embedded()), service="embedded")
                timeout = EMBEDDED_TIMEOUT
            else:
                timeout = LOCAL_TIMEOUT if endpoint.loopback else HOSTED_TIMEOUT
            self._connection = Connection(endpoint, timeout=self._settings.timeout or timeout)
        return self._connection

    def _start_embedded(self) -> str:
        path = embedded.locate_model(self._target.choice, notify=self._notify)
        slots = self._settings.concurrency or self._target.concurrency
        server = embedded.serve(path, slots=slots, context=self._target.context)
        return self._server.enter_context(server)
