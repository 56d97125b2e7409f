"""Repairs a request until its reply is valid: shrinks it, allows more room, or asks again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic

from summarizer.errors import ThreadFailed
from summarizer.llm import faults
from summarizer.llm.dialect import schema_instruction
from summarizer.llm.prices import Tokens
from summarizer.llm.raw import RawReply
from summarizer.llm.replies import read_answer
from summarizer.llm.request import Message, Reply, Request, T
from summarizer.llm.sender import MARGIN, Attempts, Sender
from summarizer.llm.spending import CHARACTERS_A_TOKEN

MOST_SHRINKS = 5
GARBLED_REASKS = 4
CUT_OFF_FACTOR = 3
ECHOED_CHARACTERS = 1500
SMALLEST_CONTEXT = 512  # No real context is smaller, so a smaller count is a made-up figure.

# Gives the same request in at most so many prompt tokens, or raises ThreadFailed.
Shrink = Callable[[int], Request[T]]


@dataclass(slots=True)
class _Revision(Generic[T]):
    """The request as it stands after the repairs so far."""

    request: Request[T]
    shrink: Shrink[T] | None
    correction: tuple[Message, ...] = ()  # An invalid reply, and what was wrong with it.
    shrunk_to: int | None = None
    shrinks: int = 0

    @property
    def outgoing(self) -> Request[T]:
        if not self.correction:
            return self.request
        extra = sum(len(message.content) for message in self.correction) // CHARACTERS_A_TOKEN
        return replace(
            self.request,
            messages=self.request.messages + self.correction,
            prompt_tokens=self.request.prompt_tokens + extra,
        )

    def shrink_to(self, size: int | None) -> bool:
        """Says whether the request became smaller."""
        if size is None or self.shrink is None or self.shrinks >= MOST_SHRINKS:
            return False
        size -= self.outgoing.prompt_tokens - self.request.prompt_tokens
        try:
            smaller = self.shrink(size) if size > 0 else self.request
        except ThreadFailed:
            return False
        if smaller.prompt_tokens >= self.request.prompt_tokens:
            return False
        self.request, self.shrunk_to = smaller, size
        self.shrinks += 1
        return True


async def valid_reply(
    sender: Sender, request: Request[T], shrink: Shrink[T] | None, attempts: Attempts
) -> Reply[T]:
    revision, reasks = _Revision(request, shrink), 0
    while True:
        try:
            raw = await _completion(sender, revision, attempts)
            answer = read_answer(raw.payload, request)
        except faults.CutOff as cut:
            # A reply that stops short of its limit met either hidden thinking or the end of the
            # context. More room is tried first, because a smaller prompt loses text.
            size = _size_with_room(revision.outgoing, cut.tokens)
            if attempts.limit_factor == 1 and not sender.model.embedded:
                attempts.limit_factor = CUT_OFF_FACTOR
                if size is not None or isinstance(cut, faults.ThoughtTooLong):
                    sender.dialect = replace(sender.dialect, reasons=True)
            elif not revision.shrink_to(size):
                raise
        except faults.InvalidAnswer as invalid:
            # A server that has already written valid JSON is likely to manage it again.
            if reasks >= (GARBLED_REASKS if invalid.garbled and sender.has_answered else 1):
                raise
            reasks += 1
            revision.correction = _correction(request, invalid)
        else:
            return Reply(answer=answer, usage=attempts.usage, shrunk_to=revision.shrunk_to)


async def _completion(sender: Sender, revision: _Revision[T], attempts: Attempts) -> RawReply:
    window = sender.window
    # The token estimate errs high, so a prompt that cannot shrink this far is still sent.
    revision.shrink_to(window.limit_for(revision.outgoing))
    while True:
        maybe_cut = window.cuts_silently and window.context is None
        allowed = sender.answer_limit(revision.outgoing, attempts)
        try:
            raw = await sender.send(revision.outgoing, attempts)
        except faults.Overflow as overflow:
            size = window.after_overflow(revision.outgoing, overflow)
            fits = window.limit_for(revision.outgoing) is None
            if fits and sender.answer_limit(revision.outgoing, attempts) < allowed:
                continue  # Only the extra room for the reply was too much, so the prompt stays.
            if not revision.shrink_to(size):
                raise
        else:
            # If the server has stated its context only now, it may have cut this prompt.
            if not (maybe_cut and revision.shrink_to(window.limit_for(revision.outgoing))):
                return raw


def _size_with_room(request: Request[T], tokens: Tokens) -> int | None:
    """For a reply that was cut off well short of its limit, gives the prompt size that would leave
    it room if the context ended there. Gives None for any other cut-off reply."""
    if tokens.prompt < SMALLEST_CONTEXT or not 0 < tokens.completion < request.max_tokens * MARGIN:
        return None
    share = (tokens.prompt + tokens.completion - request.max_tokens) / tokens.prompt
    return int(request.prompt_tokens * share * MARGIN)


def _correction(request: Request[T], invalid: faults.InvalidAnswer) -> tuple[Message, ...]:
    # The schema is spelt out because a server that ignores it never showed it to the model.
    return (
        Message("assistant", invalid.content.strip()[:ECHOED_CHARACTERS] or "(no reply)"),
        Message("user", f"That reply is invalid: {invalid.problem}. {schema_instruction(request)}"),
    )
