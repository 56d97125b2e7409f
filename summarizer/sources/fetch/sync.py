"""One fetch: reads the lists to learn what has changed, then downloads that."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from summarizer.sources.fetch.address import ForumAddress
from summarizer.sources.fetch.client import ForumClient
from summarizer.sources.fetch.download import Download, FetchReport, is_private
from summarizer.sources.fetch.folder import DumpFolder, open_folder
from summarizer.sources.fetch.forum import LATEST, Forum
from summarizer.sources.fetch.listing import Listing
from summarizer.sources.fetch.state import Scope

logger = logging.getLogger(__name__)

Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


@dataclass(frozen=True, kw_only=True)
class FetchOptions:
    categories: tuple[str, ...] = ()
    since: str = ""
    limit: int | None = None
    rpm: float | None = None
    sweep: bool = False
    include_private: bool = False
    confirm_gone: bool = False


def fetch(
    address: ForumAddress,
    out: Path,
    options: FetchOptions,
    *,
    credentials: dict[str, str],
    progress: Progress,
) -> FetchReport:
    report = FetchReport(address.forum)
    named = options.categories or ((address.category,) if address.category else ())
    with closing(ForumClient(address, credentials, rpm=options.rpm)) as client:
        forum = Forum(client)
        # No folder is made for an address that is no forum's, or for a category that it lacks.
        forum.check_access()
        routes = [forum.route_of(category) for category in named] or [LATEST]
        ids = {found.id for found in map(forum.categories.find, named) if found}
        scope = Scope(named, options.since, forum.categories.with_descendants(ids))
        with open_folder(out, address.forum) as folder:
            folder.state.match_files(folder.saved_ids())
            Sync(forum, folder, scope, options).run(routes, report, progress)
        report.requests = client.requests
    return report


class Sync:
    def __init__(
        self, forum: Forum, folder: DumpFolder, scope: Scope, options: FetchOptions
    ) -> None:
        self._forum = forum
        self._folder = folder
        self._state = folder.state
        self._scope = scope
        self._options = options
        self._sweep_note = f"sweep of {scope.name} began"

    def run(self, routes: list[str], report: FetchReport, progress: Progress) -> None:
        forum, state, scope, options = self._forum, self._state, self._scope, self._options
        listing = Listing(forum, state, scope, sweep=options.sweep, enough=self._has_enough)
        listed_all = listing.read(routes, self._category_routes())
        report.errors += listing.errors
        if not forum.categories.by_id:
            logger.warning("The forum does not name its categories, so muted ones may be missing.")
            listed_all = False

        left_out = self._sort_out_private()
        report.private = len(left_out)
        due = state.to_download(scope, checked_before=self._sweep_began())
        wanted = [topic_id for topic_id in due if topic_id not in left_out]
        total = len(wanted[: options.limit])
        logger.info(f"Topics to download: {total:,}.")
        download = Download(
            forum, self._folder, listing, report, include_private=options.include_private
        )
        with progress(total) as advance:
            tried_all = download.run(wanted, options.limit, advance)
        download.record_gone(state.positions(scope), routes[0], confirmed=options.confirm_gone)

        if options.sweep and tried_all:
            state.set_note(self._sweep_note, "")
        gaps = report.failures or report.disallowed or report.unconfirmed or download.outdated
        report.complete = listed_all and tried_all and not gaps

    def _category_routes(self) -> dict[int, str]:
        categories, scope = self._forum.categories, self._scope
        ids = scope.category_ids if scope.categories else set(categories.by_id)
        if not self._options.include_private:
            ids = ids - categories.restricted
        return {number: categories.by_id[number].route for number in sorted(ids)}

    def _has_enough(self) -> bool:
        """A sweep reads the whole of each list, since that is how it learns what has left them."""
        if self._options.limit is None or self._options.sweep:
            return False
        new = set(self._state.never_checked(self._scope))
        if not self._options.include_private:
            new -= set(self._private())
        return len(new) > self._options.limit

    def _private(self) -> list[int]:
        return self._state.private(self._scope, self._forum.categories.restricted)

    def _sort_out_private(self) -> set[int]:
        """Returns the private topics that need no request. One that is saved as public, or saved
        but no longer wanted, becomes due, so that the forum's own word on it decides."""
        include = self._options.include_private
        private = self._private()
        saved = set(filter(self._folder.holds_text, private))
        self._state.record_due(
            topic_id
            for topic_id in saved
            if not (include and is_private(self._folder.read(topic_id)))
        )
        return set() if include else set(private) - saved

    def _sweep_began(self) -> float:
        """A sweep that was cut short goes on, so its start is kept until it ends."""
        if not self._options.sweep:
            return 0
        if not self._state.note(self._sweep_note):
            self._state.set_note(self._sweep_note, str(time.time()))
        return float(self._state.note(self._sweep_note))
