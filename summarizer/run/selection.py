"""Which threads a command works on, and the reading of their dumps."""

import functools
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from summarizer.errors import UsageError
from summarizer.facts.families import load_families, match_patterns
from summarizer.kb import KnowledgeBase
from summarizer.sources import Dump, Topic, describe_notices, scan

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Selection:
    paths: Sequence[Path]
    kb: Path
    forum: str | None = None
    match: Sequence[str] = ()  # Any one of them will do, as will any one tag.
    families: Path | None = None  # A user's own, for a `match` of "family:NAME".
    tags: Sequence[str] = ()
    limit: int | None = None
    force: bool = False
    include_private: bool = False

    @functools.cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return match_patterns(self.match, load_families(self.families) if self.families else ())

    def wants(self, topic: Topic) -> bool:
        if self.tags and not topic.has_tag(self.tags):
            return False
        return not self.match or topic.matches(self.patterns)


@contextmanager
def open_dump(selection: Selection, cache: Path) -> Iterator[Dump]:
    """Reads the dumps, and warns of what it could not use."""
    stored_ids = _stored_ids(selection.kb)
    with scan(
        selection.paths,
        forum=selection.forum,
        skip=[selection.kb, cache],
        match=selection.patterns,
        tags=selection.tags,
        stored_ids=stored_ids,
        include_private=selection.include_private,
    ) as dump:
        # A dump with no public topic is still of use if it takes back what has been published.
        if not any(topic.identity.topic_id in stored_ids for topic in dump.withdrawals):
            dump.require_topics()
        for line in describe_notices(dump.notices):
            logger.warning(line)
        yield dump


def _stored_ids(folder: Path) -> set[int]:
    try:
        with KnowledgeBase.open(folder) as kb:
            return kb.topic_ids()
    except UsageError:
        return set()  # There is no knowledge base yet.
