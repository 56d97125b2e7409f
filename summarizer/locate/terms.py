"""The words of a text that carry its meaning, reduced so that their forms compare equal."""

import functools
import re
import threading

import Stemmer

FUNCTION_WORDS = frozenset(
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
# Inline code, or a word that looks like an identifier.
NAME = re.compile(
    r"`[^`\n]+`|\b(?![a-z]++[ ,])"  # Plain words are ruled out first, for speed.
    r"(?:\w+(?:_|::|\.(?=[a-zA-Z_]\w))\w+|[A-Za-z][a-z]+[A-Z]\w*|\w++\(\))"
)
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_TYPOGRAPHIC_MARKS = "’‘“”…–—\xa0"
_ASCII_WORDS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_ASCII_NAMES = bytes(code if _TERM.match(chr(code)) else ord(" ") for code in range(256))
_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMER_LOCK = threading.Lock()  # It keeps state while it works.
_BRITISH = re.compile(r"(?<=...)is(?=(?:e|es|ed|ing|ation)$)")


@functools.lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) < 4 or len(word) > 20 or not word.isalpha():
        return word
    with _STEMMER_LOCK:
        stemmed: str = _STEMMER.stemWord(_BRITISH.sub("iz", word))
    return stemmed


def lowered(text: str) -> str:
    """Typographic marks become spaces, so that most English text is left for `ascii_words`."""
    text = text.lower()
    if not text.isascii():
        for mark in _TYPOGRAPHIC_MARKS:
            text = text.replace(mark, " ")
    return text


def ascii_words(text: str, *, split_names: bool = False) -> list[str]:
    """The runs of letters and digits in ASCII text, found several times quicker than by a pattern.

    A name such as `no_grad` stays one word, unless `split_names` is set.
    """
    return text.encode().translate(_ASCII_WORDS if split_names else _ASCII_NAMES).decode().split()


def tokens_of(text: str) -> list[str]:
    text = lowered(text)
    return ascii_words(text) if text.isascii() else _TERM.findall(text)


def content_words(text: str) -> frozenset[str]:
    return frozenset(tokens_of(text)) - FUNCTION_WORDS


def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))
