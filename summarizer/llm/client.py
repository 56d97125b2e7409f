"""Answers requests from the cache, or else through a sender."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from summarizer.llm import embedded
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.endpoint import parse_endpoint
from summarizer.llm.faults import AskFailed
from summarizer.llm.live_sender import LiveSender
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection
from summarizer.llm.repair import Shrink, valid_reply
from summarizer.llm.request import Reply, Request, T, Usage
from summarizer.llm.sender import Attempts, Sender
from summarizer.llm.spending import CostCap
from summarizer.llm.throttle import Throttle

HOSTED_TIMEOUT = 120.0
LOCAL_TIMEOUT = 300.0
EMBEDDED_TIMEOUT = 1800.0


@dataclass(slots=True)
class _Flight:
    """A request on its way. Identical requests wait for it instead of being paid for again."""

    landed: asyncio.Event = field(default_factory=asyncio.Event)
    reply: Reply[Any] | None = None
    failure: AskFailed | None = None

    async def shared_reply(self) -> Reply[Any] | None:
        await self.landed.wait()
        if self.failure is not None:
            raise type(self.failure)(*self.failure.args)
        return self.reply and replace(self.reply, usage=Usage(cache_hits=1))


class Client:
    """Serves a whole run. Any number of asks may wait here, because the senders limit them."""

    def __init__(
        self, model: Model, cache: ReplyCache, sender_for: Callable[[Model], Sender]
    ) -> None:
        self.model = model
        self.usage = Usage()  # Of every model that is asked.
        self._cache = cache
        self._sender_for = sender_for
        self._flights: dict[str, _Flight] = {}

    async def ask(
        self, request: Request[T], *, shrink: Shrink[T] | None = None, model: Model | None = None
    ) -> Reply[T]:
        """Asks the run's model, or the given `model` under the same cache, limits and cost cap.

        Raises AskFailed when this request fails, RunStopped when no request can succeed, and
        Pending when a batch has yet to deliver the reply.
        """
        model = model or self.model
        key = cache_key(model.cache_name, request)
        reply = None
        if not model.settings.refresh:
            reply = self._cache.get(key, request.answer_type, host=model.cache_host)
        while reply is None and key in self._flights:
            reply = await self._flights[key].shared_reply()
        if reply is not None:
            self.usage += reply.usage
            return reply

        sender, attempts = self._sender_for(model), Attempts()
        flight = self._flights[key] = _Flight()
        try:
            if sender.sends:
                self._cache.check_writable()
            async with sender.asking(request):
                reply = await valid_reply(sender, request, shrink, attempts)
                self._cache.put(key, reply, host=model.cache_host)
            flight.reply = reply
            return reply
        except AskFailed as failure:
            flight.failure = failure
            raise
        finally:
            self.usage += attempts.usage
            del self._flights[key]
            flight.landed.set()


def connect_to(model: Model) -> Connection:
    """Starts the embedded model if that is the one, and stops it when the connection closes."""
    # The openai package takes most of a second to import, which a cached run is spared.
    from summarizer.llm.connection import HttpConnection

    server, endpoint = ExitStack(), model.endpoint
    if endpoint is None:
        path = embedded.locate_model(model.choice)
        serving = embedded.serve(path, slots=model.concurrency, context=model.context)
        endpoint = replace(parse_endpoint(server.enter_context(serving)), service="embedded")
        timeout = EMBEDDED_TIMEOUT
    else:
        timeout = LOCAL_TIMEOUT if endpoint.loopback else HOSTED_TIMEOUT
    return HttpConnection(endpoint, timeout=model.settings.timeout or timeout, server=server)


@asynccontextmanager
async def open_client(
    model: Model,
    *,
    cap: CostCap | None = None,
    connect: Callable[[Model], Connection] = connect_to,
) -> AsyncIterator[Client]:
    """A client that sends at once. Nothing is started or contacted before the first cache miss.

    Give a `cap` to share it with other clients, and `connect` to send from another machine.
    """
    throttle = Throttle(model, cap or CostCap(model.settings.max_cost))
    async with AsyncExitStack() as stack:

        def open_connection(asked: Model) -> Connection:
            connection = connect(asked)
            stack.push_async_callback(connection.aclose)
            return connection

        @functools.cache
        def sender_for(asked: Model) -> Sender:
            return LiveSender(asked, throttle, open_connection)

        yield await stack.enter_async_context(client_with(model, sender_for))


@asynccontextmanager
async def client_with(model: Model, sender_for: Callable[[Model], Sender]) -> AsyncIterator[Client]:
    """It is asynchronous so that the cache is closed by the thread that has used it."""
    with ReplyCache(model.settings.cache) as cache:
        yield Client(model, cache, sender_for)
