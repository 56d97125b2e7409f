"""Reads a chat completion: its usage, and its answer or the reason why it has none."""

import re
from typing import Any

from summarizer.llm import faults
from summarizer.llm.parsing import REASONING_START, parse_answer
from summarizer.llm.prices import Tokens
from summarizer.llm.raw import dig, dig_count
from summarizer.llm.request import Request, T

# Gemini has finish reasons of its own, alone or after "content_filter: ".
FILTERED_FINISH = re.compile(r"content_filter|safety|recitation|blocklist|prohibited|spii")


def read_tokens(payload: Any) -> Tokens:
    """The usage that a completion reports; zero where it reports none."""
    usage = dig(payload, "usage")
    prompt, stated = dig_count(usage, "prompt_tokens"), dig_count(usage, "completion_tokens")
    reasoning = dig_count(usage, "completion_tokens_details", "reasoning_tokens")
    # Gemini and Grok bill thinking as output, but leave it out of completion_tokens.
    completion = max(
        stated + reasoning if reasoning > stated else stated,
        dig_count(usage, "total_tokens") - prompt,
    )
    return Tokens(
        prompt=prompt,
        completion=completion,
        thinking=max(reasoning, completion - stated if prompt and stated else 0),
        cached=dig_count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_writes=dig_count(usage, "prompt_tokens_details", "cache_write_tokens"),
    )


def read_content(payload: Any) -> tuple[str, str]:
    """Gives the content, and the reasoning where the server sends it apart."""
    message = dig(payload, "choices", 0, "message")
    reasoning = dig(message, "reasoning_content") or dig(message, "reasoning")
    return _text(dig(message, "content")), _text(reasoning)


def read_answer(payload: Any, request: Request[T]) -> T:
    """Raises ContentFiltered, CutOff or InvalidAnswer."""
    finish = str(dig(payload, "choices", 0, "finish_reason")).lower()
    if refusal := dig(payload, "choices", 0, "message", "refusal"):
        raise faults.ContentFiltered(f"The model refused to answer: {str(refusal)[:200]!r}")
    if FILTERED_FINISH.search(finish):
        raise faults.ContentFiltered("A content filter refused the reply.")
    content, reasoning = read_content(payload)
    if finish in ("length", "max_tokens"):
        tokens = read_tokens(payload)
        if reasoning or tokens.thinking or not content.strip() or REASONING_START.match(content):
            raise faults.ThoughtTooLong()
        cut = faults.CutOff("The reply was cut off at the token limit.")
        cut.tokens = tokens
        raise cut
    if content.strip():
        return parse_answer(content, request)
    # A server that waits in vain for the end of the thinking files the answer under reasoning.
    return parse_answer(reasoning, request, at_end=True)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(dig(part, "text")) for part in content if dig(part, "type") == "text")
    return content if isinstance(content, str) else ""
