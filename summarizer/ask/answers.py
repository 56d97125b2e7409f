"""What a model must return. The schemas stay within the subset that every server accepts, so
ranges are checked here instead."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from summarizer.entry import Status


def _between_0_and_1(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("must be a probability from 0 to 1")
    return value


def _none_if_blank(text: str | None) -> str | None:
    text = (text or "").strip()
    return None if text.lower().rstrip(".") in ("", "null", "none", "n/a", "unknown") else text


Probability = Annotated[float, AfterValidator(_between_0_and_1)]
Statement = Annotated[str | None, AfterValidator(_none_if_blank)]


class GuidedAnswer(BaseModel):
    fix: Statement
    root_cause: Statement
    confidence: Probability


class Citation(BaseModel):
    field: Literal["fix", "root_cause", "confirmation"]
    post: int
    quote: str


class FullAnswer(BaseModel):
    problem: str
    evidence: list[Citation]
    failed_attempts: list[str]
    status: Status
    root_cause: Statement
    fix: Statement
    fix_posts: list[int]
    confidence: Probability


Answer = GuidedAnswer | FullAnswer
