"""The package's one stemmer, its stop words and everyday words, and its pattern for words."""

import functools
import heapq
import re
import threading

import Stemmer
from spellchecker import SpellChecker

# The scripts that put no spaces between words, for use inside a character class: Thai, Lao,
# Burmese, Khmer, Japanese and Chinese.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# A word, a name such as `no_grad`, or one character of an unspaced script.
TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# The locator's coefficients were fitted with this list, and the word index is made with it.
STOP_WORDS = frozenset(
    """a about actually again all already also although always am an and another any anything are
    as at basically be because been being both but by can could did do does doing done e each eg
    either else etc even ever every for from g get gets getting go got had has have having he hello
    her here hi him his how however i ie if in indeed into is it its itself just let like ll m many
    may maybe me might much must my need needed needs no not now of oh ok okay on one ones or other
    our own per perhaps please probably quite rather re really s same seem seems she should simply
    since so some something such sure t than thank thanks that the their them then there therefore
    these they thing things think this those though through thus to too try trying us use used uses
    using ve very via want was way we well were what when where whether which while who why will
    with within would yes yet you your yours yourself don doesn didn isn won cannot d""".split()  # noqa: SIM905
)

EVERYDAY_WORDS = 10_000  # So many of the most frequent English words count as everyday ones.

_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMER_LOCK = threading.Lock()  # It keeps state while it works.
_BRITISH = re.compile(r"(?<=...)is(?=(?:e|es|ed|ing|ation)$)")


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The form that a lower-case English word shares with its other forms."""
    if len(word) < 4 or len(word) > 20 or not word.isalpha():
        return word
    with _STEMMER_LOCK:
        stemmed: str = _STEMMER.stemWord(_BRITISH.sub("iz", word))
    return stemmed


def is_everyday(word: str) -> bool:
    """Whether a lower-case word is a form of one that is frequent in English."""
    return stem(word) in _everyday_stems()


@functools.cache
def _everyday_stems() -> frozenset[str]:
    counts = SpellChecker(language="en").word_frequency.dictionary
    return frozenset(map(stem, heapq.nlargest(EVERYDAY_WORDS, counts, key=counts.__getitem__)))
