"""Requests that are answered in rounds, at half price: through a Batch API, or through files."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from summarizer.errors import UsageError
from summarizer.llm.cache import ReplyCache
from summarizer.llm.model import Model
from summarizer.run.batch.ledger import open_ledger
from summarizer.run.batch.queue import RequestQueue
from summarizer.run.batch.rounds import Rounds
from summarizer.run.batch.through_files import ThroughFiles, check_request_files
from summarizer.run.settings import Delivery


def require_batchable(model: Model | None) -> Model:
    if model is None or model.embedded:
        raise UsageError(
            "A batch needs an API model: set OPENAI_API_KEY, or name one with --model.\n"
            "The embedded model and --model none work without batches, as in `summarize run`."
        )
    if model.settings.refresh:
        raise UsageError("A batch resumes from the cache. For new replies, give a new --cache.")
    return model


@contextmanager
def open_rounds(model: Model, delivery: Delivery, job: str) -> Iterator[Rounds]:
    """An offline model's requests go through files, and any other's through its Batch API."""
    endpoint, settings = require_batchable(model).endpoint, model.settings
    assert endpoint is not None
    if delivery.requests:
        check_request_files(delivery.requests, delivery.results, [settings.cache])
    with ExitStack() as stack:
        ledger = stack.enter_context(open_ledger(model, job))
        ledger.job.prompt = settings.prompt
        with ReplyCache(settings.cache) as cache:
            cache.check_writable()
        queue = RequestQueue(stack.enter_context(tempfile.TemporaryFile(dir=ledger.folder)))
        for submission in ledger.state.open:
            queue.pending |= ledger.submitted_ids(submission)
        if settings.offline:
            yield ThroughFiles(model, delivery, ledger, queue)
        else:
            # The openai package takes most of a second to import, which other runs are spared.
            from summarizer.llm.batch_api import BatchApi
            from summarizer.run.batch.through_api import ThroughApi

            yield ThroughApi(
                stack.enter_context(BatchApi(endpoint)), model, delivery, ledger, queue
            )
