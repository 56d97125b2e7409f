"""The embedding index: a file of vectors beside the database, which may be deleted at any time.

It is an array with one record for each entry's key, so a search maps it into memory and has
nothing to load. Each vector is stored with a digest of its text. That shows what has changed, and
keeps a vector from being used for another text.
"""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from summarizer.entry import Entry
from summarizer.errors import StorageError
from summarizer.kb.database import Database
from summarizer.locate.terms import without_links
from summarizer.thread import Thread, lines_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from summarizer.embedding import Embed, Model, Vectors

FILE_NAME = "meanings-1.index"  # The number changes with the layout or the model.
Part = Literal["title", "question", "fix"]
PARTS: tuple[Part, ...] = ("title", "question", "fix")
DIGEST_BYTES, VECTOR_BYTES = 8, 384
PART_BYTES = DIGEST_BYTES + VECTOR_BYTES
SLOTS = 4  # A record has room for one more part than is used.
RECORD_BYTES = SLOTS * PART_BYTES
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
    }


class EmbeddingIndex:
    def __init__(self, database: Database) -> None:
        self.path: Path = database.path.with_name(FILE_NAME)

    def exists(self) -> bool:
        return self.path.is_file()

    def outdated(self, key: int, texts: dict[Part, str]) -> list[Part]:
        record = self._record(key)
        return [
            part
            for place, part in enumerate(PARTS, 1)
            if record[place * PART_BYTES - DIGEST_BYTES : place * PART_BYTES]
            != _digest(texts.get(part, ""))
        ]

    def write(self, key: int, texts: dict[Part, str], model: Callable[[], "Embed | None"]) -> None:
        """Embeds the texts that have changed. Without a model it erases the entry's whole record,
        so that the entry counts as missing until `summarize index` is run."""
        try:
            if not (outdated := self.outdated(key, texts)):
                return
            embed = model() if texts else None
            record = bytearray(self._record(key) if embed else RECORD_BYTES)
            for part in outdated:
                start, text = PARTS.index(part) * PART_BYTES, texts.get(part, "")
                record[start : start + PART_BYTES] = (
                    _packed(text, embed) if text and embed else bytes(PART_BYTES)
                )
            with self.path.open("r+b") as file:
                file.seek(key * RECORD_BYTES)
                file.write(record)
        except OSError as error:
            raise StorageError(
                f"Cannot write {self.path}: {error.strerror}. Mend that, or delete the file."
            ) from error

    def keys(self) -> set[int]:
        """Of the entries that it holds."""
        digests = self._records()[:, PARTS.index("question"), VECTOR_BYTES:]
        return set(digests.view("i8").nonzero()[0].tolist())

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

    def _record(self, key: int) -> bytes:
        """All zeros if the file ends before it does, as it may after a kill."""
        with self.path.open("rb") as file:
            file.seek(key * RECORD_BYTES)
            record = file.read(RECORD_BYTES)
        return record if len(record) == RECORD_BYTES else bytes(RECORD_BYTES)

    def _records(self) -> "NDArray[Any]":
        import numpy as np

        shape = (self.path.stat().st_size // RECORD_BYTES, SLOTS, PART_BYTES)
        if not shape[0]:
            return np.zeros(shape, "i1")
        return np.asarray(np.memmap(self.path, "i1", "r", shape=shape))


def update(database: Database, key: int, entry: Entry, thread: Thread) -> None:
    """Called whenever an entry's words change. It does nothing until there is an index."""
    if (index := EmbeddingIndex(database)).exists():
        index.write(key, texts_of(entry, thread), installed_model)


def erase(database: Database, key: int) -> None:
    if (index := EmbeddingIndex(database)).exists():
        index.write(key, {}, installed_model)


def installed_model() -> "Model | None":
    # Imported here because numpy would slow the start of every command.
    from summarizer import embedding

    return embedding.installed_model()


def _packed(text: str, embed: "Embed") -> bytes:
    vector = embed([text[:MOST_CHARACTERS]])[0] * SCALE
    data: bytes = vector.round().clip(-127, 127).astype("i1").tobytes()
    return data + _digest(text)


def _digest(text: str) -> bytes:
    data = text[:MOST_CHARACTERS].encode(errors="replace")
    return hashlib.blake2b(data, digest_size=DIGEST_BYTES).digest() if text else NO_TEXT
