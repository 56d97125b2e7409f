"""What an entry says in the place of a fix or a cause that was refused."""

from summarizer.ask.drafting import citing, with_cause
from summarizer.entry import Entry
from summarizer.locate.excerpts import markdown_of, shortened
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.turns import says_how
from summarizer.locate.verdicts import refutation_of
from summarizer.verify.quotes import segments_quoted


def in_cited_sentences(entry: Entry, located: Located) -> Entry | None:
    """The entry with the sentences that the model quoted as its fix. None if they are no fix: a
    model that invents one quotes whatever is there, such as a request for details."""
    segments = [
        segment
        for segment in _quoted_for("fix", entry, located)
        if not (segment.inquires or segment.pleasantry) and _stands(segment.post, located)
    ]
    if not any(map(says_how, segments)):
        return None
    posts = tuple(dict.fromkeys(segment.post for segment in segments))
    if entry.fix_posts[0] not in posts:  # Whatever was confirmed, it was not these sentences.
        entry = citing(entry.but(status="suggested", confirmed_by=None), "confirmation", [])
    first = located.turns.by_number[posts[0]].post
    entry = entry.but(
        fix=markdown_of(map(shortened, segments)),
        fix_posts=posts,
        fix_origin="extract",
        fixed_at=first.created_at,
    )
    return citing(entry, "fix", segments)


def without_cause(entry: Entry) -> Entry:
    """A quote is no substitute here, since a model that invents a cause quotes the symptom."""
    doubts = tuple(doubt for doubt in entry.doubts if doubt.field != "root_cause")
    return with_cause(entry.but(doubts=doubts), None, [])


def _stands(number: int, located: Located) -> bool:
    turn = located.turns.by_number[number]
    if number == located.accepted:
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
