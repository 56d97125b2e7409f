"""Reads the metadata of a GGUF file.

The gguf package takes seconds to read a vocabulary, and every worker process needs one.
"""

import mmap
import struct
from pathlib import Path
from typing import Any

from summarizer.errors import UsageError

MAGIC = b"GGUF"
VERSIONS = (2, 3)
_STRING, _ARRAY = 8, 9
_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}  # Formats by GGUF type.
_LENGTH = struct.Struct("<Q")


def read_header(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise UsageError(f"{path} is not a GGUF model. Check that its download finished.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            cursor = _Cursor(data, len(MAGIC))
            try:
                version, _tensors, fields = cursor.unpack("IQQ")
                if version not in VERSIONS:
                    raise UsageError(
                        f"{path} has GGUF version {version}, which this release cannot read. "
                        "Use a file of version 2 or 3."
                    )
                return {cursor.string(): cursor.value(*cursor.unpack("I")) for _ in range(fields)}
            except (struct.error, KeyError, OverflowError, RecursionError) as error:
                raise UsageError(f"{path} is cut off or damaged. Download it again.") from error


class _Cursor:
    def __init__(self, data: mmap.mmap, offset: int) -> None:
        self.data = data
        self.offset = offset

    def unpack(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self.data, self.offset)
        self.offset += struct.calcsize(f"<{layout}")
        return values

    def string(self) -> str:
        start = self.offset + _LENGTH.size
        self.offset = start + _LENGTH.unpack_from(self.data, self.offset)[0]
        if self.offset > len(self.data):
            raise struct.error("a string runs past the end of the file")
        return self.data[start : self.offset].decode(errors="replace")

    def value(self, kind: int) -> Any:
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            return self.unpack(_NUMBERS[kind])[0]
        item, count = self.unpack("IQ")
        if item in _NUMBERS:
            return self.unpack(f"{count}{_NUMBERS[item]}")
        return tuple(self.value(item) for _ in range(count))
