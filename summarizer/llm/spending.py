"""What a request may cost, what it did cost, and the cap on the sum."""

import json
from typing import Any

from summarizer.errors import RunStopped
from summarizer.llm.dialect import Body
from summarizer.llm.extra_body import LIMIT_NAMES
from summarizer.llm.prices import Price, Tokens
from summarizer.llm.raw import RawReply
from summarizer.llm.replies import read_content, read_tokens
from summarizer.llm.request import Request
from summarizer.llm.usage import Usage

TEMPLATE_TOKENS = 100  # What a chat template adds, beyond the JSON round each message.
CHARACTERS_A_TOKEN = 3
# After these a gateway has stopped waiting, but the model behind it may have run and been billed.
GATEWAY_STATUSES = (408, 502, 504, 524)


def most_tokens(body: Body) -> Tokens:
    """A true upper bound: no tokenizer makes more than one token of a byte."""
    sent = json.dumps([body["messages"], body.get("response_format")], ensure_ascii=False)
    return Tokens(
        prompt=len(sent.encode()) + TEMPLATE_TOKENS,
        completion=max(body.get(name, 0) for name in LIMIT_NAMES),
    )


def bill_unknown(raw: RawReply) -> bool:
    """Whether the server may have charged for the request without saying how much."""
    if read_tokens(raw.payload).prompt:
        return False
    return raw.failure in ("timeout", "dropped") or raw.status in (200, *GATEWAY_STATUSES)


def usage_of(
    raw: RawReply, request: Request[Any], price: Price | None, *, batch: bool = False
) -> Usage:
    """The server's own figures, or an estimate where it may have charged and gave none."""
    tokens = read_tokens(raw.payload)
    if bill_unknown(raw):
        written = tokens.completion or len(read_content(raw.payload)) // CHARACTERS_A_TOKEN
        tokens = Tokens(prompt=request.prompt_tokens, completion=written)
    cost: float | None = 0.0
    if tokens.prompt or tokens.completion:
        cost = price.cost(tokens, batch=batch) if price else None
    return Usage(
        requests=int(raw.failure != "unreachable"),
        prompt_tokens=tokens.prompt,
        completion_tokens=tokens.completion,
        cost=cost,
    )


class CostCap:
    """Each request holds its greatest possible cost until its real cost is known."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._spent = 0.0
        self._held = 0.0
        self._holds = 0
        self._excess = 0.0  # The most that the server has charged beyond a bound.
        self._checked = False  # A bill has been seen.

    def hold(self, bound: float) -> bool:
        """Gives False if a request in flight may yet free enough, and raises if none can."""
        if self.limit is None:
            return True
        fits = self._spent + self._held + bound + self._excess * (self._holds + 1) <= self.limit
        # A server may add a prompt of its own, so the first bill is seen before a second is run up.
        if fits and (self._checked or not self._holds or not bound):
            self._held += bound
            self._holds += 1
            return True
        if self._holds:
            return False
        raise RunStopped(
            f"The cost cap is reached: ${self._spent:.4g} of ${self.limit:g} is used, and the "
            f"next request could cost ${bound + self._excess:.2g}.\n"
            "Each run may spend --max-cost anew; raise it to get further in one."
        )

    def settle(self, bound: float, raw: RawReply | None, price: Price | None) -> None:
        """`raw` is None for a request abandoned in flight."""
        if self.limit is None or price is None:
            return
        self._holds -= 1
        self._held = self._held - bound if self._holds else 0.0
        if raw is None or bill_unknown(raw):
            self._spent += bound + self._excess
        elif (tokens := read_tokens(raw.payload)).prompt:
            cost = price.cost(tokens)
            self._spent += cost
            self._excess = max(self._excess, cost - bound)
        self._checked |= raw is not None and raw.status == 200
