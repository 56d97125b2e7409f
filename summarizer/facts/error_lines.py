"""Chooses a thread's errors, and the main one, from the messages that people pasted."""

import re
from collections.abc import Iterator

from summarizer.entry import ErrorLine
from summarizer.facts.families import family_of, first_match, shipped_families
from summarizer.facts.log_lines import split_prefix
from summarizer.facts.logs import messages_in
from summarizer.facts.markers import LogMessage, MessageKind
from summarizer.facts.prose import MAX_LENGTH, phrases_of
from summarizer.facts.signatures import signature
from summarizer.facts.wrappers import is_aftermath, is_wrapper
from summarizer.thread import Post, Thread

MAX_ERRORS = 10
MAX_PER_POST = 6
MAX_MESSAGES = 60  # Of a post's messages, only so many of the most telling get a signature.
TITLE_OVERLAP = 12  # A title's error repeats a post's if its first so many letters occur there.
SHORT_POST = 30  # Lines. In a longer post, a warning may be just one line of a log.

_WARNING = re.compile(r"(?i)(?:\S+: ?)?\W?(?:NCCL |CMake )?[\w.]*warn(?:ing)?\b")
_BOLD_LABEL = re.compile(r"\*\*([\w.]{1,80}:?)\*\*")
# In a title, what follows a message of a few words is mostly the asker's account of when it came.
_CIRCUMSTANCES = re.compile(r"((?:\S+ ){3,}?\S+?),? (?:when|while|after|during|even|despite|-) ")


def find_errors(thread: Thread) -> tuple[ErrorLine, ...]:
    """One line for each signature, in order of posts; within a post, the most telling first.
    An error that only the title gives counts as part of post 1."""
    found: dict[str, ErrorLine] = {}
    for post in thread.posts:
        title = thread.title if post.number == 1 else ""
        if not (messages := messages_in(post.text, by_asker=thread.by_asker(post), title=title)):
            continue
        fresh: dict[str, str] = {}
        for message in _most_telling(messages, thread.title):
            key = signature(message.text)
            # People repeat the start of an error when they discuss it.
            if key and not any(key in known for known in found):
                fresh.setdefault(key, message.text)
            if len(fresh) == MAX_PER_POST:
                break
        for key, text in fresh.items():
            found[key] = ErrorLine(text=text, signature=key, post=post.number)
        if len(found) >= MAX_ERRORS:
            break
    errors = [*found.values()][:MAX_ERRORS]
    errors += _only_in_title(thread.title, errors)
    errors.sort(key=lambda error: (error.post, _is_warning(error) or is_aftermath(error.text)))
    return tuple(errors[:MAX_ERRORS])


def main_error_of(errors: tuple[ErrorLine, ...], thread: Thread) -> ErrorLine | None:
    """Of the thread's errors, the one that says what went wrong for its asker."""
    for error in errors:
        post = thread.post(error.post)
        if not post or not thread.by_asker(post) or is_wrapper(error.text):
            continue
        if not _is_warning(error) or _is_about(error, post, thread.title):
            return error
    return None


def errors_in(pasted: str) -> tuple[ErrorLine, ...]:
    """The error lines of a text that is no thread, such as a search, the most telling first."""
    return find_errors(_as_thread(pasted))


def main_error_in(pasted: str) -> ErrorLine | None:
    """What `Entry.main_error` would be if this text were a thread's question."""
    return errors_and_main_in(pasted)[1]


def errors_and_main_in(pasted: str) -> tuple[tuple[ErrorLine, ...], ErrorLine | None]:
    thread = _as_thread(pasted)
    errors = find_errors(thread)
    return errors, main_error_of(errors, thread)


def _as_thread(pasted: str) -> Thread:
    # A dump's posts have lost their emphasis, but a pasted question may still be Markdown.
    post = Post(number=1, text=_BOLD_LABEL.sub(r"\1", pasted))
    return Thread(topic_id=0, title="", posts=(post,))


def _most_telling(messages: list[LogMessage], title: str) -> list[LogMessage]:
    """Among messages of one kind, the earliest is likeliest to have caused the others."""
    if len(messages) < 2:
        return messages
    # "ld returned 1" would lump unlike faults together, so it stays only where it is all there is.
    if any(message.kind < MessageKind.WRAPPER for message in messages):
        messages = [message for message in messages if message.kind != MessageKind.WRAPPER]
    messages = sorted(dict.fromkeys(messages), key=lambda message: message.kind)[:MAX_MESSAGES]
    in_title = phrases_of(title)

    def rank(message: LogMessage) -> tuple[bool, int]:
        echoed = len(in_title & phrases_of(message.text)) if in_title else 0
        return message.kind >= MessageKind.CRASH, -echoed

    return sorted(messages, key=rank)


def _is_warning(error: ErrorLine) -> bool:
    return bool(_WARNING.match(error.text)) or split_prefix(error.text).level == "warning"


def _is_about(warning: ErrorLine, post: Post, title: str) -> bool:
    """Whether the writer asks about this warning, and did not just paste a log that has it."""
    named = "warn" in title.lower() or not phrases_of(title).isdisjoint(phrases_of(warning.text))
    return named or post.text.count("\n") < SHORT_POST


def _only_in_title(title: str, known: list[ErrorLine]) -> Iterator[ErrorLine]:
    # Discourse turns a title's "CUDA" into "Cuda".
    restored = title[:MAX_LENGTH].replace("Cuda ", "CUDA ")
    message = _title_message(restored)
    if message is None or not (key := signature(message)):
        return
    start = restored.find(message)
    text = title[start : start + len(message)] if start >= 0 else message
    error = ErrorLine(text=text, signature=key, post=1)
    # A title shortens the error or adds words to it, so its signature seldom equals the post's.
    opening = _letters(key.partition(": ")[2] or key)[:TITLE_OVERLAP]
    if any(opening in _letters(f"{other.signature} {other.text}") for other in known):
        return
    if any(_letters(other.signature) in _letters(key) for other in known):
        return
    families = shipped_families()
    family = family_of(error, families)
    if family is None or all(family_of(other, families) is not family for other in known):
        yield error


def _title_message(title: str) -> str | None:
    # In "[ERROR] Cannot build", the label would make the writer's own words look logged.
    if message := next(iter(messages_in(split_prefix(title).body)), None):
        circumstances = _CIRCUMSTANCES.match(message.text)
        return circumstances[1] if circumstances else message.text
    # Titles often leave off the "RuntimeError:" that marks an error, but a family knows its words.
    if found := first_match(shipped_families(), title):
        start, end = found[1].span()
        return (title[start:end] + title[end:].partition(" ")[0]).rstrip(" ,.:?!\"”'’")
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
