"""An event loop on a thread of its own, for callers that are not asynchronous."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, Self, TypeVar

R = TypeVar("R")


class EventLoopThread:
    """The caller's thread stays free for slow work, such as storing, and for Ctrl-C. It may also
    run a loop of its own, as a notebook does."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._entered = AsyncExitStack()
        self._thread.start()

    def start(self, coroutine: Coroutine[Any, Any, R]) -> Future[R]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def run(self, coroutine: Coroutine[Any, Any, R]) -> R:
        return self.start(coroutine).result()

    async def call(self, coroutine: Coroutine[Any, Any, R]) -> R:
        """For a caller on another event loop."""
        return await asyncio.wrap_future(self.start(coroutine))

    def enter(self, context: AbstractAsyncContextManager[R]) -> R:
        """The context is left when the loop is closed."""
        return self.run(self._entered.enter_async_context(context))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.run(self._shut_down())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _shut_down(self) -> None:
        await self._entered.aclose()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
        await self._loop.shutdown_asyncgens()
        await self._loop.shutdown_default_executor()
