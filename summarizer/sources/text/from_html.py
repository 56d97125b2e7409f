"""A post's HTML to text with markers, in one pass over the tree."""

import html
import re
from collections.abc import Callable
from itertools import islice
from urllib.parse import unquote

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

from summarizer.sources.masking import clean
from summarizer.sources.text.bbcode import code_block
from summarizer.sources.text.inline import attribute, decorated, image
from summarizer.sources.text.markers import BLOCK, INDENT, QUOTE, CodeStash, link, paragraph, quoted
from summarizer.sources.text.quotations import introduces_mail
from summarizer.sources.text.tags import BLOCKS, SILENT, prepared

DEEPEST = 80  # Deeper down, the words are kept and the formatting is not.
PREVIEW_SIZE = 240

LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]{1,20})")
NO_LANGUAGE = ("auto", "nohighlight", "plaintext", "text", "txt")
NOISE = frozenset(
    ["meta", "quote-controls", "poll-info", "poll-buttons", "onebox-metadata", "footnote-backref"]
)
# Trimmed mail, a mail program's quotation, and chat messages: the words of someone else.
OTHERS_WORDS = frozenset(["elided", "gmail_quote", "chat-transcript", "discourse-chat-transcript"])
PREVIEWS = frozenset(["onebox", "lazyYT", "lazy-video-container"])
SWALLOWED_CLOSER = re.compile(r"(?:\[|%5B)/(\w{1,10})(?:\]|%5D)?\Z")
ITEM_BREAK = re.compile(r"\n\s*+")


def render(cooked: str, host: str, stash: CodeStash, repeats: Callable[[str], bool]) -> str:
    """`repeats` says whether a text comes from an earlier post."""
    markup = prepared(cooked)
    if "<" not in markup:
        return clean(html.unescape(markup))
    # By default, a blank line between two tags would shrink to one line break.
    everywhere = {BeautifulSoup.ROOT_TAG_NAME}
    soup = BeautifulSoup(
        markup,
        "html.parser",
        multi_valued_attributes=None,
        preserve_whitespace_tags=everywhere,
        store_line_numbers=False,
    )
    return Renderer(host, stash, repeats).children(soup, 0)


class Renderer:
    def __init__(self, host: str, stash: CodeStash, repeats: Callable[[str], bool]) -> None:
        self._host = host
        self._stash = stash
        self._repeats = repeats

    def children(self, tag: Tag, depth: int) -> str:
        if depth > DEEPEST:
            return clean(tag.get_text("\n"))
        return "".join([self._node(child, depth + 1) for child in tag.contents])

    def _node(self, tag: object, depth: int) -> str:
        if not isinstance(tag, Tag):
            text = clean(str(tag)) if isinstance(tag, NavigableString) else ""
            # Between two tags, the spaces around a line break only lay out the HTML.
            return ("\n" * text.count("\n") or text) if text.isspace() else text
        name, classes = tag.name, attribute(tag, "class").split()
        if name in SILENT or not NOISE.isdisjoint(classes):
            return ""
        if name == "figcaption" or not OTHERS_WORDS.isdisjoint(classes):
            return quoted(self.children(tag, depth))
        match name:
            case "pre":
                return self._code_block(tag)
            case "code" | "kbd" | "tt":
                code = _text(tag)
                return self._stash.block(code) if "\n" in code.strip() else self._stash.inline(code)
            case "a":
                return self._link(tag, classes, depth)
            case "img":
                return image(tag, classes)
            case "br":
                return "\n"
            case "aside" if "quote" in classes:
                return self._quote(tag, depth)
            case "aside" | "div" if not PREVIEWS.isdisjoint(classes):
                return self._preview(tag)
            case "div" if "poll" in classes:
                return paragraph("[poll]") + quoted(self.children(tag, depth))
            case "div" if "math" in classes:
                return paragraph(f"$${_text(tag).strip()}$$")
            case "div" if "video-placeholder-container" in classes:
                return paragraph("[video]")
            case "summary" if not _text(tag).strip("·. \n"):
                return ""
            case "blockquote":
                text = self.children(tag, depth)
                is_mail = attribute(tag, "type") == "cite" or introduces_mail(_text_before(tag))
                is_repeat = is_mail or self._repeats(self._stash.plain(text))
                return quoted(text) if is_repeat else paragraph(text)
            case "ul" | "ol":
                return self._list(tag, depth)
            case "table":
                return self._table(tag, depth)
            case "iframe":
                return paragraph(self._absolute(attribute(tag, "src")))
            case "video" | "audio":
                return paragraph(f"[{name}]")
        text = self.children(tag, depth)
        return paragraph(text) if name in BLOCKS else decorated(tag, classes, text)

    def _code_block(self, tag: Tag) -> str:
        code = next((child for child in tag.contents if isinstance(child, Tag)), tag)
        named = LANGUAGE.search(attribute(code, "class"))
        language = named[1] if named else attribute(tag, "data-code-wrap")
        if language in NO_LANGUAGE or not re.fullmatch(r"[\w+#-]{1,20}", language):
            language = ""
        return code_block(_text(tag), language, self._stash)

    def _link(self, tag: Tag, classes: list[str], depth: int) -> str:
        inner = self.children(tag, depth)
        url = self._absolute(attribute(tag, "href"))
        if "hashtag-cooked" in classes:
            return f"#{inner}"
        if (
            not url
            or "lightbox" in classes
            or any(c.startswith(("mention", "hashtag")) for c in classes)
        ):
            return inner
        if BLOCK in inner or QUOTE in inner:
            return f"{inner}\n{url}\n"
        text, after = " ".join(inner.split()), " " * inner[-1:].isspace()
        if closer := SWALLOWED_CLOSER.search(url):
            url, after = url[: closer.start()], f"[/{closer[1]}]"
            text = SWALLOWED_CLOSER.sub("", text)
        if "onebox" in classes or text == unquote(url):
            text = ""
        return " " * inner[:1].isspace() + link(text, url) + after

    def _absolute(self, url: str) -> str:
        url = url.strip().replace(" ", "%20").replace("\n", "")
        if url.startswith("#") or url.lower().startswith(("javascript:", "data:")):
            return ""
        if url.startswith("//"):
            return f"https:{url}"
        return f"https://{self._host}{url}" if url.startswith("/") and self._host else url

    def _quote(self, tag: Tag, depth: int) -> str:
        """A pasted link to another topic is also shown as a quotation, under its title."""
        address, body = "", []
        for child in tag.contents:
            if isinstance(child, Tag) and attribute(child, "class") == "title":
                if not tag.has_attr("data-username"):
                    address = self._first_address(child)
            elif isinstance(child, Tag) and child.name == "blockquote":
                body.append(self.children(child, depth + 1))
            else:
                body.append(self._node(child, depth + 1))
        return paragraph(address) + quoted("".join(body))

    def _preview(self, tag: Tag) -> str:
        address = self._absolute(attribute(tag, "data-onebox-src")) or self._first_address(tag)
        video = attribute(tag, "data-youtube-id")
        address = address or (video and f"https://www.youtube.com/watch?v={video}")
        title = attribute(tag, "data-youtube-title") or attribute(tag, "data-video-title")
        body = tag.find("article")
        words = " ".join((title or (clean(body.get_text(" ")) if body else "")).split())
        if len(words) > PREVIEW_SIZE:  # A secret cut in half would not be masked.
            words = words[:PREVIEW_SIZE].rpartition(" ")[0] + " …"
        return paragraph(address) + quoted(words)

    def _first_address(self, tag: Tag) -> str:
        anchor = tag.find("a", href=True)
        return self._absolute(attribute(anchor, "href")) if isinstance(anchor, Tag) else ""

    def _list(self, tag: Tag, depth: int) -> str:
        start = attribute(tag, "start")
        number = int(start) if start.isdecimal() and len(start) < 10 else 1
        items = []
        for child in tag.contents:
            if isinstance(child, Tag) and child.name == "li":
                bullet = f"{number}. " if tag.name == "ol" else "- "
                number += 1
                text = self.children(child, depth + 1).strip()
                items.append(bullet + ITEM_BREAK.sub("\n" + INDENT * len(bullet), text))
            elif text := self._node(child, depth + 1).strip():
                items.append(text)
        return paragraph("\n".join(items))

    def _table(self, tag: Tag, depth: int) -> str:
        rows: list[str] = []
        pending = tag.contents[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, Tag) and node.name in ("thead", "tbody", "tfoot"):
                pending += node.contents[::-1]
            elif isinstance(node, Tag) and node.name == "tr":
                cells = [
                    " ".join(self._node(cell, depth + 2).split())
                    for cell in node.contents
                    if isinstance(cell, Tag) or cell.text.strip()
                ]
                rule = "" if rows else "\n|" + " --- |" * len(cells)
                rows.append(f"| {' | '.join(cells)} |{rule}")
            elif text := self._node(node, depth + 1).strip():
                rows.append(text)
        return paragraph("\n".join(rows))


def _text_before(tag: Tag) -> str:
    """An address in the line above a quotation may be a link, which splits the line in three."""
    nodes = list(islice(tag.previous_siblings, 5))
    return "".join(node if isinstance(node, str) else "…" for node in reversed(nodes))


def _text(tag: Tag) -> str:
    return clean(tag.get_text())
