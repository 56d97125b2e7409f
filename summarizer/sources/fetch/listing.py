"""Reads a forum's lists, and records which topics are new, have changed, or have left them.

The list of latest topics leaves out muted categories, and a category's list its muted children, so
every category's own list is read as well.
"""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass

from summarizer.sources.fetch.client import Disallowed, NoAnswer
from summarizer.sources.fetch.forum import Forum, ListedTopic, Page
from summarizer.sources.fetch.state import Position, Scope, State

logger = logging.getLogger(__name__)

# Accepting an answer or deleting a topic moves nothing up a list. Both mostly happen to recent
# topics, so a refresh reads this many pages of topics that it has already seen.
PAGES_LOOKED_BACK = 3
PAGES_BETWEEN_MESSAGES = 100
MOST_PASSES = 4


@dataclass
class Pass:
    """One reading of a list."""

    newest: str = ""  # The time of its newest topic.
    oldest: str = ""  # The time at which it stopped, or nothing if it read to the end.
    found_new_topics: bool = False


class EnoughTopics(Exception):
    """The lists have shown as many new topics as the fetch may download."""


class Listing:
    def __init__(
        self, forum: Forum, state: State, scope: Scope, *, sweep: bool, enough: Callable[[], bool]
    ) -> None:
        self.shown: dict[int, ListedTopic] = {}
        self.errors: list[str] = []
        self._forum = forum
        self._state = state
        self._scope = scope
        self._sweep = sweep
        self._enough = enough
        self._known = state.known_ids()
        self._pages_read = 0

    def read(self, main_routes: list[str], category_routes: dict[int, str]) -> bool:
        """Whether every topic in the scope is now known."""
        passes: dict[str, Pass] = {}
        errors: dict[str, str] = {}
        for route in dict.fromkeys([*main_routes, *category_routes.values()]):
            try:
                passes[route] = self._read_until_settled(route)
            except EnoughTopics:
                return False
            except Disallowed:
                logger.warning("robots.txt forbids the list %s, so topics may be missing.", route)
            except NoAnswer as error:
                errors[route] = f"Topics may be missing. {error}"
        # The categories' lists show all that the main ones do, unless a category is unknown.
        shown_categories = {topic.category for topic in self.shown.values()}
        covered = category_routes and shown_categories <= self._forum.categories.by_id.keys()
        needed = {*category_routes.values(), *([] if covered else main_routes)}
        self.errors = [error for route, error in errors.items() if route in needed]
        self._record_missing(passes, main_routes, category_routes)
        for route, done in passes.items():
            self._state.set_note(self._note(route), done.newest)
        return needed <= passes.keys()

    def shows_now(self, topic_id: int, position: Position, main_route: str) -> bool:
        """Asks the forum again, since a topic may have been deleted after the lists were read."""
        category = self._forum.categories.by_id.get(position.category)
        is_open = category and category.id not in self._forum.categories.restricted
        route = category.route if category and is_open else main_route
        for page in self._forum.pages(route, starting_at=position.bumped_at):
            if any(topic.id == topic_id for topic in page.topics):
                return True
            if page.reaches_before(position.bumped_at):
                break
        return False

    def _read_until_settled(self, route: str) -> Pass:
        """A topic that is deleted or bumped during a reading moves others onto pages already read.
        So a list that shows new topics past its first page is read again, until it shows none."""
        for _ in range(MOST_PASSES):
            done = self._read_once(route)
            if not done.found_new_topics:
                return done
        raise NoAnswer(f"The list {route} showed other topics each time that it was read.")

    def _read_once(self, route: str) -> Pass:
        known_up_to = "" if self._sweep else self._state.note(self._note(route))
        done, known_pages = Pass(), 0
        for number, page in enumerate(self._forum.pages(route)):
            new = {topic.id for topic in page.topics} - self._known
            done.found_new_topics |= bool(new and number)
            done.newest = done.newest or max(page.times, default="")
            self._record(page)
            known_pages += page.reaches_before(known_up_to)
            if known_pages == PAGES_LOOKED_BACK:
                done.oldest = page.times[-1]
                break
            if page.reaches_before(self._scope.since):
                break
            if self._enough():
                raise EnoughTopics
        return done

    def _record(self, page: Page) -> None:
        self.shown |= {topic.id: topic for topic in page.topics}
        self._known |= {topic.id for topic in page.topics}
        # Not every forum names its subcategories, but its lists show what they are.
        self._scope.category_ids.update(topic.category for topic in page.topics)
        self._state.record_listed(page.topics)
        self._pages_read += 1
        if self._pages_read % PAGES_BETWEEN_MESSAGES == 0:
            logger.info(f"Listing: {self._pages_read:,} pages, {len(self.shown):,} topics so far.")

    def _record_missing(
        self, passes: dict[str, Pass], main_routes: list[str], category_routes: dict[int, str]
    ) -> None:
        def was_expected(position: Position) -> bool:
            own = category_routes.get(position.category)
            return all(
                route in passes and position.bumped_at > passes[route].oldest
                for route in ([own] if own else main_routes)
            )

        self._state.record_missing(
            topic_id
            for topic_id, position in self._state.positions(self._scope).items()
            if topic_id not in self.shown and was_expected(position)
        )

    def _note(self, route: str) -> str:
        return f"listing of {json.dumps([route, self._scope.since])} read up to"
