"""What the two ways of running requests in rounds share: a Batch API, and files."""

from abc import ABC, abstractmethod

from summarizer.llm.model import Model
from summarizer.run.batch.ledger import Ledger
from summarizer.run.batch.queue import RequestQueue
from summarizer.run.batch.results import Skipped
from summarizer.run.batch.sender import BatchSender
from summarizer.run.loop import Totals
from summarizer.run.report import BatchStatus
from summarizer.run.settings import Delivery


class Rounds(ABC):
    def __init__(
        self, model: Model, delivery: Delivery, ledger: Ledger, queue: RequestQueue
    ) -> None:
        self._model = model
        self._delivery = delivery
        self._ledger = ledger
        self._queue = queue
        self._skipped = Skipped()
        self._request_files: list[str] = []
        self._requests_written = 0

    def sender_for(self, model: Model) -> BatchSender:
        return BatchSender(model, self._ledger, self._queue)

    @abstractmethod
    def begin(self) -> None:
        """Takes in the results that have arrived since the last command."""

    @abstractmethod
    def next_round(self, waiting: bool) -> set[str]:
        """Sends what is queued, and gives the requests that have ended since. Gives none when
        this command can get no further. `waiting` says whether any item awaits a result."""

    def end(self, totals: Totals) -> None:
        if not (totals.waiting or totals.stopped):
            self._ledger.end_job(whole=not self._delivery.part_of_a_job)

    def status(self, waiting: int) -> BatchStatus:
        return BatchStatus(
            waiting=waiting,
            open_batches=tuple(s.batch_id for s in self._ledger.state.open if s.batch_id),
            request_files=tuple(self._request_files),
            requests_written=self._requests_written,
            skipped_lines=self._skipped.counts.total(),
            warnings=tuple(self._skipped.describe()),
        )
