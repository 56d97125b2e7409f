"""The gate before all that leaves the knowledge base: no text may hold words its thread has lost.

Whenever a stored thread changes, each post or title that went or was edited is kept aside. Lost
words are the quotations, names and uncommon words from those texts that the thread no longer shows
anywhere.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from summarizer.entry import Entry
from summarizer.kb.changed_posts import same_text
from summarizer.kb.database import Database
from summarizer.kb.documents import declared_fields, load_thread, stored_thread
from summarizer.sources import SECRET, posts_now, secrets_in
from summarizer.thread import Thread
from summarizer.words import STOP_WORDS, TOKEN, is_everyday, stem

QUOTATION = 4  # This many words in a row count as a quotation.
SHORTEST_NAME = 4  # Characters.
# An edit that takes no more than this many words from a post is aimed at those very words.
SMALL_EDIT = 3

JOINED_WORDS = re.compile(r"\w++(?>[-./\\@]\w++)*+")
PATH_STEP = re.compile(r"[./\\@]")
NOT_PROSE = re.compile(r"[\d_./\\@-]|\w[A-Z]")
PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]++\b(?: [A-Z][a-z]++\b)?")

# These hold nothing that was taken from a post's text. Every other field is searched, so that a
# field which is added later is searched too.
NOT_FROM_POSTS = {
    "id", "forum", "url", "created_at", "status", "confirmed_by", "fix_origin", "fixed_at",
    "calibration", "provenance", "checked_by", "families", "versions", "category", "tags",
    "fix_author", "fix_author_role", "source", "license",
    # Within the review, the evidence, the errors, the environment and the doubts:
    "state", "method", "reviewed_at", "reviewer", "field", "kind", "signature", "name",
}  # fmt: skip
# Lists from which an item can be dropped without changing what the entry says.
SUPPORTING = ("evidence", "errors", "environment", "doubts", "warnings")

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LostWords:
    """It is false where nothing is lost, as with most threads."""

    phrases: frozenset[Phrase] = frozenset()
    # The declared fields with listed values. Those are the prompt's words, and not a post's.
    choices: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.phrases)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the lost words start and end in the text, in order and without overlaps."""
        found = list(TOKEN.finditer(text)) if self else []
        spans: list[tuple[int, int]] = []
        for place, phrase in _phrases_in([word[0].casefold() for word in found]):
            if phrase in self.phrases:
                start, end = found[place].start(), found[place + len(phrase) - 1].end()
                if spans and start <= spans[-1][1]:
                    start, end = spans[-1][0], max(end, spans.pop()[1])
                spans.append((start, end))
        return spans

    def found_in(self, text: str) -> list[str]:
        """The lost words as they stand in the text."""
        return [text[start:end] for start, end in self.spans(text)]

    def in_entry(self, entry: Entry) -> dict[str, list[str]]:
        """The lost words in each field that has some. A declared field goes by its own name."""
        if not self:
            return {}
        values = entry.model_dump(exclude={"fields", *NOT_FROM_POSTS})
        found = {name: self.in_value(value) for name, value in values.items()}
        for name, value in entry.fields.items():
            found.setdefault(name, []).extend(self.in_field(name, value))
        return {name: words for name, words in found.items() if words}

    def in_field(self, name: str, value: object) -> list[str]:
        """The lost words in the value of a declared field."""
        return [] if name in self.choices else self.in_value(value)

    def dropped_from(self, entry: Entry) -> Entry:
        """The entry without the quotes, error lines and the like that hold lost words. What is
        left can only be mended by writing it again."""
        if not self:
            return entry
        values = entry.model_dump(include=set(SUPPORTING))
        kept = {
            name: tuple(
                item
                for item, value in zip(getattr(entry, name), values[name], strict=True)
                if not self.in_value(value)
            )
            for name in SUPPORTING
        }
        main_error = entry.main_error if entry.main_error in kept["errors"] else None
        return entry.but(**kept, main_error=main_error)

    def in_value(self, value: object) -> list[str]:
        """The lost words in all the texts of a value that JSON could hold."""
        if isinstance(value, dict):
            value = [inner for name, inner in value.items() if name not in NOT_FROM_POSTS]
        if isinstance(value, list | tuple):
            return [words for inner in value for words in self.in_value(inner)]
        return self.found_in(value) if isinstance(value, str) else []


def lost_words(database: Database, keys: Iterable[int]) -> LostWords:
    """For a text that rests on these entries' threads. A withdrawn thread has lost everything,
    and what one of the other threads still shows is not lost."""
    old: list[tuple[str, str]] = []
    public = []
    for key in keys:
        old += _old_texts(database, key)
        if database.value("SELECT withdrawn FROM entries WHERE key = ?", [key]):
            thread = stored_thread(database, key)
            old += [(text, "") for text in (thread.title, *(post.text for post in thread.posts))]
        else:
            public.append(key)
    every_word = len(public) == 1 and _awaits_a_run(database, public[0])
    threads = (stored_thread(database, key) for key in public)
    return LostWords(_lost(old, threads, every_word), _choices(database)) if old else LostWords()


def lost_by(database: Database, key: int, thread: Thread) -> LostWords:
    """The same for one public thread that is already at hand."""
    if not (old := _old_texts(database, key)):
        return LostWords()
    return LostWords(_lost(old, [thread], _awaits_a_run(database, key)), _choices(database))


def without_missed_secrets(database: Database, key: int, entry: Entry, lost: LostWords) -> Entry:
    """Masks in a reviewed entry what an earlier release failed to mask in its thread. That takes
    no judgement, so the entry need not be held back for it."""
    old = _old_texts(database, key) if lost else []
    secrets = [text for text, replacement in old if replacement == SECRET and lost.found_in(text)]
    if not secrets:
        return entry
    pattern = re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))))
    return entry.but(
        problem=pattern.sub(SECRET, entry.problem),
        root_cause=entry.root_cause and pattern.sub(SECRET, entry.root_cause),
        fix=entry.fix and pattern.sub(SECRET, entry.fix),
        failed_attempts=tuple(pattern.sub(SECRET, text) for text in entry.failed_attempts),
    )


def keep_old_texts(
    database: Database, key: int, before: Thread, after: Thread, *, same_dump: bool = False
) -> None:
    """With `same_dump`, the two differ only in how they were read. That loses no words, except
    for a secret that the earlier reading missed."""
    still_there = posts_now(before, after)
    old = [] if same_dump or before.title == after.title else [(before.title, after.title)]
    reread = [before.title] if before.title != after.title else []
    for post in before.posts:
        now = still_there.get(post.number)
        if now is None:
            if post.number not in after.automatic:
                old.append((post.text, ""))
        elif not (same_dump or same_text(post, now)):
            # Words that linger in a quotation are lost too, so the author's own are compared apart.
            old += [(post.text, now.text), (post.own_text, now.own_text)]
        elif post.text != now.text:
            reread.append(post.text)
    old += [(secret, SECRET) for text in reread for secret in secrets_in(text)]
    for pair in set(old).difference(_old_texts(database, key)) if old else ():
        database.rows("INSERT INTO old_texts VALUES (?, ?, ?)", [key, *pair])


def recover_old_texts(database: Database, key: int, thread: Thread) -> None:
    """Earlier formats kept no old texts, but each review has the thread that its reviewer saw."""
    sql = "SELECT DISTINCT thread FROM reviews WHERE key = ? AND thread IS NOT NULL"
    for (seen,) in database.rows(sql, [key]):
        keep_old_texts(database, key, load_thread(seen), thread)


def _awaits_a_run(database: Database, key: int) -> bool:
    """Such an entry was written from the old texts and will soon be made again, so it costs little
    to count every word that only they had, everyday ones included."""
    sql = "SELECT fingerprint = '' AND review IS NULL FROM entries WHERE key = ?"
    return bool(database.value(sql, [key]))


def _choices(database: Database) -> frozenset[str]:
    return frozenset(field.name for field in declared_fields(database) if field.values)


def _old_texts(database: Database, key: int) -> list[tuple[str, str]]:
    return database.rows("SELECT text, replacement FROM old_texts WHERE key = ?", [key])


def _lost(
    old: Sequence[tuple[str, str]], threads: Iterable[Thread], every_word: bool
) -> frozenset[Phrase]:
    phrases = {phrase for text, new in old for phrase in _taken_out(text, new, every_word)}
    uncommon = {word for text, new in old for word in _vanished(text, new) if not is_everyday(word)}
    stems: set[str] = set()
    for thread in threads if phrases or uncommon else ():
        for words in map(_words, _texts(thread)):
            phrases.difference_update(phrase for _, phrase in _phrases_in(words))
            stems.update(map(stem, words))
    return frozenset(phrases).union((word,) for word in uncommon if stem(word) not in stems)


def _vanished(text: str, replacement: str) -> set[str]:
    words = set(_words(text)).difference(_words(replacement), STOP_WORDS)
    return {word for word in words if len(word) >= SHORTEST_NAME}


def _taken_out(text: str, replacement: str, every_word: bool) -> Iterator[Phrase]:
    """An edit that only adds words takes nothing out, though it breaks up the runs around them."""
    words, kept = _words(text), Counter(_words(replacement))
    removed = set(Counter(words) - kept)
    runs = (tuple(words[at : at + QUOTATION]) for at in range(max(len(words) - QUOTATION, 0) + 1))
    quotations = (run for run in runs if sum(word not in STOP_WORDS for word in run) > 1)
    names = (tuple(_words(name)) for name in _names(text) if len(name) >= SHORTEST_NAME)
    telling = (phrase for phrase in (*quotations, *names) if not STOP_WORDS.issuperset(phrase))
    yield from (phrase for phrase in telling if not removed.isdisjoint(phrase))
    if every_word or (replacement and len(removed.difference(kept, STOP_WORDS)) <= SMALL_EDIT):
        yield from ((word,) for word in _vanished(text, replacement))


def _names(text: str) -> Iterator[str]:
    """Hosts, paths, identifiers, numbers and proper nouns, which give something away alone."""
    for joined in JOINED_WORDS.findall(text):
        yield from filter(NOT_PROSE.search, {joined, *PATH_STEP.split(joined), *joined.split("-")})
    yield from PROPER_NOUN.findall(text)


def _texts(thread: Thread) -> list[str]:
    """A quotation does not count: words that their author took back may linger in one."""
    return [thread.forum or "", thread.title, *(post.own_text for post in thread.posts)]


def _words(text: str) -> list[str]:
    return [word.casefold() for word in TOKEN.findall(text)]


def _phrases_in(words: list[str]) -> Iterator[tuple[int, Phrase]]:
    """Every run of words up to a quotation's length, with the place at which it starts."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + QUOTATION, len(words)) + 1):
            yield start, tuple(words[start:end])
