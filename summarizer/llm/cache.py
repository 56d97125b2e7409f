"""Valid replies on disk, keyed on the exact request. Nothing is unpickled and nothing evicted."""

import hashlib
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import diskcache

from summarizer.errors import StorageError
from summarizer.llm.request import Reply, Request, T, Usage
from summarizer.llm.schema import schema_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# Each reply is read once in a run, so diskcache's 96 MB of pages in memory would gain nothing.
SETTINGS = {
    "eviction_policy": "none",
    "cull_limit": 0,
    "sqlite_mmap_size": 0,
    "sqlite_cache_size": 500,
}
R = TypeVar("R")


def cache_key(model: str, request: Request[Any]) -> str:
    """The dialect is left out, because it does not change the question."""
    messages = [(message.role, message.content) for message in request.messages]
    parts = [model, messages, schema_text(request.answer_type), request.max_tokens]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class TextOnly(diskcache.Disk):  # type: ignore[misc]
    """Keeps strings in the database itself, and follows no row to a pickle or to a file."""

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, diskcache.core.MODE_RAW, None, value

    def fetch(self, mode: int, filename: Any, value: Any, read: bool) -> str | None:
        return value if mode == diskcache.core.MODE_RAW and isinstance(value, str) else None

    def get(self, key: Any, raw: bool) -> Any:
        return key if raw else None

    def remove(self, file_path: str) -> None:
        return


class ReplyCache:
    """Opens on first use, and reading creates nothing.

    Two servers may give one name to different models. A reply that is put with a `host` is
    therefore never given for another host. It is given when no host is named, as in an offline run.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser()
        self._file: Path = self._folder / diskcache.core.DBNAME
        self._store: Any = None
        self._writable = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
            self._store = None

    def get(self, key: str, answer_type: type[T], *, host: str | None = None) -> Reply[T] | None:
        if self._store is None and not self._file.exists():
            return None
        row = self._row(self._place(key, host))
        try:
            return Reply(
                answer=answer_type.model_validate_json(row["answer"]),
                usage=Usage(cache_hits=1),
                shrunk_to=int(row["shrunk_to"] or 0) or None,
            )
        except (ValueError, TypeError, KeyError):
            return None  # Absent or damaged: the next reply takes its place.

    def put(self, key: str, reply: Reply[Any], *, host: str | None = None) -> None:
        answer, place = reply.answer.model_dump_json(by_alias=True), self._place(key, host)
        row = {"answer": answer, "shrunk_to": reply.shrunk_to, "host": host}
        self._use(lambda store: store.set(place, json.dumps({"version": FORMAT_VERSION} | row)))

    def check_writable(self) -> None:
        """Call this before paying for a reply, which would be lost if it could not be kept."""
        if not self._writable:
            self._use(lambda store: store.set("version", str(FORMAT_VERSION)))
            self._writable = True

    def _place(self, key: str, host: str | None) -> str:
        """The first host to answer a request has its key, and each other host a key of its own."""
        taken = host and self._row(key).get("host") not in (None, host)
        return f"{key} {host}" if taken else key

    def _row(self, key: str) -> dict[str, Any]:
        try:
            row: dict[str, Any] = json.loads(self._use(lambda store: store.get(key)))
            newer = row["version"] > FORMAT_VERSION
        except (ValueError, TypeError, KeyError):
            return {}
        if newer:
            raise StorageError(
                f"The cache in {self._folder} was written by a newer version of summarize.\n"
                "Upgrade, or choose another folder with --cache."
            )
        return row

    def _use(self, action: Callable[[Any], R], *, mend: bool = True) -> R:
        try:
            if self._store is None:
                self._open()
            return action(self._store)
        except Exception as error:  # diskcache passes on whatever its database raises.
            self.close()
            if mend and getattr(error, "sqlite_errorname", "").startswith(DAMAGE):
                self._set_aside()
                return self._use(action, mend=False)
            raise self._unusable(error) from error

    def _open(self) -> None:
        # Made in two steps so that a failed start leaves a connection that can be closed.
        store = diskcache.Cache.__new__(diskcache.Cache)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._store = store
        store.__init__(self._folder, disk=TextOnly, **SETTINGS)

    def _set_aside(self) -> None:
        try:
            for suffix in ("", "-wal", "-shm"):
                file = Path(f"{self._file}{suffix}")
                if file.exists():
                    file.replace(f"{self._file}.damaged{suffix}")
        except OSError as error:
            raise self._unusable(error) from error
        logger.warning(
            f"The cache was corrupt. It is now {self._file}.damaged, and a new one starts."
        )

    def _unusable(self, error: Exception) -> StorageError:
        cause = getattr(error, "strerror", None) or str(error) or "it is locked"
        return StorageError(
            f"Cannot use the cache in {self._folder}: {cause}.\n"
            "Check its permissions and free space, delete it, or choose another with --cache."
        )
