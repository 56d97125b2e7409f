"""What a request may cost, what it did cost, and the cap on the sum."""

import json
from dataclasses import dataclass, replace
from typing import Any

from summarizer.errors import RunStopped
from summarizer.llm import faults
from summarizer.llm.dialect import REASONING_TOKENS, Body
from summarizer.llm.extra_body import LIMIT_NAMES
from summarizer.llm.model import Model
from summarizer.llm.prices import FREE, MILLION, Price, Tokens
from summarizer.llm.raw import RawReply
from summarizer.llm.replies import read_content, read_tokens
from summarizer.llm.request import Request, Usage
from summarizer.llm.server_errors import find_fault

TEMPLATE_TOKENS = 100  # What a chat template adds, beyond the JSON round each message.
CHARACTERS_A_TOKEN = 3
THINKING_MARGIN = 2  # The next reply may think this many times as long as the longest so far.
# After these a gateway has stopped waiting, but the model behind it may have run and been billed.
GATEWAY_STATUSES = (408, 502, 504, 524)


def most_tokens(body: Body) -> Tokens:
    """An upper bound, because no tokenizer makes more than one token of a byte."""
    sent = json.dumps([body["messages"], body.get("response_format")], ensure_ascii=False)
    return Tokens(
        prompt=len(sent.encode()) + TEMPLATE_TOKENS,
        completion=max(body.get(name, 0) for name in LIMIT_NAMES),
    )


def bill_unknown(raw: RawReply) -> bool:
    """Whether the server may have charged for the request without giving its whole usage."""
    tokens = read_tokens(raw.payload)
    if tokens.prompt and tokens.completion:
        return False
    if raw.failure:
        return raw.failure != "unreachable"
    model_ran = isinstance(find_fault(raw), faults.CutOff | faults.InvalidAnswer)
    return model_ran or raw.status in (200, *GATEWAY_STATUSES)


def excess_of(raw: RawReply, price: Price, *, batch: bool = False) -> float:
    """What later requests reserve for thinking, which some servers do not count in the limit."""
    thinking = read_tokens(raw.payload).thinking * THINKING_MARGIN
    return price.cost(Tokens(completion=thinking), batch=batch) if thinking else 0.0


def usage_of(
    raw: RawReply, request: Request[Any], price: Price | None, *, batch: bool = False
) -> Usage:
    """The server's own figures, with an estimate for those that it leaves out."""
    tokens = read_tokens(raw.payload)
    if bill_unknown(raw):
        written = sum(map(len, read_content(raw.payload))) // CHARACTERS_A_TOKEN
        prompt = tokens.prompt or request.prompt_tokens
        tokens = replace(tokens, prompt=prompt, completion=tokens.completion or written)
    cost: float | None = 0.0
    if tokens.prompt or tokens.completion:
        cost = price.cost(tokens, batch=batch) if price else None
    sent = raw.failure != "unreachable"
    return Usage(
        requests=int(sent),
        checks=int(sent and request.is_check),
        prompt_tokens=tokens.prompt,
        completion_tokens=tokens.completion,
        cost=cost,
    )


@dataclass(frozen=True, slots=True)
class Reservation:
    """What one request asks of the cost cap."""

    model: Model
    price: Price  # That of the day's dearest hour.
    bound: float  # The most that it costs if the server keeps to the reply limit.


def reservation_for(body: Body, model: Model) -> Reservation:
    if model.settings.max_cost is None:
        return Reservation(model, FREE, 0.0)
    price = model.price_for_cap()
    return Reservation(model, price, price.ceiling(most_tokens(body)))


class CostCap:
    """Each request holds its greatest possible cost until its real cost is known."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self._spent = 0.0
        self._held: list[Reservation] = []
        self._excess = 0.0  # What a request may cost beyond its bound, going by the bills so far.
        self._billed: set[str] = set()  # The models whose first bill has been seen.

    def hold(self, reservation: Reservation) -> bool:
        """Gives False if a request in flight may yet free enough, and raises if none can."""
        if self.limit is None:
            return True
        reservations = [*self._held, reservation]
        needed = sum(each.bound + self._excess for each in reservations)
        # A model may start to think at any reply, so the requests in flight are left room for
        # that. Near the cap, requests therefore go one at a time.
        needed += sum(each.price.output for each in self._held) * REASONING_TOKENS / MILLION
        # A server may think or add a prompt of its own, so a model's first request goes alone.
        alone = reservation.bound and reservation.model.name not in self._billed
        if self._spent + needed <= self.limit and not (alone and self._held):
            self._held = reservations
            return True
        if self._held:
            return False
        raise RunStopped(
            f"The cost cap is reached: ${self._spent:.4g} of ${self.limit:g} is used, and the "
            f"next request could cost ${needed:.2g}.\n"
            "Each run may spend --max-cost anew; raise it to get further in one."
        )

    def settle(self, reservation: Reservation, raw: RawReply | None) -> None:
        """`raw` is None for a request abandoned in flight."""
        if self.limit is None:
            return
        self._held.remove(reservation)
        raw = raw or RawReply(failure="dropped")
        tokens = read_tokens(raw.payload)
        price = reservation.model.price or reservation.price
        cost = price.cost(tokens) if tokens.prompt or tokens.completion else 0.0
        self._spent += max(cost, reservation.bound + self._excess) if bill_unknown(raw) else cost
        self._excess = max(
            self._excess, cost - reservation.bound, excess_of(raw, reservation.price)
        )
        if find_fault(raw) is None:
            self._billed.add(reservation.model.name)
