"""The Stack Exchange data dump: Posts.xml, with Comments.xml and Users.xml if they are there."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from summarizer.sources import limits
from summarizer.sources.copies import Copy
from summarizer.sources.interface import Format, Found, Wanted
from summarizer.sources.json_values import as_number, as_text
from summarizer.sources.notices import Notice
from summarizer.sources.parts import Parts
from summarizer.sources.stack_exchange import sites
from summarizer.sources.stack_exchange.rows import Row, read_rows
from summarizer.sources.stack_exchange.threads import (
    ANSWER,
    QUESTION,
    build_thread,
    is_planted,
    newest_rows,
    tags_of,
)
from summarizer.thread import Thread

START = re.compile(
    r"[\s\ufeff]*+(?:<\?xml[^>]*+>\s*+)?(?><!--.*?-->\s*+)*+(?P<doctype><!DOCTYPE\s(?!html).*?)?"
    r"<(?P<table>posts|comments|users|postlinks|posthistory|votes|badges|tags)"
    r"(?:\s[^<>]*+|/)?>\s*+(?:<row\s|</|<!--|\Z)",
    re.DOTALL | re.IGNORECASE,
)
SOURCE = " source"  # No attribute can have this name.


class IdSet:
    """A bit for each id: Stack Overflow's 80 million posts take 10 MB."""

    LARGEST = 1 << 28

    def __init__(self) -> None:
        self._bits = bytearray()

    def __contains__(self, number: int) -> bool:
        return number >> 3 < len(self._bits) and bool(self._bits[number >> 3] & 1 << (number & 7))

    def add(self, number: int) -> None:
        """Ignores an id past the largest, which only means that its rows are dropped later."""
        if number < self.LARGEST:
            self._bits.extend(bytes(max(0, (number >> 3) + 1 - len(self._bits))))
            self._bits[number >> 3] |= 1 << (number & 7)


class OverLimit(Exception):
    def __init__(self, notice: Notice) -> None:
        self.notice = notice


class ThreadRows:
    """Loads one thread's rows, and stops at the first that takes it past a limit."""

    def __init__(self, question_id: int) -> None:
        self._question_id = question_id
        self._posts = 0
        self._size = 0

    def load(self, rows: Iterable[Row]) -> list[Row]:
        loaded, ids = [], set()
        for row in rows:
            loaded.append(row)
            self._posts += row["Id"] not in ids  # Several dumps may each have the row.
            ids.add(row["Id"])
            self._size += sum(map(len, row.values()))
            if self._posts > limits.POSTS:
                raise OverLimit(limits.too_many_posts(self._question_id, row[SOURCE]))
            if self._size > limits.ALL_COPIES_SIZE:
                raise OverLimit(limits.too_large(self._question_id, row[SOURCE]))
        return loaded


class StackExchange(Format):
    platform = "stackexchange"
    expected = "Posts.xml of the Stack Exchange dump"
    votes_follow_marks = True

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._posts: Parts[Row] = Parts()  # Under the id of their question.
        self._comments: Parts[Row] = Parts()  # Under the id of their post.
        self._names: Parts[str] = Parts()
        self._unwanted: defaultdict[str, IdSet] = defaultdict(IdSet)
        self._wanted: defaultdict[str, IdSet] = defaultdict(IdSet)  # Questions with a wanted tag.
        self._unplaced: Counter[str] = Counter()  # By file, the comments that no thread has taken.
        self._sites_with_comments: set[str] = set()
        self._damaged: set[tuple[str, str]] = set()  # The sites and tables that have lost rows.

    def claims_file(self, name: str, head: str) -> bool:
        return bool(START.match(head))

    def read_file(self, name: str, text: Iterator[str]) -> Found:
        head = next(text)
        start = START.match(head)
        table = start["table"].lower() if start else ""
        keep = {"posts": self._post, "comments": self._comment, "users": self._user}.get(table)
        if start and start["doctype"]:
            yield Notice(
                name, "XML with a DOCTYPE was refused", "real dumps have none", damage=True
            )
        elif keep is None:
            yield Notice(name, "a Stack Exchange table that holds no threads")
        else:
            site = sites.site_of(name)
            if table == "comments":
                self._sites_with_comments.add(site)
            for row in read_rows(name, chain([head], text)):
                if isinstance(row, Notice):
                    self._damaged.add((site, table))
                    yield row
                elif as_number(row.get("Id")):
                    yield from keep(site, row | {SOURCE: name})
                elif table != "users":  # The site's own account has the id -1.
                    yield Notice(name, "a row has no Id", damage=True)

    def _post(self, site: str, row: Row) -> Iterator[Notice]:
        kind, number = row.get("PostTypeId"), as_number(row["Id"])
        question = number if kind == QUESTION else as_number(row.get("ParentId"))
        unwanted, wanted = self._unwanted[site], self._wanted[site]
        if kind not in (QUESTION, ANSWER):
            yield Notice(row[SOURCE], "a post that is no question or answer, such as a tag's wiki")
        elif kind == ANSWER and is_planted(row):
            yield Notice(row[SOURCE], "an answer that was planted in the dump", f"post {number}")
        elif kind == QUESTION and not (question in wanted or self._has_wanted_tag(row)):
            self.filtered_out += number not in unwanted
            unwanted.add(number)
        elif kind == ANSWER and self._is_unwanted(site, question):
            unwanted.add(number)
        else:
            if self.wanted.tags and kind == QUESTION:
                wanted.add(number)
            self._posts.add(site, question, row)

    def _has_wanted_tag(self, question: Row) -> bool:
        """A deleted question has lost its tags, and must be withdrawn all the same."""
        if not self.wanted.tags or "DeletionDate" in question:
            return True
        if as_number(question["Id"]) in self.wanted.stored_ids:
            return True
        return any(tag.casefold() in self.wanted.tags for tag in tags_of(question))

    def _is_unwanted(self, site: str, post: int) -> bool:
        """Another dump of the site may have the question with other tags."""
        return post in self._unwanted[site] and post not in self._wanted[site]

    def _comment(self, site: str, row: Row) -> Iterable[Notice]:
        if not self._is_unwanted(site, post := as_number(row.get("PostId"))):
            self._comments.add(site, post, row)
            self._unplaced[row[SOURCE]] += 1
        return ()

    def _user(self, site: str, row: Row) -> Iterable[Notice]:
        self._names.add(site, as_number(row["Id"]), as_text(row.get("DisplayName")))
        return ()

    def finish(self) -> Found:
        # With --tag or past a limit, comments are left over for a reason that is already known.
        all_were_placed = not self.wanted.tags
        for site, number, group in self._posts.groups():
            try:
                yield from self._found(site, number, group)
            except OverLimit as over:
                all_were_placed = False
                yield over.notice
        for source, count in (+self._unplaced).items() if all_were_placed else ():
            yield Notice(source, "a comment whose post is not in the dump", count=count)

    def _found(self, site: str, number: int, group: Iterator[Row]) -> Found:
        rows = ThreadRows(number)
        posts = _current_posts(rows.load(group))
        question = next((row for row in posts if row["PostTypeId"] == QUESTION), None)
        if question:
            copy, match = self._thread(site, question, posts, rows), self.wanted.match
            if not match or copy.gone or number in self.wanted.stored_ids or copy.matches(match):
                yield copy
            else:
                self.filtered_out += 1
        elif number not in self._unwanted[site]:
            cause = "answers whose question is not in the dump"
            yield Notice(posts[0][SOURCE], cause, f"question {number}")

    def _thread(self, site: str, question: Row, posts: list[Row], rows: ThreadRows) -> Copy:
        answers = [row for row in posts if row is not question]
        lacks_posts = self._lacks_rows(site, "posts", answers, question.get("AnswerCount"))
        comments = []
        for post in posts if site in self._sites_with_comments else ():
            loaded = rows.load(self._comments.get(site, as_number(post["Id"])))
            self._unplaced.subtract(row[SOURCE] for row in loaded)
            found = newest_rows(loaded)
            lacks_posts |= self._lacks_rows(site, "comments", found, post.get("CommentCount"))
            comments += found
        number, forum = as_number(question["Id"]), "" if site.startswith(" ") else site
        copy = Copy(number, question[SOURCE], forum, platform=self.platform, partial=lacks_posts)
        return build_thread(
            copy._replace(without_comments=site not in self._sites_with_comments),
            question,
            answers + comments,
            lambda user: max(self._names.get(site, user), default=""),
        )

    def _lacks_rows(self, site: str, table: str, found: list[Row], count: str | None) -> bool:
        """With no count to go by, a row that damage has cost would pass for a deleted post."""
        return (site, table) in self._damaged if count is None else len(found) < as_number(count)

    def close(self) -> None:
        for parts in (self._posts, self._comments, self._names):
            parts.close()

    @staticmethod
    def with_addresses(thread: Thread) -> Thread:
        return sites.with_addresses(thread)


def _current_posts(rows: list[Row]) -> list[Row]:
    """An answer that only an older dump has was deleted, if the newest dump of the question has
    all the answers that it counts."""
    posts = newest_rows(rows)
    question = next((row for row in posts if row["PostTypeId"] == QUESTION), {})
    sources = {row[SOURCE] for row in rows if row | {SOURCE: ""} == question | {SOURCE: ""}}
    listed = {row["Id"] for row in rows if row[SOURCE] in sources}
    if "AnswerCount" not in question or len(listed) <= as_number(question["AnswerCount"]):
        return posts
    return [row for row in posts if row["Id"] in listed]
