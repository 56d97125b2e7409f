"""A thread on its way through the pipeline, and the requests that ask a model about it."""

from dataclasses import dataclass, replace
from typing import Any

from summarizer.ask.answers import Answer, FullAnswer, GuidedAnswer
from summarizer.ask.condense import Condensed, condense, condense_guided
from summarizer.ask.reading import Extract
from summarizer.entry import Component, ErrorLine
from summarizer.errors import ThreadFailed
from summarizer.llm.request import Message, Request
from summarizer.locate.locator import Located
from summarizer.run.recipe import MIN_BUDGET, TOKENS_A_MESSAGE, Asking

FAULTS_NAMED = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    located: Located
    extract: Extract | None  # None for a `full` prompt, which needs it only to fall back on.
    errors: tuple[ErrorLine, ...]
    environment: tuple[Component, ...]


@dataclass(frozen=True, slots=True)
class Question:
    request: Request[Any]
    shown_posts: tuple[int, ...]
    cut: bool


def worth_asking(case: Case, asking: Asking) -> bool:
    if asking.prompt.mode == "guided":
        return bool(case.extract and case.extract.prose)
    return any(turn.number > 1 or turn.offered for turn in case.located.turns)


def question_for(case: Case, asking: Asking, budget: int) -> Question:
    count = asking.vocabulary.count
    condensed: Condensed
    guided = asking.prompt.mode == "guided"
    if guided and case.extract:
        prose, cause = case.extract.prose, case.extract.cause
        condensed = condense_guided(case.located, prose, cause, budget, count)
    else:
        condensed = condense(case.located, case.errors, budget, count)
    request: Request[Any] = Request(
        messages=asking.prompt.render(condensed.values),
        answer_type=GuidedAnswer if guided else FullAnswer,
        max_tokens=asking.prompt.max_tokens,
        prompt_tokens=asking.overhead + condensed.tokens,
    )
    return Question(request, condensed.posts, condensed.cut)


def question_within(case: Case, asking: Asking, prompt_tokens: int) -> Question:
    """For a server whose context turns out smaller than assumed."""
    title = asking.vocabulary.count(case.located.thread.title)
    budget = prompt_tokens - asking.overhead - title
    if budget < MIN_BUDGET:
        raise ThreadFailed(
            "The model's context is too small for this prompt. Raise it on the server, "
            "or use --prompt guided."
        )
    return question_for(case, asking, budget)


def objection(answer: Answer, faults: tuple[str, ...]) -> tuple[Message, ...]:
    """The turns that a second request adds to the first."""
    complaint = (
        f"That fix does not match the thread: {'; '.join(faults[:FAULTS_NAMED])}. "
        "Answer again, in the thread's own words."
    )
    return Message("assistant", answer.model_dump_json()), Message("user", complaint)


def continued(request: Request[Any], turns: tuple[Message, ...], asking: Asking) -> Request[Any]:
    return replace(
        request,
        messages=request.messages + turns,
        prompt_tokens=request.prompt_tokens + tokens_in(turns, asking),
    )


def tokens_in(turns: tuple[Message, ...], asking: Asking) -> int:
    return sum(asking.vocabulary.count(turn.content) + TOKENS_A_MESSAGE for turn in turns)
