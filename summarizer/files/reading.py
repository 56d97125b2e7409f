"""The one place where the bytes of a user's file become text."""

import codecs
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from summarizer.errors import UsageError


class NotText(UsageError):
    """Another encoding, such as Windows-1252, is not guessed: a wrong guess would garble words."""

    def __init__(self, encoding: str, line: int, *, at_end: bool) -> None:
        self.cause = f"not valid {encoding.upper()}"
        self.line = line
        self.at_end = at_end  # The file may only be cut off within a character.
        super().__init__(f"{self.cause} on line {line:,}. Save the file as UTF-8.")


def decode_blocks(blocks: Iterable[bytes], errors: str = "strict") -> Iterator[str]:
    """Takes UTF-8, UTF-16 and UTF-32. It gives all the text before a fault, and then raises."""
    rest = iter(blocks)
    first, line = next(rest, b""), 1
    # A file that starts with four zero bytes is damaged, and not UTF-32.
    encoding = json.detect_encoding(first if any(first[:4]) else b"")
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    for block in chain([first], rest, [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            text = error.object[: error.start].decode(error.encoding)
            yield text
            raise NotText(error.encoding, line + text.count("\n"), at_end=not block) from error
        line += text.count("\n")
        yield text


def read_text(path: Path, advice: str = "") -> str:
    """For a small file, such as a prompt. `advice` ends the message if it cannot be opened."""
    try:
        return "".join(decode_blocks([path.read_bytes()]))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. {advice}".rstrip()) from error
    except NotText as error:
        raise UsageError(f"{path}:{error.line}: {error.cause}. Save the file as UTF-8.") from error
