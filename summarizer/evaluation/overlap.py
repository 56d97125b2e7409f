"""Word overlap between a generated text and a reference."""

import functools
import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import islice
from statistics import fmean
from typing import Any

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
CAUSE_OVERLAP = 0.25
MOST_WORDS = 2000  # ROUGE-L takes quadratic time, and a baseline may copy a pasted log.

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


class _Words:
    """Stands in for rouge-score's tokenizer, which drops every letter outside a-z."""

    def __init__(self, ignored: frozenset[str] = frozenset()) -> None:
        import Stemmer

        self.stem = Stemmer.Stemmer("porter").stemWord
        self.ignored = ignored

    def tokenize(self, text: str) -> list[str]:
        words = (match[0].lower() for match in islice(_WORD.finditer(text), MOST_WORDS))
        return [self.stem(w) if len(w) > 3 else w for w in words if w not in self.ignored]


def rouge(text: str, references: Sequence[str]) -> dict[str, float]:
    """F1 for each of ROUGE_TYPES, averaged over the references."""
    results = [_rouge_scorer().score(reference, text) for reference in references]
    return {kind: fmean(result[kind].fmeasure for result in results) for kind in ROUGE_TYPES}


def same_cause(text: str, reference: str) -> bool:
    return bool(_cause_scorer().score(reference, text)["rouge1"].fmeasure >= CAUSE_OVERLAP)


@functools.cache
def _rouge_scorer() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(ROUGE_TYPES, tokenizer=_Words())


@functools.cache
def _cause_scorer() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    lines = (files(__package__) / "stop_words.txt").read_text(encoding="utf-8").splitlines()
    ignored = frozenset(word for line in lines if line[:1] != "#" for word in line.split())
    return RougeScorer(["rouge1"], tokenizer=_Words(ignored))
