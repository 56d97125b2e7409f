"""What a run did: the result of `summarizer.summarize`, and the output of `--json`."""

from summarizer.entry import Entry, Frozen, Status


class FailedThread(Frozen):
    topic_id: int
    forum: str | None
    cause: str


class BatchStatus(Frozen):
    waiting: int  # Threads, or other items, that await a result.
    open_batches: tuple[str, ...]
    request_files: tuple[str, ...]
    requests_written: int
    skipped_lines: int
    warnings: tuple[str, ...]


class RunReport(Frozen):
    schema_version: int = 1
    kb: str
    model: str
    prompt: str | None
    threads: int  # In the dumps, after merging.
    filtered_out: int  # By --match or --tag.
    unchanged: int
    summarized: int
    failed: int
    remaining: int  # Left by --limit or a stop.
    statuses: dict[Status, int]  # Of the entries that this run wrote.
    fallbacks: int
    requests: int
    cache_hits: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None  # USD; None when the price is unknown.
    seconds: float
    stopped: str | None
    damaged_input: bool
    warnings: tuple[str, ...]
    failures: tuple[FailedThread, ...]
    samples: tuple[Entry, ...]
    doubted: int = 0  # Entries that this run wrote with a doubt.
    withdrawn: int = 0  # Entries whose topics this run found private or deleted.
    held_back: int = 0  # In the whole knowledge base: entries with words that their threads lost.
    masked: int = 0  # Secrets and addresses, in the threads that this run summarised.
    checks: int = 0  # Of the requests.
    unchecked: int = 0  # Entries that this run wrote without the check that was due.
    kept: int = 0  # Of the unchanged: a capable model's entries, which this one may not replace.


class BatchReport(RunReport):
    batch: BatchStatus


class SuiteBatchReport(Frozen):
    schema_version: int = 1
    model: str
    prompt: str | None
    threads: int
    ready: int  # Threads that `summarize eval --offline` can now score.
    failed: int
    requests: int
    checks: int
    cache_hits: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    stopped: str | None
    failures: tuple[FailedThread, ...]
    batch: BatchStatus
