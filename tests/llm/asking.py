"""Drives a client with small requests, for the tests of the client."""

import asyncio
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from summarizer.errors import SummarizeError, ThreadFailed
from summarizer.llm.client import connect_to, open_client
from summarizer.llm.model import ModelSettings, choose_model
from summarizer.llm.request import Message, Reply, Request, Usage
from tests.fake_server import prompt_of


class Answer(BaseModel):
    fix: str | None
    confidence: float = Field(default=0.5, ge=0, le=1)


GOOD = {"fix": "Reboot.", "confidence": 0.9}


def question(number=0, *, words=5, max_tokens=50):
    """A word is a token, and the estimate is a cautious quarter more."""
    text = f"q{number}" + " word" * (words - 2)
    return Request(
        messages=(Message("system", "Summarise."), Message("user", text)),
        answer_type=Answer,
        max_tokens=max_tokens,
        prompt_tokens=words * 5 // 4,
    )


def questions(count, **options):
    return [question(number, **options) for number in range(count)]


def words_in(body):
    return len(prompt_of(body).split())


def shrinker(request, least):
    def shrink(size):
        if size < least:
            raise ThreadFailed("The question alone is larger.")
        words = size * 4 // 5
        text = " ".join(request.messages[1].content.split()[: words - 1])
        messages = (request.messages[0], Message("user", text))
        return replace(request, messages=messages, prompt_tokens=words * 5 // 4)

    return shrink


@dataclass
class Asked:
    results: list
    usage: Usage

    @property
    def replies(self):
        return [result for result in self.results if isinstance(result, Reply)]

    @property
    def only(self):
        (result,) = self.results
        return result


def ask(server, *requests, service=None, connection=None, least=20, **options):
    """Asks all at once. A result is a reply or the error that took its place."""
    settings = ModelSettings(**{"base_url": server and server.url, "model": "fake-model"} | options)
    model = choose_model(settings)
    if service:  # Hosted services are told by their host, which a test cannot have.
        model = replace(model, endpoint=replace(model.endpoint, service=service))

    async def one(client, request):
        try:
            return await client.ask(request, shrink=shrinker(request, least))
        except SummarizeError as error:
            return error

    async def run():
        opened = open_client(model, connect=(lambda _: connection) if connection else connect_to)
        async with asyncio.timeout(60), opened as client:
            results = await asyncio.gather(
                *(one(client, each) for each in requests or [question()])
            )
            return Asked(results, client.usage)

    return asyncio.run(run())


def in_turn(*results):
    """A script that gives these results, and then the last for ever."""
    left = list(results)
    return lambda body: left.pop(0) if len(left) > 1 else left[0]
