"""What working on one thread gives and costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from summarizer.entry import Entry, Status
from summarizer.llm.usage import Usage
from summarizer.thread import Identity, Thread


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A reading of a thread that nothing has checked yet."""

    status: Status
    root_cause: str | None = None
    fix: str | None = None
    fix_posts: tuple[int, ...] = ()
    confidence: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """Either `entry` or `failure` is set."""

    identity: Identity
    thread: Thread | None = None  # None only when the thread could not be read.
    entry: Entry | None = None
    failure: str | None = None
    claim: Claim | None = None  # The model's first reply, before verification; None if not asked.
    fell_back: bool = False  # Verification replaced or removed the model's fix.
    shown_posts: tuple[int, ...] = ()  # The posts in the prompt.
    condensed: bool = False  # The thread was over the budget.
    signals: Mapping[str, float] = field(default_factory=dict)  # What `confidence` is made from.
    usage: Usage = field(default_factory=Usage)
