"""The text of a thread's posts, with what an author only repeats set apart from their own words."""

import re
from collections.abc import Sequence

from summarizer.sources.copies import Markup, RawPost
from summarizer.sources.masking import clean, mask_secrets
from summarizer.sources.text import bbcode
from summarizer.sources.text.from_html import render
from summarizer.sources.text.markers import CodeStash, quoted
from summarizer.sources.text.quotations import (
    ATTRIBUTION_SIZE,
    EarlierPosts,
    introduces_mail,
    with_trailing_mail_quoted,
)

TYPED_QUOTE = re.compile(r"(?>^>.*+\n?)++", re.MULTILINE)
TYPED_PREFIX = re.compile(r"^[> ]++", re.MULTILINE)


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
