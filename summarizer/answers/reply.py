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
from summarizer.publish.site.layout import blocks, item, labelled
from summarizer.thread import lines_of

MOST_THREADS = 2000  # Of an article. Reading more would keep the asker waiting for over a second.
MOST_CREDITS = 3
MOST_CHECKS = 2
MOST_CHARACTERS = 900  # Of one text in a reply.
CUT = "… (The linked post has the rest.)"


def write_reply(
    kb: KnowledgeBase,
    article: Article | None,
    remedies: Sequence[Remedy],
    entries: Sequence[Entry],
    asked_in: str,
) -> str | None:
    """Gives these remedies of the article, and then the entries. `asked_in` is the id of the entry
    that asks."""
    parts = _article(kb, article, remedies, asked_in) if article and remedies else []
    if entries:
        lead = "These threads look related" if entries[1:] else "This thread looks related"
        parts += [f"{lead} too." if parts else f"{lead}.", *(_entry(kb, each) for each in entries)]
    return safe.without_mentions(blocks(parts)) if parts else None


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


def _article(
    kb: KnowledgeBase, article: Article, remedies: Sequence[Remedy], asked_in: str
) -> list[str]:
    threads = counted(len(set(article.entries) - {asked_in}), "other thread")
    if len(article.entries) >= MOST_THREADS:
        threads = f"at least {threads}"
    # Until a model or the keeper has summed the article up, its checks are single threads' steps.
    checks = article.diagnosis[:MOST_CHECKS] if article.summary else ()
    return [
        f"This has come up in {threads}: “{safe.text(article.title)}”.",
        _text(article.summary),
        _note(article.note),
        labelled(
            "Check first", blocks(item(shortened(each.text, MOST_CHARACTERS)) for each in checks)
        ),
        *(_remedy(kb, *numbered) for numbered in enumerate(remedies, 1)),
    ]


def _remedy(kb: KnowledgeBase, number: int, remedy: Remedy) -> str:
    entry = kb.entry(remedy.entries[0])
    # A quoted remedy rests on its first thread, and a model's wording on any of them.
    drawn_on = remedy.entries[: 1 if remedy.quoted else MOST_CREDITS]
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
    # With no model, the cause is often one of the fix's own sentences.
    cause = "" if (entry.root_cause or "") in (entry.fix or "") else entry.root_cause
    return blocks(
        [
            f"**{status_in_words(entry)}** in {fix_credit(entry, kb.thread(entry.id))}:",
            _text(entry.fix, entry.forum),
            labelled("Cause", _text(cause)),
            _note(entry.note),
        ]
    )


def _note(text: str | None) -> str:
    note = shortened(text or "", MOST_CHARACTERS)
    return labelled("Note from the team", safe.markdown(note, parser=NOTE))


def _text(text: str | None, forum: str | None = None) -> str:
    return safe.markdown(shortened(text or "", MOST_CHARACTERS), forum)
