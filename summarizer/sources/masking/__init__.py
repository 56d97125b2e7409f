"""Makes text safe to send and store: no secrets, no control characters, and valid UTF-8."""

import re

from summarizer.sources.masking.addresses import addresses
from summarizer.sources.masking.named import named_secrets
from summarizer.sources.masking.shapes import shaped_secrets

SECRET = "[secret]"
EMAIL = "[email]"

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")


def clean(text: str) -> str:
    if not UNPRINTABLE.search(text):
        return text
    text = LINE_BREAK.sub("\n", TERMINAL_COLOUR.sub("", text))
    return UNPRINTABLE.sub("\ufffd", text)


def mask_secrets(text: str) -> str:
    lowered = text.replace("İ", "I").lower()  # No other letter changes its length.
    secrets = [*shaped_secrets(text, lowered), *named_secrets(text, lowered)]
    text = _replaced(text, secrets, SECRET)
    return _replaced(text, list(addresses(text)), EMAIL) if "@" in text else text


def count_masks(text: str) -> int:
    return text.count(SECRET) + text.count(EMAIL)


def _replaced(text: str, spans: list[tuple[int, int]], mask: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], mask]
        done = max(done, end)
    return "".join(pieces) + text[done:]
