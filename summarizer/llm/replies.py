"""Turns what a server sent into a validated answer, or into a named fault."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from summarizer.llm import faults
from summarizer.llm.prices import Tokens
from summarizer.llm.raw import RawReply, dig, dig_count
from summarizer.llm.request import T
from summarizer.llm.server_errors import find_fault

REASONING_START = re.compile(r"\s*(<think(ing)?>|<reasoning>|\[THINK\])")
REASONING_END = re.compile(r"</think(ing)?>|</reasoning>|\[/THINK\]")
OBJECT_START = re.compile(r'\{\s*"')
MOST_OBJECTS = 50
MOST_PROBLEMS = 4
# Models put real line breaks inside strings when no grammar stops them.
DECODER = json.JSONDecoder(strict=False)


def read_tokens(payload: Any) -> Tokens:
    """The usage that a completion reports; zero where it reports none."""
    usage = dig(payload, "usage")
    return Tokens(
        prompt=dig_count(usage, "prompt_tokens"),
        completion=dig_count(usage, "completion_tokens"),
        cached=dig_count(usage, "prompt_tokens_details", "cached_tokens"),
        cache_writes=dig_count(usage, "prompt_tokens_details", "cache_write_tokens"),
    )


def read_answer(raw: RawReply, answer_type: type[T]) -> T:
    """Raises one of `faults`, or RunStopped."""
    if fault := find_fault(raw):
        raise fault
    choice = raw.payload["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if refusal := message.get("refusal"):
        raise faults.Refused(f"The model refused to answer: {str(refusal)[:200]!r}")
    if finish == "content_filter":
        raise faults.Refused("A content filter refused the reply.")
    content = read_content(raw.payload)
    if finish == "length":
        cut = faults.CutOff("The reply was cut off at the token limit.")
        cut.reasoned = bool(
            not content.strip()
            or REASONING_START.match(content)
            or dig_count(raw.payload, "usage", "completion_tokens_details", "reasoning_tokens")
            or message.get("reasoning_content")
            or message.get("reasoning")
        )
        raise cut
    return parse_answer(content, answer_type)


def read_content(payload: Any) -> str:
    content = dig(payload, "choices", 0, "message", "content")
    if isinstance(content, list):
        return "".join(str(dig(part, "text")) for part in content if dig(part, "type") == "text")
    return content if isinstance(content, str) else ""


def parse_answer(content: str, answer_type: type[T]) -> T:
    """Finds the answer among reasoning, code fences and remarks. The last valid object wins."""
    try:
        return answer_type.model_validate_json(content)
    except ValidationError:
        text = _after_reasoning(content)
    problems = []
    for candidate in reversed(list(_objects(text))):
        try:
            return answer_type.model_validate_json(candidate)
        except ValidationError as error:
            problems.append((len(candidate), _describe(error)))
    problem = max(problems)[1] if problems else "it is not a valid JSON object"
    invalid = faults.InvalidAnswer(f"The model's reply was invalid: {problem}.")
    invalid.content, invalid.problem = text, problem
    invalid.garbled = not problems and ("{" in text or not text.strip())
    raise invalid


def _after_reasoning(content: str) -> str:
    """A draft inside the reasoning is not the answer. Some templates open the tag themselves."""
    if not content.lstrip().startswith(("{", "```")) and (end := REASONING_END.search(content)):
        return content[end.end() :]
    return "" if REASONING_START.match(content) else content


def _objects(text: str) -> Iterator[bytes]:
    position = 0
    for _ in range(MOST_OBJECTS):
        start = OBJECT_START.search(text, position)
        if not start:
            return
        try:
            value, position = DECODER.raw_decode(text, start.start())
            yield json.dumps(value, ensure_ascii=False).encode(errors="replace")
        except (ValueError, RecursionError):
            position = start.end()


def _describe(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the object'}: {problem['msg']}"
        for problem in error.errors()[:MOST_PROBLEMS]
    )
