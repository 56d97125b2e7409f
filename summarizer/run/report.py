"""What a run did: the result of `summarizer.summarize`, and the output of `--json`."""

from summarizer.entry import Entry, Frozen, Status


class FailedThread(Frozen):
    topic_id: int
    forum: str | None
    cause: str


class RunReport(Frozen):
    schema_version: int = 1
    kb: str
    model: str
    prompt: str | None
    threads: int  # In the dumps, after merging.
    filtered_out: int  # By --match.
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
