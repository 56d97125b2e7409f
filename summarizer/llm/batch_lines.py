"""The lines of a batch's request and result files."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from summarizer.llm.cache import cache_key
from summarizer.llm.dialect import Body
from summarizer.llm.endpoint import Service
from summarizer.llm.model import Model
from summarizer.llm.raw import RawReply, decode, dig, dig_count
from summarizer.llm.request import Request

ID_VERSION = 1
OWN_ID = re.compile(r"summarize(\d{1,4})-[0-9a-f]{32}-\d{1,3}")
ERROR_CHARACTERS = 1000
NO_RESULT = 503  # A line that was never run gets this status, so that it is tried again.


@dataclass(frozen=True, slots=True)
class RequestLine:
    """What the queue knows of a request without reading its text."""

    id: str
    model: Model
    tokens: int  # An estimate of the prompt, for the server's queue limit.
    bound: float  # The most that it can cost; 0 where the price is unknown.
    follows_up: bool


def request_id(model: str, request: Request[Any], limit_factor: int, attempt: int) -> str:
    """Made from the request alone, so that any machine with the same dumps knows the result."""
    digest = hashlib.sha256(f"{cache_key(model, request)} {limit_factor}".encode()).hexdigest()
    return f"summarize{ID_VERSION}-{digest[:32]}-{attempt}"


def chat_route(service: Service) -> str:
    return "/chat/completions" if service == "azure" else "/v1/chat/completions"


def request_text(custom_id: str, body: Body, service: Service) -> str:
    line = {"custom_id": custom_id, "method": "POST", "url": chat_route(service), "body": body}
    return json.dumps(line, separators=(",", ":")) + "\n"


def unanswered(cause: str) -> RawReply:
    return RawReply(status=NO_RESULT, payload={"error": {"message": cause}})


def read_result(text: str) -> tuple[str, RawReply]:
    """Raises ValueError, with the cause, for a line that is no result of one of our requests."""
    line = decode(text)
    if not isinstance(line, dict):
        raise ValueError("not a JSON object")
    custom_id = line.get("custom_id")
    if not isinstance(custom_id, str) or not (own := OWN_ID.fullmatch(custom_id)):
        raise ValueError("no custom_id that summarize wrote")
    if int(own[1]) > ID_VERSION:
        raise ValueError("requested by a newer version of summarize; upgrade")
    response, error = line.get("response"), line.get("error")
    if not error and not isinstance(response, dict):
        raise ValueError("a request, not a result" if "body" in line else "no response or error")
    status = dig_count(response, "status_code")
    if body := dig(response, "body"):
        return custom_id, RawReply(status=status or 200, payload=body)
    if dig(response, "choices"):  # Some runners give the completion itself as the response.
        return custom_id, RawReply(status=200, payload=response)
    error = dig(error, "error") or error or "an empty response"
    if not isinstance(error, dict):
        error = {"message": str(error)[:ERROR_CHARACTERS]}
    return custom_id, RawReply(
        status=status if status >= 400 else NO_RESULT, payload={"error": error}
    )
