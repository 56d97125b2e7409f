"""Which threads a command works on, and the reading of their dumps.

It imports little, so that the reading can begin while the rest of the program still loads.
"""

import functools
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from summarizer.run.forking import can_fork, forked_call
from summarizer.sources import Dump, Topic, describe_notices, scan


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    paths: Sequence[Path]
    kb: Path
    forum: str | None = None
    match: Sequence[re.Pattern[str]] = ()  # Any one of them will do, as will any one tag.
    tags: Sequence[str] = ()
    limit: int | None = None
    force: bool = False

    def wants(self, topic: Topic) -> bool:
        if self.tags and not topic.has_tag(self.tags):
            return False
        return not self.match or topic.matches(self.match)

    def has_kb(self) -> bool:
        from summarizer.kb.database import FILE_NAME

        return (self.kb / FILE_NAME).is_file()


@contextmanager
def reading_dumps(
    selection: Selection, cache: Path, notify: Callable[[str], None], *, may_fork: bool = False
) -> Iterator[Callable[[], Dump]]:
    """Yields a function that gives the dump. With `may_fork`, the reading is under way by then.

    Only the command may fork: a program that calls the library may hold locks of its own.
    """
    scanned: Callable[..., Dump] = functools.partial(
        scan,
        selection.paths,
        forum=selection.forum,
        skip=[selection.kb, cache],
        match=selection.match,
        tags=selection.tags,
    )
    with ExitStack() as stack:
        if may_fork and can_fork():
            spool = stack.enter_context(tempfile.TemporaryFile())
            scanned = stack.enter_context(forked_call(functools.partial(scanned, file=spool)))

        def read() -> Dump:
            dump = stack.enter_context(scanned())
            if not (len(dump) or _withdraws_an_entry(dump, selection)):
                dump.require_topics()
            for line in describe_notices(dump.notices):
                notify(f"Warning: {line}")
            return dump

        yield read


def _withdraws_an_entry(dump: Dump, selection: Selection) -> bool:
    """A dump with no public topic is still of use if it takes back what has been published."""
    from summarizer.kb import KnowledgeBase

    if not selection.has_kb():
        return False
    with KnowledgeBase.open(selection.kb) as kb:
        return any(kb.lookup(withdrawal.identity) for withdrawal in dump.withdrawals)
