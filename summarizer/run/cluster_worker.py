"""What runs on a Dask worker: its own copy of the model, its own key, its own connection."""

import asyncio
import functools
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from summarizer.ask.reader import ModelReader
from summarizer.errors import RunStopped
from summarizer.job import PIPELINE_VERSION, Job, Recipe
from summarizer.llm import embedded, tokens
from summarizer.llm.endpoint import api_key
from summarizer.llm.probe import ServerFacts
from summarizer.llm.raw import RawReply
from summarizer.llm.target import Target
from summarizer.llm.transport import DirectTransport
from summarizer.run.settings import Settings
from summarizer.score.calibration import shipped_calibration
from summarizer.thread import digest

IDLE_SECONDS = 120.0  # After which a connection and its model go, should the driver be killed.
NEEDS_A_KEY = ("openai", "azure", "openrouter")
R = TypeVar("R")


@dataclass(frozen=True, slots=True, kw_only=True)
class Assignment:
    """Goes with every task, so that a worker may join at any time. It holds no secret."""

    run: str
    release: str
    target: Target | None
    counting: str | None  # How the driver counts tokens.
    settings: Settings


def release() -> str:
    """Equal wherever the same thread gives the same entry."""
    fitted = digest(shipped_calibration().model_dump_json())[:8]
    return f"{metadata.version('discourse-summarize')} (pipeline {PIPELINE_VERSION}, {fitted})"


def check(assignment: Assignment) -> None:
    _own_target(assignment)


def prepare(
    assignment: Assignment, stage: Callable[[list[Job], Recipe], R], jobs: list[Job], recipe: Recipe
) -> R:
    target = _own_target(assignment)
    if target and isinstance(recipe.reader, ModelReader):
        recipe = replace(recipe, reader=replace(recipe.reader, vocabulary=target.vocabulary))
    return stage(jobs, recipe)


@functools.lru_cache(maxsize=8)
def _own_target(assignment: Assignment) -> Target | None:
    if (own := release()) != assignment.release:
        raise RunStopped(
            f"It has summarize {own}, and this machine {assignment.release}.\n"
            "Install the same version everywhere, and restart the workers."
        )
    target = assignment.target
    if target is None:
        return None
    if target.embedded:
        target = _own_model(target, download=not assignment.settings.offline)
    if (counting := target.vocabulary.description) != assignment.counting:
        raise RunStopped(
            f"It counts tokens with {counting}, and this machine with {assignment.counting}.\n"
            "Give both the same vocabulary: copy the model, or the folder TIKTOKEN_CACHE_DIR."
        )
    return target


def _own_model(target: Target, *, download: bool) -> Target:
    choice = target.choice
    if choice.lower().endswith(".gguf") and not Path(choice).expanduser().is_file():
        choice = target.vocabulary.source  # Where the driver has it.
    if download:
        embedded.locate_model(choice, notify=_log)
    if embedded.model_name(choice) != target.name:
        raise RunStopped(f"Its {choice} is not the same file as this machine's. Copy it again.")
    return replace(target, choice=choice, vocabulary=tokens.from_gguf(embedded.model_path(choice)))


def _log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Line:
    """One run's transport. Only the sending thread touches it."""

    def __init__(self, assignment: Assignment) -> None:
        target = _own_target(assignment)
        assert target is not None
        self.keyless = not target.embedded and api_key(target.service) is None
        if self.keyless and target.service in NEEDS_A_KEY:
            raise _no_key()
        self.transport = DirectTransport(target, assignment.settings, notify=_log)
        self.busy = 0
        self.used = time.monotonic()
        self.expiry = asyncio.create_task(self._expire(assignment))

    async def _expire(self, assignment: Assignment) -> None:
        while self.busy or time.monotonic() - self.used < IDLE_SECONDS:
            await asyncio.sleep(IDLE_SECONDS / 4)
        del _lines[assignment.run]
        await self.transport.aclose()


_lines: dict[str, Line] = {}


def _line(assignment: Assignment) -> Line:
    if assignment.run not in _lines:
        _lines[assignment.run] = Line(assignment)
    return _lines[assignment.run]


def _no_key() -> RunStopped:
    return RunStopped(
        "It has no API key, and a key is never sent over the cluster.\n"
        "Set OPENAI_API_KEY in the environment of every worker, and restart them."
    )


async def send(assignment: Assignment, body: dict[str, Any]) -> RawReply:
    line = _line(assignment)
    line.busy += 1
    try:
        raw = await line.transport.send(body)
    finally:
        line.busy -= 1
        line.used = time.monotonic()
    if line.keyless and raw.status in (401, 403):
        raise _no_key()
    return raw


async def probe(assignment: Assignment) -> ServerFacts:
    return await _line(assignment).transport.probe()


async def hang_up(assignment: Assignment) -> None:
    if line := _lines.pop(assignment.run, None):
        line.expiry.cancel()
        await line.transport.aclose()


def start(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Runs it off Dask's own loop, whose heartbeats must go on while a model loads."""

    async def call() -> Any:
        result = function(*arguments)
        return await result if asyncio.iscoroutine(result) else result

    return asyncio.run_coroutine_threadsafe(call(), _sending_loop())


@functools.cache
def _sending_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="summarize", daemon=True).start()
    return loop
