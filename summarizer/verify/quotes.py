"""Finds a model's quote in a post, so that the entry can hold the post's exact words."""

import re
from collections.abc import Sequence

from summarizer.locate.segments import Segment
from summarizer.locate.turns import Turn
from summarizer.thread import QUOTE_PREFIX, Post, lines_of
from summarizer.verify.source_text import folded

# A model sees roles in the place of names, and often leaves out the target of a link.
_SKIPPED = re.compile(r"(?<![\w.])@[\w.-]*\w|(?<=\])\([^\s)]*\)")
_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")
_CUT = re.compile(r"\[…\]|\[\.\.\.\]|…|\.\.\.")
_CLOSING = re.compile(r"[^\s\w]*")


def find_quote(post: Post, quote: str) -> str | None:
    """The words of the post's author that `quote` copies, give or take case, spacing, markup and
    cuts. None if the post lacks them, or only quotes them from somebody else."""
    quote = quote.strip()
    own = _own_words(post)
    if not quote or quote in own:
        return quote if quote in post.text and quote else None
    places = list(_WORD.finditer(_SKIPPED.sub(_blanks, own)))
    text = "".join(f" {folded(place[0])}" for place in places) + " "
    first = last = None
    offset = 0
    for part in _CUT.split(quote):
        if not (words := _WORD.findall(_SKIPPED.sub(" ", part))):
            continue
        wanted = "".join(f" {folded(word)}" for word in words)
        if (found := text.find(f"{wanted} ", offset)) < 0:
            return None
        offset = found + len(wanted)
        first = text.count(" ", 0, found) if first is None else first
        last = text.count(" ", 0, offset) - 1
    if first is None or last is None:
        return None
    start, end = places[first].start(), places[min(last, len(places) - 1)].end()
    while start and post.text[start - 1] in '`*[("“':
        start -= 1
    closing = _CLOSING.match(post.text, end)
    return post.text[start : closing.end() if closing else end]


def _own_words(post: Post) -> str:
    """The post's text with quotations blanked out, so that positions in both are the same."""
    return "\n".join(
        " " * len(line) if not code and line.startswith(QUOTE_PREFIX) else line
        for line, code in lines_of(post.text)
    )


def _blanks(found: re.Match[str]) -> str:
    return " " * len(found[0])


def segments_quoted(turn: Turn, quotes: Sequence[str]) -> list[Segment]:
    """The whole sentences that the quotes touch, with the code that they lead up to."""
    text = turn.post.text
    spans = [(at, at + len(quote)) for quote in quotes if (at := text.find(quote)) >= 0]
    touched: list[Segment] = []
    start = 0
    for segment in turn.segments:
        start = max(text.find(segment.text, start), start)
        end = start + len(segment.text)
        previous = touched[-1] if touched and touched[-1].index == segment.index - 1 else None
        announced = previous and not previous.code and (segment.code or previous.text[-1] == ":")
        if announced or any(first < end and start < last for first, last in spans):
            touched.append(segment)
        start = end
    return touched
