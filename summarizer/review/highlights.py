"""Which words to mark: an entry's evidence, its error lines and what its doubts quote."""

import re
from collections import defaultdict
from collections.abc import Iterable

from summarizer.entry import Doubt, Entry
from summarizer.review.form import as_text
from summarizer.review.markup import Highlight
from summarizer.thread import Thread

QUOTED = re.compile("“(.+)”", re.DOTALL)


def doubted_words(doubts: Iterable[Doubt], field: str) -> list[Highlight]:
    return [
        ("doubt", words) for doubt in doubts if doubt.field == field and (words := _quoted(doubt))
    ]


def in_posts(entry: Entry, thread: Thread) -> dict[int, list[Highlight]]:
    by_post: dict[int, list[Highlight]] = defaultdict(list)
    for item in entry.evidence:
        by_post[item.post].append((item.field, item.quote))
    for error in entry.errors:
        by_post[error.post].append(("error", error.text))
    for doubt in entry.doubts:
        # A doubt quotes either the entry's own words or the words of a post that tell against it.
        own = as_text(entry.fields.get(doubt.field, getattr(entry, doubt.field, None)))
        if (words := _quoted(doubt)) and words not in _spaced(own):
            for post in thread.posts:
                if words in _spaced(post.own_text):
                    by_post[post.number].append(("doubt", words))
    return dict(by_post)


def _quoted(doubt: Doubt) -> str:
    match = QUOTED.search(doubt.text)
    return _spaced(match[1].removesuffix("…")) if match else ""


def _spaced(text: str) -> str:
    return " ".join(text.split())
