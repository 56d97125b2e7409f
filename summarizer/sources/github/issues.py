"""GitHub issues: REST objects with their comments or timeline, and the output of `gh issue`."""

from dataclasses import replace

from summarizer.sources.github.posts import (
    address_of,
    comments_in,
    has_body,
    is_comment,
    is_cut_short,
    nodes_of,
    opens_thread,
    read_comment,
)
from summarizer.sources.github.threads import GitHubFormat, Record, read_opening, unread_comments
from summarizer.sources.interface import Found
from summarizer.sources.json_values import Json, as_number, as_object, as_text
from summarizer.sources.notices import Notice

GH_LIST_STOPS_AT = 100
# Under these names a list of bare texts is the comments. Under others it may be labels or ids.
COMMENT_KEYS = ("comments", "comment_data", "comments_data", "comment_list", "comments_list")


class GitHubIssues(GitHubFormat):
    """How an issue was closed is not read: nearly all say "completed", fixed or not."""

    platform = "github-issues"
    kind = "issues"
    expected = "GitHub issues"
    post_keys = ("issue_url", "author_association", "authorAssociation")

    def is_topic(self, value: Json) -> bool:
        return _is_issue(value) or _is_issue(_wrapped_issue(value))

    def is_post(self, value: Json) -> bool:
        # An event is claimed too, or the other issue that it may mention would be read.
        is_event = isinstance(value.get("event"), str) and ("actor" in value or "node_id" in value)
        return is_event or (is_comment(value) and address_of(value) is not None)

    def read(self, value: Json, source: str) -> Found:
        if self.is_topic(value):
            return self._read_issue(value, source)
        address = address_of(value)
        if address and address.kind == self.kind and is_comment(value):
            return self.keep(Record(source=source, address=address, comments=[read_comment(value)]))
        return [Notice(source, "a comment on a pull request")] if is_comment(value) else ()

    def _read_issue(self, value: Json, source: str) -> Found:
        issue = value if _is_issue(value) else _wrapped_issue(value)
        # Each backup tool has its own name for the list of comments, in the issue or beside it.
        fields = [*issue.items(), *([] if issue is value else value.items())]
        listed = [row for key, found in fields if key in COMMENT_KEYS for row in comments_in(found)]
        others = [
            row for key, found in fields if key not in COMMENT_KEYS for row in nodes_of(found)
        ]
        # An event from a webhook or from GH Archive has the issue beside one of its comments.
        in_event = _comment_of_event(value)
        rows = [row for row in (*listed, *others, in_event) if is_comment(row)]
        record = read_opening(issue, rows, source)
        has_pull_url = record.address and record.address.kind == "pull"
        if has_pull_url or issue.get("pull_request") is not None:
            return [Notice(source, "a pull request")]
        expected = _comments_expected(issue)
        record = replace(
            record,
            comments=list(map(read_comment, rows)),
            expected=expected,
            is_whole=len(rows) >= expected and not in_event,
        )
        if record.opening and value.get("action") == "deleted" and not in_event:
            record = replace(record, opening=record.opening._replace(hidden=True))
        number = issue.get("number")
        comments = [row for row in listed if "event" not in row]
        notices = unread_comments(comments, number, source)
        if _is_one_text(issue.get("comments")):
            detail = f"in #{as_number(number)}"
            notices.append(Notice(source, "comments are one text, not a list", detail, damage=True))
        return [*notices, *self.keep(record, number)]


def _is_issue(value: Json) -> bool:
    if not opens_thread(value) or not (has_body(value) or "comments" in value):
        return False
    address = address_of(value)
    return address.kind != "discussions" if address else "number" in value


def _wrapped_issue(value: Json) -> Json:
    """Backups save `{"issue": …, "events": […]}`, and pull requests in the same way."""
    return as_object(value.get("issue") or value.get("pull"))


def _comment_of_event(payload: Json) -> Json:
    comment = as_object(payload.get("comment"))
    return (
        comment | {"minimized": True} if comment and payload.get("action") == "deleted" else comment
    )


def _comments_expected(issue: Json) -> int:
    """Where comments may be lacking but the issue does not say how many, one more than it has."""
    comments = issue.get("comments")
    count = len(comments_in(comments))
    if isinstance(comments, dict):
        return as_number(comments.get("totalCount")) or count + is_cut_short(comments)
    if isinstance(comments, list):
        return count + (count == GH_LIST_STOPS_AT)
    return 1 if comments is None or _is_one_text(comments) else as_number(comments)


def _is_one_text(comments: object) -> bool:
    return any(map(str.isalpha, as_text(comments)))
