"""What an entry says about its thread, and the reading that needs no model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from summarizer.entry import Evidence, Status
from summarizer.locate.attempts import failed_attempts
from summarizer.locate.causes import cause_segments
from summarizer.locate.dialogue import confirmation_of
from summarizer.locate.excerpts import markdown_of, plain, shortened
from summarizer.locate.extract import fix_segments, for_rewording
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.weights import LocatorWeights

Field = Literal["fix", "root_cause", "confirmation", "failed_attempts"]
_TITLE_MARK = re.compile(r"[\[(]\s*(?:solved|resolved|fixed|closed)\s*[\])]\s*:?", re.I)
_VAGUE_TITLE_WORDS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    status: Status
    problem: str
    confirmed_by: Literal["asker", "accepted_answer"] | None = None
    root_cause: str | None = None
    fix: str | None = None
    fix_posts: tuple[int, ...] = ()
    fix_origin: Literal["model", "extract"] | None = None
    failed_attempts: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    warnings: tuple[str, ...] = ()
    support: float = 1.0

    def citing(self, field: Field, segments: Iterable[Segment]) -> "Reading":
        others = [item for item in self.evidence if item.field != field]
        cited = [
            Evidence(field=field, post=segment.post, quote=shortened(segment).text)
            for segment in dict.fromkeys(segments)
        ]
        return replace(self, evidence=(*others, *cited))

    def warning(self, text: str) -> "Reading":
        return replace(self, warnings=(*self.warnings, text))

    def with_cause(self, text: str | None, segments: Iterable[Segment]) -> "Reading":
        return replace(self, root_cause=text).citing("root_cause", segments)


@dataclass(frozen=True, slots=True, kw_only=True)
class Extract:
    """The located sentences, and the entry that they make by themselves."""

    reading: Reading
    fix: tuple[Segment, ...] = ()
    prose: tuple[Segment, ...] = ()  # The part of `fix` that a guided model rewords.
    cause: tuple[Segment, ...] = ()


def extract(located: Located, weights: LocatorWeights) -> Extract:
    reading = without_fix(located, "not_a_question" if located.not_a_question else "unresolved")
    if located.not_a_question or not located.finds_fix:
        return Extract(reading=reading)
    cause = cause_segments(located, weights)
    fix = fix_segments(located, weights, cause)
    if not fix:
        return Extract(reading=reading)
    reading = with_fix(reading, located, markdown_of(fix), fix, "extract")
    reading = reading.with_cause(markdown_of(cause) or None, cause)
    return Extract(reading=reading, fix=fix, prose=for_rewording(fix), cause=cause)


def without_fix(located: Located, status: Status) -> Reading:
    attempts = failed_attempts(located) if status != "not_a_question" else []
    reading = Reading(
        status=status,
        problem=_problem(located),
        failed_attempts=tuple(plain(tried.text) for tried, _ in attempts),
        warnings=tuple(
            f"Post {turn.number} gives instructions to a language model, and was not relied on."
            for turn in located.turns
            if turn.instructs_model
        ),
    )
    return reading.citing("failed_attempts", (segment for pair in attempts for segment in pair))


def with_fix(
    reading: Reading,
    located: Located,
    text: str,
    segments: Sequence[Segment],
    origin: Literal["model", "extract"],
) -> Reading:
    """The status follows from the thread's evidence, whoever worded the fix."""
    posts = tuple(dict.fromkeys(segment.post for segment in segments))
    turn = located.turn(posts[0])
    confirmation = confirmation_of(turn, located.turns) if turn else None
    accepted = posts[0] == located.accepted
    return (
        replace(
            reading,
            status="confirmed" if accepted or confirmation else "suggested",
            confirmed_by="accepted_answer" if accepted else "asker" if confirmation else None,
            fix=text,
            fix_posts=posts,
            fix_origin=origin,
        )
        .citing("fix", segments)
        .citing("confirmation", [confirmation] if confirmation else [])
    )


def _problem(located: Located) -> str:
    title = _TITLE_MARK.sub("", located.thread.title).strip()
    if len(title.split()) > _VAGUE_TITLE_WORDS:
        return title
    asked = (
        plain(segment.text)
        for segment in located.turns[0].segments
        if segment.cues & {"question", "asking"}
        and "me_too" not in segment.cues
        and 6 <= segment.length <= 40
    )
    return ": ".join(filter(None, (title.rstrip(".:?"), next(asked, "")))) or title
