"""One fetch: reads the listing to learn what has changed, then downloads that."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from pathlib import Path

from summarizer.errors import RunStopped
from summarizer.sources.fetch.address import ForumAddress
from summarizer.sources.fetch.client import Disallowed, ForumClient, NoAnswer
from summarizer.sources.fetch.folder import DumpFolder, open_folder
from summarizer.sources.fetch.forum import Forum, Page
from summarizer.sources.fetch.state import Scope, State

# Accepting an answer or deleting a topic moves nothing up the listing. Both mostly happen to
# recent topics, so a refresh reads this many pages of topics that it has already seen.
PAGES_LOOKED_BACK = 3
PAGES_BETWEEN_MESSAGES = 25
FAILURES_IN_A_ROW = 5

Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True, kw_only=True)
class FetchOptions:
    category: str | None = None
    since: str = ""
    limit: int | None = None
    rpm: float | None = None
    sweep: bool = False


@dataclass
class FetchReport:
    forum: str
    downloaded: int = 0
    gone: int = 0
    disallowed: int = 0
    failures: dict[int, str] = field(default_factory=dict)
    complete: bool = False
    requests: int = 0


def fetch(
    address: ForumAddress,
    out: Path,
    options: FetchOptions,
    *,
    credentials: dict[str, str],
    notify: Callable[[str], None],
    progress: Progress,
) -> FetchReport:
    report = FetchReport(address.forum)
    category = options.category or address.category
    with closing(ForumClient(address, credentials, rpm=options.rpm, notify=notify)) as client:
        forum = Forum(client)
        pages = forum.listing(category)
        first = next(pages)  # No folder is made for an address that is not a forum's.
        scope = Scope(category, options.since, forum.category_ids(category) if category else set())
        with open_folder(out, address.forum) as folder:
            state = folder.state
            state.match_files(folder.saved_ids())
            listing = Listing(forum, state, scope, notify)
            listed_all = listing.read(itertools.chain([first], pages), options)
            sweep_note = f"sweep of {scope.name} began"
            if options.sweep and not state.note(sweep_note):
                state.set_note(sweep_note, str(time.time()))
            began = float(state.note(sweep_note)) if options.sweep else 0
            wanted = state.to_download(scope, checked_before=began)
            chosen = wanted[: options.limit]
            notify(f"Topics to download: {len(chosen):,}.")
            with progress(len(chosen)) as advance:
                _download(chosen, forum, folder, report, advance)
            report.complete = listed_all and chosen == wanted
            if options.sweep and report.complete:
                state.set_note(sweep_note, "")
        report.requests = client.requests
    return report


class Listing:
    """Records in the state which topics are new, have changed, or have left the listing."""

    def __init__(
        self, forum: Forum, state: State, scope: Scope, notify: Callable[[str], None]
    ) -> None:
        self._forum = forum
        self._state = state
        self._scope = scope
        self._notify = notify
        self._seen: set[int] = set()

    def read(self, pages: Iterator[Page], options: FetchOptions) -> bool:
        """False if it stopped early, having found as many topics as the limit allows."""
        state, scope = self._state, self._scope
        note = f"listing of {scope.name} read up to"
        known_up_to = "" if options.sweep else state.note(note)
        newest, oldest, known_pages = "", "", 0
        for count, page in enumerate(pages, 1):
            self._record(page)
            if count % PAGES_BETWEEN_MESSAGES == 0:
                self._notify(f"Listing: {len(self._seen):,} topics so far.")
            if page.reaches and not newest:
                newest = max(topic.bumped_at for topic in page.topics if not topic.pinned)
            known_pages += bool(page.reaches and page.reaches < known_up_to)
            if page.is_last or (page.reaches and page.reaches < scope.since):
                break
            if known_pages == PAGES_LOOKED_BACK:
                oldest = page.reaches or known_up_to
                break
            limit = None if options.sweep else options.limit
            if limit is not None and len(state.to_download(scope)) >= limit:
                return False
        if count > known_pages + 1:
            self._read_bumped(newest)
        state.record_unlisted(scope, self._seen, newer_than=oldest)
        state.set_note(note, newest)
        return True

    def _read_bumped(self, newest: str) -> None:
        """A topic that got a reply during a long listing has jumped to a page already read."""
        for page in self._forum.listing(self._scope.category):
            self._record(page)
            if page.reaches is not None and page.reaches <= newest:
                return

    def _record(self, page: Page) -> None:
        self._seen.update(topic.id for topic in page.topics)
        # Not every forum names its subcategories, but its listing shows what they are.
        self._scope.category_ids.update(topic.category for topic in page.topics)
        self._state.record_listed(page.topics)


def _download(
    topic_ids: list[int],
    forum: Forum,
    folder: DumpFolder,
    report: FetchReport,
    advance: Callable[[], None],
) -> None:
    failures_in_a_row = 0
    for topic_id in topic_ids:
        try:
            topic = forum.topic(topic_id)
        except Disallowed:
            report.disallowed += 1
            folder.state.record_check(topic_id)
        except NoAnswer as error:
            report.failures[topic_id] = str(error)
            folder.state.record_check(topic_id, failed=True)
            failures_in_a_row += 1
            if failures_in_a_row == FAILURES_IN_A_ROW:
                raise RunStopped(
                    f"{FAILURES_IN_A_ROW} topics in a row failed. {error}\n"
                    "What was downloaded is kept. Fetch again to continue."
                ) from error
        else:
            # The file comes before the record of it, so a kill between them costs one request.
            if topic is None:
                report.gone += folder.save_as_gone(topic_id)
            else:
                folder.save(topic_id, topic)
                report.downloaded += 1
            folder.state.record_check(topic_id, gone=topic is None)
            failures_in_a_row = 0
        advance()
