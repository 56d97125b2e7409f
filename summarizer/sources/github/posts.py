"""An issue's or discussion's text, or a comment, under the field names of any of GitHub's APIs."""

import html
import re
from typing import Any, NamedTuple

from summarizer.sources.copies import Markup, RawPost
from summarizer.sources.github import boilerplate
from summarizer.sources.json_values import (
    Json,
    as_flag,
    as_list,
    as_name,
    as_number,
    as_object,
    as_text,
    as_time,
)
from summarizer.thread import digest

BODY_KEYS = ("body", "bodyHTML", "body_html", "bodyText", "body_text")
MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
APPROVING = ("+1", "heart", "hooray", "rocket", "THUMBS_UP", "HEART", "HOORAY", "ROCKET")
# A comment folded away for one of these reasons is still part of the conversation.
FOLDED_ONLY = ("resolved", "outdated")
DELETED_USERS = ("ghost", "app/")  # `gh` gives a deleted user as a bot without a name.
AUTHOR_KEYS = ("user", "author", "actor", "user_login", "author_login", "user.login", "username")
# The API's addresses are api.github.com/repos/…, or HOST/api/v3/repos/… on a company's own server.
URL = re.compile(
    r"https?://(?:api\.)?(?P<host>[\w.-]+(?::\d+)?)(?:(?:/api/v3)?/repos)?"
    r"/(?P<repository>[\w.-]+/[\w.-]+)/(?P<kind>issues|pull|discussions)s?/(?P<number>[1-9]\d{0,14})"
    r"/?(?:#(?P<anchor>[\w-]+))?"
)


class Address(NamedTuple):
    repository: str  # With its host.
    kind: str  # "issues", "pull" or "discussions".
    number: int
    anchor: str = ""

    @property
    def forum(self) -> str:
        """GitHub ignores the letter case of a repository's name."""
        return self.repository.lower()

    @property
    def url(self) -> str:
        anchor = f"#{self.anchor}" if self.anchor else ""
        return f"https://{self.repository}/{self.kind}/{self.number}{anchor}"


class Comment(NamedTuple):
    names: tuple[str, ...]  # Two copies of a comment share at least one of these.
    post: RawPost  # It gets its number once the whole thread is known.
    parent: tuple[str, ...] = ()
    hidden: bool = False
    by_bot: bool = False


def address_of(value: Json) -> Address | None:
    for key in ("html_url", "url", "issue_url"):
        if key in value and (url := URL.fullmatch(as_text(value[key]))):
            repository = f"{url['host']}/{url['repository']}"
            return Address(repository, url["kind"], int(url["number"]), url["anchor"] or "")
    return None


def has_body(value: Json) -> bool:
    return any(key in value for key in BODY_KEYS)


def is_comment(value: Json) -> bool:
    """A hidden comment may come without its text."""
    is_other_event = value.get("event", "commented") != "commented"
    return (has_body(value) or _is_hidden(value)) and not (opens_thread(value) or is_other_event)


def opens_thread(value: Json) -> bool:
    """A dump has only the fields that were asked for, and the title may not be among them."""
    return "title" in value or ("number" in value and has_body(value) and bool(address_of(value)))


def nodes_of(value: object) -> list[Json]:
    """The objects of a list or of a GraphQL connection."""
    connection = as_object(value)
    edges = [as_object(edge).get("node") for edge in as_list(connection.get("edges"))]
    nodes = as_list(value) or as_list(connection.get("nodes")) or edges
    return [node for node in nodes if isinstance(node, dict)]


def comments_in(value: object) -> list[Json]:
    """Some datasets key the comments by their ids, and some keep only each comment's text. The
    place in the list then stands for its id."""
    by_id = [item for item in as_object(value).values() if has_body(as_object(item))]
    items = as_list(value) or nodes_of(value) or by_id
    return [
        {"body": item, "id": f"place {place}"} if isinstance(item, str) else as_object(item)
        for place, item in enumerate(items)
    ]


def is_cut_short(value: object) -> bool:
    """Whether a GraphQL connection says that it has more than this page."""
    connection = as_object(value)
    page = as_object(connection.get("pageInfo"))
    more = as_flag(page.get("hasNextPage")) or as_flag(page.get("hasPreviousPage"))
    return more or as_number(connection.get("totalCount")) > len(nodes_of(value))


def names_of(value: Json) -> tuple[str, ...]:
    """A query need not ask for ids, and then the time and the text identify a comment."""
    address = address_of(value)
    ids = [address and address.anchor, value.get("id"), value.get("node_id")]
    created = _field(value, "created_at", "createdAt")
    content = created and has_body(value) and digest([as_time(created), _field(value, *BODY_KEYS)])
    return tuple(str(name) for name in (*ids, content) if name)


def read_comment(value: Json, parent: tuple[str, ...] = ()) -> Comment:
    user = _field(value, *AUTHOR_KEYS)
    if (login := as_name(user)) in DELETED_USERS:
        user, login = None, ""
    address = address_of(value)
    body, markup = _body(value)
    post = RawPost(
        number=0,
        id=address.anchor if address else "",
        updated_at=as_time(_field(value, "updated_at", "updatedAt", "lastEditedAt")),
        markup=markup,
        body=body,
        author=login,
        created_at=as_time(_field(value, "created_at", "createdAt")),
        likes=_likes(value),
        staff=_field(value, "author_association", "authorAssociation") in MAINTAINERS,
        url=address.url if address and address.anchor else "",
        given_digest=digest(_field(value, *BODY_KEYS))[:16],
    )
    return Comment(
        names=names_of(value) or (digest([login, body, parent]),),
        post=post,
        parent=parent or names_of(as_object(value.get("replyTo"))),
        hidden=_is_hidden(value),
        by_bot=boilerplate.is_bot(as_object(user), login, body),
    )


def _body(value: Json) -> tuple[str, Markup]:
    if isinstance(markdown := value.get("body"), str):
        return boilerplate.without_mail_footer(markdown.replace("\r\n", "\n")), Markup.MARKDOWN
    if isinstance(rendered := _field(value, "bodyHTML", "body_html"), str):
        return boilerplate.without_decoration(rendered), Markup.HTML
    text = _field(value, "bodyText", "body_text")
    return html.escape(text) if isinstance(text, str) else "", Markup.HTML


def _is_hidden(value: Json) -> bool:
    reason = as_text(
        as_object(value.get("minimized")).get("reason") or value.get("minimizedReason")
    )
    minimised = as_flag(value.get("minimized")) or as_flag(value.get("isMinimized"))
    return as_flag(value.get("deletedAt")) or (minimised and reason.lower() not in FOLDED_ONLY)


def _likes(value: Json) -> int:
    reactions = as_object(value.get("reactions"))
    counts = [reactions.get(name) for name in APPROVING] + [
        as_object(_field(group, "reactors", "users")).get("totalCount")
        for group in nodes_of(value.get("reactionGroups"))
        if group.get("content") in APPROVING
    ]
    return sum(map(as_number, [*counts, value.get("upvoteCount")]))


def _field(value: Json, *spellings: str) -> Any:
    return next((value[key] for key in spellings if value.get(key) is not None), None)
