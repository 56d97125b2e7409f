"""The exception tree. A message is one or two plain lines that say what to do."""


class SummarizeError(Exception):
    """Base of every error that this package raises on purpose."""

    exit_code = 1


class UsageError(SummarizeError):
    """An option, prompt, label or path is wrong, or there is nothing to read."""

    exit_code = 2


class StorageError(SummarizeError):
    """The knowledge base, the cache or an output file cannot be read or written."""


class RunStopped(SummarizeError):
    """No further request can succeed: a bad key, a dead endpoint, a spent quota or cost cap."""


class ThreadFailed(SummarizeError):
    """One thread got no entry. The run goes on, and the next run tries it again."""
