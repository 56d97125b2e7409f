"""The text that a statement has to rest on, and which words and names it holds."""

import functools
import re
import unicodedata
from dataclasses import dataclass

from summarizer.locate.links import without_links
from summarizer.locate.terms import FUNCTION_WORDS, stem, tokens_of
from summarizer.locate.turns import MENTION

# Words that agree in this many letters are taken for forms of one word. That serves any language
# that inflects by endings, and finds the parts of compounds and of names such as `SetViewport`.
ROOT_LETTERS = 5
SHORTEST_ROOT = 4
# A model is shown these words in the headings of posts, and uses them, so every source has them.
SHOWN_WITH_EVERY_THREAD = "forum thread post reply asker helper staff accepted answer"
_TYPOGRAPHY = str.maketrans('‘’“”"–—−', "'''''---", "`\\")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Thai, Lao, Burmese and Khmer put no space between words, so they are read in short pieces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,4}")


def folded(text: str) -> str:
    """Without the differences that copying brings: case, accents, curly quotes and escapes."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return text.translate(_TYPOGRAPHY).casefold()


def meaningful_words(text: str) -> list[str]:
    """The words that carry a statement's meaning, in order."""
    text = MENTION.sub("", without_links(text))
    pieces = _UNSPACED.findall(text)
    tokens = tokens_of(folded(_UNSPACED.sub(" ", text)))
    return [*pieces, *(t for t in tokens if t not in FUNCTION_WORDS and not t.isdigit())]


@dataclass(frozen=True)
class SourceText:
    text: str

    @functools.cached_property
    def folded(self) -> str:
        return f"{folded(self.text)}\n{SHOWN_WITH_EVERY_THREAD}"

    def has_word(self, word: str) -> bool:
        """Whether it has any form of one of the `meaningful_words`."""
        root = stem(word)[:ROOT_LETTERS]
        if len(root) >= SHORTEST_ROOT or not root.isascii():
            return root in self.folded or word[:ROOT_LETTERS] in self.folded
        return re.search(rf"(?<![a-z]){re.escape(root)}", self.folded) is not None

    def share_of(self, statement: str) -> float:
        """The share of a statement's meaningful words that it has."""
        words = set(meaningful_words(statement))
        return sum(map(self.has_word, words)) / len(words) if words else 1.0
