"""Splits a post's own words into sentences and blocks of code, each verbatim."""

import itertools
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from summarizer.locate.cues import cues_in, words_of
from summarizer.locate.terms import NAME
from summarizer.thread import QUOTE_PREFIX, Post, lines_of

# The middle of a post with more lines or sentences than this is a pasted log.
MAX_SEGMENTS = 400
MAX_SENTENCE_CHARS = 1200
MIN_QUOTED_SPACES = 4

_SENTENCE_END = re.compile(
    r"[.!?…]+[\"”’)]?\s+|[。！？]|\.(?=(?:The|This|It|If|I|You|So|But|Try|See) )"
)
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|eg|ie|vs|cf|al|approx)|^\s*\d{1,2})\.$", re.I)
_CODE_LINE = re.compile(
    r"""\s*(?: (?:import\s[\w.]+(?:\sas\s\w+)?|from\s[\w.]+\simport\s.*)$
      | (?:def|class)\s\w+\s?[(:] | (?:for\s.+\sin|with\s[\w.]+\(|if\s.*[=<>(]).*:$ | return\s\S+$
      | \#include | >>> | \$\s | File\s" | Traceback\s\( | [{}()\[\];]+$
      | [\w.\[\]*&:<>]+(?:,\s?[\w.]+){0,6}\s?[-+*/]?=\s?\S+(?:$|.*[^.?!]$)
      | [\w.:>-]+\((?:.*[),;])?$ | .*(?:\);|\{)$ | \#\s )""",
    re.X,
)
_RUNS_ON = re.compile(r"\s|$|#|(?:else|try):$|(?!.*://)\S*[(=]\S*(?:\s\S+){0,3}$")
_OPEN_END = re.compile(r"\s(?:to|with|and|or|but|the|a|of|if|as|like|by|from|into|use|is|are)$")
_CARRIES_ON = re.compile(
    r"(?:in|of|for|to|with|and|or|but|at|on|by|as|from|that|which|where|while|instead|will|is|are)\s"
)
_NO_WORDS = re.compile(r"(?:\s*(?:\[image\]|:\w+:))+")
_SIGNATURE = re.compile(r"[-–—~]?\s?[A-Z][a-z]*\.?(?: [A-Z][a-z]+)?")
_VALEDICTION = re.compile(r"\b(?:regards|best|cheers|thanks|helps|luck|wishes)[,.!]?$", re.I)
_ATTRIBUTION = re.compile(r"[\w.-]+:")
_QUESTION = re.compile(r"[?？][\s?!.)\"”]*(?::\w+:)?$")
ADVISING = frozenset({"advice", "imperative", "trial", "shipped"})
_SUBSTANTIAL = ADVISING | {"cause", "found"}
_SOCIAL = frozenset({"thanks", "greeting", "praise", "insight"})


@dataclass(slots=True, eq=False)
class Segment:
    """Never changed, but not frozen, and compared by identity: there are millions of them."""

    post: int
    index: int
    text: str
    code: bool = False
    words: tuple[str, ...] = ()
    cues: frozenset[str] = frozenset()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (
            self.post,
            self.index,
            self.text,
            self.code,
            " ".join(self.words),
            self.cues,
        )

    @property
    def length(self) -> int:
        return len(self.text.split())

    @property
    def markdown(self) -> str:
        if not self.code:
            return self.text
        if not self.text.startswith("```"):
            return f"```\n{self.text}\n```"
        fence = self.text[: len(self.text) - len(self.text.lstrip("`"))]
        closed = "\n" in self.text and self.text.rstrip().endswith(fence)
        return self.text if closed else f"{self.text}\n{fence}"

    @property
    def inquires(self) -> bool:
        """Asks for details or gives a debugging step, and so is no fix."""
        cues = self.cues
        if cues & {"debugging", "me_too"}:
            return not cues & {"success", "found"}
        if "request" in cues:
            return not cues & {"trial", "imperative", "success", "found"}
        return "question" in cues and not cues & ADVISING

    @property
    def pleasantry(self) -> bool:
        if self.code or "URL" in self.words or "CODE" in self.words:
            return False
        if _NO_WORDS.fullmatch(self.text):
            return True
        if "promise" in self.cues and not self.cues & {"found", "success", "imperative", "advice"}:
            return True
        if not self.cues & _SOCIAL or self.cues & _SUBSTANTIAL:
            return not self.words
        limit = 6 if "success" in self.cues or not self.cues & {"thanks", "greeting"} else 12
        return len(self.words) <= limit and not NAME.search(self.text)


def continues(first: Segment, second: Segment) -> bool:
    """Whether two pieces in a row are one sentence."""
    if first.code or second.code or (first.post, first.index + 1) != (second.post, second.index):
        return False
    if _OPEN_END.search(first.text[-12:]):
        return True
    if first.text[-1] in ".)":
        return first.text[0].isupper() and bool(_CARRIES_ON.match(second.text))
    return first.text[-1] not in "!?:" and bool(_CARRIES_ON.match(second.text))


def _unpickled(
    post: int, index: int, text: str, code: bool, words: str, cues: frozenset[str]
) -> Segment:
    return Segment(post, index, text, code, tuple(words.split()), cues)


def segments_of(post: Post, earlier: str = "") -> tuple[tuple[Segment, ...], bool]:
    """The segments, and whether the post turns to instructing a model (the rest is dropped).

    A sentence that others wrote `earlier` is a quotation, even where nothing marks it as one.
    """
    pieces = list(pieces_of(post.text))
    if len(pieces) > MAX_SEGMENTS:
        pieces = pieces[: MAX_SEGMENTS // 2] + pieces[-MAX_SEGMENTS // 2 :]
    segments: list[Segment] = []
    for text, code in _unsigned(pieces):
        if code:
            segments.append(Segment(post.number, len(segments), text, code=True))
        elif text.count(" ") >= MIN_QUOTED_SPACES and text in earlier:
            if segments and _ATTRIBUTION.fullmatch(segments[-1].text):
                segments.pop()
        elif not text.startswith("~~"):  # Struck out by its author.
            words = words_of(text)
            cues = cues_in(words, question=bool(_QUESTION.search(text[-40:])))
            if "injection" in cues:
                return tuple(segments), True
            segments.append(Segment(post.number, len(segments), text, False, tuple(words), cues))
    return tuple(segments), False


def _unsigned(pieces: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    """Without the author's name at the end."""
    if len(pieces) < 2 or not _SIGNATURE.fullmatch(name := pieces[-1][0]):
        return pieces
    dashed = not name[0].isalpha() and not pieces[-2][0].startswith(name[0])  # Not a list item.
    return pieces[:-1] if dashed or _VALEDICTION.search(pieces[-2][0][-12:]) else pieces


def pieces_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence or block of code, and whether it is code."""
    for kind, group in itertools.groupby(_classified(text), key=operator.itemgetter(0)):
        lines = [line for _, line in group]
        if kind == "prose":
            for line in lines:
                yield from ((sentence, False) for sentence in _sentences(line))
        elif kind == "code" or (kind == "fenced" and "".join(lines[1:]).strip("` ")):
            yield "\n".join(lines).rstrip(), True


def _classified(text: str) -> Iterator[tuple[str, str]]:
    """Code pasted without a fence runs on over blank, indented and wordless lines."""
    previous = "other"
    for item in lines_of(text):
        kind, line = _kind(item), item[0]
        if previous == "code" and kind != "fenced" and not line.startswith(QUOTE_PREFIX):
            kind = "code" if _RUNS_ON.match(line) else kind
        yield kind, line
        previous = kind


def _kind(item: tuple[str, bool]) -> str:
    line, fenced = item
    if fenced:
        return "fenced"
    if not line.strip() or line.startswith(QUOTE_PREFIX):
        return "other"
    return "code" if len(line) < 300 and "](" not in line and _CODE_LINE.match(line) else "prose"


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(line):
        sentence = line[start : end.end()].strip()
        unfinished = (
            sentence.count("`") % 2
            or sentence.count("~~") % 2
            or sentence.count("[") > sentence.count("]")
            or _ABBREVIATION.search(sentence[-12:])
            or (sentence.endswith(("etc.", "…", "...")) and line[end.end() :][:1].islower())
        )
        if not unfinished or end.end() - start > MAX_SENTENCE_CHARS:
            yield sentence[:MAX_SENTENCE_CHARS]
            start = end.end()
    if rest := line[start:].strip():
        yield rest[:MAX_SENTENCE_CHARS]
