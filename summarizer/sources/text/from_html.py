"""A post's HTML to text with markers, in one pass over the tree."""

import html
import re
from collections.abc import Callable
from urllib.parse import unquote

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

from summarizer.sources.masking import clean
from summarizer.sources.text.bbcode import code_block
from summarizer.sources.text.markers import BLOCK, INDENT, QUOTE, CodeStash, link, paragraph, quoted

# Past either limit the words are kept and the formatting is not.
DEEPEST = 80
MOST_TAGS = 50_000
PREVIEW_SIZE = 240

_BLOCK_TAGS = (
    "p|div|h1|h2|h3|h4|h5|h6|aside|article|header|footer|section|details|summary|figure|"
    "figcaption|dl|dt|dd|center|hr|li"
)
_SILENT_TAGS = "script|style|svg|button|noscript|template|head"
_OTHER_TAGS = (
    "a|code|br|pre|img|blockquote|span|strong|em|ul|ol|b|i|u|s|del|strike|ins|kbd|tt|samp|var|"
    "mark|small|big|sub|sup|abbr|cite|q|font|table|thead|tbody|tfoot|tr|th|td|caption|iframe|"
    "video|audio|source|track|picture|use|path|g|circle|rect|ruby|rt|rp|time|wbr|html|body"
)
BLOCKS = frozenset(_BLOCK_TAGS.split("|"))
SILENT = frozenset(_SILENT_TAGS.split("|"))
_ATTRIBUTES = r"""(?:\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+){0,50}+\s*+"""
_TAG = rf"/?(?:{_BLOCK_TAGS}|{_OTHER_TAGS}|{_SILENT_TAGS})(?![\w-]){_ATTRIBUTES}/?>"
TAG = re.compile(f"<{_TAG}", re.IGNORECASE)
# `<module>` and `vector<int>` are text, and unfinished tags make Python's parser quadratic.
NOT_A_TAG = re.compile(f"<(?!{_TAG})", re.IGNORECASE)
COMMENT = re.compile(r"<!--[^<>]*+>")
LINE_BREAK = re.compile(r"<br ?/?>\n?", re.IGNORECASE)
# Paragraphs and line breaks are most of the tags, and most posts then need no tree at all.
PARAGRAPH_EDGE = re.compile(r"<(?:p>\s*+|/p>)")
# beautifulsoup4 searches a list of the unclosed ones at every end tag.
VOID_TAG = re.compile(rf"<((?:img|hr|br|source|track|wbr){_ATTRIBUTES})>", re.IGNORECASE)
OVERLONG_ENTITY = re.compile(r"&(?=#(?![0-9]{1,7};|[xX][0-9a-fA-F]{1,6};))")
LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#-]{1,20})")
NO_LANGUAGE = ("auto", "nohighlight", "plaintext", "text", "txt")
NOISE = frozenset(["meta", "quote-controls", "poll-info", "poll-buttons", "onebox-metadata"])
SWALLOWED_CLOSER = re.compile(r"(?:\[|%5B)/(\w{1,10})(?:\]|%5D)?\Z")
# Markdown turns `def __init__(` outside a code block into a bold "init".
SPECIAL_NAME = re.compile(
    r"<strong>(?:(?<=[\w)]\.<strong>)|(?<=def <strong>))([a-z]{2,12})</strong>"
)
ITEM_BREAK = re.compile(r"\n\s*+")


def render(cooked: str, host: str, stash: CodeStash, repeats: Callable[[str], bool]) -> str:
    """`repeats` says whether a text comes from an earlier post."""
    markup = PARAGRAPH_EDGE.sub("\n\n", LINE_BREAK.sub("\n", COMMENT.sub("", clean(cooked))))
    markup = SPECIAL_NAME.sub(r"__\1__", OVERLONG_ENTITY.sub("&amp;", markup))
    if markup.count("<") > MOST_TAGS:
        return clean(html.unescape(TAG.sub("", markup)))
    markup = VOID_TAG.sub(r"<\1 />", NOT_A_TAG.sub("&lt;", markup))
    if "<" not in markup:
        return clean(html.unescape(markup))
    soup = BeautifulSoup(markup, "html.parser", multi_valued_attributes=None)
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
            return clean(str(tag)) if isinstance(tag, NavigableString) else ""
        name, classes = tag.name, _attribute(tag, "class").split()
        if name in SILENT or not NOISE.isdisjoint(classes):
            return ""
        match name:
            case "pre":
                return self._code_block(tag)
            case "code" | "kbd" | "tt":
                code = _text(tag)
                return self._stash.block(code) if "\n" in code.strip() else self._stash.inline(code)
            case "a":
                return self._link(tag, classes, depth)
            case "img":
                return _image(tag, classes)
            case "br":
                return "\n"
            case "aside" if "quote" in classes:
                return self._quote(tag, depth)
            case "aside" | "div" if {"onebox", "lazyYT", "lazy-video-container"} & {*classes}:
                return self._preview(tag)
            case "blockquote":
                text = self.children(tag, depth)
                return quoted(text) if self._repeats(self._stash.plain(text)) else paragraph(text)
            case "ul" | "ol":
                return self._list(tag, depth)
            case "table":
                return self._table(tag, depth)
            case "iframe":
                return paragraph(self._absolute(_attribute(tag, "src")))
            case "video" | "audio":
                return paragraph(f"[{name}]")
        return _decorated(name, classes, self.children(tag, depth))

    def _code_block(self, tag: Tag) -> str:
        code = next((child for child in tag.contents if isinstance(child, Tag)), tag)
        named = LANGUAGE.search(_attribute(code, "class"))
        language = named[1] if named else _attribute(tag, "data-code-wrap")
        if language in NO_LANGUAGE or not re.fullmatch(r"[\w+#-]{1,20}", language):
            language = ""
        return code_block(_text(tag), language, self._stash)

    def _link(self, tag: Tag, classes: list[str], depth: int) -> str:
        inner = self.children(tag, depth)
        url = self._absolute(_attribute(tag, "href"))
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
            if isinstance(child, Tag) and _attribute(child, "class") == "title":
                if not tag.has_attr("data-username"):
                    address = self._first_address(child)
            elif isinstance(child, Tag) and child.name == "blockquote":
                body.append(self.children(child, depth + 1))
            else:
                body.append(self._node(child, depth + 1))
        return paragraph(address) + quoted("".join(body))

    def _preview(self, tag: Tag) -> str:
        address = self._absolute(_attribute(tag, "data-onebox-src")) or self._first_address(tag)
        video = _attribute(tag, "data-youtube-id")
        address = address or (video and f"https://www.youtube.com/watch?v={video}")
        title = _attribute(tag, "data-youtube-title") or _attribute(tag, "data-video-title")
        body = tag.find("article")
        words = " ".join((title or (clean(body.get_text(" ")) if body else "")).split())
        if len(words) > PREVIEW_SIZE:  # Whole words only: half a secret would not be masked.
            words = words[:PREVIEW_SIZE].rpartition(" ")[0] + " …"
        return paragraph(address) + quoted(words)

    def _first_address(self, tag: Tag) -> str:
        anchor = tag.find("a", href=True)
        return self._absolute(_attribute(anchor, "href")) if isinstance(anchor, Tag) else ""

    def _list(self, tag: Tag, depth: int) -> str:
        start = _attribute(tag, "start")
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


def _decorated(name: str, classes: list[str], text: str) -> str:
    if name in BLOCKS:
        return paragraph(text)
    if name in ("s", "del", "strike") or "bbcode-s" in classes:
        return "\n".join(f"~~{line}~~" if line.strip() else line for line in text.split("\n"))
    if "chcklst-box" in classes:
        return "[x]" if "checked" in classes else "[ ]"
    if "math" in classes:
        return f"${text}$"
    return f"^{text}" if name == "sup" and text.isdecimal() else text


def _image(tag: Tag, classes: list[str]) -> str:
    if "emoji" in classes:
        name = (_attribute(tag, "alt") or _attribute(tag, "title")).strip(":")
        return f":{name}:" if name else ""
    return "" if "avatar" in classes or "site-icon" in classes else "[image]"


def _attribute(tag: Tag, name: str) -> str:
    value = tag.attrs.get(name)
    return clean(value) if isinstance(value, str) else ""


def _text(tag: Tag) -> str:
    return clean(tag.get_text())
