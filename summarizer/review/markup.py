"""Markdown from a thread or a model as safe HTML, with quotations highlighted."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from summarizer.publish.site.parsing import NOTE, PROSE

LONGEST_MARKDOWN = 50_000  # A longer post is a log, and is shown as it is.
LONGEST_QUOTE = 600  # Words.
TAG = re.compile(r"(<[^>]*>)")
WORD = re.compile(r"[^\W_]+")
WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
LINK = '<a href="{}" target="_blank" rel="noopener noreferrer">'
# The kinds of highlight, outermost first.
NESTING = ("fix", "confirmation", "failed_attempts", "root_cause", "doubt", "error")

Highlight = tuple[str, str]  # The kind, which is a CSS class, and the words to find.


class _Renderer(RendererHTML):
    """Loads nothing, and links only to the web: a relative link would point into this app."""

    def link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        return _opening_tag(str(tokens[index].attrs["href"]))

    def image(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        image = tokens[index]
        label = html.escape(f"[image: {image.content}]" if image.content else "[image]")
        return f"{_opening_tag(str(image.attrs['src']))}{label}</a>"

    def td_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        """Leaves out the inline style, which the content security policy would refuse."""
        return f"<{tokens[index].tag}>"

    th_open = td_open

    def softbreak(self, *_: object) -> str:
        return "<br>\n"


def _opening_tag(address: str) -> str:
    return (LINK if WEB_ADDRESS.match(address) else '<a title="{}">').format(html.escape(address))


def _html(parser: MarkdownIt, text: str) -> str:
    """The published site's parsers read the text, so a reviewer sees what a reader will."""
    return _Renderer().render(parser.parse(text), parser.options, {})


def render(text: str, highlights: Sequence[Highlight] = ()) -> Markup:
    if len(text) > LONGEST_MARKDOWN:
        page = f"<pre><code>{html.escape(text)}</code></pre>"
    else:
        page = _html(PROSE, text)
    return Markup(_highlighted(page, highlights) if highlights else page)


def render_note(text: str) -> Markup:
    return Markup(_html(NOTE, text))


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
