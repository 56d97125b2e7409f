"""The index of meanings: a file of vectors beside the database, which may be deleted at any time.

It is an array with one record for each entry's key, so a search maps it into memory and has
nothing to load. Each vector is stored with a digest of its text. That shows what has changed, and
keeps a vector from being used for another text.
"""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from summarizer.entry import Entry
from summarizer.errors import StorageError
from summarizer.kb.database import Database
from summarizer.locate.links import without_links
from summarizer.thread import Thread, lines_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from summarizer.embedding import Embed, Vectors

FILE_NAME = "meanings-1.index"  # The number changes with the layout or the model.
Part = Literal["title", "question", "fix", "root_cause"]
PARTS: tuple[Part, ...] = ("title", "question", "fix", "root_cause")
DIGEST_BYTES, VECTOR_BYTES = 8, 384
PART_BYTES = DIGEST_BYTES + VECTOR_BYTES
SCALE = 400  # A byte holds a coordinate times this. Hardly any coordinate exceeds 0.3.
MOST_CHARACTERS = 1300  # About as much as the model reads.
NO_TEXT = bytes(DIGEST_BYTES)


def texts_of(entry: Entry, thread: Thread) -> dict[Part, str]:
    question = thread.question.text[: 10 * MOST_CHARACTERS] if thread.question else ""
    prose = without_links(" ".join(line for line, in_code in lines_of(question) if not in_code))
    return {
        "title": entry.title,
        "question": f"{entry.title}. {prose}",
        "fix": entry.fix or "",
        "root_cause": entry.root_cause or "",
    }


class Meanings:
    def __init__(self, database: Database) -> None:
        self.path: Path = database.path.with_name(FILE_NAME)

    def exists(self) -> bool:
        return self.path.is_file()

    def outdated(self, key: int, texts: dict[Part, str]) -> list[Part]:
        with self.path.open("rb") as file:
            file.seek(_offset(key, PARTS[0]))
            record = file.read(len(PARTS) * PART_BYTES).ljust(len(PARTS) * PART_BYTES, b"\0")
        return [
            part
            for place, part in enumerate(PARTS, 1)
            if record[place * PART_BYTES - DIGEST_BYTES : place * PART_BYTES]
            != _digest(texts.get(part, ""))
        ]

    def write(self, key: int, texts: dict[Part, str], model: Callable[[], "Embed | None"]) -> None:
        """Embeds the texts that have changed. Without a model, it erases their old vectors."""
        try:
            for part in self.outdated(key, texts):
                data, text = bytes(PART_BYTES), texts.get(part, "")
                if text and (embed := model()):
                    vector = embed([text[:MOST_CHARACTERS]])[0] * SCALE
                    # The digest comes last, so a write that is cut short shows as outdated.
                    data = vector.round().clip(-127, 127).astype("i1").tobytes() + _digest(text)
                with self.path.open("r+b") as file:
                    # A reader ignores a partial record, so the file is first made long enough.
                    if file.seek(0, 2) < (end := _offset(key + 1, PARTS[0])):
                        file.seek(end - 1)
                        file.write(b"\0")
                    file.seek(_offset(key, part))
                    file.write(data)
        except OSError as error:
            raise StorageError(
                f"Cannot write {self.path}: {error.strerror}. Mend that, or delete the file."
            ) from error

    def vectors(
        self, part: Part, keys: Sequence[int], texts: Sequence[str] | None = None
    ) -> "Vectors":
        """A row for each key: zeros where the index has no vector, or one for another text."""
        import numpy as np

        records = self._records()[:, PARTS.index(part)]
        vectors = np.zeros((len(keys), VECTOR_BYTES), np.float32)
        for row, key in enumerate(keys):
            if key < len(records):
                record = records[key]
                if texts is None or record[VECTOR_BYTES:].tobytes() == _digest(texts[row]):
                    vectors[row] = record[:VECTOR_BYTES]
        vectors /= SCALE
        return vectors

    def cosines(self, parts: Sequence[Part], vector: "Vectors") -> "Vectors":
        """For each part, how near each entry is, by its key."""
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        records = self._records()

        def scan(part: Part) -> "Vectors":
            # Unlike `@`, einsum converts the bytes as it goes, and makes no copy of the index.
            stored = records[:, PARTS.index(part), :VECTOR_BYTES]
            cosines: Vectors = np.einsum("kd,d->k", stored, vector / SCALE)
            return cosines

        # Scanning takes most of a large search's time, and einsum lets other threads run.
        with ThreadPoolExecutor() as threads:
            return np.stack(list(threads.map(scan, parts)))

    def _records(self) -> "NDArray[Any]":
        import numpy as np

        shape = (self.path.stat().st_size // _offset(1, PARTS[0]), len(PARTS), PART_BYTES)
        if not shape[0]:
            return np.zeros(shape, "i1")
        return np.asarray(np.memmap(self.path, "i1", "r", shape=shape))


def keep_true(database: Database, key: int, entry: Entry, thread: Thread) -> None:
    """Called whenever an entry's words change. It does nothing until there is an index."""
    if (meanings := Meanings(database)).exists():
        meanings.write(key, texts_of(entry, thread), installed)


def erase(database: Database, key: int) -> None:
    if (meanings := Meanings(database)).exists():
        meanings.write(key, {}, installed)


def installed() -> "Embed | None":
    # Imported here because numpy would slow the start of every command.
    from summarizer.embedding import installed_model

    return installed_model()


def _offset(key: int, part: Part) -> int:
    return (key * len(PARTS) + PARTS.index(part)) * PART_BYTES


def _digest(text: str) -> bytes:
    data = text[:MOST_CHARACTERS].encode(errors="replace")
    return hashlib.blake2b(data, digest_size=DIGEST_BYTES).digest() if text else NO_TEXT
