"""Answers requests from the cache, or else through a sender."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from summarizer.errors import StorageError
from summarizer.llm.cache import ReplyCache, cache_key
from summarizer.llm.faults import AskFailed
from summarizer.llm.model import Model
from summarizer.llm.raw import Connection
from summarizer.llm.repair import Shrink, valid_reply
from summarizer.llm.request import Reply, Request, T
from summarizer.llm.sender import Effort, LiveSender, Sender
from summarizer.llm.spending import CostCap
from summarizer.llm.throttle import Throttle
from summarizer.llm.usage import Usage


@dataclass(slots=True)
class _Flight:
    """A request on its way. Identical requests wait for it instead of being paid for again."""

    landed: asyncio.Event = field(default_factory=asyncio.Event)
    reply: Reply[Any] | None = None
    failure: AskFailed | None = None

    async def shared_reply(self) -> Reply[Any] | None:
        await self.landed.wait()
        if self.failure is not None:
            # A new exception has no usage, so the cost of the failure is counted only once.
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
        reply = None if model.settings.refresh else self._cache.get(key, request.answer_type)
        while reply is None and key in self._flights:
            reply = await self._flights[key].shared_reply()
        if reply is not None:
            self.usage += reply.usage
            return reply

        sender, effort = self._sender_for(model), Effort()
        flight = self._flights[key] = _Flight()
        try:
            if not model.settings.offline:
                self._cache.check_writable()
            reply = await valid_reply(sender, request, shrink, effort)
            self._cache.put(key, reply)
            flight.reply = reply
            await sender.answered()
            return reply
        except (AskFailed, StorageError) as error:
            if isinstance(error, AskFailed):
                error.usage, flight.failure = effort.usage, error
            sender.failed(error)
            raise
        finally:
            self.usage += effort.usage
            del self._flights[key]
            flight.landed.set()


@asynccontextmanager
async def open_client(
    model: Model,
    *,
    notify: Callable[[str], None],
    cap: CostCap | None = None,
    connect: Callable[[Model], Connection] | None = None,
) -> AsyncIterator[Client]:
    """A client that sends at once. Nothing is started or contacted before the first cache miss.

    Give a `cap` to share it with other clients, and `connect` to send from another machine.
    """
    throttle = Throttle(model, cap or CostCap(model.settings.max_cost))
    async with AsyncExitStack() as stack:

        def open_connection(asked: Model) -> Connection:
            # The openai package takes most of a second to import, which a cached run is spared.
            from summarizer.llm.connection import connect_to

            connection = connect(asked) if connect else connect_to(asked, notify)
            stack.push_async_callback(connection.aclose)
            return connection

        @functools.cache
        def sender_for(asked: Model) -> Sender:
            return LiveSender(asked, throttle, open_connection, notify)

        cache = stack.enter_context(ReplyCache(model.settings.cache, notify=notify))
        yield Client(model, cache, sender_for)
