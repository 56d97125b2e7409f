"""The text of a thread's posts, with what an author only repeats set apart from their own words."""

import re
from collections.abc import Sequence

from summarizer.sources.copies import Markup, RawPost
from summarizer.sources.masking import clean, mask_secrets
from summarizer.sources.text import bbcode
from summarizer.sources.text.from_html import render
from summarizer.sources.text.mail import (
    ATTRIBUTION_SIZE,
    introduces_mail,
    with_trailing_mail_quoted,
)
from summarizer.sources.text.markers import CodeStash, quoted

# What copying from a rendered page loses or alters. Operators count: `a - b` corrects `a + b`.
UNCOPIED = re.compile(
    r"\]\([^\s()]{1,2000}+\)|\[image\]|:[a-z_]{2,40}+:|^```.*+|^[ >]*+(?:-|\d{1,3}\.) "
    r"""|^>++|[\s`"'“”‘’\[\]~.,?]++""",
    re.MULTILINE,
)
OMISSION = re.compile(r"\n|…|\.\.\.")
TYPED_QUOTE = re.compile(r"(?>^>.*+\n?)++", re.MULTILINE)
TYPED_PREFIX = re.compile(r"^[> ]++", re.MULTILINE)
SHORTEST_REPEAT = 8  # An output such as "False" recurs by chance.
# Both limits are in characters. They keep the work in proportion to the thread's length.
RECENT_SIZE = 200_000
SEARCH_BUDGET = 100_000_000  # For one post.


class EarlierPosts:
    """What an author may be repeating: the question, and the latest replies."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._question = ""
        self._recent = ""
        self._included = 0
        self._budget = SEARCH_BUDGET

    def contain(self, text: str) -> bool:
        """Every line must be there: a copy with one line changed is a correction."""
        if not self.texts:
            return False
        self._catch_up()
        lines = [line for line in map(_essence, OMISSION.split(mask_secrets(text))) if line]
        if sum(map(len, lines)) < SHORTEST_REPEAT:
            return False
        for line in lines:
            self._budget -= len(self._question) + len(self._recent)
            if self._budget < 0 or (line not in self._question and line not in self._recent):
                return False
        return True

    def _catch_up(self) -> None:
        if self._included < len(self.texts):
            added = list(map(_essence, self.texts[self._included :]))
            if not self._included:
                self._question = added.pop(0)
            self._recent = (self._recent + "".join(added))[-RECENT_SIZE:]
            self._included, self._budget = len(self.texts), SEARCH_BUDGET


def texts_of(posts: Sequence[RawPost], host: str, *, has_bbcode: bool) -> list[str]:
    earlier = EarlierPosts()
    for post in posts:
        earlier.texts.append(mask_secrets(_text_of(post, host, earlier, has_bbcode)))
    return earlier.texts


def _text_of(post: RawPost, host: str, earlier: EarlierPosts, has_bbcode: bool) -> str:
    body = post.body
    if post.markup is Markup.TEXT:
        return clean(body)
    if post.markup is Markup.MARKDOWN:
        from summarizer.sources.text.from_markdown import cook  # Few dumps need its parser.

        body = cook(clean(body))
    stash = CodeStash()
    text = render(body, host, stash, earlier.contain)
    if has_bbcode:
        text = bbcode.convert(text, stash)

    def as_in_email(lines: re.Match[str]) -> str:
        bare = TYPED_PREFIX.sub("", lines[0])
        before = lines.string[max(0, lines.start() - ATTRIBUTION_SIZE) : lines.start()]
        is_quotation = introduces_mail(before) or earlier.contain(stash.plain(bare))
        return quoted(bare) if is_quotation else lines[0]

    if "\n>" in text:
        text = TYPED_QUOTE.sub(as_in_email, text)
    return stash.finish(with_trailing_mail_quoted(text) if earlier.texts else text)


def _essence(text: str) -> str:
    return UNCOPIED.sub("", text).lower()
