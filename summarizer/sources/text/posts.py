"""The text of a thread's posts, with what an author only repeats set apart from their own words."""

import re
from collections.abc import Sequence

from summarizer.sources.copies import MARKDOWN, TEXT, RawPost
from summarizer.sources.masking import clean, mask_secrets
from summarizer.sources.text import bbcode
from summarizer.sources.text.from_html import render
from summarizer.sources.text.markers import CodeStash, quoted

# What copying from a rendered page loses or alters. Operators count: `a - b` corrects `a + b`.
UNCOPIED = re.compile(
    r"\]\([^\s()]{1,2000}+\)|\[image\]|:[a-z_]{2,40}+:|^```.*+|^[ >]*+(?:-|\d{1,3}\.) "
    r"""|^>++|[\s`"'“”‘’\[\]~.,?]++""",
    re.MULTILINE,
)
OMISSION = re.compile(r"\n|…|\.\.\.")
TYPED_QUOTE = re.compile(r"(?:^>.*+\n?)++", re.MULTILINE)
TYPED_PREFIX = re.compile(r"^[> ]++", re.MULTILINE)
SHORTEST_REPEAT = 8  # An output such as "False" recurs by chance.
SEARCH_BUDGET = 500_000_000  # Characters for one thread; keeps a hostile one from being quadratic.


class EarlierPosts:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self._essence = ""
        self._included = 0
        self._budget = SEARCH_BUDGET

    def contain(self, text: str) -> bool:
        """Every line must be there: a copy with one line changed is a correction."""
        if not self.texts or self._budget < 0:
            return False
        if self._included < len(self.texts):
            self._essence += "".join(map(_essence, self.texts[self._included :]))
            self._included = len(self.texts)
        lines = [line for line in map(_essence, OMISSION.split(mask_secrets(text))) if line]
        if sum(map(len, lines)) < SHORTEST_REPEAT:
            return False
        for line in lines:
            self._budget -= len(self._essence)
            if self._budget < 0 or line not in self._essence:
                return False
        return True


def texts_of(posts: Sequence[RawPost], host: str, *, has_bbcode: bool) -> list[str]:
    earlier = EarlierPosts()
    for post in posts:
        earlier.texts.append(mask_secrets(_text_of(post, host, earlier, has_bbcode)))
    return earlier.texts


def _text_of(post: RawPost, host: str, earlier: EarlierPosts, has_bbcode: bool) -> str:
    body = post.body
    if post.form == TEXT:
        return clean(body)
    if post.form == MARKDOWN:
        from summarizer.sources.text.from_markdown import (
            cook,  # Few dumps need the Markdown parser.
        )

        body = cook(clean(body))
    stash = CodeStash()
    text = render(body, host, stash, earlier.contain)
    if has_bbcode:
        text = bbcode.convert(text, stash)

    def as_in_email(lines: re.Match[str]) -> str:
        bare = TYPED_PREFIX.sub("", lines[0])
        return quoted(bare) if earlier.contain(stash.plain(bare)) else lines[0]

    return stash.finish(TYPED_QUOTE.sub(as_in_email, text) if "\n>" in text else text)


def _essence(text: str) -> str:
    return UNCOPIED.sub("", text).lower()
