"""What a program can be sure is not from the thread: a literal, or a stretch of foreign words.

`refusals_of` finds such words, and `trimmed` takes them out where the rest can stand alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from summarizer.verify.literals import has_code, unknown_literals
from summarizer.verify.source_text import SourceText, meaningful_words
from summarizer.verify.spans import Span, clauses_of, sentences_of, starts_a_step
from summarizer.words import stem

# A paraphrase brings a new word here and there, and an invention brings several close together.
# Along a sentence, each word that the thread lacks adds 1 and each that it has takes this off.
KNOWN_WORD_CREDIT = 0.25
# So three new words are refused with up to two known ones between them. docs/quality.md has the
# shares of faithful and of invented answers that this refuses.
REFUSED_SCORE = 2.5
BRIEF_CHARACTERS = 70
# If this many of the quotes' words would go with the refused part, that part was the thread's
# advice badly worded rather than an addition to it.
MOST_QUOTED_WORDS_LOST = 1
_EMPTY_LIST_ITEM = re.compile(r"^\s*(?:[-*]|\d+\.)\s*$\n?| +$", re.M)


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str  # In words that the model can act on.
    sentence: Span


def refusals_of(statement: str, source: SourceText, *, translated: bool = False) -> list[Refusal]:
    """In a `translated` statement only the literals can be looked up."""
    refusals = []
    for sentence in sentences_of(statement):
        if sentence.code:
            if not has_code(sentence.text, source):
                reason = f"the code `{brief(sentence.text)}` is not in the thread"
                refusals.append(Refusal(reason, sentence))
            continue
        reasons = list(unknown_literals(sentence.text, source))
        if not translated and (words := _foreign_words(sentence, source)):
            reasons.append(f'"{brief(sentence.text)}" says more than the thread ({words})')
        refusals += [Refusal(reason, sentence) for reason in dict.fromkeys(reasons)]
    return refusals


def unknown_clauses(sentence: Span, source: SourceText) -> Iterator[tuple[Span, list[str]]]:
    """The clauses of which the source has no word at all, each with its words."""
    for clause in clauses_of(sentence):
        words = meaningful_words(clause.text)
        if words and not any(map(source.has_word, words)):
            yield clause, words


def brief(text: str) -> str:
    text = " ".join(text.split()).rstrip(",;:")
    return text if len(text) <= BRIEF_CHARACTERS else text[: BRIEF_CHARACTERS - 1] + "…"


def _foreign_words(sentence: Span, source: SourceText) -> str:
    """The words that the source lacks, if they lie close enough together to refuse the sentence."""
    words = list(dict.fromkeys(meaningful_words(sentence.text)))
    unknown = [word for word in words if not source.has_word(word)]
    # A short sentence cannot reach the score, so it is refused when most of it is new. A few words
    # that only lead in, such as "Simplest way:", claim nothing by themselves.
    mostly_new = len(unknown) > max(len(words) / 2, 1) and not sentence.text.rstrip().endswith(":")
    new_step = any(
        len(new) > 1 and starts_a_step(clause) for clause, new in unknown_clauses(sentence, source)
    )
    refused = mostly_new or new_step or _densest(words, unknown) >= REFUSED_SCORE
    return ", ".join(unknown[:5]) if refused else ""


def _densest(words: Sequence[str], unknown: Sequence[str]) -> float:
    best = score = 0.0
    for word in words:
        score = max(score + (1 if word in unknown else -KNOWN_WORD_CREDIT), 0)
        best = max(best, score)
    return best


def trimmed(
    statement: str, refusals: Sequence[Refusal], source: SourceText, quotes: Sequence[str]
) -> str | None:
    """The statement without its refused part. None where too little is left, or
    where the cut would take real advice with it."""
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
