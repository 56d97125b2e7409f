"""Which language a text is in. Words can be compared only within one language."""

import functools
import threading
from typing import Any

ENGLISH = "en"
MOST_CHARACTERS = 4000
# A text counts as translated only if another language is this many times likelier. A mere best
# guess would take a terse line for a foreign one, and so exempt it from the comparison of words.
LEAST_RATIO = 50
_NO_LANGUAGE = "zxx"  # The model's label for code and the like.
_LOADING = threading.Lock()  # The model takes 100 MB, so two threads must not both load it.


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
