"""Entries in the posts' own sentences: with no model, or in the place of a refused fix."""

from collections.abc import Sequence
from dataclasses import dataclass

from summarizer.ask.drafting import citing, unconfirmed, with_cause
from summarizer.entry import Entry
from summarizer.locate.attempts import failed_attempts
from summarizer.locate.causes import cause_segments, told_apart
from summarizer.locate.excerpts import markdown_of, plain, shortened
from summarizer.locate.fixes import fix_segments
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.turns import says_how
from summarizer.locate.verdicts import confirmation_of, refutation_of
from summarizer.verify.quotes import segments_quoted


@dataclass(frozen=True, slots=True)
class Extract:
    entry: Entry
    fix: tuple[Segment, ...] = ()
    cause: tuple[Segment, ...] = ()


def extract(blank: Entry, located: Located) -> Extract:
    """The entry that the located sentences make by themselves."""
    if located.not_a_question:
        return Extract(blank.but(status="not_a_question"))
    entry = _with_failed_attempts(blank, located)
    if not located.finds_fix:
        return Extract(entry)
    cause = cause_segments(located)
    fix, cause = told_apart(fix_segments(located, cause), cause)
    if not fix:
        return Extract(entry)
    entry = _with_fix(entry, located, fix)
    return Extract(with_cause(entry, markdown_of(cause) or None, cause), fix, cause)


def in_cited_sentences(
    entry: Entry, located: Located, *, vouched_for: bool = False
) -> Entry | None:
    """The entry with the sentences that the model quoted as its fix. None if they are no fix: a
    model that invents one quotes whatever is there, such as a request for details. Word rules
    judge that only where no check has `vouched_for` the posts."""
    segments = _quoted_for("fix", entry, located)
    if not vouched_for:
        segments = [s for s in segments if _may_be_a_fix(s, located)]
    if not (segments if vouched_for else any(map(says_how, segments))):
        return None
    posts = tuple(dict.fromkeys(segment.post for segment in segments))
    if entry.fix_posts[0] not in posts:  # Whatever was confirmed, it was not these sentences.
        entry = unconfirmed(entry)
    first = located.turns.by_number[posts[0]].post
    entry = entry.but(
        fix=markdown_of(map(shortened, segments)),
        fix_posts=posts,
        fix_origin="extract",
        fixed_at=first.created_at,
    )
    return citing(entry, "fix", segments)


def _with_failed_attempts(blank: Entry, located: Located) -> Entry:
    attempts = failed_attempts(located)
    entry = blank.but(failed_attempts=tuple(plain(tried.text) for tried, _ in attempts))
    return citing(entry, "failed_attempts", (segment for pair in attempts for segment in pair))


def _with_fix(entry: Entry, located: Located, segments: Sequence[Segment]) -> Entry:
    posts = tuple(dict.fromkeys(segment.post for segment in segments))
    turn = located.turns.by_number[posts[0]]
    confirmation = confirmation_of(turn, located.turns)
    accepted = posts[0] == located.accepted
    entry = entry.but(
        status="confirmed" if accepted or confirmation else "suggested",
        confirmed_by="accepted_answer" if accepted else "asker" if confirmation else None,
        fix=markdown_of(segments),
        fix_posts=posts,
        fix_origin="extract",
        fixed_at=turn.post.created_at,
    )
    entry = citing(entry, "fix", segments)
    return citing(entry, "confirmation", [confirmation] if confirmation else [])


def _may_be_a_fix(segment: Segment, located: Located) -> bool:
    turn = located.turns.by_number[segment.post]
    if segment.inquires or segment.pleasantry:
        return False
    if turn.number == located.accepted:
        return True
    return bool(turn.offered or not turn.by_asker) and not refutation_of(turn, located.turns)


def _quoted_for(field: str, entry: Entry, located: Located) -> list[Segment]:
    cited = [item for item in entry.evidence if item.field == field]
    return [
        segment
        for number in entry.fix_posts
        for segment in segments_quoted(
            located.turns.by_number[number], [item.quote for item in cited if item.post == number]
        )
    ]
