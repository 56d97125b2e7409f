"""A post on its way to text: a string with markers for code and quotations.

Code is set aside so that later steps cannot alter it. The markers are control characters, which
`clean` has removed from the post itself.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from summarizer.thread import QUOTE_PREFIX

BLOCK, INLINE, END = "\x01", "\x02", "\x03"
QUOTE, UNQUOTE = "\x04", "\x05"
INDENT = "\x06"

CODE = re.compile(f"([{BLOCK}{INLINE}])([0-9]+){END}")
BOUNDARY = re.compile(f"([{QUOTE}{UNQUOTE}]|{BLOCK}[0-9]+{END})")
BACKTICKS = re.compile("`+")
WIDE_GAP = re.compile(" {200,}")
# The no-break space keeps a typed prompt or comparison from passing for a quotation.
OWN_ANGLE = ">\xa0"


def paragraph(text: str) -> str:
    return f"\n\n{text.strip()}\n\n"


def quoted(text: str) -> str:
    return f"{QUOTE}{text}{UNQUOTE}"


def link(text: str, url: str) -> str:
    """The bare URL where the text only repeats or shortens it."""
    if not text or text.rstrip("/") == url.rstrip("/").removeprefix("mailto:"):
        return url.removeprefix("mailto:")
    start, dots, end = text.replace("...", "…").partition("…")
    bare = url.partition("://")[2].removeprefix("www.")
    start = start.split("://")[-1].removeprefix("www.").strip()
    if start and (bare.rstrip("/") == start.rstrip("/") or (dots and bare.startswith(start))):
        return url if url.endswith(end.strip()) else f"[{text}]({url})"
    return f"[{text}]({url})"


@dataclass
class CodeStash:
    """The code of one post, kept aside while markers stand for it in the text."""

    code: list[tuple[str, str]] = field(default_factory=list)  # Text and language.

    def block(self, code: str, language: str = "") -> str:
        if not code.strip():
            return "\n"
        self.code.append((code.lstrip("\n").rstrip(), language))
        return f"{BLOCK}{len(self.code) - 1}{END}"

    def inline(self, code: str) -> str:
        if not code.strip():
            return code
        self.code.append((code.strip(), ""))
        before, after = " " * code[0].isspace(), " " * code[-1].isspace()
        return f"{before}{INLINE}{len(self.code) - 1}{END}{after}"

    def plain(self, text: str) -> str:
        """With the code put back as it was, and no markers."""

        def restored(marker: re.Match[str]) -> str:
            code = self.code[int(marker[2])][0]
            return f"\n{code}\n" if marker[1] == BLOCK else code

        return CODE.sub(restored, text).replace(QUOTE, "").replace(UNQUOTE, "").replace(INDENT, " ")

    def finish(self, text: str) -> str:
        blocks: list[str] = []
        depth, was_quoted = 0, False
        for piece in BOUNDARY.split(text):
            if piece in (QUOTE, UNQUOTE):
                depth = max(0, depth + (1 if piece == QUOTE else -1))
                was_quoted = was_quoted and depth > 0
                continue
            lines = self._fenced(piece) if piece.startswith(BLOCK) else self._prose(piece)
            if depth:
                block = "\n".join(QUOTE_PREFIX + line for line in lines if line.strip())
            else:
                block = "\n".join(lines).rstrip()
            if block:
                blocks += ["\n" if depth and was_quoted else "\n\n", block]
                was_quoted = depth > 0
        return "".join(blocks[1:])

    def _fenced(self, marker: str) -> Iterator[str]:
        code, language = self.code[int(marker[1:-1])]
        fence = "`" * max(3, _longest_backticks(code) + 1)
        yield fence + language
        yield from code.split("\n")
        yield fence

    def _prose(self, text: str) -> Iterator[str]:
        text = WIDE_GAP.sub(" ", text.strip().strip(INDENT).strip())
        text = CODE.sub(self._spanned, text).replace(INDENT, " ")
        blank = False
        for line in map(str.rstrip, text.split("\n")):
            if line.startswith(QUOTE_PREFIX):
                yield OWN_ANGLE + line[len(QUOTE_PREFIX) :]
            elif line.startswith("```"):  # A typed fence may never close, so it is indented.
                yield " " + line
            elif line or not blank:
                yield line
            blank = not line

    def _spanned(self, marker: re.Match[str]) -> str:
        code = self.code[int(marker[2])][0]
        ticks = "`" * (_longest_backticks(code) + 1)
        return f"`{code}`" if len(ticks) == 1 else f"{ticks} {code} {ticks}"


def _longest_backticks(code: str) -> int:
    return max(map(len, BACKTICKS.findall(code)), default=0)
