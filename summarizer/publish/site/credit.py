"""Names where a text comes from. Stack Exchange's licence requires the site, the question, each
author with a link to their profile, and the licence itself."""

import re
from urllib.parse import urljoin

from summarizer.entry import Entry
from summarizer.kb.changed_posts import used_posts
from summarizer.publish.site import safe_markdown as safe
from summarizer.thread import Thread

_ORIGINS = {
    "model": "The fix was worded by a language model",
    "extract": "The fix is quoted from the thread",
    "human": "The fix was written by a reviewer",
}
_CREATIVE_COMMONS = re.compile(r"(?i)CC[ -](BY(?:-[A-Z]{2})*)[ -](\d\.\d)")


def title_of(entry: Entry) -> str:
    return entry.title.strip() or f"Topic {entry.topic_id}"


def entry_credit(entry: Entry, thread: Thread) -> str:
    def posts(numbers: list[int]) -> str:
        return ", ".join(
            safe.link(f"post {number}", thread.post_url(number)) + _by(thread, [number])
            for number in numbers
        )

    day = f" on {safe.text(entry.created_at[:10])}" if entry.created_at else ""
    started = _by(thread, [1]) + day
    sentences = [f"From the thread {_place(entry, thread)}{started and ', started'}{started}"]
    if entry.fix_origin and entry.fix_posts:
        sentences.append(f"{_ORIGINS[entry.fix_origin]}: see {posts(list(entry.fix_posts))}")
    if others := sorted(used_posts(entry) - {1, *entry.fix_posts}):
        sentences.append(f"This page also draws on {posts(others)}")
    sentences.append("The thread's text belongs to its authors")
    if thread.license:
        license_link = _license(thread.license)
        sentences.append(f"It is licensed under {license_link}, and so is this adaptation of it")
    return ". ".join(sentences) + "."


def short_credit(entry: Entry, thread: Thread) -> str:
    """One line, for a page that draws on many threads."""
    authors = _by(thread, sorted({1, *used_posts(entry)}))
    terms = f", under {_license(thread.license)}" if thread.license else ""
    return f"{_place(entry, thread)}{authors and ','}{authors}{terms}"


def fix_credit(entry: Entry, thread: Thread) -> str:
    """Part of a sentence, which links the post that holds the fix."""
    address = thread.post_url(entry.fix_posts[0]) if entry.fix_posts else entry.url
    authors = _by(thread, list(entry.fix_posts))
    terms = f", under {_license(thread.license)}" if thread.license else ""
    return f"{_place(entry, thread, address)}{authors and ', answered'}{authors}{terms}"


def _place(entry: Entry, thread: Thread, address: str | None = None) -> str:
    title = f"“{safe.link(safe.text(title_of(entry)), address or entry.url)}”"
    if thread.site:
        return f"{title} on {safe.link(safe.text(thread.site), _home(entry.url))}"
    if entry.forum:
        return f"{title} on {safe.text(entry.forum)}"
    return f"{title} (topic {entry.topic_id})"


def _home(url: str | None) -> str | None:
    try:
        return url and urljoin(url, "/")
    except ValueError:
        return None


def _by(thread: Thread, numbers: list[int]) -> str:
    posts = (post for post in map(thread.post, numbers) if post and post.author)
    names = dict.fromkeys(safe.link(safe.text(post.author), post.author_url) for post in posts)
    return f" by {', '.join(names)}" if names else ""


def _license(name: str) -> str:
    known = _CREATIVE_COMMONS.fullmatch(name.strip())
    address = known and f"https://creativecommons.org/licenses/{known[1].lower()}/{known[2]}/"
    return safe.link(safe.text(name), address)
