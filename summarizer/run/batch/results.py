"""Reads a batch's result file, and keeps count of the lines that cannot be used."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from summarizer.errors import RunStopped
from summarizer.files.reading import NotText, decode_blocks
from summarizer.llm.batch_lines import read_result
from summarizer.llm.raw import RawReply
from summarizer.llm.server_errors import find_fault

LONGEST_LINE = 10_000_000  # Characters. A result has a few thousand.
BLOCK = 1 << 20
LINES_NAMED = 5
CAUSES_NAMED = 10


class Skipped:
    """Lines that could not be used, grouped so that a thousand make one warning."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self._numbers: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, file: str, number: int, cause: str) -> None:
        self.counts[file, cause] += 1
        if self.counts[file, cause] <= LINES_NAMED:
            self._numbers[file, cause].append(str(number))

    def describe(self) -> list[str]:
        lines = []
        for (file, cause), count in self.counts.most_common(CAUSES_NAMED):
            more = f" and {count - LINES_NAMED:,} more" if count > LINES_NAMED else ""
            numbers = ", ".join(self._numbers[file, cause])
            lines.append(f"{file}, line{'s' * (count > 1)} {numbers}{more}: {cause.rstrip('.')}.")
        if rest := sum(count for _, count in self.counts.most_common()[CAUSES_NAMED:]):
            lines.append(f"{rest:,} more result lines could not be used.")
        return lines


def results_in(path: Path, name: str, skipped: Skipped) -> Iterator[tuple[int, str, RawReply]]:
    """Each with its line number and the id of its request."""
    with path.open("rb") as file:
        try:
            for number, line in enumerate(_lines_of(file), 1):
                if len(line) >= LONGEST_LINE:
                    skipped.add(name, number, "far too long to be a result")
                elif text := line.lstrip("\ufeff").strip():
                    try:
                        yield number, *read_result(text)
                    except ValueError as error:
                        skipped.add(name, number, str(error))
        except NotText as error:
            skipped.add(name, error.line, f"{error.cause}, so reading ends here. Save it as UTF-8")


def _lines_of(file: BinaryIO) -> Iterator[str]:
    """Of a line that is too long, only enough is kept to show that."""
    unfinished = ""
    for text in decode_blocks(iter(lambda: file.read(BLOCK), b"")):
        *lines, unfinished = (unfinished[:LONGEST_LINE] + text).split("\n")
        yield from lines
    yield unfinished


def fatal_fault(raw: RawReply) -> str | None:
    """A spent quota or a wrong model says nothing about the request, which stays unanswered."""
    fault = find_fault(raw)
    return str(fault) if isinstance(fault, RunStopped) else None
