"""Downloads topics into the dump folder, and decides which of them are gone."""

from collections.abc import Callable
from dataclasses import dataclass, field

from summarizer.messages import counted
from summarizer.sources.fetch.client import Disallowed, NoAnswer
from summarizer.sources.fetch.folder import DumpFolder
from summarizer.sources.fetch.forum import Denial, Forum
from summarizer.sources.fetch.listing import Listing
from summarizer.sources.fetch.state import Position
from summarizer.sources.json_values import Json, as_list, as_number

FAILURES_IN_A_ROW = 5
TOPICS_TRIED_AS_PROOF = 3
# More topics than both of these are more likely a fault of the forum's than its moderators' work.
MOST_GONE = 20
LARGEST_SHARE_GONE = 0.1
CANNOT_READ = (
    "Other topics that the forum lists cannot be read either. If you use an API key, check that "
    "its scope allows reading topics."
)


@dataclass
class FetchReport:
    forum: str
    downloaded: int = 0
    gone: int = 0
    private: int = 0
    disallowed: int = 0
    failures: dict[int, str] = field(default_factory=dict)
    unconfirmed: list[int] = field(default_factory=list)  # Topics that seem gone, but are kept.
    errors: list[str] = field(default_factory=list)
    complete: bool = False
    requests: int = 0


def is_private(topic: Json) -> bool:
    return topic.get("visible") is False or topic.get("read_restricted") is True


class Download:
    def __init__(
        self,
        forum: Forum,
        folder: DumpFolder,
        listing: Listing,
        report: FetchReport,
        *,
        include_private: bool,
    ) -> None:
        self.outdated: set[int] = set()  # Topics that came without a post they are known to have.
        self._forum = forum
        self._folder = folder
        self._state = folder.state
        self._listing = listing
        self._report = report
        self._include_private = include_private
        self._denials: dict[int, Denial] = {}
        self._last_read: list[int] = []
        self._checked = 0

    def run(self, topic_ids: list[int], limit: int | None, advance: Callable[[], None]) -> bool:
        """Whether every topic was tried. Failures do not count towards the limit, or a few broken
        topics could use it up every night."""
        failures_in_a_row = 0
        for topic_id in topic_ids:
            if self._checked == limit:
                return False
            self._try(topic_id)
            advance()
            refused_though_listed = topic_id in self._denials and topic_id in self._listing.shown
            failed = topic_id in self._report.failures or refused_though_listed
            failures_in_a_row = failures_in_a_row + 1 if failed else 0
            if failures_in_a_row == FAILURES_IN_A_ROW:
                if not self._can_read_others():
                    self._fail_denials(CANNOT_READ)
                    self._report.errors.append(
                        f"{FAILURES_IN_A_ROW} topics in a row failed, so the fetch stopped. "
                        f"{CANNOT_READ}"
                    )
                    return False
                failures_in_a_row = 0
        return True

    def record_gone(self, positions: dict[int, Position], route: str, *, confirmed: bool) -> None:
        """Denials are believed only at the end, when their number and the lists can be checked."""
        if not self._denials:
            return
        self._forum.check_access()
        forbidden = any(denial.reason == "forbidden" for denial in self._denials.values())
        if forbidden and self._listing.shown and not self._can_read_others():
            self._fail_denials(CANNOT_READ)
        for topic_id in self._denials.keys() & positions.keys():
            try:
                if self._listing.shows_now(topic_id, positions[topic_id], route):
                    self._fail(topic_id, "The forum lists it, but refuses to show it.")
            except (NoAnswer, Disallowed) as error:
                self._fail(topic_id, f"It seems gone, but its list cannot be checked. {error}")
        if not confirmed and len(self._denials) > max(
            MOST_GONE, LARGEST_SHARE_GONE * self._checked
        ):
            self._report.unconfirmed = sorted(self._denials)
            self._report.errors.append(
                f"{len(self._denials):,} of the {counted(self._checked, 'topic')} checked seem to "
                f"be gone, such as topic {min(self._denials)}. That is so many that none was "
                "recorded. If the forum has really removed them, fetch again with --confirm-gone."
            )
            return
        for topic_id, denial in self._denials.items():
            self._save_as_gone(topic_id, denial.reason)

    def _try(self, topic_id: int) -> None:
        try:
            topic = self._forum.topic(topic_id)
        except Disallowed:
            self._report.disallowed += 1
            self._state.record_check(topic_id, still_due=True)
            return
        except NoAnswer as error:
            self._fail(topic_id, str(error))
            return
        self._checked += 1
        if not isinstance(topic, Denial):
            self._last_read = [topic_id]
            self._save(topic_id, topic)
        elif self._folder.read(topic_id).get("gone") and topic_id not in self._listing.shown:
            self._state.record_check(topic_id)
        else:
            self._denials[topic_id] = topic
            self._state.record_check(topic_id, still_due=True)

    def _save(self, topic_id: int, topic: Json) -> None:
        """The file comes before the record of it, so a kill between them costs one request."""
        # With a staff key, Discourse serves deleted topics and those turned into messages.
        if topic.get("deleted_at") or topic.get("archetype") == "private_message":
            self._save_as_gone(topic_id, "deleted" if topic.get("deleted_at") else "private")
        elif is_private(topic) and not self._include_private:
            if self._folder.holds_text(topic_id):
                self._folder.save_as_gone(topic_id, "private")
            self._report.private += 1
            self._state.record_private(
                topic_id,
                category=as_number(topic.get("category_id")),
                unlisted=topic.get("visible") is False,
            )
        else:
            if self._lacks_posts(topic_id, topic):
                self.outdated.add(topic_id)
            self._folder.save(topic_id, topic)
            self._report.downloaded += 1
            self._state.record_check(topic_id, still_due=topic_id in self.outdated)

    def _lacks_posts(self, topic_id: int, topic: Json) -> bool:
        """A cache may serve a topic as it was before the reply that the list already counts."""
        listed, stream = self._listing.shown.get(topic_id), topic["post_stream"]
        behind_list = listed and 0 < as_number(topic.get("posts_count")) < listed.posts_count
        return bool(behind_list) or len(stream["posts"]) < len(as_list(stream.get("stream")))

    def _save_as_gone(self, topic_id: int, reason: str) -> None:
        if not self._folder.read(topic_id).get("gone"):
            self._folder.save_as_gone(topic_id, reason)
            self._report.gone += 1
        self._state.record_missing([topic_id])
        self._state.record_check(topic_id)

    def _can_read_others(self) -> bool:
        """Tells a few broken topics from a forum, proxy or key that lets none be read."""
        self._forum.check_access()
        unread = self._report.failures.keys() | self._denials.keys()
        others = [topic_id for topic_id in reversed(self._listing.shown) if topic_id not in unread]
        return any(map(self._forum.can_read, [*self._last_read, *others][:TOPICS_TRIED_AS_PROOF]))

    def _fail_denials(self, cause: str) -> None:
        for topic_id in list(self._denials):
            self._fail(topic_id, f"The forum refuses it. {cause}")

    def _fail(self, topic_id: int, cause: str) -> None:
        self._denials.pop(topic_id, None)
        self._report.failures[topic_id] = cause
        self._state.record_check(topic_id, still_due=True)
