"""Markdown from a thread or a model as safe HTML, with quotations highlighted."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markupsafe import Markup

from summarizer.kb.lost_words import LostWords
from summarizer.publish.prose_html import as_html

LONGEST_MARKDOWN = 50_000  # A longer post is a log, and is shown as it is.
LONGEST_QUOTE = 600  # Words.
TAG = re.compile(r"(<[^>]*>)")
WORD = re.compile(r"[^\W_]+")
# The kinds of highlight, outermost first.
NESTING = ("fix", "confirmation", "failed_attempts", "root_cause", "doubt", "error", "lost")
NONE_LOST = LostWords()

Highlight = tuple[str, str]  # The kind, which is a CSS class, and the words to find.


def render(text: str, highlights: Sequence[Highlight] = (), lost: LostWords = NONE_LOST) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        page = f"<pre><code>{html.escape(text)}</code></pre>"
    else:
        page = str(as_html(text))
    return marked(page, highlights, lost)


def marked(page: str, highlights: Sequence[Highlight] = (), lost: LostWords = NONE_LOST) -> Markup:
    """Marks the rendered text, not the source, so a quote may cross code, links and lists."""
    if not (highlights or lost):
        return Markup(page)
    parts = TAG.split(page)  # Text and tags take turns; every "<" in the text is escaped.
    texts: dict[int, str] = {}
    depth = 0
    for place, part in enumerate(parts):
        depth += (part == "<blockquote>") - (part == "</blockquote>")
        if place % 2 == 0 and (lost or not depth):  # Evidence is the author's own words.
            texts[place] = html.unescape(part)
    visible = "".join(texts.values())
    spans = sorted((*span, kind) for kind, quote in highlights if (span := _find(quote, visible)))
    spans += [(start, end, "lost") for start, end in lost.spans(visible)]
    offset = 0
    for place, text in texts.items():
        if text.strip() or "\n" not in text:
            parts[place] = "".join(_marked(text, offset, spans))
        offset += len(text)
    return Markup("".join(parts))


def _find(quote: str, visible: str) -> tuple[int, int] | None:
    """The quote is Markdown too, unless it was cut from code, so both readings are tried."""
    rendered = html.unescape(TAG.sub("", render(quote))).strip()
    for wanted in (quote.strip(), rendered):
        if wanted and (start := visible.find(wanted)) >= 0:
            return start, start + len(wanted)
    for wanted in (rendered, quote):
        words = WORD.findall(wanted)[:LONGEST_QUOTE]
        if words and (match := re.search(r"[\W_]*+".join(map(re.escape, words)), visible)):
            return match.span()
    return None


def _marked(text: str, offset: int, spans: list[tuple[int, int, str]]) -> Iterator[str]:
    """Where highlights overlap their marks nest, so that each can be seen."""
    edges = {min(max(edge - offset, 0), len(text)) for span in spans for edge in span[:2]}
    for start, end in pairwise(sorted({0, len(text), *edges})):
        kinds = {kind for first, last, kind in spans if first <= offset + start < last}
        marks = [f'<mark class="{kind}">' for kind in NESTING if kind in kinds]
        yield "".join(marks) + html.escape(text[start:end]) + "</mark>" * len(marks)
