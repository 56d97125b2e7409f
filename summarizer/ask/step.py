"""The shape of every model step: ask, refuse what code can disprove, ask once more, check, and
fall back.

A step says what to ask and what to make of the answer, in plain methods. `run_step` does the
asking, so every step is cached, priced, capped and batched alike. It calls those methods on a
worker thread, so they must not touch the knowledge base.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel

from summarizer.llm.client import Client
from summarizer.llm.faults import AskFailed, NotCached
from summarizer.llm.model import Model
from summarizer.llm.request import Message, Request
from summarizer.llm.tokens import Vocabulary

AnswerT = TypeVar("AnswerT", bound=BaseModel)
ResultT = TypeVar("ResultT")

TOKENS_A_MESSAGE = 8
REFUSALS_NAMED = 4


@dataclass(frozen=True, slots=True)
class Verified(Generic[ResultT]):
    """What verification makes of one answer."""

    result: ResultT  # It is fit to store, whatever the model said.
    refusals: tuple[str, ...] = ()  # What to tell the model, where asking again is worthwhile.


class Step(ABC, Generic[AnswerT, ResultT]):
    """One thing to ask a model. Only `vocabulary`, `request` and `verify` must be given."""

    @property
    @abstractmethod
    def vocabulary(self) -> Vocabulary:
        """It counts the tokens that a second request adds."""

    @abstractmethod
    def request(self) -> Request[AnswerT]: ...

    @abstractmethod
    def verify(self, answer: AnswerT) -> Verified[ResultT]:
        """Leaves out, or replaces, whatever code can disprove."""

    def asks(self) -> Model | None:
        """The model to ask, if it is not the run's own."""
        return None

    def within(self, prompt_tokens: int) -> Self:
        """The same step with a shorter request, for a server whose context turns out small."""
        return self

    def objection(self, refusals: Sequence[str]) -> str:
        """What the second request says of the first answer."""
        return f"That answer has faults: {'; '.join(refusals[:REFUSALS_NAMED])}. Answer again."

    def better_of(self, first: Verified[ResultT], second: Verified[ResultT]) -> ResultT:
        """What is kept once the model has answered twice."""
        return first.result if len(first.refusals) < len(second.refusals) else second.result

    def check(self, result: ResultT) -> "Step[Any, ResultT] | None":
        """The step in which a model reads the result against its sources, if one should."""
        return None

    def fall_back(self, failure: AskFailed) -> ResultT:
        """The result when the request gets no valid answer. A check gives the unchecked result."""
        raise failure


async def run_step(step: Step[Any, ResultT], client: Client) -> ResultT:
    """Raises what `Client.ask` raises, unless the step falls back."""
    try:
        step, answer = await _ask(step, client)
    except AskFailed as failure:
        return await asyncio.to_thread(step.fall_back, failure)
    verified = await asyncio.to_thread(step.verify, answer)
    result = await _ask_again(step, answer, verified, client)
    check = step.check(result)
    return await run_step(check, client) if check else result


def tokens_in(messages: Sequence[Message], vocabulary: Vocabulary) -> int:
    return sum(vocabulary.count(message.content) + TOKENS_A_MESSAGE for message in messages)


async def _ask(
    step: Step[AnswerT, ResultT], client: Client, follow_up: tuple[Message, ...] = ()
) -> tuple[Step[AnswerT, ResultT], AnswerT]:
    """Gives the answer, and the step as it was asked, which may be a shortened one."""
    extra = tokens_in(follow_up, step.vocabulary)

    def request_of(asked: Step[AnswerT, ResultT]) -> Request[AnswerT]:
        first = asked.request()
        return replace(
            first, messages=first.messages + follow_up, prompt_tokens=first.prompt_tokens + extra
        )

    reply = await client.ask(
        await asyncio.to_thread(request_of, step),
        shrink=lambda size: request_of(step.within(size - extra)),
        model=step.asks(),
    )
    asked = step if reply.shrunk_to is None else step.within(reply.shrunk_to - extra)
    return asked, reply.answer


async def _ask_again(
    step: Step[AnswerT, ResultT], answer: AnswerT, first: Verified[ResultT], client: Client
) -> ResultT:
    if not first.refusals:
        return first.result
    follow_up = (
        Message("assistant", answer.model_dump_json()),
        Message("user", step.objection(first.refusals)),
    )
    try:
        step, answer = await _ask(step, client, follow_up)
    except NotCached:
        raise  # The run is offline, and a later one can do better.
    except AskFailed:
        return first.result  # What was made of the first answer is still sound.
    return step.better_of(first, await asyncio.to_thread(step.verify, answer))
