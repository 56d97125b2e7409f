"""Splits Markdown into sentences, blocks of code and tables, leaving out quotations."""

import itertools
import operator
import re
from collections.abc import Iterator

from summarizer.thread import QUOTE_PREFIX, lines_of
from summarizer.words import STOP_WORDS

MAX_SENTENCE_CHARS = 1200
MIN_WRAPPED_CHARS = 40  # A shorter line was ended on purpose, not because it was full.

# A sentence seldom starts with one of these words in lower case.
CARRIES_ON = re.compile(
    r"(?:in|of|for|to|with|and|or|but|at|on|by|as|from|that|which|where|while|instead|will|is|are)\s"
)
# A pattern that opens with one set of characters is searched for several times quicker.
_SENTENCE_END = re.compile(
    r"[.!?…。！？](?:(?<=[。！？])|[.!?…]*[\"”’)]?\s+"
    r"|(?<=\.)(?=(?:The|This|It|If|I|You|So|But|Try|See) ))"
)
_ABBREVIATION = re.compile(
    r"(?:(?<![\w.])(?:(?:[a-z]\.){1,3}[a-z]|eg|ie|vs|cf|al|approx|incl|excl|esp|wrt|aka|mrs?|dr|prof)"
    r"|^\s*\d{1,2})\.$",
    re.I,
)
# These are ordinary words too, or can end a sentence, so what follows them decides.
_MAYBE_ABBREVIATION = re.compile(
    r"(?:\b(?:etc|resp|max|min|avg|fig|eq|sec|ch|nr|num|ver|vol|ref|pp?)\.\)?|…|\.\.\.)$", re.I
)
_LOWER_CASE_WORD = re.compile(r"[a-z]{2,}(?=[ ,]|\.?$|\. )")
_CODE_LINE = re.compile(
    r"""\s*(?: (?:import\s[\w.]+(?:\sas\s\w+)?|from\s[\w.]+\simport\s.*)$
      | (?:def|class)\s\w+\s?[(:] | (?:for\s.+\sin|with\s[\w.]+\(|if\s.*[=<>(]).*:$ | return\s\S+$
      | \#include | >>> | \$\s | File\s["“] | Traceback\s\( | [{}()\[\];]+$
      | [\w.\[\]*&:<>]+(?:,\s?[\w.]+){0,6}\s?[-+*/]?=\s?\S+(?:$|.*[^.?!]$)
      | [\w.:>-]+\((?:.*[),;])?$ | .*(?:\);|\{)$ | \#\s )""",
    re.X,
)
# An error's own text may say "try" or "set", which is no advice of the post's author.
_PASTED_ERROR = re.compile(r"[\w.]{2,60}(?:Error|Exception|Warning): \S")
_RUNS_ON = re.compile(r"\s|$|#|(?:else|try):$|(?!.*://)\S*[(=]\S*(?:\s\S+){0,3}$")
_TABLE_RULE = re.compile(r"[^\n]*\n\|(?: ?:?-+:? ?\|)+\n")
# Text copied from a Discourse page has a picture's name, dimensions and size in its place.
_CAPTION = re.compile(r"\d×\d{2,5} [\d.]+ (?:[KM]B|Bytes)\s*$")


def pieces_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence or block, and whether it is a block: code or a table."""
    for kind, group in itertools.groupby(_classified(text), key=operator.itemgetter(0)):
        lines = [line for _, line in group]
        if kind == "prose":
            for line in _unwrapped(lines):
                for sentence in _sentences(line):
                    yield sentence, False
        elif kind in ("code", "table") or (kind == "fenced" and "".join(lines[1:]).strip("` ")):
            yield "\n".join(lines).rstrip(), True


def is_table(block: str) -> bool:
    return block.startswith("|") and _TABLE_RULE.match(block) is not None


def _classified(text: str) -> Iterator[tuple[str, str]]:
    """Code pasted without a fence runs on over blank, indented and wordless lines."""
    kind = "other"
    for line, fenced in lines_of(text):
        if fenced:
            kind = "fenced"
        elif line.startswith(QUOTE_PREFIX) or ("×" in line and _CAPTION.search(line[-40:])):
            kind = "other"
        elif line.startswith("|") and line.rstrip().endswith("|"):
            kind = "table"
        elif kind == "code" and _RUNS_ON.match(line):
            pass
        elif not line.strip():
            kind = "other"
        else:
            is_code = len(line) < 300 and "](" not in line and _CODE_LINE.match(line)
            kind = "code" if is_code or _PASTED_ERROR.match(line) else "prose"
        yield kind, line


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """Joins the lines of text that was wrapped by hand or by a mail program."""
    start = 0
    for end, (line, following) in enumerate(itertools.pairwise([*lines, ""]), 1):
        full = len(line) >= MIN_WRAPPED_CHARS and (line[-1].isalpha() or line[-1] == ",")
        if not (full and _LOWER_CASE_WORD.match(following) and "://" not in line[-100:]):
            yield "\n".join(lines[start:end])
            start = end


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(line):
        sentence = line[start : end.end()].strip()
        following = line[end.end() : end.end() + 30]
        if end.end() - start > MAX_SENTENCE_CHARS or not _is_unfinished(sentence, following):
            yield sentence[:MAX_SENTENCE_CHARS]
            start = end.end()
    if rest := line[start:].strip():
        yield rest[:MAX_SENTENCE_CHARS]


def _is_unfinished(sentence: str, following: str) -> bool:
    if sentence.count("`") % 2 or sentence.count("~~") % 2:
        return True
    if sentence.count("[") > sentence.count("]") or _ABBREVIATION.search(sentence[-12:]):
        return True
    if not following or following[0].isupper():
        return False
    if _MAYBE_ABBREVIATION.search(sentence[-8:]):
        return True
    # No list holds every abbreviation. But a writer who began this sentence with a capital would
    # begin the next one so too, unless with a name or a careless "it" or "you".
    word = _LOWER_CASE_WORD.match(following)
    if word is None or not (
        sentence.lstrip("-0123456789. ")[:1].isupper() and sentence[-1] in ".)"
    ):
        return False
    return word[0] not in STOP_WORDS or CARRIES_ON.match(following) is not None
