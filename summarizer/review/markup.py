"""Markdown from a thread or a model as safe HTML, with quotations highlighted."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

LONGEST_MARKDOWN = 50_000  # A longer post is a log, and is shown as it is.
LONGEST_QUOTE = 600  # Words.
TAG = re.compile(r"(<[^>]*>)")
WORD = re.compile(r"[^\W_]+")
WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
LINK = '<a href="{}" target="_blank" rel="noopener noreferrer">'
# The kinds of highlight, outermost first.
NESTING = ("fix", "confirmation", "failed_attempts", "root_cause", "doubt", "error")

Highlight = tuple[str, str]  # The kind, which is a CSS class, and the words to find.


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays text: a relative one would point into this app."""
        return WEB_ADDRESS.match(url) is not None


def _link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    return LINK.format(html.escape(tokens[index].attrs["href"]))


def _image_as_link(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    image = tokens[index]
    label = html.escape(f"[image: {image.content}]" if image.content else "[image]")
    return f"{LINK.format(html.escape(image.attrs['src']))}{label}</a>"


def _cell(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Without its inline style, which the content security policy would refuse."""
    return f"<{tokens[index].tag}>"


def _parser(*disabled: str) -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True})
    # A reference's definition renders as nothing, which would hide text from review.
    parser.enable(["table", "strikethrough"]).disable(["reference", *disabled])
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    return parser


# The prose of posts and entries is literal: `__init__` and a Windows path mean what they say.
PARSER = _parser("emphasis", "escape", "entity", "heading", "lheading", "hr", "code")
NOTE_PARSER = _parser()


def render(text: str, highlights: Sequence[Highlight] = ()) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        page = f"<pre><code>{html.escape(text)}</code></pre>"
    else:
        page = PARSER.render(text)
    return Markup(_highlighted(page, highlights) if highlights else page)


def render_note(text: str) -> Markup:
    """A team's note is typed as ordinary Markdown."""
    return Markup(NOTE_PARSER.render(text))


def _highlighted(page: str, highlights: Sequence[Highlight]) -> str:
    """Marks the rendered text, not the source, so a quote may cross code, links and lists."""
    parts = TAG.split(page)  # Text and tags take turns; every "<" in the text is escaped.
    texts: dict[int, str] = {}
    depth = 0
    for place, part in enumerate(parts):
        depth += (part == "<blockquote>") - (part == "</blockquote>")
        if place % 2 == 0 and not depth:  # Evidence is the author's own words.
            texts[place] = html.unescape(part)
    visible = "".join(texts.values())
    spans = sorted((*span, kind) for kind, quote in highlights if (span := _find(quote, visible)))
    offset = 0
    for place, text in texts.items():
        if text.strip() or "\n" not in text:
            parts[place] = "".join(_marked(text, offset, spans))
        offset += len(text)
    return "".join(parts)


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
