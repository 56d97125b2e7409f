"""Works one request through to a valid answer: shrinks it, asks again, or names the failure."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic

from summarizer.errors import ThreadFailed
from summarizer.llm import faults
from summarizer.llm.dialect import schema_instruction
from summarizer.llm.raw import RawReply
from summarizer.llm.replies import read_answer, read_tokens
from summarizer.llm.request import Message, Reply, Request, T
from summarizer.llm.sender import Sender, Tally
from summarizer.llm.spending import CHARACTERS_A_TOKEN
from summarizer.llm.window import MARGIN, SMALLEST_CUT

MOST_SHRINKS = 5
GARBLED_REASKS = 4
CUT_OFF_STRETCH = 3
ECHOED_CHARACTERS = 1500


class Negotiation(Generic[T]):
    def __init__(
        self, sender: Sender, request: Request[T], shrink: Callable[[int], Request[T]]
    ) -> None:
        self.tally = Tally()
        self._sender = sender
        self._window = sender.window
        self._request = request
        self._shrink = shrink
        self._shrunk_to: int | None = None
        self._shrinks = 0
        self._correction: tuple[Message, ...] = ()
        self._stretch = 1

    async def run(self, *, retry_cut_off: bool, proven: Callable[[], bool]) -> Reply[T]:
        """`proven` tells whether the server has given any valid answer in this run."""
        reasks = 0
        while True:
            raw = await self._complete()
            try:
                answer = read_answer(raw, self._request.answer_type)
            except faults.CutOff as cut:
                if not self._make_room(raw) and not (retry_cut_off and self._allow_more(cut)):
                    raise
            except faults.InvalidAnswer as invalid:
                # From a server that can write JSON, broken JSON is a mishap and not a verdict.
                if reasks >= (GARBLED_REASKS if invalid.garbled and proven() else 1):
                    raise
                reasks += 1
                self._correction = _correction(self._request, invalid)
            else:
                return Reply(answer=answer, usage=self.tally.usage, shrunk_to=self._shrunk_to)

    async def _complete(self) -> RawReply:
        """A completion of a prompt that the server has read whole."""
        blind = self._sender.cuts_silently and self._window.context is None
        raw = await self._send_fitting()
        if blind:
            await self._sender.probe_again()
            if self._shrink_to_known_limit():
                raw = await self._send_fitting()
        seen, size = read_tokens(raw.payload).prompt, self._outgoing().prompt_tokens
        if not self._window.looks_cut(self._outgoing(), seen):
            return raw
        before = self._request, self._shrunk_to
        if not self._shrink_to(self._window.limit_for(self._outgoing()) or int(seen * MARGIN)):
            if not self._window.usage_varies:
                return raw
            raise faults.Overflow(
                f"The server cut the prompt to {seen} tokens, too few for this thread. "
                "Give the model a larger context."
            )
        second = await self._send_fitting()
        smaller_seen = read_tokens(second.payload).prompt
        if self._window.confirm_cut(size, seen, self._outgoing().prompt_tokens, smaller_seen):
            return second
        self._request, self._shrunk_to = before
        return raw

    async def _send_fitting(self) -> RawReply:
        # Our estimate is cautious, so a prompt that cannot shrink so far still gets its chance.
        self._shrink_to_known_limit()
        while True:
            try:
                return await self._sender.send(self._outgoing(), self.tally, stretch=self._stretch)
            except faults.Overflow as overflow:
                if not self._shrink_to(self._window.after_overflow(self._outgoing(), overflow)):
                    raise

    def _outgoing(self) -> Request[T]:
        if not self._correction:
            return self._request
        return replace(
            self._request,
            messages=self._request.messages + self._correction,
            prompt_tokens=self._request.prompt_tokens + self._correction_tokens(),
        )

    def _correction_tokens(self) -> int:
        return sum(len(message.content) for message in self._correction) // CHARACTERS_A_TOKEN

    def _shrink_to_known_limit(self) -> bool:
        limit = self._window.limit_for(self._outgoing())
        return limit is not None and self._shrink_to(limit)

    def _shrink_to(self, size: int) -> bool:
        size -= self._correction_tokens()
        if size <= 0 or self._shrinks >= MOST_SHRINKS:
            return False
        try:
            smaller = self._shrink(size)
        except ThreadFailed:
            return False
        if smaller.prompt_tokens >= self._request.prompt_tokens:
            return False
        self._request, self._shrunk_to = smaller, size
        self._shrinks += 1
        return True

    def _make_room(self, raw: RawReply) -> bool:
        """A reply that ends well short of its allowance ran into the end of the context."""
        tokens = read_tokens(raw.payload)
        wanted = self._request.max_tokens
        if tokens.prompt < SMALLEST_CUT or not 0 < tokens.completion < wanted * MARGIN:
            return False
        share = (tokens.prompt + tokens.completion - wanted) / tokens.prompt
        return self._shrink_to(int(self._outgoing().prompt_tokens * share * MARGIN))

    def _allow_more(self, cut: faults.CutOff) -> bool:
        if self._stretch > 1:
            return False
        self._stretch = CUT_OFF_STRETCH
        if cut.reasoned:
            self._sender.dialect = replace(self._sender.dialect, reasons=True)
        return True


def _correction(request: Request[T], invalid: faults.InvalidAnswer) -> tuple[Message, ...]:
    # The schema is spelt out because a server that ignores it never showed it to the model.
    return (
        Message("assistant", invalid.content.strip()[:ECHOED_CHARACTERS] or "(no reply)"),
        Message("user", f"That reply is invalid: {invalid.problem}. {schema_instruction(request)}"),
    )
