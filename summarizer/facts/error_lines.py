"""Finds the error and warning lines that people pasted, word for word and without a model."""

import re
from collections.abc import Iterator

from summarizer.entry import ErrorLine
from summarizer.facts.families import family_of, first_match, shipped_families
from summarizer.facts.messages import MAX_LENGTH, hints_in, messages_in
from summarizer.facts.signatures import signature
from summarizer.thread import Post, Thread

MAX_ERRORS = 10
MAX_PER_POST = 6
TITLE_OVERLAP = 12  # A title's error repeats a post's if its first so many letters occur there.

_WARNING = re.compile(r"(?i)(?:\S+: ?)?\W?(?:NCCL |CMake )?[\w.]*warn(?:ing)?\b")
# In a title, what follows a message of a few words is mostly the asker's account of when it came.
_CIRCUMSTANCES = re.compile(r"((?:\S+ ){3,}?\S+?),? (?:when|while|after|during|even|despite|-) ")
_FOLLOW_ON = re.compile(
    r"ld returned \d|linker command failed|Caught \w+ in |\d+ unresolved externals"
)


def find_errors(thread: Thread) -> tuple[ErrorLine, ...]:
    """One line for each signature, in order of posts; within a post, errors before warnings.
    An error that only the title gives comes first, as part of post 1."""
    found: dict[str, ErrorLine] = {}
    for post in thread.posts:
        hints = hints_in(post.text)
        if not hints:
            continue
        fresh: dict[str, str] = {}
        for text in dict.fromkeys(messages_in(post.own_text, hints)):
            if (key := signature(text)) and key not in found:
                fresh.setdefault(key, text)
        for key, text in _most_telling(fresh):
            # People repeat the start of an error when they discuss it.
            if not any(key in known for known in found):
                found[key] = ErrorLine(text=text, signature=key, post=post.number)
        if len(found) >= MAX_ERRORS:
            break
    errors = tuple(found.values())[:MAX_ERRORS]
    return (*_only_in_title(thread.title, errors), *errors)[:MAX_ERRORS]


def main_error_of(errors: tuple[ErrorLine, ...], thread: Thread) -> ErrorLine | None:
    """Of the thread's errors, the one that says what went wrong for its asker."""
    asked = (e for e in errors if (post := thread.post(e.post)) and thread.by_asker(post))
    return next(asked, None)


def errors_in(pasted: str) -> tuple[ErrorLine, ...]:
    """The error lines of a text that is no thread, such as a search, the most telling first."""
    return find_errors(_as_thread(pasted))


def main_error_in(pasted: str) -> ErrorLine | None:
    """What `Entry.main_error` would be if this text were a thread's question."""
    return main_error_of(errors_in(pasted), _as_thread(pasted))


def _as_thread(pasted: str) -> Thread:
    return Thread(topic_id=0, title="", posts=(Post(number=1, text=pasted),))


def _only_in_title(title: str, known: tuple[ErrorLine, ...]) -> Iterator[ErrorLine]:
    # Discourse turns a title's "CUDA" into "Cuda".
    restored = title[:MAX_LENGTH].replace("Cuda ", "CUDA ")
    message = _title_message(restored)
    if message is None or not (key := signature(message)):
        return
    start = restored.find(message)
    error = ErrorLine(text=title[start : start + len(message)], signature=key, post=1)
    # A title shortens the error or adds words to it, so its signature seldom equals the post's.
    opening = _letters(key.partition(": ")[2] or key)[:TITLE_OVERLAP]
    if any(opening in _letters(f"{other.signature} {other.text}") for other in known):
        return
    families = shipped_families()
    family = family_of(error, families)
    if family is None or all(family_of(other, families) is not family for other in known):
        yield error


def _title_message(title: str) -> str | None:
    if message := next(messages_in(title, hints_in(title)), None):
        circumstances = _CIRCUMSTANCES.match(message)
        return circumstances[1] if circumstances else message
    # Titles often leave off the "RuntimeError:" that marks an error, but a family knows its words.
    if found := first_match(shipped_families(), title):
        start, end = found[1].span()
        return (title[start:end] + title[end:].partition(" ")[0]).rstrip(" ,.:?!\"”'’")
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _most_telling(lines: dict[str, str]) -> list[tuple[str, str]]:
    warnings = [pair for pair in lines.items() if _WARNING.match(pair[1])]
    errors = [pair for pair in lines.items() if not _WARNING.match(pair[1])]
    # "ld returned 1" only says that something above failed, and would lump unlike faults together.
    causes = [pair for pair in errors if not _FOLLOW_ON.search(pair[1])]
    return [*(causes or errors), *warnings][:MAX_PER_POST]
