"""Request files for any batch runner, and the result files that come back."""

import io
import itertools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from summarizer.errors import RunStopped, UsageError
from summarizer.files.atomic import atomic_file
from summarizer.files.outputs import Place, check_output
from summarizer.llm.batch_lines import OWN_ID, read_result
from summarizer.llm.raw import RawReply, decode, dig
from summarizer.llm.server_errors import find_fault
from summarizer.run.batch.ledger import Ledger
from summarizer.run.batch.queue import Portion, RequestQueue

LONGEST_LINE = 10_000_000  # Characters. A result has a few thousand.
MOST_PARTS = 1000  # They would hold 200 GB of requests.
LINES_NAMED = 5
CAUSES_NAMED = 10
UNMATCHED = "not a request of these threads with this model, prompt and budget"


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


def check_request_files(
    path: Path, inputs: Sequence[Place | None], stores: Sequence[Place]
) -> None:
    """How many parts there will be is not known yet, so each one that exists is checked."""
    check_output(path, inputs=inputs, stores=stores)
    for file in _existing_parts(path, start=2):
        check_output(file, inputs=inputs, stores=stores)


def write_requests(queue: RequestQueue, path: Path, max_cost: float | None) -> list[str]:
    """Past a batch's limits come FILE.2.jsonl and so on. What is over the cap stays queued."""
    left = math.inf if max_cost is None else max_cost
    written: list[str] = []
    while not written or (queue and queue.first().bound <= left):
        part = _part(path, len(written) + 1) if written else path
        portion = Portion(most_cost=left)
        with atomic_file(part) as file:
            file.writelines(queue.take(portion))
        left -= portion.bound
        written.append(str(part))
    # A part that an earlier round wrote would be run, and paid for, a second time.
    for stale in filter(_holds_requests, _existing_parts(path, start=len(written) + 1)):
        stale.unlink()
    return written


def _part(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}.{number}")


def _existing_parts(path: Path, *, start: int) -> Iterator[Path]:
    return filter(Path.exists, (_part(path, number) for number in range(start, MOST_PARTS)))


def _holds_requests(path: Path) -> bool:
    with path.open("rb") as file:
        line = decode(file.readline(LONGEST_LINE).decode(errors="replace"))
    return bool(dig(line, "body") and OWN_ID.fullmatch(str(dig(line, "custom_id"))))


def results_in(path: Path, name: str, skipped: Skipped) -> Iterator[tuple[int, str, RawReply]]:
    """Each with its line number and the id of its request."""
    with (
        path.open("rb") as data,  # It may be a pipe, which can be opened only once.
        io.TextIOWrapper(data, json.detect_encoding(data.peek(4)[:4]), errors="replace") as file,
    ):
        for number in itertools.count(1):
            text = file.readline(LONGEST_LINE)
            if not text:
                return
            if len(text) == LONGEST_LINE and not text.endswith("\n"):
                while text and not text.endswith("\n"):
                    text = file.readline(LONGEST_LINE)
                skipped.add(name, number, "far too long to be a result")
            elif text := text.lstrip("\ufeff").strip():
                try:
                    yield number, *read_result(text)
                except ValueError as error:
                    skipped.add(name, number, str(error))


def fatal_fault(raw: RawReply) -> str | None:
    """A spent quota or a wrong model says nothing about the request, which stays unanswered."""
    fault = find_fault(raw)
    return str(fault) if isinstance(fault, RunStopped) else None


def import_results(
    paths: Sequence[Path], ledger: Ledger, skipped: Skipped
) -> dict[str, tuple[str, int]]:
    """Gives the file and line of each result that is yet to be used."""
    places = {}
    for path in paths:
        readable = False
        for number, custom_id, raw in results_in(path, str(path), skipped):
            readable = True
            if cause := fatal_fault(raw):
                skipped.add(str(path), number, cause.splitlines()[0])
            elif ledger.add(custom_id, raw) or ledger.is_untaken(custom_id):
                places[custom_id] = (str(path), number)
        if not readable:
            found = [line for line in skipped.describe() if line.startswith(f"{path},")]
            raise UsageError(
                f"{found[0] if found else f'{path} is empty.'}\n"
                "--results takes a batch runner's output for a file that --requests wrote."
            )
    return places
