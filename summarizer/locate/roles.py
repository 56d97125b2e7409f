"""What part a sentence plays in its thread, for the stages that do not read cue phrases."""

import re

from summarizer.locate.cues import ADVISING, cues_in, words_of
from summarizer.locate.excerpts import plain
from summarizer.locate.locator import Located
from summarizer.locate.segments import Segment
from summarizer.locate.turns import SOLVED

_TITLE_MARK = re.compile(r"[\[(]\s*(?:solved|resolved|fixed|closed)\s*[\])]\s*:?", re.I)
_UNSURE = re.compile(
    r"\b(?:may|might|maybe|perhaps|probabl|likely|possibl|could|seem|suspect|appa|appear|guess|look)",
    re.I,
)
_VAGUE_TITLE_WORDS = 3
_STORY = ADVISING | {"cause", "success", "found", "failure", "retraction", "edit"}


def asks(segment: Segment) -> bool:
    return "question" in segment.cues


def guesses(text: str) -> bool:
    return "hedge" in cues_in(words_of(text), question=False) or bool(_UNSURE.search(text))


def reports_success(text: str) -> bool:
    """Whether it says that something worked, and not just that it will be tried."""
    cues = cues_in(words_of(text), question=False)
    return bool(cues & SOLVED) and not cues & {"failure", "retraction", "promise"}


def tells_the_story(segment: Segment) -> bool:
    """Whether it gives advice or a cause, or says how something went."""
    return bool(segment.cues & _STORY)


def is_chat(segment: Segment) -> bool:
    """Whether its author speaks of themselves, and neither advises nor reports a step."""
    personal = {"i", "my"} & {*segment.words[:3]}
    return bool(personal) and not segment.cues & (ADVISING | {"found", "did"})


def questions_of(located: Located) -> list[Segment]:
    return [s for s in located.turns[0].segments if s.cues & {"question", "asking"}]


def without_solved_mark(title: str) -> str:
    return _TITLE_MARK.sub("", title).strip()


def problem_of(located: Located) -> str:
    """The title, followed by the asker's question where the title is too short to tell."""
    title = without_solved_mark(located.thread.title)
    if len(title.split()) > _VAGUE_TITLE_WORDS:
        return title
    asked = (
        plain(segment.text)
        for segment in questions_of(located)
        if "me_too" not in segment.cues and 6 <= segment.length <= 40
    )
    return ": ".join(filter(None, (title.rstrip(".:?"), next(asked, "")))) or title
