"""Groups the signatures that are one error in slightly different words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from summarizer.articles.grouping import group
from summarizer.entry import Entry, ErrorLine
from summarizer.locate.terms import FUNCTION_WORDS, tokens_of

# The share of all their words that two signatures must have in common.
SAME_IN_FAMILY = 0.6
SAME_OUTSIDE = 0.8
LEAST_OPENING = 4  # Words. A signature that another continues must have as many to match it.

_PLACEHOLDER = re.compile(r"\bN(?:D|th)?\b|<\w+>|\+\w+|(?i:\b(?:runtime|fatal )?error\b)")
# A quoted name, a library or a code tells one fault from another, however alike the rest is.
_NAME = re.compile(
    r"(?<!\w)'[^']+'|[\w+-]+\.(?:so|dll|dylib)\b"
    r"|\b(?:[A-Z]+\d{3,}|[A-Z]+_[A-Z_]+|(?:Errno|WinError) \d+)\b"
)
_IGNORED = FUNCTION_WORDS - {"no", "not", "cannot"}


class Signature(NamedTuple):
    text: str
    family: str | None


def errors_asked_about(entry: Entry) -> list[ErrorLine]:
    """The errors of the first post that has any. Later ones came up on the way to the fix."""
    first = [error for error in entry.errors if error.post == entry.errors[0].post]
    grave = [error for error in first if "warn" not in error.signature.partition(":")[0].lower()]
    return grave or first


def group_signatures(signatures: Sequence[Signature]) -> list[list[int]]:
    ordered = [
        [word for word in tokens_of(_PLACEHOLDER.sub(" ", each.text)) if word not in _IGNORED]
        for each in signatures
    ]
    words = [frozenset(each) for each in ordered]
    names = [frozenset(_NAME.findall(each.text)) for each in signatures]

    def likeness(one: int, other: int) -> float | None:
        family = signatures[one].family
        if family != signatures[other].family:
            return None
        if names[one] - names[other] and names[other] - names[one]:
            return None
        shorter, longer = sorted((ordered[one], ordered[other]), key=len)
        if len(shorter) >= LEAST_OPENING and longer[: len(shorter)] == shorter:
            return 1.0
        shared = len(words[one] & words[other]) / len(words[one] | words[other])
        return shared / (SAME_IN_FAMILY if family else SAME_OUTSIDE)

    return group(words, likeness)
