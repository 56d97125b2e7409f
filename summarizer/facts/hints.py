"""Finds the lines of a post that are worth matching against patterns. Most lines are prose, and
one pass that looks for many words at once is many times quicker than trying a pattern."""

from collections.abc import Iterable
from string import ascii_letters

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

_LETTERS_ONLY = bytes(
    ord(char.lower() if char in ascii_letters else " ") for char in map(chr, range(256))
)


class Texts:
    """Some texts in ASCII, which are all looked for in one pass."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._finder = BytesAhoCorasick(list(map(_as_bytes, texts)), MatchKind.LeftmostFirst)

    def places_in(self, text: str) -> list[int]:
        return [start for _, start, _ in self._finder.find_matches_as_indexes(_as_bytes(text))]


class Hints:
    """Whole words or phrases, in any letter case, and texts that count only as they are written."""

    def __init__(self, words: Iterable[str] = (), texts: Iterable[str] = ()) -> None:
        spaced = [_as_bytes(f" {word} ") for word in words]
        self._words = BytesAhoCorasick(spaced, implementation=Implementation.DFA)
        self._texts = Texts(texts)

    def lines_in(self, text: str) -> set[int]:
        """The numbers, from 0, of the lines that hold a hint."""
        letters = _as_bytes(f" {text} ").translate(_LETTERS_ONLY)
        # Two words in a row share the space between them, so matches may overlap.
        words = self._words.find_matches_as_indexes(letters, overlapping=True)
        places = [start for _, start, _ in words] + self._texts.places_in(text)
        lines, line, before = set(), 0, 0
        for place in sorted(places):
            line += text.count("\n", before, place)
            lines.add(line)
            before = place
        return lines


def _as_bytes(text: str) -> bytes:
    """Each character becomes one byte, so a place in the bytes is a place in the text."""
    return text.encode("ascii", "replace")
