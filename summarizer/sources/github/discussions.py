"""GitHub discussions as the GraphQL API gives them, with nested replies and the chosen answer."""

from dataclasses import replace

from summarizer.sources.github.posts import (
    address_of,
    comments_in,
    has_body,
    is_cut_short,
    names_of,
    nodes_of,
    opens_thread,
    read_comment,
)
from summarizer.sources.github.threads import GitHubFormat, Record, read_opening, unread_comments
from summarizer.sources.interface import Found
from summarizer.sources.json_values import Json, as_flag, as_number, as_object, as_text

OWN_KEYS = frozenset(["answer", "answerChosenAt", "isAnswered", "category", "upvoteCount"])


class GitHubDiscussions(GitHubFormat):
    platform = "github-discussions"
    kind = "discussions"
    expected = "GitHub discussions from GraphQL"
    post_keys = ("bodyHTML", "isAnswer", "upvoteCount")
    votes_follow_marks = True

    def is_topic(self, value: Json) -> bool:
        in_graphql_shape = "number" in value or isinstance(value.get("comments"), dict)
        if not (opens_thread(value) and in_graphql_shape):
            return False
        if address := address_of(value):
            return address.kind == self.kind
        comments = nodes_of(value.get("comments"))
        has_own_keys = not OWN_KEYS.isdisjoint(value) or any("isAnswer" in c for c in comments)
        return has_own_keys and has_body(value)

    def is_post(self, value: Json) -> bool:
        """A comment or reply from a further page, which was asked for apart from its thread."""
        address = address_of(value) if has_body(value) else None
        return address is not None and address.kind == self.kind and bool(address.anchor)

    def read(self, value: Json, source: str) -> Found:
        if not self.is_topic(value):
            record = Record(source=source, address=address_of(value), comments=[])
            return self.keep(_with_comments(record, [value]))
        connection = value.get("comments")
        rows = comments_in(connection)
        record = _with_comments(read_opening(value, rows, source), rows)
        # The counts are of one level each, so what each list lacks is added to what they hold.
        lists = [connection, *(row.get("replies") for row in rows)]
        lacking = sum(map(_lacking, lists)) + (connection is None)
        record = replace(
            record,
            category=as_text(as_object(value.get("category")).get("name")),
            expected=len(record.comments) + lacking,
            is_whole=not lacking and _says_its_length(connection),
        )
        number = value.get("number")
        unread = unread_comments(rows, number, source)
        return [*unread, *self.keep(_with_answer(record, value), number)]


def _with_comments(record: Record, rows: list[Json]) -> Record:
    comments, answer = [], None
    for row in rows:
        parent = read_comment(row)
        replies = [(it, read_comment(it, parent.names)) for it in comments_in(row.get("replies"))]
        for value, comment in [(row, parent), *replies]:
            comments.append(comment)
            if as_flag(value.get("isAnswer")):
                answer = comment.names
    return replace(record, comments=comments, answer=answer)


def _with_answer(record: Record, discussion: Json) -> Record:
    """`answer` repeats one of the comments. It becomes a mark on that one, and never a post of
    its own that would give the answer away in an eval."""
    answer = as_object(discussion.get("answer"))
    names = names_of(answer)
    if not names:
        says_none = "answer" in discussion and not record.answer
        return replace(record, answer=()) if says_none else record
    is_listed = any(set(names) & set(comment.names) for comment in record.comments)
    unlisted = [] if is_listed or not has_body(answer) else [answer]
    comments = record.comments + _with_comments(record, unlisted).comments
    return replace(record, comments=comments, answer=names)


def _lacking(connection: object) -> int:
    total = as_number(as_object(connection).get("totalCount"))
    return max(total - len(nodes_of(connection)), 0) if total else is_cut_short(connection)


def _says_its_length(connection: object) -> bool:
    """The last page of a list looks like the whole list unless the total was asked for."""
    return "totalCount" in as_object(connection)
