"""What part a sentence plays in its thread, for the stages that do not read cue phrases."""

import re

from summarizer.locate.dialogue import refutation_of
from summarizer.locate.excerpts import plain
from summarizer.locate.locator import Located
from summarizer.locate.segments import ADVISING, Segment

_TITLE_MARK = re.compile(r"[\[(]\s*(?:solved|resolved|fixed|closed)\s*[\])]\s*:?", re.I)
_VAGUE_TITLE_WORDS = 3
_STORY = ADVISING | {"cause", "success", "found", "failure", "retraction", "edit"}


def asks(segment: Segment) -> bool:
    return "question" in segment.cues


def guesses(segment: Segment) -> bool:
    return "hedge" in segment.cues


def tells_the_story(segment: Segment) -> bool:
    """Whether it gives advice or a cause, or says how something went."""
    return bool(segment.cues & _STORY)


def is_chat(segment: Segment) -> bool:
    """Whether its author speaks of themselves, and neither advises nor reports a step."""
    personal = {"i", "my"} & {*segment.words[:3]}
    return bool(personal) and not segment.cues & (ADVISING | {"found", "did"})


def questions_of(located: Located) -> list[Segment]:
    return [s for s in located.turns[0].segments if s.cues & {"question", "asking"}]


def problem_of(located: Located) -> str:
    """The title, followed by the asker's question where the title is too short to tell."""
    title = _TITLE_MARK.sub("", located.thread.title).strip()
    if len(title.split()) > _VAGUE_TITLE_WORDS:
        return title
    asked = (
        plain(segment.text)
        for segment in questions_of(located)
        if "me_too" not in segment.cues and 6 <= segment.length <= 40
    )
    return ": ".join(filter(None, (title.rstrip(".:?"), next(asked, "")))) or title


def sentences_on_failures(located: Located) -> list[Segment]:
    """What the asker wrote about their attempts, and the advice that they say failed."""
    return [
        segment
        for turn in located.turns
        for segment in turn.segments
        if not segment.code
        and (
            (turn.by_asker and ("tried" in segment.words or turn.cues["failure"]))
            or (not turn.by_asker and refutation_of(turn, located.turns))
        )
    ]
