"""What a program can be sure is not from the thread: a literal, or a stretch of foreign words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from summarizer.verify.literals import has_code, unknown_literals
from summarizer.verify.source_text import SourceText, meaningful_words
from summarizer.verify.spans import Span, clauses_of, sentences_of, starts_a_step

# A paraphrase brings a new word here and there, and an invention brings several close together.
# Along a sentence, each word that the thread lacks adds 1 and each that it has takes this off.
KNOWN_WORD_CREDIT = 0.25
# So three new words are refused with up to two known ones between them. docs/quality.md has the
# shares of faithful and of invented answers that this refuses.
REFUSED_SCORE = 2.5
BRIEF_CHARACTERS = 70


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
