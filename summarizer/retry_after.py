"""Reads how long a server, a model's or a forum's, asks to be left alone."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds, or None if no header says. The headers are looked up in lower case."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    try:
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(date.timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        resets = [
            _duration(headers.get(f"x-ratelimit-reset-{kind}", ""))
            for kind in ("requests", "tokens")
            if headers.get(f"x-ratelimit-remaining-{kind}") == "0"
        ]
        return max(resets, default=0) or None


def _duration(text: str) -> float:
    parts = re.findall(r"(\d+(?:\.\d+)?)(ms|s|m|h)", text)
    return sum(float(amount) * SECONDS[unit] for amount, unit in parts)
