"""Answers requests from the cache, or else from the server."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from summarizer.errors import StorageError, SummarizeError
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.faults import AskFailed, NotCached
from summarizer.llm.negotiation import Negotiation
from summarizer.llm.raw import Transport
from summarizer.llm.request import Reply, Request, T
from summarizer.llm.sender import Sender
from summarizer.llm.target import Target
from summarizer.llm.transport import DirectTransport
from summarizer.llm.usage import Usage
from summarizer.run.settings import Settings

# Lets the next request take the freed slot before this reply is verified and stored.
HAND_OVER_SECONDS = 0.005


@dataclass(slots=True)
class Flight:
    """A request on its way, for identical ones to wait on."""

    landed: asyncio.Event = field(default_factory=asyncio.Event)
    reply: Reply[Any] | None = None
    failure: AskFailed | None = None


class Client:
    """Any number of asks may be outstanding: only so many are sent at once."""

    def __init__(
        self, target: Target, settings: Settings, cache: ReplyCache, sender: Sender
    ) -> None:
        self._target = target
        self._settings = settings
        self._cache = cache
        self._sender = sender
        self._flights: dict[str, Flight] = {}
        self._hits = 0
        self._starting = asyncio.Lock()
        self._started = False
        self._proven = False

    @property
    def usage(self) -> Usage:
        return replace(self._sender.usage, cache_hits=self._hits)

    def cached(self, request: Request[T]) -> Reply[T] | None:
        """Only looks: it adds nothing to `usage`."""
        return self._read(cache_key(self._target.name, request), request)

    async def ask(self, request: Request[T], *, shrink: Callable[[int], Request[T]]) -> Reply[T]:
        """`shrink(n)` gives the same request in at most n prompt tokens, or raises ThreadFailed."""
        key = cache_key(self._target.name, request)
        reply = self._read(key, request)
        while reply is None and key in self._flights:
            reply = await _share(self._flights[key])
        if reply is not None:
            self._hits += 1
            return reply
        if self._settings.offline:
            raise NotCached("The reply is not in the cache, and --offline sends nothing.")

        flight = self._flights[key] = Flight()
        try:
            flight.reply = await self._fetch(key, Negotiation(self._sender, request, shrink))
            return flight.reply
        except AskFailed as failure:
            flight.failure = failure
            raise
        finally:
            del self._flights[key]
            flight.landed.set()

    def _read(self, key: str, request: Request[T]) -> Reply[T] | None:
        return None if self._settings.refresh else self._cache.get(key, request.answer_type)

    async def _fetch(self, key: str, negotiation: Negotiation[T]) -> Reply[T]:
        if not self._started:
            await self._start()
        try:
            reply = await negotiation.run(
                retry_cut_off=not self._target.embedded, proven=lambda: self._proven
            )
            self._cache.put(key, reply)
        except AskFailed as failure:
            failure.usage = negotiation.tally.usage
            raise
        except StorageError as error:
            self._sender.gate.stop(error)
            raise
        self._proven = True
        await asyncio.sleep(HAND_OVER_SECONDS)
        return reply

    async def _start(self) -> None:
        async with self._starting:
            self._sender.gate.check()
            if self._started:
                return
            try:
                self._cache.check_writable()
                await self._sender.probe()
            except SummarizeError as error:
                self._sender.gate.stop(error)
                raise
            self._started = True


async def _share(flight: Flight) -> Reply[Any] | None:
    await flight.landed.wait()
    if flight.failure is not None:
        # Made anew, at no cost. Once Dask is imported, copy.copy would share the attributes.
        raise type(flight.failure)(*flight.failure.args)
    return flight.reply and replace(flight.reply, usage=Usage(cache_hits=1))


@asynccontextmanager
async def open_client(
    target: Target,
    settings: Settings,
    *,
    notify: Callable[[str], None],
    transport: Transport | None = None,
) -> AsyncIterator[Client]:
    """Closes the transport at the end, a given one too."""
    transport = transport or DirectTransport(target, settings, notify=notify)
    try:
        with ReplyCache(settings.cache, notify=notify) as cache:
            yield Client(target, settings, cache, Sender(target, settings, transport, notify))
    finally:
        await transport.aclose()
