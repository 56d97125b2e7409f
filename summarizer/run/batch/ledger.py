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

FORMAT_VERSION = 2  # Of the whole folder.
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
    price: Price | None = None
    job: str  # The name of the job that it is charged to.


class JobState(BaseModel):
    """A job lasts, over any number of commands, until all that it asks for is answered."""

    spent: float = 0.0  # USD, in the results that have arrived.
    prompt: str | None = None  # The --prompt that its requests were made with.


class BatchState(BaseModel):
    version: int = FORMAT_VERSION
    open: list[Submission]
    jobs: dict[str, JobState]
    queue_limit: int | None = None
    excess: float | None = None  # USD that a request may cost above its bound; None before a bill.


class Ledger:
    def __init__(self, folder: Path, job_name: str) -> None:
        self.folder = folder
        self.job_name = job_name
        self.state = _read_state(folder / "state.json", job_name)
        self.job = self.state.jobs.setdefault(job_name, JobState())
        self.failed_ids: list[str] = []  # Of the results that ended in a failed ask.
        self._store: Any = None

    def save(self) -> None:
        with atomic_file(self.folder / "state.json") as file:
            file.write(self.state.model_dump_json(indent=1))

    def end_job(self, *, whole: bool) -> None:
        """Is called when nothing is waiting. Failed results are forgotten only now, or each poll
        would pay for them again. A job with failures, or with more to come, keeps its cost cap."""
        for custom_id in self.failed_ids:
            self.forget(custom_id)
        submitted = any(submission.job == self.job_name for submission in self.state.open)
        if whole and not (self.failed_ids or submitted):
            del self.state.jobs[self.job_name]
        if not self.state.open:
            self.state.queue_limit = self.state.excess = None
        self.save()

    def submitted_ids(self, submission: Submission) -> set[str]:
        path = self.folder / submission.name
        try:
            with path.open("rb") as file:
                return {json.loads(line)["custom_id"] for line in file}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StorageError(
                f"{path}, the requests of batch {submission.batch_id}, cannot be read.\n"
                f"Delete {self.folder}, and import that batch's output with --results."
            ) from error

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
def open_ledger(model: Model, job_name: str) -> Iterator[Ledger]:
    """One for each endpoint and model, held by one command at a time."""
    folder, cache = _folder(model), model.settings.cache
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
        ledger = Ledger(folder, job_name)
        stack.callback(ledger.close)
        ledger.save()
        wanted = {submission.name for submission in ledger.state.open}
        for left in (*folder.glob("*.jsonl"), *folder.glob(".*.partial")):
            if left.name not in wanted:
                left.unlink()
        yield ledger


def prompt_of_job(model: Model, job_name: str) -> str | None:
    """The --prompt of a job that is under way."""
    job = _read_state(_folder(model) / "state.json", job_name).jobs.get(job_name)
    return job.prompt if job else None


def _folder(model: Model) -> Path:
    assert model.endpoint is not None
    name = digest([model.endpoint.url, model.name])[:16]
    return model.settings.cache.expanduser() / "batch" / name


def _from_version_1(fields: dict[str, Any], job_name: str) -> dict[str, Any]:
    """It knew one nameless job. Without `first_release`, the default prompt was still full@1."""
    prompt = "full@1" if fields.get("first_release", True) else None
    return fields | {
        "version": 2,
        "open": [submission | {"job": job_name} for submission in fields["open"]],
        "jobs": {job_name: {"spent": fields["spent"], "prompt": prompt}},
    }


def _read_state(path: Path, job_name: str) -> BatchState:
    try:
        fields = json.loads(path.read_bytes())
        if fields["version"] > FORMAT_VERSION:
            raise StorageError(f"{path} was written by a newer version of summarize. Upgrade.")
        if fields["version"] == 1:
            fields = _from_version_1(fields, job_name)
        return BatchState.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        return BatchState(open=[], jobs={})
    except (ValueError, TypeError, KeyError) as error:
        raise StorageError(
            f"{path} is damaged, so it is unknown which batches are open.\n"
            "Import their output from your provider with --results, after deleting that file."
        ) from error
