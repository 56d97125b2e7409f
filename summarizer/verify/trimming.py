"""Takes the refused words out of a statement, where what is left can stand alone."""

import re
from collections.abc import Sequence

from summarizer.locate.terms import stem
from summarizer.verify.refusals import Refusal, refusals_of
from summarizer.verify.source_text import SourceText, meaningful_words
from summarizer.verify.spans import Span, clauses_of, starts_a_step

# If this many of the quotes' words would go with the refused part, that part was the thread's
# advice badly worded rather than an addition to it.
MOST_QUOTED_WORDS_LOST = 1
_EMPTY_LIST_ITEM = re.compile(r"^\s*(?:[-*]|\d+\.)\s*$\n?| +$", re.M)


def trimmed(
    statement: str, refusals: Sequence[Refusal], source: SourceText, quotes: Sequence[str]
) -> str | None:
    """None where too little is left, or where the cut would take real advice with it."""
    rest = statement
    for sentence in sorted({r.sentence for r in refusals}, key=lambda span: -span.start):
        before, after = rest[: sentence.start], rest[sentence.end :]
        if sentence.code or sentence.text.rstrip().endswith(":") or before.rstrip().endswith(":"):
            return None  # Code, and the words that announce something, do not stand apart.
        opening = _sound_opening(sentence, source)
        rest = (before + opening if opening else re.sub(r"; $", ". ", before)) + after
    rest = _EMPTY_LIST_ITEM.sub("", rest).strip()
    kept = set(map(stem, meaningful_words(rest)))
    lost = set(map(stem, meaningful_words(statement))) - kept
    quoted = {stem(word) for quote in quotes for word in meaningful_words(quote)}
    stands = len(kept & quoted) > 1 and len(lost & quoted) <= MOST_QUOTED_WORDS_LOST
    return rest if stands else None


def _sound_opening(sentence: Span, source: SourceText) -> str:
    """The clauses before the first added step, since such a step is usually tacked on the end."""
    clauses = clauses_of(sentence)
    for index, clause in enumerate(clauses):
        if refusals_of(clause.text, source) or source.share_of(clause.text) < 1:
            opening = "".join(earlier.text for earlier in clauses[:index]).rstrip(", ，")
            whole = (
                index
                and starts_a_step(clause)
                and len(meaningful_words(clauses[index - 1].text)) > 1
            )
            return f"{opening}. " if whole else ""
    return ""
