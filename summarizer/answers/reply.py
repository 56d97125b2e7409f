"""An answer as a short Markdown reply that a maintainer could post, with links and credit."""

from collections.abc import Sequence
from itertools import accumulate

from summarizer.articles import Article, Remedy
from summarizer.entry import Entry, status_in_words
from summarizer.kb import KnowledgeBase
from summarizer.messages import counted
from summarizer.publish.prose import NOTE
from summarizer.publish.site import safe_markdown as safe
from summarizer.publish.site.credit import fix_credit
from summarizer.publish.site.layout import blocks, labelled
from summarizer.thread import lines_of

MOST_REMEDIES = 3
MOST_CHARACTERS = 900  # Of one text in a reply.
CUT = "… (The linked post has the rest.)"


def write_reply(
    kb: KnowledgeBase, article: Article | None, entries: Sequence[Entry], asked_in: str | None
) -> str | None:
    if article and (remedies := _best_remedies(article, entries, asked_in)):
        others = counted(len(set(article.entries) - {asked_in}), "other thread")
        parts = [f"This has come up in {others}.", _text(article.summary), _note(kb, article.id)]
        parts += (_remedy(kb, number, each) for number, each in enumerate(remedies, 1))
    elif entries:
        parts = [f"{'These threads look' if entries[1:] else 'This thread looks'} related."]
        parts += (_entry(kb, entry) for entry in entries)
    else:
        return None
    return blocks(parts)


def shortened(text: str, length: int) -> str:
    """Whole lines and whole code blocks, since half a command could do harm. A first line that
    is too long alone is cut at a space."""
    if len(text) <= length:
        return text
    lines = list(lines_of(text))
    ends = accumulate(len(line) + 1 for line, _ in lines)
    count = sum(end <= length for end in ends)
    while count and lines[count - 1][1] and lines[min(count, len(lines) - 1)][1]:
        count -= 1
    kept = "\n".join(line for line, _ in lines[:count])
    if not (count or lines[0][1]):
        kept = text[:length].rpartition(" ")[0] or text[:length]
    return blocks([kept.rstrip(), CUT])


def _best_remedies(
    article: Article, entries: Sequence[Entry], asked_in: str | None
) -> list[Remedy]:
    """The remedy of the thread that fits best comes first. One that the asker has tried is out."""
    untried = [
        remedy
        for remedy in article.remedies
        if remedy.entries and asked_in not in {link.entry for link in remedy.failed_in}
    ]
    best = entries[0].id if entries else None
    return sorted(untried, key=lambda remedy: best not in remedy.entries)[:MOST_REMEDIES]


def _remedy(kb: KnowledgeBase, number: int, remedy: Remedy) -> str:
    entry = kb.entry(remedy.entries[0])
    # A quoted remedy rests on its first thread, and a model's wording on any of them.
    drawn_on = remedy.entries[: 1 if remedy.quoted else MOST_REMEDIES]
    credits = "; ".join(fix_credit(kb.entry(each), kb.thread(each)) for each in drawn_on)
    heading = f"**{number}.** {_text(remedy.title)}" if remedy.title else ""
    return blocks(
        [
            heading or f"**{number}. {remedy.support()}**",
            labelled("When", _text(remedy.when)),
            _text(remedy.text, entry.forum),
            f"{remedy.support()}. From {credits}." if heading else f"From {credits}.",
        ]
    )


def _entry(kb: KnowledgeBase, entry: Entry) -> str:
    cause = entry.root_cause if entry.root_cause not in (None, entry.fix) else None
    return blocks(
        [
            f"**{status_in_words(entry)}** in {fix_credit(entry, kb.thread(entry.id))}:",
            _text(entry.fix, entry.forum),
            labelled("Cause", "" if cause and cause in (entry.fix or "") else _text(cause)),
            _note(kb, entry.id),
        ]
    )


def _note(kb: KnowledgeBase, subject_id: str) -> str:
    note = shortened(kb.notes.of(subject_id) or "", MOST_CHARACTERS)
    return labelled("Note from the team", safe.markdown(note, parser=NOTE))


def _text(text: str | None, forum: str | None = None) -> str:
    return safe.markdown(shortened(text or "", MOST_CHARACTERS), forum)
