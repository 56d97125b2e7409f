"""Word overlap between a generated text and a reference, as ROUGE's F1 scores."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from statistics import fmean

from summarizer.words import STOP_WORDS, TOKEN, stem

CAUSE_OVERLAP = 0.25
MOST_WORDS = 2000  # ROUGE-L takes quadratic time, and a baseline may copy a pasted log.


def rouge(text: str, references: Sequence[str]) -> dict[str, float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L, each averaged over the references."""
    words, others = _stems(text), [_stems(reference) for reference in references]
    return {
        "rouge1": fmean(_shared_items(words, other) for other in others),
        "rouge2": fmean(_shared_items([*pairwise(words)], [*pairwise(other)]) for other in others),
        "rougeL": fmean(_shared_sequence(words, other) for other in others),
    }


def same_cause(text: str, reference: str) -> bool:
    words, other = _stems(text, STOP_WORDS), _stems(reference, STOP_WORDS)
    return _shared_items(words, other) >= CAUSE_OVERLAP


def _stems(text: str, ignored: frozenset[str] = frozenset()) -> list[str]:
    # ROUGE counts the parts of a name such as `batch_size` as words.
    tokens = TOKEN.finditer(text.lower().replace("_", " "))
    words = (match[0] for match in islice(tokens, MOST_WORDS))
    return [stem(word) for word in words if word not in ignored]


def _shared_items(first: Sequence[object], second: Sequence[object]) -> float:
    return _f1((Counter(first) & Counter(second)).total(), len(first), len(second))


def _shared_sequence(first: list[str], second: list[str]) -> float:
    """The F1 of the longest common subsequence, whose table is filled one row at a time."""
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for index, other in enumerate(second):
            row.append(above[index] + 1 if word == other else max(above[index + 1], row[index]))
        above = row
    return _f1(above[-1], len(first), len(second))


def _f1(shared: int, first_length: int, second_length: int) -> float:
    return 2 * shared / (first_length + second_length) if shared else 0.0
