"""Which language a text is in. Words can be compared only within one language."""

import pycld2

ENGLISH = "en"
MOST_CHARACTERS = 4000


def language_of(prose: str) -> str:
    """An ISO code. ASCII text that is too short to tell counts as English, because a guess would
    take a terse English line for some other language and so exempt it from the word check."""
    text = "".join(c if c.isprintable() else " " for c in prose[:MOST_CHARACTERS])
    guess = any(c.isalpha() and not c.isascii() for c in text)
    reliable, _, found = pycld2.detect(text, isPlainText=True, bestEffort=guess)
    return str(found[0][1]).partition("-")[0] if reliable else ENGLISH
