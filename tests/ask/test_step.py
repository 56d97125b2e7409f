import asyncio
from dataclasses import dataclass, replace

import pytest
from pydantic import BaseModel

from summarizer.ask.step import Step, Verified, run_step
from summarizer.llm import tokens
from summarizer.llm.faults import AskFailed, NotCached
from summarizer.llm.request import Message, Reply, Request, Usage


class Words(BaseModel):
    words: list[str]


@dataclass(frozen=True)
class ListWords(Step):
    """Asks for words of a text, and refuses those that it lacks."""

    text: str
    checked: bool = False
    vocabulary = tokens.estimate()

    def request(self):
        messages = (Message("user", self.text),)
        return Request(messages=messages, answer_type=Words, max_tokens=9, prompt_tokens=9)

    def within(self, prompt_tokens):
        return replace(self, text=self.text[:prompt_tokens])

    def verify(self, answer):
        known = [word for word in answer.words if word in self.text]
        return Verified(known, tuple(f"no {word}" for word in answer.words if word not in known))

    def check(self, result):
        return CheckWords(" ".join(result)) if self.checked else None


class CheckWords(ListWords):
    def fall_back(self, failure):
        return [*self.text.split(), "unchecked"]


class Scripted:
    def __init__(self, *replies, shrunk_to=None):
        self.replies, self.shrunk_to, self.requests = list(replies), shrunk_to, []

    async def ask(self, request, *, shrink, model):
        self.requests.append(request)
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return Reply(answer=Words(words=reply.split()), usage=Usage(), shrunk_to=self.shrunk_to)


@pytest.mark.parametrize(
    ("checked", "replies", "expected"),
    [
        pytest.param(False, ["red"], "red", id="a sound answer is asked for once"),
        pytest.param(False, ["red pink", "red blue"], "red blue", id="a mended answer is taken"),
        pytest.param(False, ["red pink", "teal grey"], "red", id="a worse one is not"),
        pytest.param(False, ["red pink", AskFailed()], "red", id="the first outlasts a failure"),
        pytest.param(True, ["red blue", "blue"], "blue", id="the check has the last word"),
        pytest.param(True, ["red", AskFailed()], "red unchecked", id="a failed check falls back"),
    ],
)
def test_a_step_takes_these_replies_to_its_result(checked, replies, expected):
    client = Scripted(*replies)
    assert asyncio.run(run_step(ListWords("red blue", checked), client)) == expected.split()
    assert not client.replies


def test_the_second_request_holds_the_first_answer_and_its_faults():
    client = Scripted("pink", "red")
    asyncio.run(run_step(ListWords("red blue"), client))
    _, answer, objection = client.requests[1].messages
    assert (answer.content, "no pink" in objection.content) == ('{"words":["pink"]}', True)


@pytest.mark.parametrize("replies", [[AskFailed()], ["pink", NotCached()]])
def test_a_step_without_a_fallback_fails(replies):
    with pytest.raises(AskFailed):
        asyncio.run(run_step(ListWords("red blue"), Scripted(*replies)))


def test_an_answer_is_verified_against_the_request_as_it_was_shortened():
    client = Scripted("red blue", AskFailed(), shrunk_to=3)
    assert asyncio.run(run_step(ListWords("red blue"), client)) == ["red"]
