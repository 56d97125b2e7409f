"""The text that a statement has to rest on, which words and names it holds, and its language."""

import functools
import re
import threading
import unicodedata
from dataclasses import dataclass
from typing import Any

from summarizer.locate.terms import tokens_of, without_links
from summarizer.locate.turns import MENTION
from summarizer.words import STOP_WORDS, UNSPACED, stem

# Words that agree in this many letters are taken for forms of one word. That serves any language
# that inflects by endings, and finds the parts of compounds and of names such as `SetViewport`.
ROOT_LETTERS = 5
SHORTEST_ROOT = 4
# A model is shown these words in the headings of posts, and uses them, so every source has them.
SHOWN_WITH_EVERY_THREAD = "forum thread post reply asker helper staff accepted answer"
_TYPOGRAPHY = dict.fromkeys('‘’“”"', "'") | dict.fromkeys("–—−", "-") | dict.fromkeys("`\\", "")
_IN_A_PATH = re.compile(r"\\+(?=[^\W_])")  # A backslash anywhere else is an escape.
_WORD_START, _ANYWHERE = re.compile("(?<![a-z])"), re.compile("")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile(f"[{UNSPACED}]{{1,4}}")
ENGLISH = "en"
MOST_CHARACTERS = 4000
# A text counts as translated only if another language is this many times likelier. A mere best
# guess would take a terse line for a foreign one, and so exempt it from the comparison of words.
LEAST_RATIO = 50
_NO_LANGUAGE = "zxx"  # The model's label for code and the like.
_LOADING = threading.Lock()  # The model takes 100 MB, so two threads must not both load it.


def folded(text: str) -> str:
    """Without the differences that copying brings: case, accents, curly quotes and escapes."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    text = _IN_A_PATH.sub("/", text)
    for character, plain in _TYPOGRAPHY.items():  # `str.translate` is many times slower.
        text = text.replace(character, plain)
    return text.casefold()


def meaningful_words(text: str) -> list[str]:
    """The words that carry a statement's meaning, in order."""
    text = MENTION.sub("", without_links(text))
    pieces = [word for piece in _UNSPACED.findall(text) for word in _words_in(piece)]
    tokens = tokens_of(folded(_UNSPACED.sub(" ", text)))
    return [*pieces, *(t for t in tokens if t not in STOP_WORDS and not t.isdigit())]


def _words_in(piece: str) -> list[str]:
    """Text without spaces is read in short pieces. A wide character, as Chinese and Japanese have,
    is nearly a word by itself."""
    return list(folded(piece)) if unicodedata.east_asian_width(piece[0]) == "W" else [piece]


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
        return self.has(root, _WORD_START)

    def has(self, text: str, before: re.Pattern[str], after: re.Pattern[str] = _ANYWHERE) -> bool:
        """Whether it has the text at a place where the two patterns match at its ends. This is
        far quicker than compiling a pattern for each text."""
        folded, start = self.folded, -1
        while (start := folded.find(text, start + 1)) >= 0:
            if before.match(folded, start) and after.match(folded, start + len(text)):
                return True
        return False

    def share_of(self, statement: str) -> float:
        """The share of a statement's meaningful words that it has."""
        words = set(meaningful_words(statement))
        return sum(map(self.has_word, words)) / len(words) if words else 1.0


def language_of(prose: str, expected: str = ENGLISH) -> str:
    """An ISO code, which is the `expected` one unless the text is clearly in another language."""
    with _LOADING:
        identifier = _identifier()
    chances: dict[str, float] = dict(identifier.rank(prose[:MOST_CHARACTERS]))
    del chances[_NO_LANGUAGE]
    likeliest = max(chances, key=chances.__getitem__)
    return likeliest if chances[likeliest] > LEAST_RATIO * chances[expected] else expected


@functools.cache
def _identifier() -> Any:
    # It brings numpy with it, and a run may never need it.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
