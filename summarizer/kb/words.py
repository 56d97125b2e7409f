"""Text as the words that the full-text index holds and that queries ask for."""

import re

from summarizer.entry import Entry
from summarizer.locate.terms import ascii_words, lowered
from summarizer.thread import Thread

WORD = re.compile(r"[^\W_]+")
# Chinese, Japanese and Thai put no spaces between words, so pairs of characters stand in.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
LONGEST_WORD = 40
POST_EDGE = 3000  # Characters from each end of a post: a log's error is at its end.
THREAD_WORDS = 300
STOP_WORDS = frozenset(
    WORD.findall(
        "a about am an and any are as at be been but by can could did do does for from had has"
        " have how i if in into is it its m me my of on or s so t that the their them then there"
        " these they this to ve was we were what when which why will with would you your"
    )
)


def words_of(text: str) -> list[str]:
    """Each word once, in order of first use."""
    text = lowered(text)
    if text.isascii():
        words = ascii_words(text, split_names=True)  # This is quicker than WORD.
    else:
        words = WORD.findall(UNSPACED.sub(_pairs, text))
    return [word for word in dict.fromkeys(words) if len(word) <= LONGEST_WORD]


def telling_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in STOP_WORDS]


def indexed_words(entry: Entry, thread: Thread) -> tuple[str, str, str, str]:
    """The index's columns: title, errors, summary and thread."""
    summary = (entry.problem, entry.root_cause or "", entry.fix or "")
    versions = (f"{part.name} {part.version}" for part in entry.environment)
    from_posts: dict[str, None] = {}
    for post in thread.posts:
        if len(from_posts) >= THREAD_WORDS:
            break
        text = post.text
        if len(text) > 2 * POST_EDGE:
            text = f"{text[:POST_EDGE]} {text[-POST_EDGE:]}"
        from_posts.update(dict.fromkeys(telling_words(text)))
    return (
        " ".join(telling_words(entry.title)),
        " ".join(telling_words(" ".join(error.text for error in entry.errors))),
        " ".join(telling_words(" ".join((*summary, *versions)))),
        " ".join(from_posts),
    )


def match_all(words: list[str]) -> str:
    """An FTS5 query. Words hold no punctuation, and the quotes disarm AND, OR, NOT and NEAR."""
    return " ".join(f'"{word}"' for word in words)


def match_any(words: list[str]) -> str:
    return " OR ".join(f'"{word}"' for word in words)


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "
