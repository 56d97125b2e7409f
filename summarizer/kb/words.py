"""Text as the terms that the word index holds and that queries ask for."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, pairwise

from summarizer.entry import Entry
from summarizer.kb.database import Database
from summarizer.thread import Thread
from summarizer.words import STOP_WORDS, UNSPACED, stem

WORD = re.compile(r"[^\W_]+")
PART_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
ACCENTS = re.compile("[\u0300-\u036f]")
LONGEST_WORD = 40
POST_EDGE = 3000  # Characters from each end of a post: a log's error is at its end.
THREAD_TERMS = 400
COLUMNS = "title, errors, summary, thread"


def terms_of(text: str) -> list[str]:
    """The stem of each word that is no stop word, once, in order of first use. A name is followed
    by its parts, so that "memcpy" finds `cudaMemcpyAsync`."""
    return list(dict.fromkeys(chain.from_iterable(map(_terms_of_word, _words(text)))))


def index_words(database: Database, key: int, entry: Entry, thread: Thread) -> None:
    summary = (entry.problem, entry.root_cause or "", entry.fix or "")
    versions = (f"{part.name} {part.version}" for part in entry.environment)
    from_posts: dict[str, None] = {}
    for post in thread.posts:
        if len(from_posts) >= THREAD_TERMS:
            break
        from_posts.update(dict.fromkeys(_indexed_terms(both_ends(post.text, POST_EDGE))))
    row = (
        " ".join(_indexed_terms(entry.title)),
        " ".join(_indexed_terms(" ".join(error.text for error in entry.errors))),
        " ".join(_indexed_terms(" ".join((*summary, *versions)))),
        " ".join(from_posts),
    )
    if database.rows(f"SELECT {COLUMNS} FROM words WHERE rowid = ?", [key]) != [row]:
        database.rows(f"REPLACE INTO words (rowid, {COLUMNS}) VALUES (?, ?, ?, ?, ?)", [key, *row])


def both_ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"


def match_every_word(text: str) -> str:
    """An FTS5 query. A name in the text must be there whole, and not only its parts."""
    wholes = (terms[0] for terms in map(_terms_of_word, _words(text)) if terms)
    return " ".join(map(_quoted, wholes)) or '""'


def match_any(terms: Iterable[str]) -> str:
    return " OR ".join(map(_quoted, terms))


def _indexed_terms(text: str) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(map(_indexed_terms_of_word, _words(text)))))


def _quoted(term: str) -> str:
    """Terms hold no punctuation, and the quotes disarm AND, OR, NOT and NEAR."""
    return f'"{term}"'


def _words(text: str) -> Iterable[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
        text = UNSPACED_RUN.sub(_pairs, text)
    return dict.fromkeys(WORD.findall(text))


def _pairs(match: re.Match[str]) -> str:
    """In a script without spaces, each pair of characters stands in for a word."""
    run = match[0]
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "


@functools.lru_cache(maxsize=50_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    return _stems([word, *_parts_of(word)])


@functools.lru_cache(maxsize=50_000)
def _indexed_terms_of_word(word: str) -> tuple[str, ...]:
    """With each two neighbouring parts joined, so that "allreduce" finds `ncclAllReduce`."""
    parts = _parts_of(word)
    return _stems([word, *parts, *map("".join, pairwise(parts))])


def _parts_of(word: str) -> list[str]:
    return PART_OF_A_NAME.findall(word) if word.isascii() and not word.islower() else []


def _stems(written: Iterable[str]) -> tuple[str, ...]:
    forms = (form.lower() for form in dict.fromkeys(written))
    return tuple(
        stem(form) for form in forms if form not in STOP_WORDS and len(form) <= LONGEST_WORD
    )
