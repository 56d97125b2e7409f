"""Submits batches and collects them. A kill at any point neither loses a batch nor repeats one."""

import json
import math
import secrets
import time

from summarizer.errors import RunStopped, StorageError
from summarizer.files.atomic import atomic_file
from summarizer.llm.batch_api import (
    Batch,
    BatchApi,
    Declined,
    Missing,
    NoResponse,
    QueueFull,
    stated_limit,
)
from summarizer.llm.batch_lines import unanswered
from summarizer.llm.prices import Tokens
from summarizer.llm.replies import read_tokens
from summarizer.llm.spending import bill_unknown, excess_of
from summarizer.messages import counted
from summarizer.run.batch.files import Skipped, fatal_fault, results_in
from summarizer.run.batch.ledger import Ledger, Submission
from summarizer.run.batch.queue import Portion, RequestQueue
from summarizer.run.plan import Plan

SETTLE_SECONDS = 15.0  # For a batch whose creation went unanswered to show in the server's list.
CREATE_TRIES = 4
QUEUE_MARGIN = 0.9  # Our token counts are estimates.
# Each round spends only part of what the cap has left, and may take a day, so a job that has
# spent this share stops rather than creep on.
ENOUGH_OF_CAP = 0.9
# Some servers think beyond the reply limit. Until a batch's bill shows whether this one does, each
# request reserves this many tokens for it, which is the most that Gemini allows.
UNSEEN_THINKING = 32_768


def submitted_ids(ledger: Ledger, submission: Submission) -> set[str]:
    path = ledger.folder / submission.name
    try:
        with path.open("rb") as file:
            return {json.loads(line)["custom_id"] for line in file}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StorageError(
            f"{path}, the requests of batch {submission.batch_id}, cannot be read.\n"
            f"Delete {ledger.folder}, and import that batch's output with --results."
        ) from error


class Remote:
    def __init__(
        self, api: BatchApi, ledger: Ledger, queue: RequestQueue, skipped: Skipped, plan: Plan
    ) -> None:
        self.released: set[str] = set()  # Requests that have left a batch, answered or not.
        self.stop: str | None = None  # Why nothing more should be submitted.
        self.done = 0  # Requests that the server has finished in the open batches.
        self._api = api
        self._ledger = ledger
        self._queue = queue
        self._skipped = skipped
        self._model = plan.model
        self._max_cost = plan.settings.max_cost
        self._notify = plan.notify

    def submit(self) -> None:
        """As much of the queue as the cost cap and the server's queue have room for."""
        state, queue = self._ledger.state, self._queue
        while queue and not self.stop:
            queued = sum(submission.tokens for submission in state.open)
            room = Portion(most_tokens=(state.queue_limit or math.inf) - queued)
            if state.open and queue.first().tokens > room.most_tokens:
                return
            if self._max_cost is not None and not self._fit_to_cap(room, self._max_cost):
                return
            self._submit(room, queued)

    def _fit_to_cap(self, room: Portion, cap: float) -> bool:
        """Limits the next batch to what the cap has left. Gives False if none can go now."""
        state, queue = self._ledger.state, self._queue
        used = state.spent + sum(submission.bound for submission in state.open)
        room.most_cost, room.excess = cap - used, state.excess or 0.0
        needed = queue.first().bound + room.excess
        if used >= cap * ENOUGH_OF_CAP:
            needed = queue.bound + room.excess * len(queue)
        if needed > room.most_cost:
            if not state.open:
                self.stop = (
                    f"The cost cap is reached: ${state.spent:.4g} of ${cap:g} is used, "
                    f"and {counted(len(queue), 'request is', 'requests are')} left."
                )
            return False
        model = queue.first().model
        if state.excess is not None or model.service in ("openai", "azure"):
            return True
        unseen = model.price_for_cap().cost(Tokens(completion=UNSEEN_THINKING), batch=True)
        # One request must fit even under a smaller cap, or no bill would ever be seen.
        room.excess = min(unseen, (room.most_cost - needed) / 2)
        return not state.open

    def collect(self) -> None:
        """Takes in every batch that has ended."""
        self.done = 0
        for submission in list(self._ledger.state.open):
            if submission.batch_id is None and not self._recover(submission):
                self._close(submission)
                continue
            batch = self._retrieve(submission)
            if not batch.ended:
                self.done += batch.done
            elif batch.queue_full:
                self._narrow(submission, batch.error)
            else:
                self._take_in(submission, batch)

    def _submit(self, portion: Portion, queued: int) -> None:
        path = self._ledger.folder / f"summarize-{secrets.token_hex(8)}.jsonl"
        model = self._queue.first().model
        # The reserve for unseen thinking sets the batch's size, but is not charged to the cap.
        precaution = portion.excess if self._ledger.state.excess is None else 0.0
        with atomic_file(path) as file:
            file.writelines(self._queue.take(portion))
        submission = Submission(
            name=path.name,
            file_id=self._api.upload(path),  # An upload costs nothing, so it may be repeated.
            asked_at=time.time(),
            lines=portion.lines,
            tokens=portion.tokens,
            queued=queued + portion.tokens,
            bound=portion.bound - precaution * portion.lines,
            price=None if model == self._model else model.price,
        )
        self._ledger.state.open.append(submission)
        try:
            self._create(submission)
        except QueueFull as full:
            self._narrow(submission, str(full))
        except Declined:
            self._close(submission)
            raise
        else:
            self._notify(f"Submitted {submission.batch_id}: {counted(portion.lines, 'request')}.")

    def _create(self, submission: Submission) -> None:
        for tries in range(1, CREATE_TRIES + 1):
            submission.asked_at = time.time()
            self._ledger.save()  # First, so that a later command knows to look for the batch.
            try:
                submission.batch_id = self._api.create(submission.file_id)
            except NoResponse as error:
                submission.asked_at = time.time()
                if self._recover(submission):
                    return
                if tries == CREATE_TRIES:
                    raise Declined(str(error)) from None
            else:
                self._ledger.save()
                return

    def _recover(self, submission: Submission) -> bool:
        """Whether the server made a batch that it never told us of."""
        settling = min(submission.asked_at + SETTLE_SECONDS - time.time(), SETTLE_SECONDS)
        for pause in (0, settling) if settling > 0 else (0,):
            time.sleep(pause)
            try:
                submission.batch_id = self._api.find(submission.file_id, since=submission.asked_at)
            except Declined as error:  # Only the listing was declined, so the batch may exist.
                raise RunStopped(str(error)) from None
            if submission.batch_id:
                self._ledger.save()
                return True
        return False

    def _retrieve(self, submission: Submission) -> Batch:
        assert submission.batch_id is not None
        try:
            return self._api.retrieve(submission.batch_id)
        except Missing:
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
            self.stop = "The account's batch queue has no room for even one request. Try later."
        else:
            self._notify(
                f"The account's batch queue is full: keeping to {state.queue_limit:,} tokens."
            )
        self._close(submission)

    def _take_in(self, submission: Submission, batch: Batch) -> None:
        state, missing = self._ledger.state, submitted_ids(self._ledger, submission)
        price = submission.price or (self._model.price if self._model else None)
        cost, billed_blind, fatal = 0.0, False, None
        download = self._ledger.folder / "download.jsonl"
        for file_id in batch.files:
            try:
                self._api.download(file_id, download)
            except Missing:
                self._notify(f"Warning: the server has deleted results of {batch.id}.")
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
        state.spent += max(cost, submission.bound) if billed_blind else cost
        self._close(submission)
        self._notify(f"Collected {batch.id}: {batch.status}.")
        stops = {
            "failed": f"The batch {batch.id} failed: {batch.error}",
            "cancelled": f"The batch {batch.id} was cancelled. Its finished requests are kept.",
        }
        self.stop = self.stop or fatal or stops.get(batch.status)

    def _close(self, submission: Submission) -> None:
        ids = submitted_ids(self._ledger, submission)
        self._ledger.state.open.remove(submission)
        self._ledger.save()
        (self._ledger.folder / submission.name).unlink()
        self._queue.pending -= ids
        self.released |= ids
