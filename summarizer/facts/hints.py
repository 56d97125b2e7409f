"""Finds the lines of a post that are worth matching against patterns. Most lines are prose, and
looking up a word is many times quicker than trying a pattern."""

from collections import defaultdict
from collections.abc import Iterable
from string import ascii_letters

_LETTERS_ONLY = bytes(
    ord(char.lower() if char in ascii_letters else " ") for char in map(chr, range(256))
)


class Hints:
    """Whole words or phrases, in any letter case, and texts that count only as they are written.
    A phrase is looked up by its last word."""

    def __init__(self, words: Iterable[str] = (), texts: Iterable[str] = ()) -> None:
        self._phrases: dict[bytes, list[str]] = defaultdict(list)
        for phrase in words:
            self._phrases[phrase.split()[-1].encode()].append(f" {phrase} ")
        self._words = frozenset(self._phrases)
        self._texts = tuple(texts)

    def lines_in(self, text: str) -> set[int]:
        """The numbers, from 0, of the lines that hold a hint."""
        # Each character becomes one byte, so a place in these letters is a place in the text.
        letters = text.encode("ascii", "replace").translate(_LETTERS_ONLY)
        places = []
        for word in self._words.intersection(letters.split()):
            for phrase in self._phrases[word]:
                places += _places(phrase, f" {letters.decode()} ")
        for hint in filter(text.__contains__, self._texts):
            places += _places(hint, text)
        lines, line, before = set(), 0, 0
        for place in sorted(places):
            line += text.count("\n", before, place)
            lines.add(line)
            before = place
        return lines


def _places(hint: str, text: str) -> list[int]:
    places = []
    place = text.find(hint)
    while place >= 0:
        places.append(place)
        place = text.find(hint, place + 1)
    return places
