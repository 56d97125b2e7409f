"""Rewrites forum, model and team text so that every renderer shows the same, harmless thing.

CommonMark and Python-Markdown (MkDocs) disagree on what is code, so escaping "all but the code"
in place leaves live HTML in one of them. The text is parsed instead, and written again in a subset
on which they agree: escaped text, code spans, links to the web, lists, and unindented fences."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from summarizer.messages import without_controls
from summarizer.publish.prose import PROSE

INDENT = "    "

# Character references mean the same in every dialect; backslash escapes do not.
_REFERENCES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_SPECIAL = re.compile(r"[<>&\\`*\[\]{}|~$#^]|(?<![^\W_])_|_(?![^\W_])|!$")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$)))?([-+=:!?.)])")
_BARE_URL = re.compile(r"(https?://[A-Za-z0-9][^\s<>\"`]*[^\s<>\"`.,;:!?'’”)\]*])")
_WEB_ADDRESS = re.compile(r"(?i)https?://[a-z0-9]|mailto:")
_LANGUAGE = re.compile(r"[A-Za-z][\w+#-]{0,30}", re.ASCII)
# Code and links are matched too, so that nothing inside them is taken for a mention.
_MENTION = re.compile(
    r"(?ms)^(?P<fence>`{3,}).*?^(?P=fence)$|`[^`\n]*`|<code>.*?</code>|\[[^\]]*\]\([^)]*\)"
    r"|(?<![\w`])(?P<name>@\w++(?>[.-]\w++)*+)(?!`)"
)
_STYLES = {"s_open": "<del>", "s_close": "</del>"}
_STYLES |= {"em_open": "*", "em_close": "*", "strong_open": "**", "strong_close": "**"}


def text(value: str) -> str:
    """Plain text on one line, with nothing in it taken for markup."""
    return _line(_escape(" ".join(without_controls(value, " ").split())))


def link(label: str, address: str | None) -> str:
    """`label` is already safe. An address that is not on the web gives no link."""
    if not address or not _WEB_ADDRESS.match(address):
        return label
    return f"[{label}]({quote(address, safe='%/:?#&=+,;@~', errors='replace')})"


def code_block(code: str, language: str = "") -> str:
    code = without_controls(code.replace("\r\n", "\n").replace("\r", "\n")).removesuffix("\n")
    fence = "`" * max(3, _longest_backticks(code) + 1)
    return f"{fence}{language if _LANGUAGE.fullmatch(language) else ''}\n{code}\n{fence}"


def markdown(source: str, forum: str | None = None, parser: MarkdownIt = PROSE) -> str:
    """`forum` completes links that start at the forum's root."""
    source = without_controls(source.replace("\r\n", "\n").replace("\r", "\n"))
    return "\n\n".join(_blocks(parser.parse(source), forum))


def without_mentions(safe: str) -> str:
    """Sets each @name in this module's output as code, so that posting it notifies nobody."""
    return _MENTION.sub(lambda found: f"`{found[0]}`" if found["name"] else found[0], safe)


def _blocks(tokens: list[Token], forum: str | None) -> Iterator[str]:
    items: list[bool] = []  # The open list items, and whether a fence has cut each one short.
    item_counts: list[int] = []  # How many items each open list has had.
    marker, quoted, resumed = "", 0, False
    table: list[list[str]] | None = None
    for position, token in enumerate(tokens):
        match token.type:
            case "list_item_open":
                if marker:  # An item that starts with a list has no line of its own to indent by.
                    yield from _alone(marker)
                    items[-1] = True
                item_counts[-1] += 1
                # A renderer counts from 1, whatever numbers the text has.
                resumed = resumed or token.info not in ("", str(item_counts[-1]))
                if token.info and resumed:
                    marker = f"**{token.info}.** "
                    items.append(True)
                else:
                    marker = f"{token.info}. ".ljust(4) if token.info else "-   "
                    items.append(False)
            case "list_item_close":
                yield from _alone(marker)
                items.pop()
                marker = ""
            case "ordered_list_open" | "bullet_list_open":
                item_counts.append(0)
                resumed = resumed and token.type == "bullet_list_open"
            case "ordered_list_close" | "bullet_list_close":
                item_counts.pop()
            case "blockquote_open" | "blockquote_close":
                quoted += token.nesting
            case "fence" | "code_block":
                # Python-Markdown knows fences only at the left margin, outside any list.
                yield from _alone(marker)
                yield code_block(token.content, token.info.strip())
                items, marker, resumed = [True] * len(items), "", True
            case "table_open":
                table = []
            case "tr_open" if table is not None:
                table.append([])
            case "table_close" if table is not None:
                rows = [table[0], ["---"] * len(table[0]), *table[1:]]
                yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
                items, marker, table = [True] * len(items), "", None
            case "inline" if table is not None:
                table[-1].append(" ".join(_lines(token, forum, in_table=True)))
            case "inline" if lines := _lines(token, forum):
                # A heading becomes bold text, so that it stays out of the page's outline.
                if tokens[position - 1].type == "heading_open":
                    lines = [f"**{line}**" for line in lines]
                indent = INDENT * items.count(False)
                if marker and not items[-1]:
                    first = indent.removesuffix(INDENT) + marker
                else:
                    first = indent + marker
                bar = "> " if quoted and not items else ""
                yield first + bar + f"  \n{indent}{bar}".join(lines)
                marker = ""


def _alone(marker: str) -> Iterator[str]:
    """The number of an item that has no words of its own, which may be a value and not a step."""
    if number := marker.strip("*- "):
        yield text(number)


def _lines(inline: Token, forum: str | None, *, in_table: bool = False) -> list[str]:
    lines: list[list[str]] = [[]]
    label_start, address = None, None
    for token in inline.children or ():
        parts = lines[-1]
        match token.type:
            case "softbreak" | "hardbreak":
                if label_start is None:
                    lines.append([])
                else:
                    parts.append(" ")
            case "code_inline":
                if parts and parts[-1].endswith("`"):
                    parts.append(" ")
                parts.append(_code_span(token.content, in_table))
            case "link_open":
                label_start, address = len(parts), _address(token, "href", forum)
            case "link_close":
                parts[label_start:] = [link("".join(parts[label_start:]), address)]
                label_start = None
            case "image":  # Shown as a link, so that a page loads nothing from elsewhere.
                label = text(token.content) or "image"
                inside = label_start is not None
                parts.append(label if inside else link(label, _address(token, "src", forum)))
            case "strong_open" | "strong_close" if token.markup == "__":  # As in __init__.py.
                parts.append(_escape(token.markup))
            case kind if kind in _STYLES:
                parts.append(_STYLES[kind])
            case _ if token.content:
                inside = label_start is not None
                parts.append(_escape(token.content) if inside else _with_links(token.content))
    return [_line(line) for parts in lines if (line := "".join(parts).strip())]


def _address(token: Token, attribute: str, forum: str | None) -> str:
    address = str(token.attrGet(attribute) or "")
    if address.startswith("//"):
        return f"https:{address}"
    if forum and address.startswith("/"):
        return f"https://{forum.partition('/')[0]}{address}"
    return address


def _with_links(value: str) -> str:
    pieces = _BARE_URL.split(value)
    return "".join(
        link(_escape(piece), piece) if index % 2 else _escape(piece)
        for index, piece in enumerate(pieces)
    )


def _code_span(code: str, in_table: bool) -> str:
    # Where the dialects could end a span at different places, it is spelt out as HTML instead.
    if "`" in code or code.endswith("\\") or not code.strip() or (in_table and "|" in code):
        return f"<code>{_escape(code)}</code>"
    return f"`{code}`"


def _escape(value: str) -> str:
    # A character reference in the source can have put a line break or a control code here.
    value = without_controls(value.replace("\n", " "))
    return _SPECIAL.sub(lambda match: _reference(match.group()), value)


def _reference(char: str) -> str:
    return _REFERENCES.get(char) or f"&#{ord(char)};"


def _line(line: str) -> str:
    """Keeps a line's first characters from starting a list, a rule or an admonition."""
    return _BLOCK_START.sub(lambda match: (match[1] or "") + _reference(match[2]), line)


def _longest_backticks(code: str) -> int:
    return max(map(len, re.findall("`+", code)), default=0)
