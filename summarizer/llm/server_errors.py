"""Reads the error replies of the various servers."""

import re
from collections.abc import Mapping
from typing import Any

from summarizer.errors import RunStopped, SummarizeError
from summarizer.llm import faults
from summarizer.llm.raw import MOST_REPLY_MEGABYTES, RawReply, decode, dig, dig_count
from summarizer.messages import one_line
from summarizer.retry_after import retry_after

QUOTED_CHARACTERS = 240
NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_exceeded|billing_hard_limit"
    r"|credit balance is too low"
)
BAD_KEY = re.compile(
    r"invalid_api_key|(invalid|incorrect) api key|api key not valid|a valid api key"
)
NO_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|not a valid model|(unknown|invalid) model"
    r"|model\b.{0,120}(not found|does not exist)"
)
FILTERED = re.compile(r"content.filter|content.(management.)?policy|moderation|flagged")
OVERFLOW = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|request too large|max_model_len"
)
# Some servers report a parameter that they lack as their own failure, or as a missing route.
UNSUPPORTED = re.compile(r"requested parameters|response_format|json_schema")
CONTEXT_SIZE = re.compile(r"context (?:length|size|window)(?: is| of)?(?: only)? \(?(\d+)")
PROMPT_SIZE = re.compile(
    r"(\d+) (?:in the messages|input tokens|of text input)|resulted in (\d+) tokens"
)
LIMIT_REACHED = re.compile(r"output limit was reached|^max completion tokens reached")


def find_fault(raw: RawReply) -> SummarizeError | None:
    """None when the server sent a completion, good or bad."""
    if raw.failure == "timeout":
        return faults.TimedOut("No reply came in time; a slow server needs a longer --timeout.")
    if raw.failure == "unreachable":
        return faults.Unreachable(f"Cannot connect ({_quote(raw.payload)}).")
    if raw.failure == "dropped":
        return faults.Transient("The server dropped the connection.")
    if raw.failure == "too large":
        return faults.Transient(
            f"The reply passed the size limit of {MOST_REPLY_MEGABYTES} MB, "
            "so the server may be ignoring the token limit."
        )
    choice = dig(raw.payload, "choices", 0)
    # Gemini wraps its error in a list.
    error = dig(raw.payload, "error") or dig(raw.payload, 0, "error") or dig(choice, "error")
    if not 200 <= raw.status < 300:
        return _classify(raw.status, error or raw.payload, raw.headers)
    if error:
        code = str(dig(error, "code"))
        return _classify(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, error, raw.headers)
    if isinstance(raw.payload, str) and re.search(r"^data: ?\{", raw.payload, re.MULTILINE):
        return RunStopped(
            'The server streams its reply although it is sent "stream": false.\n'
            "Turn streaming off in its settings."
        )
    # Gemini leaves out the message of a reply that was filtered or cut off.
    if not (isinstance(dig(choice, "message"), dict) or dig(choice, "finish_reason")):
        return faults.Transient(f"The reply is not a chat completion: {_quote(raw.payload)}")
    return None


def _classify(status: int, error: Any, headers: Mapping[str, str]) -> SummarizeError:
    error = _unwrapped(error)
    # These two are the model's bad replies, which the server reports as a bad request. They come
    # first because the model's own words in them could match any of the patterns below.
    written = str(dig(error, "failed_generation") or "")
    if LIMIT_REACHED.search(written or str(dig(error, "message"))):
        return faults.ThoughtTooLong()
    if dig(error, "code") == "json_validate_failed":
        return faults.InvalidAnswer.of(written, "it does not fit the schema", garbled=True)
    said = f"HTTP {status}: {_quote(dig(error, 'message') or error)}"
    text = str(error)[:4000].lower()
    if status == 402 or NO_CREDIT.search(text):
        return RunStopped(
            f"The account's quota or credit is used up ({said}).\nAdd some, then rerun."
        )
    if status != 401 and status < 500 and FILTERED.search(text):
        return faults.ContentFiltered(f"A content filter refused the thread ({said}).")
    if status in (401, 403) or BAD_KEY.search(text):
        return RunStopped(
            f"The server refused the API key ({said}).\n"
            "Check OPENAI_API_KEY, or AZURE_OPENAI_API_KEY for Azure."
        )
    if status == 413 or OVERFLOW.search(text):
        overflow = faults.Overflow(f"The prompt does not fit the model's context ({said}).")
        overflow.context = dig_count(error, "n_ctx") or _number(CONTEXT_SIZE, text)
        overflow.prompt_tokens = dig_count(error, "n_prompt_tokens") or _number(PROMPT_SIZE, text)
        return overflow
    if UNSUPPORTED.search(text) and status in (200, 404, 500, 501):
        return faults.BadRequest(f"The server rejected the request ({said}).")
    if NO_MODEL.search(text):
        return RunStopped(
            f"The server does not know the model ({said}).\n"
            "Check the name that you gave as --model or --check."
        )
    if status in (404, 405, 407, 410) or 300 <= status < 400:
        return RunStopped(
            f"The server has no such model or path ({said}).\n"
            "Check --model and --base-url, which usually ends in /v1."
        )
    if 400 <= status < 500 and status not in (408, 409, 425, 429):
        parameter = dig(error, "param")
        about = f" for {_quote(parameter)}" if parameter else ""
        return faults.BadRequest(f"The server rejected the request{about} ({said}).")
    limited = status == 429 or (status == 200 and re.search(r"rate.limit", text))
    fault = (
        faults.RateLimited(f"The server is limiting requests ({said}).")
        if limited
        else faults.Transient(f"The server failed ({said}).")
    )
    fault.retry_after = retry_after(headers)
    return fault


def _unwrapped(error: Any) -> Any:
    """OpenRouter passes a provider's complaint on as text, inside an error that says nothing."""
    if not (raw := dig(error, "metadata", "raw")):
        return error
    passed_on = decode(raw) if isinstance(raw, str) else raw
    inner = dig(passed_on, "error") or dig(passed_on, 0, "error") or passed_on
    message = f"{dig(error, 'message')}: {dig(inner, 'message') or inner}"
    return error | (inner if isinstance(inner, dict) else {}) | {"message": message}


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return (int(found[found.lastindex or 1]) or None) if found else None


def _quote(value: Any) -> str:
    """One short line with no terminal escapes."""
    text = str(value or "no details")[: QUOTED_CHARACTERS * 4]
    line = one_line(text)
    return line if len(line) <= QUOTED_CHARACTERS else line[:QUOTED_CHARACTERS] + "…"
