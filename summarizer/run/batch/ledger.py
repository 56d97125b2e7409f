"""What a batch job keeps between commands: its open batches, and results that are not yet used."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import diskcache
import filelock
from pydantic import BaseModel

from summarizer.errors import StorageError
from summarizer.files.atomic import atomic_file
from summarizer.llm.cache import TextOnly
from summarizer.llm.model import Model
from summarizer.llm.prices import Price
from summarizer.llm.raw import RawReply
from summarizer.thread import digest

FORMAT_VERSION = 1  # Of the whole folder.
RETIRED = "retired"


class Submission(BaseModel):
    name: str  # Of its file of requests, in the ledger's folder.
    file_id: str
    batch_id: str | None = None  # None while it is not known whether the server made the batch.
    asked_at: float
    lines: int
    tokens: int
    queued: int  # Tokens in all open batches, this one included, when it was submitted.
    bound: float  # The most that it can cost.
    price: Price | None = None  # Given when the batch is for a second model.


class BatchState(BaseModel):
    version: int = FORMAT_VERSION
    open: list[Submission] = []
    spent: float = 0.0  # USD, in the collected batches of this job.
    queue_limit: int | None = None
    excess: float | None = None  # USD that a request may cost above its bound; None before a bill.
    # Whether the first release began the job, which then stays on that release's prompt. Its state
    # is known by the lack of this key.
    first_release: bool = False


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = _read_state(folder / "state.json")
        self.dead_ends: list[str] = []  # The ids of the results that ended in a failed ask.
        self._store: Any = None

    def save(self) -> None:
        with atomic_file(self.folder / "state.json") as file:
            file.write(self.state.model_dump_json(indent=1))

    def end_job(self) -> None:
        """The next command starts with a whole cost cap, and learns the queue limit anew."""
        if not self.state.open:
            self.state = BatchState()
            self.save()

    def add(self, custom_id: str, raw: RawReply) -> bool:
        """False for a result that is known already: the first one stands."""
        row = json.dumps({"status": raw.status, "payload": raw.payload, "taken": False})
        return bool(self._use(lambda store: store.add(custom_id, row)))

    def is_untaken(self, custom_id: str) -> bool:
        text = self._use(lambda store: store.get(custom_id))
        return text not in (None, RETIRED) and not json.loads(text)["taken"]

    def take(self, custom_id: str) -> tuple[RawReply, bool] | None:
        """Gives the result, and whether this is its first use, when its cost is counted."""
        text = self._use(lambda store: store.get(custom_id))
        if text == RETIRED:  # The cache has lost this answer, so room is made for a new result.
            self.forget(custom_id)
        if text in (None, RETIRED):
            return None
        row = json.loads(text)
        if not row["taken"]:
            self._use(lambda store: store.set(custom_id, json.dumps(row | {"taken": True})))
        return RawReply(status=row["status"], payload=row["payload"]), not row["taken"]

    def retire(self, custom_id: str) -> None:
        """The answer is in the cache. The id stays, so that a second import is known as such."""
        self._use(lambda store: store.set(custom_id, RETIRED))

    def forget(self, custom_id: str) -> None:
        self._use(lambda store: store.delete(custom_id))

    def close(self) -> None:
        if self._store is not None:
            self._store.close()

    def _use(self, action: Callable[[Any], Any]) -> Any:
        folder = self.folder / "results"
        try:
            if self._store is None:
                self._store = diskcache.Cache(
                    folder, disk=TextOnly, eviction_policy="none", cull_limit=0
                )
            return action(self._store)
        except Exception as error:  # diskcache passes on whatever its database raises.
            raise StorageError(
                f"Cannot use {folder}: {error}.\n"
                "Check its permissions and free space. If it is damaged, delete it."
            ) from error


@contextmanager
def open_ledger(cache: Path, model: Model) -> Iterator[Ledger]:
    """One for each endpoint and model, held by one command at a time."""
    folder = _folder(cache, model)
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / "lock", blocking=False))
        except filelock.Timeout as error:
            raise StorageError(
                f"Another `summarize batch` is using {cache} for this model. Wait for it to end."
            ) from error
        except OSError as error:
            raise StorageError(
                f"Cannot write to {cache}: {error.strerror}. Choose another folder with --cache."
            ) from error
        ledger = Ledger(folder)
        stack.callback(ledger.close)
        ledger.save()
        wanted = {submission.name for submission in ledger.state.open}
        for left in (*folder.glob("*.jsonl"), *folder.glob(".*.partial")):
            if left.name not in wanted:
                left.unlink()
        yield ledger


def begun_by_first_release(cache: Path, model: Model) -> bool:
    try:
        return _read_state(_folder(cache, model) / "state.json").first_release
    except (StorageError, OSError):
        return False  # A batch reports the fault when it opens the ledger, and a run needs none.


def _folder(cache: Path, model: Model) -> Path:
    assert model.endpoint is not None
    return cache.expanduser() / "batch" / digest([model.endpoint.url, model.name])[:16]


def _read_state(path: Path) -> BatchState:
    try:
        fields = json.loads(path.read_bytes())
        if fields["version"] > FORMAT_VERSION:
            raise StorageError(f"{path} was written by a newer version of summarize. Upgrade.")
        return BatchState.model_validate({"first_release": True} | fields)
    except FileNotFoundError:
        return BatchState()
    except (ValueError, TypeError, KeyError) as error:
        raise StorageError(
            f"{path} is damaged, so it is unknown which batches are open.\n"
            "Import their output from your provider with --results, after deleting that file."
        ) from error
