"""Decides which angle brackets in a post are tags, before a parser sees them."""

import html
import re

from summarizer.sources.masking import clean

MOST_TAGS = 50_000  # Past this many, the words are kept and the formatting is not.

_BLOCK_TAGS = (
    "p|div|h1|h2|h3|h4|h5|h6|aside|article|header|footer|section|details|summary|figure|"
    "figcaption|dl|dt|dd|center|hr|li"
)
_SILENT_TAGS = "script|style|svg|button|noscript|template|head|rp"
_OTHER_TAGS = (
    "a|code|br|pre|img|blockquote|span|strong|em|ul|ol|b|i|u|s|del|strike|ins|kbd|tt|samp|var|"
    "mark|small|big|sub|sup|abbr|cite|q|font|table|thead|tbody|tfoot|tr|th|td|caption|iframe|"
    "video|audio|source|track|picture|use|path|g|circle|rect|ruby|rt|col|colgroup|time|wbr|html|body"
)
BLOCKS = frozenset(_BLOCK_TAGS.split("|"))
SILENT = frozenset(_SILENT_TAGS.split("|"))
_ATTRIBUTES = r"""(?>\s++[\w:.-]++(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+){0,50}+\s*+"""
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
# In `cp <source> <path>`, what looks like a tag is a placeholder, for nothing ever closes it.
BARE_TAG = re.compile(
    r"<(?!(?:br|hr|wbr|p|li|t[dhr]|d[dt]|pre|code|div|blockquote|[ou]l)>)(\w++)>", re.IGNORECASE
)
END_TAG = re.compile(r"</(\w++)")


def prepared(cooked: str) -> str:
    """HTML in which every "<" starts a tag that matters."""
    markup = PARAGRAPH_EDGE.sub("\n\n", LINE_BREAK.sub("\n", COMMENT.sub("", clean(cooked))))
    closed = set(map(str.lower, END_TAG.findall(markup)))
    markup = BARE_TAG.sub(
        lambda tag: tag[0] if tag[1].lower() in closed else html.escape(tag[0]),
        OVERLONG_ENTITY.sub("&amp;", markup),
    )
    if markup.count("<") > MOST_TAGS:
        return TAG.sub("", markup).replace("<", "&lt;")
    return VOID_TAG.sub(r"<\1 />", NOT_A_TAG.sub("&lt;", markup))
