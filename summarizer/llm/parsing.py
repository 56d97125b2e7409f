"""Finds the answer in a model's text, and mends JSON that is broken but whole."""

import contextlib
import json
import re
from collections.abc import Iterator

import json_repair
from pydantic import ValidationError

from summarizer.llm import faults
from summarizer.llm.request import Request, T

REASONING_START = re.compile(r"\s*(<think(ing)?>|<reasoning>|\[THINK\])")
REASONING_END = re.compile(r"</think(ing)?>|</reasoning>|\[/THINK\]")
OBJECT_START = re.compile(r"""\{\s*(["']|\w+\s*:|/[/*])""")
# A brace, or a string (even an unclosed one), inside which braces do not count.
BRACE_OR_STRING = re.compile(
    r"""[{}]|"(?>[^"\\]++|\\.)*+"?|(?<=[{\[,:])\s*+'(?>[^'\\]++|\\.)*+'?""", re.DOTALL
)
# A run of backslashed names such as C:\new\temp, or else one escape. A name cannot be something
# that reads better as an escape: a lone \n or \t, \n before a capital, or a \u code.
BACKSLASHES = re.compile(
    r"(?P<lead>\b[A-Za-z]:|\w)?"
    r"(?P<names>(?:\\(?![nrt]\b|n[A-Z\d]|u[0-9a-fA-F]{4})\w[\w.$-]*)+)"
    r'(?P<last>\\(?="\s*(?:,\s*"|\})))?'  # A path may end in a backslash, as its string closes.
    r"|\\u[0-9a-fA-F]{4}|\\.",
    re.DOTALL,
)
NO_ESCAPE = re.compile(r"""\\(?!["'\\/bfnrt]|u[0-9a-fA-F]{4})""")
MOST_OBJECTS = 50
MOST_PROBLEMS = 4
LONGEST_REPAIR = 50_000  # Characters. Repair is slow, and an answer has a few thousand.


def parse_answer(content: str, request: Request[T], *, at_end: bool = False) -> T:
    """The last valid object wins. With `at_end`, only an object that ends the text counts."""
    text = _after_reasoning(content)
    escaped = text
    if "\\" in text:
        escaped = BACKSLASHES.sub(lambda found: _escaped(found, request), text)
    objects = list(_objects(escaped))
    if at_end:
        objects = [last for last in objects[-1:] if escaped.rstrip("` \r\n").endswith(last)]
    problems = []
    for candidate in filter(None, map(_as_json, reversed(objects))):
        try:
            return request.answer_type.model_validate_json(candidate)
        except ValidationError as error:
            problems.append((len(candidate), _describe(error)))
    problem = max(problems)[1] if problems else "it is not a valid JSON object"
    garbled = not problems and ("{" in text or not text.strip())
    raise faults.InvalidAnswer.of("" if at_end else text, problem, garbled=garbled)


def _after_reasoning(content: str) -> str:
    """A draft inside the reasoning is not the answer. Some templates open the tag themselves."""
    if not content.lstrip().startswith(("{", "```")) and (end := REASONING_END.search(content)):
        return content[end.end() :]
    return "" if REASONING_START.match(content) else content


def _escaped(found: re.Match[str], request: Request[T]) -> str:
    r"""Doubles the backslashes that the model meant literally.

    C:\new\temp is valid JSON for a line break and a tab, so no parser can tell. It is taken
    literally when the prompt spells it so, or when it has a drive letter and a path's shape.
    """
    text, names = found[0].removesuffix(found["last"] or ""), found["names"]
    literal = text != r"\\" and NO_ESCAPE.search(text)
    path = names and re.match(r"[A-Z]:(\\[^n]|\\.+\\)", text)
    spelling = ("" if found["lead"] else r"(?<!\w)") + re.escape(text.rstrip(".")) + r"(?!\w)"
    # A second request holds the model's first answer as JSON, in which \n is a line break.
    prompt = (message.content for message in request.messages if message.role != "assistant")
    copied = names and any(re.search(spelling, content) for content in prompt)
    return found[0].replace("\\", "\\\\") if literal or path or copied else found[0]


def _objects(text: str) -> Iterator[str]:
    """The outermost objects. One that is never closed was cut off, and raises InvalidAnswer,
    because repair would complete it and an object before or inside it is not the answer."""
    position = 0
    for _ in range(MOST_OBJECTS):
        if not (start := OBJECT_START.search(text, position)):
            return
        depth = 0
        for token in BRACE_OR_STRING.finditer(text, start.start()):
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0:
                break
        if depth:
            raise faults.InvalidAnswer.of(text, "it is not a valid JSON object", garbled=True)
        position = token.end()
        yield text[start.start() : position]


def _as_json(text: str) -> bytes | None:
    with contextlib.suppress(ValueError, RecursionError):
        try:
            value = json.loads(text, strict=False)  # Allows real line breaks inside strings.
        except ValueError:
            value = json_repair.loads(text) if len(text) <= LONGEST_REPAIR else None
        if isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return None


def _describe(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc'])) or 'the object'}: {problem['msg']}"
        for problem in error.errors()[:MOST_PROBLEMS]
    )
