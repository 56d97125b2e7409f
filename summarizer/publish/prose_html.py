"""An entry's prose or a team's note as safe HTML, for the report and the review app."""

import html
import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from summarizer.publish.prose import PROSE

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_IN_ANGLES = re.compile(r"(?<=<)(https?://[^\s<>]+)(?=>)")
_LINK = '<a href="{}" target="_blank" rel="noopener noreferrer">'


def as_html(text: str, parser: MarkdownIt = PROSE) -> Markup:
    """The published site's parsers read the text, so every page shows it alike."""
    return Markup(_SafeRenderer().render(parser.parse(text), parser.options, {}))


def is_web_address(address: str | None) -> bool:
    return bool(_WEB_ADDRESS.match(address or ""))


class _SafeRenderer(RendererHTML):
    """Loads nothing, and links only to the web: a relative link would lead nowhere."""

    _in_link = False

    def link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        self._in_link = True
        return _opening_tag(str(tokens[index].attrs["href"]))

    def link_close(self, *_: object) -> str:
        self._in_link = False
        return "</a>"

    def text(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        """A `guided` fix lists its links as <URL>, which the parser of prose leaves as text."""
        content = tokens[index].content
        pieces = [content] if self._in_link else _IN_ANGLES.split(content)
        return "".join(
            f"{_opening_tag(piece)}{html.escape(piece)}</a>" if place % 2 else html.escape(piece)
            for place, piece in enumerate(pieces)
        )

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
    return (_LINK if is_web_address(address) else '<a title="{}">').format(html.escape(address))
