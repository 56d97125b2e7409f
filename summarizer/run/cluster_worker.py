"""What runs on a Dask worker: its own copy of the model, its own key, its own connection."""

import asyncio
import functools
import importlib
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from summarizer.errors import RunStopped
from summarizer.job import PIPELINE_VERSION, Job, Outcome, Recipe
from summarizer.llm import embedded, tokens
from summarizer.llm.client import connect_to
from summarizer.llm.endpoint import api_key
from summarizer.llm.event_loop import EventLoopThread
from summarizer.llm.model import Model
from summarizer.llm.raw import RawReply, ServerFacts
from summarizer.run.workers import prepared
from summarizer.score.calibration import shipped_calibration
from summarizer.thread import digest

IDLE_SECONDS = 120.0  # A killed run cannot close its connections, so an idle one closes itself.
NEEDS_A_KEY = ("openai", "azure", "openrouter")
NO_KEY = (
    "It has no API key, and a key is never sent over the cluster.\n"
    "Set OPENAI_API_KEY in the environment of every worker, and restart them."
)
R = TypeVar("R")
_starting = threading.Lock()


@dataclass(frozen=True, slots=True)
class Assignment:
    """Goes with every task, so that a worker may join at any time. It holds no secret."""

    run: str  # A random id, so that two runs never share a connection.
    release: str
    model: Model | None
    counting: str | None  # How the driver counts tokens.


def release() -> str:
    """Is the same on two machines if the same thread gives the same entry on both."""
    fitted = digest(shipped_calibration().model_dump_json())[:8]
    return f"{metadata.version('discourse-summarize')} (pipeline {PIPELINE_VERSION}, {fitted})"


@functools.lru_cache(maxsize=8)
def own_model(assignment: Assignment) -> Model | None:
    """The model as this worker has it. Raises RunStopped if its entries would differ."""
    if (own := release()) != assignment.release:
        raise RunStopped(
            f"It has summarize {own}, and this machine {assignment.release}.\n"
            "Install the same version everywhere, and restart the workers."
        )
    model = assignment.model
    if model is None:
        return None
    if model.embedded:
        model = _own_copy(model)
    if (counting := model.vocabulary.description) != assignment.counting:
        raise RunStopped(
            f"It counts tokens with {counting}, and this machine with {assignment.counting}.\n"
            "Give both the same vocabulary: copy the model, or the folder TIKTOKEN_CACHE_DIR."
        )
    return model


def prepare(assignment: Assignment, job: Job, recipe: Recipe) -> Outcome:
    model = own_model(assignment)
    if model:
        recipe = replace(recipe, reader=recipe.reader.counting_with(model.vocabulary))
    return prepared(job, recipe)


def send(assignment: Assignment, body: dict[str, Any], mark: str) -> RawReply:
    """Sets `mark` on the scheduler first, by which a repeat of this task knows not to send."""
    distributed: Any = importlib.import_module("distributed")
    distributed.secede()  # Waiting for a reply needs no core, so Dask may start another task.
    sent = distributed.Event(mark)
    if sent.is_set():
        return RawReply(failure="dropped")
    sent.set()
    return _on_sending_thread(_send(assignment, body)).result()


def probe(assignment: Assignment, model: str) -> ServerFacts:
    async def ask() -> ServerFacts:
        return await _shared(assignment).connection.probe(model)

    return _on_sending_thread(ask()).result()


def close(assignment: Assignment) -> None:
    _on_sending_thread(_close(assignment))


def _own_copy(model: Model) -> Model:
    choice = model.choice
    if choice.lower().endswith(".gguf") and not Path(choice).expanduser().is_file():
        choice = model.vocabulary.source  # This is the file's absolute path on the driver.
    if not model.settings.offline:
        embedded.locate_model(choice)
    if embedded.model_name(choice) != model.name:
        raise RunStopped(f"Its {choice} is not the same file as this machine's. Copy it again.")
    return replace(model, choice=choice, vocabulary=tokens.from_gguf(embedded.model_path(choice)))


class _SharedConnection:
    """One run's connection to one model, kept open between tasks."""

    def __init__(self, assignment: Assignment) -> None:
        model = own_model(assignment)
        assert model is not None
        self.keyless = not model.embedded and api_key(model.service) is None
        if self.keyless and model.service in NEEDS_A_KEY:
            raise RunStopped(NO_KEY)
        self.connection = connect_to(model)
        self.in_flight = 0
        self.last_used = time.monotonic()
        self.expiry = asyncio.create_task(self._expire(assignment))

    async def _expire(self, assignment: Assignment) -> None:
        while self.in_flight or time.monotonic() - self.last_used < IDLE_SECONDS:
            await asyncio.sleep(IDLE_SECONDS / 4)
        del _connections[assignment]
        await self.connection.aclose()


_connections: dict[Assignment, _SharedConnection] = {}  # Only the sending thread touches these.


def _shared(assignment: Assignment) -> _SharedConnection:
    if assignment not in _connections:
        _connections[assignment] = _SharedConnection(assignment)
    return _connections[assignment]


async def _send(assignment: Assignment, body: dict[str, Any]) -> RawReply:
    shared = _shared(assignment)
    shared.in_flight += 1
    try:
        raw = await shared.connection.send(body)
    finally:
        shared.in_flight -= 1
        shared.last_used = time.monotonic()
    if shared.keyless and raw.status in (401, 403):
        raise RunStopped(NO_KEY)
    return raw


async def _close(assignment: Assignment) -> None:
    if shared := _connections.pop(assignment, None):
        shared.expiry.cancel()
        await shared.connection.aclose()


def _on_sending_thread(coroutine: Coroutine[Any, Any, R]) -> Future[R]:
    """Tasks share one event loop, since a connection belongs to the loop that opened it. The
    worker's own loop will not do, because starting an embedded model would block it."""
    with _starting:
        return _sending_loop().start(coroutine)


@functools.cache
def _sending_loop() -> EventLoopThread:
    return EventLoopThread()
