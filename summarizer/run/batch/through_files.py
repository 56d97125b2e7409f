"""Request files for any batch runner, and the result files that come back."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from summarizer.errors import RunStopped, UsageError
from summarizer.files.atomic import atomic_file
from summarizer.files.outputs import Place, check_output
from summarizer.llm.batch_lines import OWN_ID
from summarizer.llm.raw import decode, dig
from summarizer.messages import counted
from summarizer.run.batch.ledger import Ledger
from summarizer.run.batch.queue import BatchSize, RequestQueue
from summarizer.run.batch.results import LONGEST_LINE, Skipped, fatal_fault, results_in
from summarizer.run.batch.rounds import Rounds
from summarizer.run.loop import Totals

MOST_PARTS = 1000  # They would hold 200 GB of requests.
UNMATCHED = "not a request of this command with this model, prompt and budget"


class ThroughFiles(Rounds):
    """One command is one round: it imports results first, and writes requests last."""

    def begin(self) -> None:
        self._imported = import_results(self._delivery.results, self._ledger, self._skipped)

    def next_round(self, waiting: bool) -> set[str]:
        return set()

    def end(self, totals: Totals) -> None:
        job, cap = self._ledger.job, self._model.settings.max_cost
        job.spent += totals.usage.cost or 0.0
        self._ledger.save()
        if totals.stopped:
            return
        for custom_id, (file, number) in self._imported.items():
            if self._ledger.is_untaken(custom_id):
                self._skipped.add(file, number, UNMATCHED)
        if path := self._delivery.requests:
            wanted, left = len(self._queue), math.inf if cap is None else cap - job.spent
            self._request_files = write_requests(self._queue, path, left)
            self._requests_written = wanted - len(self._queue)
            if self._queue:
                first = (
                    "Import the results of the others first, or raise"
                    if self._requests_written
                    else "Raise"
                )
                raise RunStopped(
                    f"The cost cap of ${cap:g}, of which ${job.spent:.4g} is used, leaves out "
                    f"{counted(len(self._queue), 'request')}. {first} --max-cost."
                )
        super().end(totals)


def check_request_files(
    path: Path, inputs: Sequence[Place | None], stores: Sequence[Place]
) -> None:
    """How many parts there will be is not known yet, so each one that exists is checked."""
    check_output(path, inputs=inputs, stores=stores)
    for file in _existing_parts(path, start=2):
        check_output(file, inputs=inputs, stores=stores)


def write_requests(queue: RequestQueue, path: Path, left: float) -> list[str]:
    """Past a batch's limits come FILE.2.jsonl and so on. What could cost more than is
    `left` stays queued."""
    written: list[str] = []
    while not written or (queue and queue.first().bound <= left):
        part = _part(path, len(written) + 1) if written else path
        batch = BatchSize(most_cost=left)
        with atomic_file(part) as file:
            file.writelines(queue.take(batch))
        left -= batch.bound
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
