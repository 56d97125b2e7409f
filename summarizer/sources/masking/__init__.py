"""Makes text safe to send and store: no secrets, no control characters, and valid UTF-8."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from summarizer.messages import without_controls
from summarizer.sources.masking.addresses import addresses
from summarizer.sources.masking.named import named_secrets
from summarizer.sources.masking.shapes import shaped_secrets

SECRET = "[secret]"
EMAIL = "[email]"

TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
# A character as JSON or a URL writes it, even a URL that is inside another.
ESCAPE = re.compile(r"(?:%(?:25){0,3}|\\u00)([0-7][0-9A-Fa-f])")

Span = tuple[int, int]


def clean(text: str) -> str:
    return without_controls(LINE_BREAK.sub("\n", TERMINAL_COLOUR.sub("", text)), "\ufffd")


def mask_secrets(text: str) -> str:
    text = _replaced(text, _even_if_escaped(_secrets, text), SECRET)
    return _replaced(text, _even_if_escaped(_addresses, text), EMAIL)


def secrets_in(text: str) -> list[str]:
    """What `mask_secrets` would take out."""
    spans = (*_even_if_escaped(_secrets, text), *_even_if_escaped(_addresses, text))
    return [text[start:end] for start, end in spans if text[start:end] not in (SECRET, EMAIL)]


def count_masks(text: str) -> int:
    return text.count(SECRET) + text.count(EMAIL)


def _secrets(text: str) -> list[Span]:
    lowered = text.replace("İ", "I").lower()  # No other letter changes its length.
    return [*shaped_secrets(text, lowered), *named_secrets(text, lowered)]


def _addresses(text: str) -> Iterable[Span]:
    return addresses(text) if "@" in text else ()


def _even_if_escaped(find: Callable[[str], Iterable[Span]], text: str) -> Iterator[Span]:
    """Also searches the text with its escapes undone, as in `Bearer%20KEY`."""
    yield from find(text)
    places, saved = [], [0]  # Each escape's place once undone, and the length saved before it.
    for escape in ESCAPE.finditer(text):
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - 1)
    if places:
        for start, end in find(ESCAPE.sub(lambda it: chr(int(it[1], 16)), text)):
            yield start + saved[bisect_left(places, start)], end + saved[bisect_left(places, end)]


def _replaced(text: str, spans: Iterable[Span], mask: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join(pieces) + text[done:]
