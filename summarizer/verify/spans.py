"""Splits a model's statement into sentences and clauses, each with its place in the statement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from summarizer.thread import lines_of

# A full stop or a comma inside one of these ends nothing.
_UNBROKEN = re.compile(r"`[^`\n]+`|\]\([^\s)]*\)|https?://\S*[^\s.,;:)]|\b(?:e\.g|i\.e|etc|vs)\.")
_SENTENCE_END = re.compile(r"[.!?;:]\s+|[。！？；]")
_CLAUSE_END = re.compile(r",\s+|，|\s(?=(?:and|then)\s)")


@dataclass(frozen=True, slots=True)
class Span:
    """A part of a statement: a line of code, a sentence or a clause."""

    start: int
    text: str
    code: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences_of(statement: str) -> list[Span]:
    """Each line of a code block is one of them."""
    spans: list[Span] = []
    start = 0
    for line, code in lines_of(statement):
        if not code:
            spans += _split(Span(start, line), _SENTENCE_END)
        elif line.strip() and not line.startswith("```"):
            spans.append(Span(start, line, code=True))
        start += len(line) + 1
    return spans


def clauses_of(sentence: Span) -> list[Span]:
    return list(_split(sentence, _CLAUSE_END))


def starts_a_step(clause: Span) -> bool:
    return clause.text.startswith(("and ", "then "))


def _split(span: Span, boundary: re.Pattern[str]) -> Iterator[Span]:
    masked = _UNBROKEN.sub(lambda found: "x" * len(found[0]), span.text)
    masked = re.sub(r"^(\s*\d{1,2})\.", r"\1x", masked)  # The number of a list item.
    ends = [found.end() for found in boundary.finditer(masked)]
    for start, end in zip([0, *ends], [*ends, len(masked)], strict=True):
        if span.text[start:end].strip():
            yield Span(span.start + start, span.text[start:end])
