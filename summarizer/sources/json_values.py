"""A JSON field as the type it should have, or that type's empty value. Dumps hold anything."""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from summarizer.sources.masking import clean
from summarizer.thread import digest

LARGEST_NUMBER = 2**63 - 1
FIELD_SIZE = 1000
HASHED_ID_DIGITS = 12  # Hexadecimal; the number still fits a spreadsheet's cell and JavaScript.
# A larger time is in milliseconds, since in seconds it would lie past the year 5138.
MILLISECONDS_FROM = 10**11

HOST = re.compile(r"\w[\w.-]{0,252}(?::\d{1,5})?")
# The path ends where a page of the forum starts, so that the address of any page will do.
FOLDER = re.compile(r"(?:/(?!(?:t|c)/|latest\b(?!-))[\w~%-][\w.~%-]*+)+")

Json = dict[str, Any]


def as_number(value: object) -> int:
    """Zero unless it is a positive whole number. Spreadsheets turn 7 into "7" or 7.0."""
    if type(value) is int:
        return value if 0 < value <= LARGEST_NUMBER else 0
    if isinstance(value, str) and len(value) < 20 and value.strip().isdecimal():
        return as_number(int(value.strip()))
    return as_number(int(value)) if isinstance(value, float) and value.is_integer() else 0


def as_topic_id(value: object) -> int:
    """An id that is text is hashed to a number."""
    if number := as_number(value):
        return number
    is_id = isinstance(value, int | str) and value != ""
    return int(digest(str(value))[:HASHED_ID_DIGITS], 16) if is_id else 0


def as_flag(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() not in ("", "false", "f", "0", "no", "null", "none")
    return bool(value) and value == value  # pandas writes NaN for a missing field.


def as_text(value: object) -> str:
    """One clean line."""
    if not isinstance(value, str):
        return ""
    line = value[:FIELD_SIZE]
    return line.strip() if line.isprintable() else " ".join(clean(line.strip("\0")).split())


def as_name(value: object) -> str:
    """A person's name, given as text or in an object."""
    person = as_object(value)
    return as_text(person.get("login") or person.get("username") or person.get("name") or value)


def as_time(value: object) -> str:
    """In Discourse's own spelling, because times are compared as text."""
    text = as_text(value)
    return text if text.endswith("Z") and text[10:11] == "T" else as_instant(value)


def as_instant(value: object) -> str:
    """Always with milliseconds, so that two times within a second compare rightly too."""
    try:
        if epoch := as_number(value):
            moment = datetime.fromtimestamp(epoch / (1000 if epoch > MILLISECONDS_FROM else 1), UTC)
        else:
            moment = datetime.fromisoformat(as_text(value).removesuffix(" UTC"))
        utc = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return ""
    return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_host(value: object) -> str:
    """The host in a host name or URL; empty if there is none."""
    address = as_text(value)
    try:
        host = urlsplit(address if "//" in address else f"//{address}").netloc
    except ValueError:
        return ""
    host = host.rpartition("@")[2].lower().removesuffix(":443")
    return host if HOST.fullmatch(host) else ""


def as_forum(value: object) -> str:
    """A host, with the path of a subfolder or repository if there is one."""
    host = as_host(value)
    path = as_text(value).split("//", 1)[-1].partition("/")[2]
    folder = FOLDER.match(f"/{path}")
    return host + folder[0] if host and folder else host


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
