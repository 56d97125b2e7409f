"""What counts as markup in the texts that are published.

An entry's prose is literal: in `C:\\Users\\me\\.config`, `__init__.py` and `a*b*c` every character
stands for itself. Its only markup is code, links to the web, lists, tables, quotations and
struck-out words. A team's note is typed as Markdown, so it has emphasis and headings as well.
"""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

Rule = Callable[[StateBlock, int, int, bool], bool]

_LINK_TARGET = re.compile(r"(?i)(?:https?:)?//[a-z0-9]|mailto:|/[\w-]+/")
_INTERRUPTS = ["paragraph", "blockquote", "list"]


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Anything else, such as `layers[0](x)`, is text."""
        return _LINK_TARGET.match(url) is not None


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _starting_with(pattern: str, rule: Rule) -> Rule:
    start = re.compile(pattern)

    def narrowed(state: StateBlock, first: int, end: int, silent: bool) -> bool:
        return bool(start.match(_line(state, first))) and rule(state, first, end, silent)

    return narrowed


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Markdown drops the cells beyond the header's, so such rows are left as lines of text."""
    if first + 1 >= end or not re.fullmatch(r"\|(?: *:?-+:? *\|)+", _line(state, first + 1)):
        return False
    for number in range(first, end):
        if not (row := _line(state, number)):
            break
        if row.count("|") > _line(state, first + 1).count("|") or not row.startswith("|"):
            return False
    return rules_block.table(state, first, end, silent)


def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    return parser.disable(["escape", "entity", "autolink", "reference", "lheading", "hr"])


def _prose_parser() -> MarkdownIt:
    parser = _parser().disable(["emphasis", "heading"])
    for name, rule in {
        # This leaves alone a traceback's ~~~^^^, a prompt's >>>, and a diff's + lines.
        "fence": _starting_with("```", rules_block.fence),
        "blockquote": _starting_with("> ", rules_block.blockquote),
        "list": _starting_with(r"(?:-|\d+\.) +\S", rules_block.list_block),
        "table": _table,
    }.items():
        interrupts = [block for block in _INTERRUPTS if (name, block) != ("list", "list")]
        parser.block.ruler.at(name, rule, {"alt": interrupts})
    return parser


PROSE = _prose_parser()
NOTE = _parser()
