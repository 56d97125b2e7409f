"""The columns of an entry that the dump gives with no model. Each is null where it does not say."""

from datetime import UTC, datetime

from summarizer.entry import Entry
from summarizer.facts.environment import find_environment
from summarizer.facts.error_lines import find_errors, main_error_of
from summarizer.facts.families import families_of
from summarizer.facts.versions import versions_of
from summarizer.thread import Post, Thread

# Raise this when errors, signatures or versions are read differently. The next run then reads every
# stored thread again, with no request.
FACTS_VERSION = 4


def with_facts(entry: Entry, thread: Thread) -> Entry:
    """The entry with all that needs no model read afresh from its thread."""
    entry = entry.but(errors=find_errors(thread), environment=find_environment(thread))
    return with_columns(entry, thread)


def with_columns(entry: Entry, thread: Thread) -> Entry:
    """Call it again whenever the entry's status or fix posts change, or the thread does."""
    fix = thread.post(entry.fix_posts[0]) if entry.fix and entry.fix_posts else None
    authors = {post.author for post in thread.posts}
    return entry.but(
        main_error=main_error_of(entry.errors, thread),
        families=families_of(entry.errors),
        versions=versions_of(entry.environment),
        replies=len(thread.replies),
        # Posts without a name may be by one person or by many.
        participants=None if "" in authors else len(authors),
        views=thread.views,
        category=thread.category,
        tags=thread.tags,
        fix_author=(fix.author or None) if fix else None,
        fix_author_role=_role(fix, thread) if fix else None,
        hours_to_fix=hours_to_fix(entry, fix.created_at) if fix else None,
        source=thread.platform,
        license=thread.license,
    )


def hours_to_fix(entry: Entry, fixed_at: str | None) -> float | None:
    """The time from the question to the post that holds the fix, confirmed or not."""
    # A fix edited into the question carries the question's time, which says nothing.
    if entry.fix_posts[:1] == (1,):
        return None
    asked, fixed = moment(entry.created_at), moment(fixed_at)
    if asked is None or fixed is None or fixed <= asked:
        return None
    return round((fixed - asked).total_seconds() / 3600, 3)


def moment(text: str | None) -> datetime | None:
    """A date from a dump, taken as UTC unless it has a zone. None if it is missing or no date."""
    try:
        parsed = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def _role(post: Post, thread: Thread) -> str | None:
    if thread.by_asker(post):
        return "asker"
    if post.staff:
        return "staff"
    # "Community" says that the author is neither the asker nor staff. A dump that was cut down to
    # names and text, with no date or standing on any post, does not bear that out.
    described = any(p.created_at or p.staff or p.trust_level for p in thread.posts)
    asker = thread.question
    return "community" if described and post.author and asker and asker.author else None
