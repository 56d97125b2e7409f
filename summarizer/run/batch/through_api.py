"""Submits batches and collects them. A kill at any point neither loses a batch nor repeats one."""

import logging
import math
import secrets
import time

import tenacity

from summarizer.errors import RunStopped
from summarizer.files.atomic import atomic_file
from summarizer.llm.batch_api import (
    ApiError,
    Batch,
    BatchApi,
    NoResponse,
    NotFound,
    QueueFull,
    stated_limit,
)
from summarizer.llm.batch_lines import unanswered
from summarizer.llm.model import Model
from summarizer.llm.prices import Tokens
from summarizer.llm.replies import read_tokens
from summarizer.llm.spending import bill_unknown, excess_of
from summarizer.messages import counted
from summarizer.run.batch.ledger import JobState, Ledger, Submission
from summarizer.run.batch.queue import BatchSize, RequestQueue
from summarizer.run.batch.results import fatal_fault, results_in
from summarizer.run.batch.rounds import Rounds
from summarizer.run.settings import Delivery

logger = logging.getLogger(__name__)

FIRST_POLL_SECONDS = 0.25
LONGEST_POLL_SECONDS = 60.0
POLL_GROWTH = 1.5
SETTLE_SECONDS = 15.0  # For a batch whose creation went unanswered to show in the server's list.
CREATE_TRIES = 4
QUEUE_MARGIN = 0.9  # Our token counts are estimates.
# Each round spends only part of what the cap has left, and may take a day, so a job that has
# spent this share stops rather than creep on.
ENOUGH_OF_CAP = 0.9
# Some servers think beyond the reply limit. Until a batch's bill shows whether this one does, each
# request reserves this many tokens for it, which is the most that Gemini allows.
UNSEEN_THINKING = 32_768


class ThroughApi(Rounds):
    def __init__(
        self, api: BatchApi, model: Model, delivery: Delivery, ledger: Ledger, queue: RequestQueue
    ) -> None:
        super().__init__(model, delivery, ledger, queue)
        self._api = api
        self._released: set[str] = set()  # Requests that have left a batch, answered or not.
        self._stop: str | None = None  # Why nothing more should be submitted.

    def begin(self) -> None:
        self._collect()

    def next_round(self, waiting: bool) -> set[str]:
        self._released = set()
        self._submit_queue()
        if self._stop:
            self._ledger.state.queue_limit = None  # The queue may have room by the next command.
            self._ledger.save()
            raise RunStopped(self._stop)
        if waiting and self._delivery.wait:
            self._await_a_batch()
        return self._released

    def _await_a_batch(self) -> None:
        pause, shown = FIRST_POLL_SECONDS, None
        while not self._released:
            time.sleep(pause)
            pause = min(pause * POLL_GROWTH, LONGEST_POLL_SECONDS)
            done = self._collect()
            if not self._released and done != shown:
                lines = sum(submission.lines for submission in self._ledger.state.open)
                hint = " Ctrl-C is safe: the same command resumes." if shown is None else ""
                logger.info(f"Waiting: {done:,} of {counted(lines, 'request')} done.{hint}")
                shown = done

    def _submit_queue(self) -> None:
        """As much of the queue as the cost cap and the server's queue have room for."""
        state, queue, cap = self._ledger.state, self._queue, self._model.settings.max_cost
        while queue and not self._stop:
            queued = sum(submission.tokens for submission in state.open)
            size = BatchSize(most_tokens=(state.queue_limit or math.inf) - queued)
            if state.open and queue.first().tokens > size.most_tokens:
                return
            if cap is not None and not self._fit_to_cap(size, cap):
                return
            self._submit(size, queued)

    def _fit_to_cap(self, size: BatchSize, cap: float) -> bool:
        """Limits the next batch to what the cap has left. Gives False if none can go now."""
        state, queue = self._ledger.state, self._queue
        spent = self._ledger.job.spent
        used = spent + sum(submission.bound for submission in state.open)
        size.most_cost, size.excess = cap - used, state.excess or 0.0
        needed = queue.first().bound + size.excess
        if used >= cap * ENOUGH_OF_CAP:
            needed = queue.bound + size.excess * len(queue)
        if needed > size.most_cost:
            if not state.open:
                self._stop = (
                    f"The cost cap is reached: ${spent:.4g} of ${cap:g} is used, "
                    f"{counted(len(queue), 'request is', 'requests are')} left, and the next batch "
                    f"could cost ${needed:.2g}.\n"
                    "The cap covers the whole job. Raise --max-cost to go on."
                )
            return False
        model = queue.first().model
        if state.excess is not None or model.service in ("openai", "azure"):
            return True
        unseen = model.price_for_cap().cost(Tokens(completion=UNSEEN_THINKING), batch=True)
        # One request must fit even under a smaller cap, or no bill would ever be seen.
        size.excess = min(unseen, (size.most_cost - needed) / 2)
        return not state.open

    def _collect(self) -> int:
        """Takes in every batch that has ended. Gives the number of requests done in the others."""
        done = 0
        for submission in list(self._ledger.state.open):
            if submission.batch_id is None and not self._recover(submission):
                self._close(submission)
                continue
            batch = self._retrieve(submission)
            if not batch.ended:
                done += batch.done
            elif batch.queue_full:
                self._narrow(submission, batch.error)
            else:
                self._take_in(submission, batch)
        return done

    def _submit(self, size: BatchSize, queued: int) -> None:
        path = self._ledger.folder / f"summarize-{secrets.token_hex(8)}.jsonl"
        model = self._queue.first().model
        # The reserve for unseen thinking sets the batch's size, but is not charged to the cap.
        precaution = size.excess if self._ledger.state.excess is None else 0.0
        with atomic_file(path) as file:
            file.writelines(self._queue.take(size))
        submission = Submission(
            name=path.name,
            file_id=self._api.upload(path),  # An upload costs nothing, so it may be repeated.
            asked_at=time.time(),
            lines=size.lines,
            tokens=size.tokens,
            queued=queued + size.tokens,
            bound=size.bound - precaution * size.lines,
            price=model.highest_price,
            job=self._ledger.job_name,
        )
        self._ledger.state.open.append(submission)
        try:
            self._create(submission)
        except QueueFull as full:
            self._narrow(submission, str(full))
        except ApiError:
            self._close(submission)
            raise
        else:
            logger.info(f"Submitted {submission.batch_id}: {counted(size.lines, 'request')}.")

    def _create(self, submission: Submission) -> None:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(NoResponse),
            stop=tenacity.stop_after_attempt(CREATE_TRIES),
        )
        try:
            retrying(self._create_once, submission)
        except tenacity.RetryError as error:
            raise ApiError(str(error.last_attempt.exception())) from None

    def _create_once(self, submission: Submission) -> None:
        submission.asked_at = time.time()
        self._ledger.save()  # First, so that a later command knows to look for the batch.
        try:
            submission.batch_id = self._api.create(submission.file_id)
        except NoResponse:
            submission.asked_at = time.time()
            if not self._recover(submission):
                raise
        self._ledger.save()

    def _recover(self, submission: Submission) -> bool:
        """Whether the server made a batch that it never told us of."""
        settling = min(submission.asked_at + SETTLE_SECONDS - time.time(), SETTLE_SECONDS)
        for pause in (0, settling) if settling > 0 else (0,):
            time.sleep(pause)
            try:
                submission.batch_id = self._api.find(submission.file_id, since=submission.asked_at)
            except (
                ApiError,
                NoResponse,
            ) as error:  # Only the listing failed, so the batch may exist.
                raise RunStopped(str(error)) from None
            if submission.batch_id:
                self._ledger.save()
                return True
        return False

    def _retrieve(self, submission: Submission) -> Batch:
        assert submission.batch_id is not None
        try:
            return self._api.retrieve(submission.batch_id)
        except NotFound:
            raise RunStopped(
                f"The server does not know the open batch {submission.batch_id}. Use the key that "
                f"submitted it,\nor delete {self._ledger.folder} to submit its requests again."
            ) from None

    def _narrow(self, submission: Submission, complaint: str) -> None:
        state = self._ledger.state
        limit = int((stated_limit(complaint) or 0) * QUEUE_MARGIN)
        if not 0 < limit < submission.queued:
            limit = max(submission.queued // 2, 1)
        state.queue_limit = min(limit, state.queue_limit or limit)
        if submission.lines == 1 and submission.queued == submission.tokens:
            self._stop = "The account's batch queue has no room for even one request. Try later."
        else:
            logger.info(
                f"The account's batch queue is full: keeping to {state.queue_limit:,} tokens."
            )
        self._close(submission)

    def _take_in(self, submission: Submission, batch: Batch) -> None:
        state, missing = self._ledger.state, self._ledger.submitted_ids(submission)
        price = submission.price or self._model.highest_price
        cost, billed_blind, fatal = 0.0, False, None
        download = self._ledger.folder / "download.jsonl"
        for file_id in batch.files:
            try:
                self._api.download(file_id, download)
            except NotFound:
                logger.warning(f"The server has deleted results of {batch.id}.")
                billed_blind = True
                continue
            for number, custom_id, raw in results_in(download, batch.id, self._skipped):
                if custom_id not in missing:
                    self._skipped.add(batch.id, number, "repeated, or no request of this batch")
                    continue
                missing.remove(custom_id)
                billed_blind |= bill_unknown(raw)
                tokens = read_tokens(raw.payload)
                if price and (tokens.prompt or tokens.completion):
                    cost += price.cost(tokens, batch=True)
                if price and raw.status == 200:
                    state.excess = max(state.excess or 0.0, excess_of(raw, price, batch=True))
                if cause := fatal_fault(raw):
                    fatal = cause
                elif raw.status == 200 or batch.status != "cancelled":
                    self._ledger.add(custom_id, raw)
            download.unlink()
        if batch.status in ("completed", "expired"):
            billed_blind |= bool(missing) and batch.status == "completed"
            for custom_id in missing:
                self._ledger.add(custom_id, unanswered("The batch gave no result for it."))
        if cost > submission.bound:  # The server passes the reply limit, or adds to the prompt.
            state.excess = max(state.excess or 0.0, cost / submission.lines)
        job = state.jobs.setdefault(submission.job, JobState())
        job.spent += max(cost, submission.bound) if billed_blind else cost
        self._close(submission)
        logger.info(f"Collected {batch.id}: {batch.status}.")
        stops = {
            "failed": f"The batch {batch.id} failed: {batch.error}",
            "cancelled": f"The batch {batch.id} was cancelled. Its finished requests are kept.",
        }
        self._stop = self._stop or fatal or stops.get(batch.status)

    def _close(self, submission: Submission) -> None:
        ids = self._ledger.submitted_ids(submission)
        self._ledger.state.open.remove(submission)
        self._ledger.save()
        (self._ledger.folder / submission.name).unlink()
        self._queue.pending -= ids
        self._released |= ids
