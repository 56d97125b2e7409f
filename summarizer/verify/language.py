"""Which language a text is in. Words can be compared only within one language."""

import re

import pycld2

ENGLISH = "en"
MOST_CHARACTERS = 4000
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def language_of(prose: str) -> str:
    """An ISO code. ASCII text that is too short to tell counts as English, because a guess would
    take a terse English line for some other language and so exempt it from the word check."""
    text = prose[:MOST_CHARACTERS].replace("\n", " ")
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text)
    guess = any(map(str.isalpha, _NOT_ASCII.findall(text)))
    reliable, _, found = pycld2.detect(text, isPlainText=True, bestEffort=guess)
    return str(found[0][1]).partition("-")[0] if reliable else ENGLISH
