"""The dump folder: a file for each topic, and a hidden folder that no scan reads."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import filelock

from summarizer.errors import StorageError, UsageError
from summarizer.files.atomic import atomic_file
from summarizer.sources.copies import Copy
from summarizer.sources.discourse.topics import read_topic
from summarizer.sources.fetch.state import State, open_state
from summarizer.sources.json_values import Json, as_number, as_object, as_text, as_time

HIDDEN = ".fetch"
# These describe other topics, and differ from one request to the next.
NOT_KEPT = ("suggested_topics", "related_topics")


class DumpFolder:
    def __init__(self, path: Path, forum: str, state: State) -> None:
        self.state = state
        self._path = path
        self._forum = forum

    def saved_ids(self) -> set[int]:
        return {as_number(file.stem) for file in (self._path / "topics").glob("*.json")} - {0}

    def save(self, topic_id: int, topic: Json) -> None:
        saved = {key: value for key, value in topic.items() if key not in NOT_KEPT}
        saved |= {"forum": self._forum_of(topic), "checked_at": _now_after(self.read(topic_id))}
        self._write(topic_id, saved)

    def save_as_gone(self, topic_id: int, reason: str) -> None:
        """Replaces the topic, so that its text leaves the folder."""
        old = self.read(topic_id)
        forum = as_text(old.get("forum")) or self._forum
        record = {"id": topic_id, "gone": True, "forum": forum, "views": old.get("views")}
        self._write(topic_id, record | {"reason": reason, "checked_at": _now_after(old)})

    def holds_text(self, topic_id: int) -> bool:
        return "post_stream" in self.read(topic_id)

    def _forum_of(self, topic: Json) -> str:
        """A forum reached through a proxy or an old name keeps the name that it gives itself,
        so that its topics match those of other dumps."""
        copies = (found for found in read_topic(topic, "") if isinstance(found, Copy))
        own = next((copy.forum for copy in copies), "")
        same_host = own.partition("/")[0] == self._forum.partition("/")[0]
        return own if own and not same_host else self._forum

    def _file(self, topic_id: int) -> Path:
        return self._path / "topics" / f"{topic_id}.json"

    def read(self, topic_id: int) -> Json:
        """Empty if the file is missing or damaged."""
        try:
            return as_object(json.loads(self._file(topic_id).read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    def _write(self, topic_id: int, value: Json) -> None:
        # A kill leaves a half-written scratch file, which must not lie where a scan would read it.
        incoming = self._path / HIDDEN / "incoming"
        with atomic_file(incoming) as file:
            file.write(json.dumps(value))
        self._file(topic_id).parent.mkdir(exist_ok=True)
        incoming.replace(self._file(topic_id))


@contextmanager
def open_folder(path: Path, forum: str) -> Iterator[DumpFolder]:
    hidden = path / HIDDEN
    hidden.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(hidden / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise StorageError(f"Another fetch is writing to {path}. Wait for it to end.") from error
    with held, open_state(hidden / "state.sqlite3") as state:
        known = state.note("forum")
        if known and known != forum:
            raise UsageError(f"{path} holds the topics of {known}. Give {forum} another --out.")
        state.set_note("forum", forum)
        for scratch in hidden.glob("*.partial"):
            scratch.unlink()
        yield DumpFolder(path, forum, state)


def _now_after(old: Json) -> str:
    """A file must count as newer than the one it replaces, even if the clock has been put back."""
    now = datetime.now(UTC)
    with suppress(ValueError, OverflowError):
        before = datetime.fromisoformat(as_time(old.get("checked_at")))
        now = max(now, before + timedelta(milliseconds=1))
    return as_time(now.isoformat())
